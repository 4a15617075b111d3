"""The arguments that many of SciPy's functions share, with SciPy's exceptions for wrong ones."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._arrays import xyz
from .._errors import TooLargeError
from .._library import constant
from .._operations import apply, context_of
from .._volume import Array, Volume, zeros

Output = Array | DTypeLike | None
Axes = int | Sequence[int] | None
Modes = str | Sequence[str]

RULES = {mode: mode.upper() for mode in ("reflect", "constant", "nearest", "mirror", "wrap")}
RULES |= {"grid-mirror": "REFLECT", "grid-constant": "CONSTANT", "grid-wrap": "WRAP"}


def check_real(dtype: np.dtype[Any], name: str) -> None:
    if dtype.kind == "c":
        raise NotImplementedError(f"{name} is complex, and voxslab has only real numbers")
    if dtype.kind not in "biuf":
        raise RuntimeError(f"data type not supported: {name} holds {dtype}")


def as_input(value: ArrayLike, name: str = "input") -> Array:
    """A real array or a Volume of up to three axes."""
    array: Array = value if isinstance(value, Volume) else np.asarray(value)
    check_real(array.dtype, name)
    if array.ndim > 3:
        raise NotImplementedError(f"{name} has {array.ndim} axes, and voxslab takes up to three")
    if isinstance(array, Volume) and array._voxels.axes < array.ndim:
        raise NotImplementedError(f"{name} has an axis of channels; filter one channel at a time")
    return array


def new_like(source: Array, dtype: DTypeLike, shape: Sequence[int] | None = None) -> Array:
    """A new result: a Volume if the source is one, or else an array."""
    shape = source.shape if shape is None else shape
    if isinstance(source, Volume) and 0 not in shape:
        return zeros(shape, dtype, context=source.context)
    return np.empty(shape, dtype)


def scratch(like: Array, dtype: DTypeLike, *others: Array) -> Array:
    """Zeros of the shape of `like` for an intermediate result, which stays on the device.

    They are in the context of any Volume among `like` and the `others`.
    """
    if not like.size:
        return np.empty(like.shape, dtype)
    return zeros(like.shape, dtype, context=context_of([like, *others]))


def is_given(target: object, name: str = "output") -> TypeGuard[Array]:
    """Whether `target` is an array or a Volume to write into, and not a dtype or None.

    Any other kind of array is refused, because NumPy would take it as a dtype and leave it
    unwritten.
    """
    if isinstance(target, (np.ndarray, Volume)):
        return True
    if hasattr(type(target), "__setitem__"):
        raise NotImplementedError(
            f"{name} must be a NumPy array or a Volume, unlike {type(target).__name__}; assign the "
            f"result with {name}[...] = result, or use voxslab.filter"
        )
    return False


def as_output(output: Output, source: Array, shape: Sequence[int] | None = None) -> Array:
    """The caller's array or Volume, or a new one of that type, by default the source's."""
    if is_given(output):
        if output.shape != (source.shape if shape is None else tuple(shape)):
            raise RuntimeError("output shape not correct")
        check_real(output.dtype, "output")
        return as_input(output, "output") if isinstance(output, Volume) else output
    dtype = source.dtype.newbyteorder("=") if output is None else np.dtype(output)
    if dtype.kind not in "biufc":
        raise RuntimeError("output must have numeric dtype")
    check_real(dtype, "output")
    return new_like(source, dtype, shape)


def per_axis(value: Any, count: int) -> list[Any]:
    """One value for all axes, or one for each."""
    if isinstance(value, str) or not np.iterable(value):
        return [value] * count
    if len(values := list(value)) != count:
        raise RuntimeError("sequence argument must have length equal to input rank")
    return values


def as_axis(axis: int, ndim: int) -> int:
    if not -ndim <= operator.index(axis) < ndim:
        raise getattr(np, "exceptions", np).AxisError(axis, ndim)
    return operator.index(axis) % ndim


def as_axes(axes: Axes, ndim: int) -> tuple[int, ...]:
    """The chosen axes, counted from 0, in the caller's order."""
    if axes is None:
        return tuple(range(ndim))
    if not np.isscalar(axes) and not isinstance(axes, Iterable):
        raise ValueError("axes must be an integer, iterable of integers, or None")
    given: Iterable[Any] = axes if isinstance(axes, Iterable) else [axes]
    chosen = [operator.index(axis) for axis in given]
    for axis in chosen:
        if not -ndim <= axis < ndim:
            raise ValueError(f"specified axis: {axis} is out of range")
    if len({axis % ndim for axis in chosen}) < len(chosen):
        raise ValueError("axes must be unique")
    return tuple(axis % ndim for axis in chosen)


def along(axes: Sequence[int], ndim: int, value: Any, fill: Any) -> tuple[Any, ...]:
    """An option for x, y and z, from one value or one for each of `axes`. The rest get `fill`."""
    given = dict(zip(axes, per_axis(value, len(axes))))
    return xyz([given.get(axis, fill) for axis in range(ndim)], fill)


def rule(mode: str) -> int:
    if not isinstance(mode, str) or mode not in RULES:
        raise RuntimeError("boundary mode not supported")
    return constant(f"BOUNDARY_{RULES[mode]}")


def rules(axes: Sequence[int], ndim: int, modes: Modes) -> list[int]:
    """The library's option `boundary`. Other axes get "nearest", under which they add no values."""
    return [rule(mode) for mode in along(axes, ndim, modes, "nearest")]


def run(
    name: str,
    source: Array,
    out: Array,
    inputs: Sequence[Array] = (),
    *,
    limited: str = "input",
    **options: Any,
) -> Array:
    """Applies an operation unless `out` is empty, and returns `out`.

    `limited` names the argument to blame if the operation is past one of the library's limits.
    """
    try:
        if out.size:
            apply(name, source, out, inputs, **options)
    except TooLargeError as error:
        raise NotImplementedError(f"{limited} is too large: {error}") from error
    return out
