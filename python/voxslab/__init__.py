"""Filters, labels, measures and your own stencils on 3D volumes, on any GPU or CPU.

    import voxslab as vx
    from voxslab import ndimage as ndi

    labels, count = ndi.label(ndi.gaussian_filter(stack, 2) > 500)

Axes are in NumPy's order, z, y, x. No device is opened until the first use.
"""

from . import ndimage
from ._context import Context, Device, current_context, devices
from ._errors import (
    CancelledError,
    CompileError,
    DeviceError,
    DeviceLostError,
    DivergedError,
    Error,
    FileError,
    ForkError,
    InvalidError,
    NotFoundError,
    OutOfMemoryError,
    TooLargeError,
    UnsupportedError,
    VoxslabWarning,
)
from ._files import read, write
from ._filter import filter
from ._geometry import Geometry
from ._library import declarations as _declarations
from ._measure import measure
from ._program import Program, Result, Sample
from ._progress import progress
from ._volume import Volume, asvolume, zeros

__version__ = _declarations()["version"]

__all__ = [
    "CancelledError",
    "CompileError",
    "Context",
    "Device",
    "DeviceError",
    "DeviceLostError",
    "DivergedError",
    "Error",
    "FileError",
    "ForkError",
    "Geometry",
    "InvalidError",
    "NotFoundError",
    "OutOfMemoryError",
    "Program",
    "Result",
    "Sample",
    "TooLargeError",
    "UnsupportedError",
    "Volume",
    "VoxslabWarning",
    "asvolume",
    "current_context",
    "devices",
    "filter",
    "measure",
    "ndimage",
    "progress",
    "read",
    "write",
    "zeros",
]
