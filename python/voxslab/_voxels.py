"""Owns a volume of the library, and moves values between it and NumPy's arrays."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._arrays import as_stored, describe_array, stored_dtype, type_number, xyz
from ._call import Call
from ._context import Context
from ._errors import InvalidError, TooLargeError, UnsupportedError

MOST_VECTOR_CHANNELS = 4

P = ParamSpec("P")
T = TypeVar("T")

may_wrap = ContextVar("may_wrap", default=True)


def retried_on_copies(work: Callable[P, T]) -> Callable[P, T]:
    """Makes `work` try again on copies of its arrays after a TooLargeError.

    A volume that wraps an array's memory cannot be split or streamed, but a copy can.
    """

    @wraps(work)
    def retry(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return work(*arguments, **options)
        except TooLargeError:
            token = may_wrap.set(False)
        try:
            return work(*arguments, **options)
        finally:
            may_wrap.reset(token)

    return retry


@lru_cache(64)
def volume_desc(**fields: Any) -> Any:
    return Call().describe("volume_desc", **fields)


class Voxels:
    """The layout of a volume, which `create`, `wrap` or `own` then gives its memory.

    The first `axes` of `shape` are the last of z, y and x, and one more axis holds the channels.
    `fields` are further ones of vxs_volume_desc.
    """

    def __init__(
        self,
        context: Context,
        shape: Sequence[int],
        dtype: DTypeLike,
        axes: int | None = None,
        **fields: Any,
    ) -> None:
        self.context, self.shape, self.dtype = context, tuple(shape), stored_dtype(dtype)
        self.axes = min(len(shape), 3) if axes is None else axes
        if not 0 <= len(shape) - self.axes <= 1 or self.axes > 3:
            raise InvalidError(
                f"a volume has up to three axes and one of channels, but the shape is {self.shape}"
            )
        if min(shape, default=1) < 1:
            raise InvalidError(f"a volume needs at least one voxel, but the shape is {self.shape}")
        self.channels = self.shape[-1] if len(shape) > self.axes else 1
        nx, ny, nz = xyz(self.shape[: self.axes], 1)
        self.fields = {"nx": nx, "ny": ny, "nz": nz, "type": type_number(self.dtype)}
        self.fields |= {"channels": self.channels, "is_array": self.channels > MOST_VECTOR_CHANNELS}
        self.fields |= fields
        self.shared: NDArray[Any] | None = None  # The array whose memory the volume wraps.
        self.finalizer: Any = None
        self.handle = 0

    def own(self, handle: int) -> Voxels:
        # The finalizer's arguments keep the context and the array alive until the volume is gone.
        self.handle = handle
        self.finalizer = weakref.finalize(self, discard, self.context, handle, self.shared)
        self.finalizer.atexit = False
        return self

    def create(self) -> Voxels:
        """Allocates the volume, filled with zeros."""
        with self.context._any_call() as call:
            desc = volume_desc(**self.fields)
            return self.own(call.handle("volume_create", self.context, desc))

    def wrap(self, array: NDArray[Any], is_read_only: bool) -> bool:
        """Creates the volume in the array's own memory. Returns False if that is not possible."""
        if array.dtype != self.dtype or not array.flags.c_contiguous or not may_wrap.get():
            return False
        with self.context._any_call() as call:
            memory = describe_array(call, array, self.axes, is_read_only)
            desc = volume_desc(**self.fields)
            try:
                handle = call.handle("volume_wrap", self.context, memory, desc)
            except (UnsupportedError, TooLargeError):
                return False
            self.shared = array
            self.own(handle)
        return True

    def close(self) -> None:
        if self.finalizer:
            self.finalizer()

    @property
    def _as_parameter_(self) -> int:
        # The __del__ of an object that is collected together with this one may still try to use it.
        if not (self.finalizer and self.finalizer.alive):
            raise InvalidError("the volume has been destroyed")
        return self.handle

    def read(self, array: NDArray[Any], start: Sequence[int] = ()) -> None:
        """Fills the array with the box of its shape that begins at `start`."""
        dtype = stored_dtype(array.dtype)
        stored = array if array.dtype == dtype else np.empty(array.shape, dtype)
        self.transfer("volume_read_array", stored, start)
        if stored is not array:
            array[...] = stored

    def write(self, array: NDArray[Any], start: Sequence[int] = ()) -> None:
        """The reverse of `read`. Both round and saturate if the types differ."""
        self.transfer("volume_write_array", as_stored(array), start)

    def transfer(self, name: str, array: NDArray[Any], start: Sequence[int]) -> None:
        with self.context._any_call() as call:
            box = None
            if any(start) or array.shape != self.shape:
                place = (*xyz(start, 0), *xyz(array.shape[: self.axes], 1))
                names = "x", "y", "z", "nx", "ny", "nz"
                box = call.describe("box_desc", **dict(zip(names, place)))
            call(name, self, box, describe_array(call, array, self.axes, False))


def discard(context: Context, handle: int, array: object) -> None:
    context._lock.discard(handle, array)


def for_reading(
    context: Context, array: NDArray[Any], axes: int | None = None, **fields: Any
) -> Voxels:
    """A volume with the array's values. It wraps the array's memory if possible, or else is a copy.
    """
    stored = as_stored(array)
    voxels = Voxels(context, array.shape, array.dtype, axes, **fields)
    if not voxels.wrap(stored, is_read_only=True):
        voxels.create().write(stored)
    return voxels


def for_writing(
    context: Context, array: NDArray[Any], axes: int | None = None, **fields: Any
) -> Voxels:
    """A volume for a result that is to end up in the array.

    It starts with the array's values only if it wraps the array. Call `read` afterwards in either
    case.
    """
    if not array.flags.writeable:
        raise InvalidError("the array for the result is read-only")
    voxels = Voxels(context, array.shape, array.dtype, axes, **fields)
    return voxels if voxels.wrap(array, is_read_only=False) else voxels.create()
