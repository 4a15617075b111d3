"""Uses each part of an installed package, with nothing but NumPy beside it."""

import sys
from importlib.metadata import version

import numpy as np
import voxslab as vx
from voxslab import ndimage as ndi

assert vx.__file__.startswith(sys.prefix)
assert vx.__version__ == version("voxslab")

ramp = np.arange(24, dtype="float32").reshape(2, 3, 4)
assert ndi.maximum_filter1d(ramp, 3)[0, 0].tolist() == [1, 2, 3, 3]

vx.Program("stencil twice(inout float u) { u *= 2; }").run({"u": ramp}, steps=3)
vx.write("ramp.npy", ramp)
assert np.load("ramp.npy")[1, 2, 3] == 23 * 8
