"""Arrays that stay on the device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._context import Context, current_context
from ._operations import Resident
from ._voxels import Voxels, for_reading


class Volume(Resident):
    """An array on a device, from `asvolume`, `zeros` or `read`.

    It has up to three axes, in the order z, y, x, and perhaps a last one of channels.
    `numpy.asarray(volume)` fetches its values.
    """

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._voxels.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its values."""
        return self._voxels.dtype

    @property
    def ndim(self) -> int:
        """The number of axes, with that of the channels."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(self.shape)

    @property
    def context(self) -> Context:
        """The context that holds it."""
        return self._voxels.context

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the values of a Volume reach NumPy only as a copy")
        array = np.empty(self.shape, self.dtype)
        self._voxels.read(array)
        return array if dtype is None else array.astype(dtype, copy=False)


Array = NDArray[Any] | Volume


def asvolume(array: ArrayLike) -> Volume:
    """Puts an array on the device."""
    if isinstance(array, Volume):
        return array
    return Volume(for_reading(current_context(), np.asarray(array)))


def zeros(
    shape: Sequence[int], dtype: DTypeLike = np.float32, *, context: Context | None = None
) -> Volume:
    """A volume of zeros."""
    return Volume(Voxels(context or current_context(), shape, dtype).create())
