"""Calls the C API through the Python package's lower layer, which has no defaults of its own.

Axes in descriptors are x, y, z, and arrays are indexed z, y, x and then by channel:

    with Context(max_memory=100_000) as ctx:
        smooth = ctx.apply(array, name="gaussian", sigma=(2, 2, 1)).read()
"""

import ctypes

import numpy as np
import voxslab
from voxslab._arrays import dtype_of
from voxslab._call import Call
from voxslab._library import declarations
from voxslab._voxels import Voxels

CONSTANTS = declarations()["constants"]
PROGRESS = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_uint64)


def describe(struct, /, progress=None, **fields):
    """A descriptor that keeps what it points at. `progress` is a PROGRESS, as C takes it."""
    call = Call()
    desc = call.describe(struct, **fields)
    desc.kept = call, progress
    if progress:
        desc.progress = progress
    return desc


class Volume(Voxels):
    def read(self):
        array = np.empty(self.shape, self.dtype)
        super().read(array)
        return array

    def destroy(self):
        self.close()


class Context(voxslab.Context):
    """Takes the fields of vxs_context_desc."""

    def __init__(self, **fields):
        super().__init__(max_launch_us=0, **fields)

    def empty(self, shape, dtype, **fields):
        return Volume(self, shape, dtype, **fields).create()

    def volume(self, array, **fields):
        volume = self.empty(array.shape, array.dtype, **fields)
        volume.write(array)
        return volume

    def apply(self, source, out=None, inputs=(), matrix=(), **op):
        """vxs_op_apply(), which creates the result unless `out` is given."""
        given = source if isinstance(source, Volume) else self.volume(source)
        op = {"inputs": inputs or None, "input_count": len(inputs), "matrix": np.ravel(matrix)} | op
        result = ctypes.c_void_p(out and out.handle)
        with self._call() as call:
            call("op_apply", given, ctypes.byref(result), describe("op_desc", **op))
            info = call.info("volume_describe", result)
        shape = (info.nz, info.ny, info.nx, info.channels)[: 3 + (info.channels > 1)]
        return out or Volume(self, shape, dtype_of(info.type)).own(result.value)


def applied(ctx, array, result_type=None, **options):
    """The result of an operation as an array. Its volume is freed at once."""
    volume = ctx.apply(array, result_type and ctx.empty(array.shape, result_type), **options)
    result = volume.read()
    volume.destroy()
    return result
