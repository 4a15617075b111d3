"""Arrays that stay on the device."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arithmetic, _indexing, _ufuncs
from ._arrays import stored_dtype
from ._context import Context, current_context
from ._display import slices_as_png
from ._errors import InvalidError
from ._geometry import Provenance
from ._library import named_constant
from ._operations import Resident, apply
from ._reductions import reduce
from ._voxels import Voxels, for_reading

Axis = int | tuple[int, ...] | None


class Volume(Resident, NDArrayOperatorsMixin):
    """An array that stays on a device. Create one with `asvolume`, `zeros` or `read`.

    It has up to three axes, in the order z, y, x, and optionally a last axis of channels.
    Arithmetic and slicing follow NumPy's rules and return Volumes, except that a slice is a copy
    and not a view. `numpy.asarray(volume)` downloads the values, and so does any NumPy function
    that voxslab does not run on the device.
    """

    # In NumPy a slice is a view, so a user who changes one may expect its source to change.
    _is_slice = False
    _is_item = False  # A slice from a `for` loop, which nothing will assign back.

    def __init__(self, voxels: Voxels) -> None:
        if not isinstance(voxels, Voxels):
            raise TypeError("make a Volume with voxslab.asvolume(array), zeros() or read()")
        super().__init__(voxels)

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
        """The number of axes, including that of the channels."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The size of its values in bytes."""
        return self.size * self.dtype.itemsize

    @property
    def context(self) -> Context:
        """The context that holds it."""
        return self._voxels.context

    @property
    def T(self) -> Volume:
        """A copy with its axes reversed."""
        return self.transpose()

    def __repr__(self) -> str:
        return f"<voxslab.Volume {self.shape} of {self.dtype} on {self.context.device.name}>"

    def _repr_png_(self) -> bytes | None:
        return slices_as_png(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1:
            return iter(np.asarray(self))
        return (as_slice(self[i], is_item=True) for i in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(np.equal(self, value).any())

    def __bool__(self) -> bool:
        if self.size > 1:
            raise ValueError("the truth of a Volume is ambiguous; use its any() or all()")
        return bool(np.asarray(self))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the values of a Volume reach NumPy only as a copy")
        array = np.empty(self.shape, self.dtype)
        self._voxels.read(array)
        return array if dtype is None else array.astype(dtype, copy=False)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if inputs[0] is self and options.get("out", (None,))[0] is self and not self._is_item:
            self._is_slice = False  # For `volume[box] += 1`, which then assigns the result.
        return _ufuncs.call_ufunc(ufunc, method, inputs, **options)

    def __array_function__(
        self, function: Callable[..., Any], _types: Any, arguments: Sequence[Any], options: Any
    ) -> Any:
        return _ufuncs.call_function(function, arguments, options)

    def __getitem__(self, key: Any) -> Any:
        return as_slice(_indexing.take(self, key))

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        _indexing.assign(self, key, value)

    def _writable(self) -> Voxels:
        if self._is_slice:
            raise InvalidError(
                "a slice of a Volume is a copy, so this change would not reach its source; assign "
                "with one index, as in volume[z, y] = value, or change the slice's copy()"
            )
        return super()._writable()

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, (np.asarray(self), self._voxels.axes, self._provenance)

    def __copy__(self) -> Volume:
        return self.copy()

    def __deepcopy__(self, _memo: object) -> Volume:
        return self.copy()

    def copy(self) -> Volume:
        """Returns an independent Volume with the same values."""
        return asvolume(self, copy=True)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Volume:
        """Converts to another type. As in NumPy, floats are truncated and integers wrap around."""
        return asvolume(self, dtype, copy=copy)

    def transpose(self, *axes: Any) -> Volume:
        """A copy with its axes in that order, by default reversed. Channels must stay last."""
        order = axes[0] if len(axes) == 1 else axes or None
        return cast(Volume, as_slice(_indexing.transpose(self, order)))

    def clip(self, min: Any = None, max: Any = None, out: Any = None) -> Any:
        """Limits the values to the range from `min` to `max`."""
        return _ufuncs.clip(self, min, max, out)

    def min(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """The minimum, which is NaN if any value is."""
        return reduce(self, "min", axis, keepdims, **options)

    def max(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """The maximum, which is NaN if any value is."""
        return reduce(self, "max", axis, keepdims, **options)

    def any(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """Whether any value is nonzero."""
        return reduce(self, "any", axis, keepdims, **options)

    def all(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """Whether all values are nonzero."""
        return reduce(self, "all", axis, keepdims, **options)

    def sum(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """The sum, which is exact for integers. With an axis, the volume is downloaded first."""
        return reduce(self, "sum", axis, keepdims, **options)

    def mean(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """The mean. With an axis, the volume is downloaded first."""
        return reduce(self, "mean", axis, keepdims, **options)

    def std(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """The standard deviation. With an axis, the volume is downloaded first."""
        return reduce(self, "std", axis, keepdims, **options)

    def var(self, axis: Axis = None, *, keepdims: bool = False, **options: Any) -> Any:
        """The variance. With an axis, the volume is downloaded first."""
        return reduce(self, "var", axis, keepdims, **options)

    argmax, argmin, nonzero, round = map(_ufuncs.fetching, ("argmax", "argmin", "nonzero", "round"))
    flatten, ravel, reshape = map(_ufuncs.fetching, ("flatten", "ravel", "reshape"))
    item, squeeze, tolist = map(_ufuncs.fetching, ("item", "squeeze", "tolist"))


Array = NDArray[Any] | Volume


def as_slice(part: Any, is_item: bool = False) -> Any:
    if isinstance(part, Volume):
        part._is_slice, part._is_item = True, is_item
    return part


def unpickle(array: NDArray[Any], axes: int, provenance: Provenance | None) -> Volume:
    volume = asvolume(array, channels=array.shape[-1] if axes < array.ndim else None)
    volume._provenance = provenance
    return volume


def axes_for(shape: Sequence[int], channels: int | None) -> int | None:
    if channels is not None and tuple(shape[-1:]) != (channels,):
        raise InvalidError(f"the shape {tuple(shape)} does not end with {channels} channels")
    return None if channels is None else len(shape) - 1


def storage_fields(storage: str | None) -> dict[str, Any]:
    return {} if storage is None else {"storage": named_constant("STORAGE", storage, "storage")}


def asvolume(
    array: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    channels: int | None = None,
    copy: bool = False,
    context: Context | None = None,
    storage: str | None = None,
) -> Volume:
    """Puts an array on the device. A Volume is returned as it is, unless an option changes it.

    A fourth axis holds channels. For an array with fewer axes, `channels=3` says that its last axis
    holds three channels. `storage` is "auto", "image", "strip" or "buffer".

    On a CPU device, the Volume shares a contiguous array's memory until the Volume is first
    changed. voxslab never writes to the array, but you must not change it meanwhile either.
    `copy=True` avoids the sharing.
    """
    fields = storage_fields(storage)
    if isinstance(array, Volume):
        return remade(array, dtype, channels, copy, context or array.context, fields)
    values = np.asarray(array)
    if dtype is not None and not np.can_cast(values.dtype, dtype):  # A transfer would saturate.
        values = np.asarray(array, dtype)
    stored = stored_dtype(values.dtype if dtype is None else dtype)
    context, axes = context or current_context(), axes_for(values.shape, channels)
    if not copy and stored == stored_dtype(values.dtype):
        return Volume(for_reading(context, values, axes, **fields))
    voxels = Voxels(context, values.shape, stored, axes, **fields).create()
    voxels.write(values)
    return Volume(voxels)


def remade(
    source: Volume,
    dtype: DTypeLike | None,
    channels: int | None,
    copy: bool,
    context: Context,
    fields: dict[str, Any],
) -> Volume:
    """`asvolume` for a Volume: the source itself if the options change nothing, or else a copy."""
    old = source._voxels
    stored = old.dtype if dtype is None else stored_dtype(dtype)
    axes = old.axes if channels is None else axes_for(old.shape, channels)
    is_in_reach = context is old.context and axes == old.axes
    if is_in_reach and stored == old.dtype and not copy and fields.items() <= old.fields.items():
        return source
    result = Volume(Voxels(context, old.shape, stored, axes, **fields).create())
    if not is_in_reach or old.fields["is_array"]:
        result._voxels.write(np.asarray(source, stored))
    elif stored == old.dtype:
        apply("convert", source, result)
    else:
        _arithmetic.cast(source, result)
        return result
    result._provenance = source._provenance if axes == old.axes else None
    return result


def zeros(
    shape: int | Sequence[int],
    dtype: DTypeLike = np.float32,
    *,
    channels: int | None = None,
    context: Context | None = None,
    storage: str | None = None,
) -> Volume:
    """A Volume of zeros. The options are as in `asvolume`, and `shape` includes any channels."""
    lengths = [operator.index(n) for n in (shape if isinstance(shape, Iterable) else [shape])]
    axes, fields = axes_for(lengths, channels), storage_fields(storage)
    return Volume(Voxels(context or current_context(), lengths, dtype, axes, **fields).create())
