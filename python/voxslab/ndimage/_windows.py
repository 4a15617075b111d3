"""What rank filters and morphology share: SciPy's footprints, and the casts that SciPy makes."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._arithmetic import cast, greatest, least
from .._arrays import stored_dtype, xyz
from .._errors import warn
from .._library import constant
from .._volume import Array
from ._arguments import Output, is_given, per_axis, run, scratch

Sizes = int | Sequence[int] | None
Origins = int | Sequence[int]


def warn_of_unused_size(size: Sizes, footprint: ArrayLike | None) -> None:
    if size is not None and footprint is not None:
        warn("ignoring size because footprint is set", UserWarning)


def check_origin(origin: int, side: int) -> None:
    if not 0 <= side // 2 + operator.index(origin) < side:
        raise ValueError(f"invalid origin: {origin} lies outside a window of {side}")


def place(
    footprint: NDArray[np.bool_],
    origin: Origins,
    axes: Sequence[int],
    ndim: int,
    name: str = "footprint",
    mirrors: bool = False,
) -> tuple[NDArray[np.bool_], list[int]]:
    """Extends a footprint and its origin to all `ndim` axes. `mirrors` says that it will be
    mirrored.

    SciPy lays a footprint along the axes in ascending order, whatever the order of `axes`, and
    follows that order for the origin only if some axis is left out.
    """
    if footprint.ndim != len(axes) or not footprint.size:
        raise RuntimeError(
            f"{name}.ndim ({footprint.ndim}) must match len(axes) ({len(axes)}), with no empty axis"
        )
    origins = dict(zip(axes if len(axes) < ndim else range(ndim), per_axis(origin, len(axes))))
    sides = dict(zip(sorted(axes), footprint.shape))
    if mirrors and any((sides[a] - side) % 2 for a, side in zip(origins, footprint.shape)):
        raise NotImplementedError(f"axes must ascend to dilate by a {name} with odd and even sides")
    shape = [sides.get(axis, 1) for axis in range(ndim)]
    return footprint.reshape(shape), [operator.index(origins.get(a, 0)) for a in range(ndim)]


def window_options(footprint: NDArray[np.bool_], origin: Sequence[int]) -> dict[str, Any]:
    for shift, side in zip(origin, footprint.shape):
        check_origin(shift, side)
    return {"footprint": footprint, "size": xyz(footprint.shape, 1), "origin": xyz(origin, 0)}


def limits(dtype: np.dtype[Any]) -> tuple[int, int]:
    return least(dtype), greatest(dtype)


def holds(dtype: np.dtype[Any], value: float) -> bool:
    if dtype.kind == "f":
        fits = abs(value) <= float(np.finfo(dtype).max)
        return not math.isfinite(value) or (fits and float(dtype.type(value)) == value)
    low, high = limits(dtype)
    return low <= value <= high and value == int(value)


def cast_constant(cval: float, dtype: np.dtype[Any]) -> float:
    """Casts `cval` as C does, taking bool as a byte. Past 32 bits, where processors differ, it
    clips.
    """
    if dtype.kind == "f":
        return cval
    # The library takes `cval` as a double, which cannot hold a negative number wrapped into uint64.
    if math.isnan(cval) or (dtype == np.uint64 and -(2**31) < cval <= -2):
        raise NotImplementedError(f"cval is {cval}, which {dtype} cannot hold")
    low, high = limits(np.dtype(np.uint8) if dtype.kind == "b" else dtype)
    if abs(cval) >= 2**31:
        return int(min(max(cval, low), high))
    return (int(cval) - low) % (high - low + 1) + low


def converted(source: Array, dtype: DTypeLike, out: Array) -> Array:
    """The source as `dtype`. A copy is made in the context that it shares with `out`."""
    if stored_dtype(source.dtype) == dtype:
        return source
    return store(source, scratch(source, dtype, out))


def store(values: Array, out: Array, is_bool_a_byte: bool = True) -> Array:
    """Casts as SciPy's filters do. They write a bool as a byte, so 0.5 and 256 become False."""
    if is_bool_a_byte and out.dtype.kind == "b" and values.dtype.itemsize > 1:
        values = converted(values, np.uint8, out)
    if out.size:
        cast(values, out)
    return out


def pick(
    name: str,
    source: Array,
    out: Array,
    dtype: DTypeLike,
    is_bool_a_byte: bool = True,
    **options: Any,
) -> Array:
    """Runs an operation on the source as `dtype`, and casts the result, of that type too, to `out`.
    """
    result = out if stored_dtype(out.dtype) == dtype else scratch(source, dtype, out)
    options |= {"limited": "size or footprint", "method": constant("OVERFLOW_WRAP")}
    run(name, converted(source, dtype, out), result, **options)
    return out if result is out else store(result, out, is_bool_a_byte)


def only_array(output: Output) -> Array | None:
    """Some of SciPy's functions ignore an `output` that is a type."""
    return output if is_given(output) else None
