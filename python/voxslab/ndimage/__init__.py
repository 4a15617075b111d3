"""scipy.ndimage on any OpenCL device, for real arrays of up to three axes.

Names, arguments, defaults, result types and exceptions are SciPy's. An array gives an array, and a
Volume gives a Volume, which stays on the device. What cannot be done raises NotImplementedError.
"""

from ._binary import *
from ._distances import *
from ._filters import *
from ._grey import *
from ._interpolation import *
from ._label import *
from ._left_out import *
from ._measurements import *
from ._ranks import *
from ._splines import *
from ._structures import *

__all__ = [name for name in dir() if not name.startswith("_")]  # Or help() would list none.
