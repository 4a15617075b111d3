"""The least or greatest value in a window.

`name` is the library's operation "erode", "dilate" or "maximum". If no cast is needed and the
structure has no heights, it may also be a compound one, such as "open" or "tophat".

SciPy filters a box one axis at a time, and any other window with a separate loop. The two treat
`cval` differently: the first compares it as a double, and the second casts it to the input's type.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arithmetic import compute
from .._arrays import stored_dtype
from .._library import constant
from .._volume import Array
from ._arguments import Axes, Modes, along, as_axes, per_axis, rule, rules, scratch
from ._windows import (
    Origins,
    Sizes,
    cast_constant,
    check_origin,
    holds,
    limits,
    pick,
    place,
    store,
    window_options,
)

Line = tuple[int, int, int, str]  # An axis, with its size, origin and mode.


def extreme(
    name: str,
    source: Array,
    out: Array,
    size: Sizes,
    footprint: ArrayLike | None,
    structure: ArrayLike | None,
    mode: Modes,
    cval: float,
    origin: Origins,
    axes: Axes,
) -> Array:
    chosen = as_axes(axes, source.ndim)
    heights = None if structure is None else np.asarray(structure, np.float64)
    if footprint is None and heights is not None:
        footprint = np.ones(heights.shape, bool)
    if footprint is not None:
        places = np.asarray(footprint, bool)
        if not places.any():
            raise ValueError("All-zero footprint is not supported.")
        if heights is not None or not places.all():
            mirrors = name not in ("erode", "maximum")
            window = place(places, origin, chosen, source.ndim, mirrors=mirrors)
            if heights is not None and heights.shape != places.shape:
                raise RuntimeError("structure array has incorrect shape")
            return in_footprint(name, source, out, window_options(*window), heights, mode, cval)
        size = places.shape
    if size is None:
        raise RuntimeError("no footprint provided")
    given = zip(chosen, *(per_axis(value, len(chosen)) for value in (size, origin, mode)))
    lines = [(axis, int(side), shift, kind) for axis, side, shift, kind in given if side > 1]
    return in_box(name, source, out, lines, cval)


def in_box(name: str, source: Array, out: Array, lines: Sequence[Line], cval: float) -> Array:
    for _, side, origin, _ in lines:
        check_origin(origin, side)
    is_constant = constant("BOUNDARY_CONSTANT") in [rule(mode) for *_, mode in lines]
    dtype, result = stored_dtype(source.dtype), stored_dtype(out.dtype)
    value = line_constant(name, float(cval), dtype, result) if is_constant else 0
    if not holds(dtype, value) and not (dtype == result and dtype.kind == "f"):
        dtype = np.dtype(np.float64)
    if dtype != result and len(lines) > 1:
        # SciPy casts after each axis, and a value that wraps round then sorts differently.
        first = in_box(name, source, scratch(out, result, source), lines[:1], cval)
        return in_box(name, first, out, lines[1:], cval)
    axes, sides, origins, modes = zip(*lines) if lines else ((),) * 4
    return pick(
        name,
        source,
        out,
        dtype,
        is_bool_a_byte=bool(lines),  # With nothing to filter, SciPy leaves the cast to NumPy.
        size=along(axes, source.ndim, sides, 1),
        origin=along(axes, source.ndim, origins, 0),
        boundary=rules(axes, source.ndim, modes),
        boundary_value=value,
    )


def line_constant(name: str, cval: float, dtype: np.dtype[Any], result: np.dtype[Any]) -> float:
    """A value with the effect of `cval`, and if possible one that `dtype` holds."""
    if dtype.kind != "f":
        # Every window holds a real voxel, which wins over any `cval` beyond the type's range.
        least, most = limits(dtype)
        cval = min(most, cval) if name == "erode" else max(least, cval)
    is_truncated = result.kind != "f" and math.isfinite(cval)
    return int(cval) if is_truncated else cval


def footprint_boundary(mode: Modes, cval: float, source: Array) -> tuple[Any, dict[str, Any]]:
    """The type to work in, and the library's options for the boundary."""
    if not isinstance(mode, str) and np.iterable(mode):
        raise RuntimeError("A sequence of modes is not supported for non-separable footprints")
    boundary, dtype = rules(range(source.ndim), source.ndim, mode), stored_dtype(source.dtype)
    value = cast_constant(float(cval), dtype) if constant("BOUNDARY_CONSTANT") in boundary else 0
    if dtype.kind == "b" and value > 1:
        dtype = np.dtype(np.uint8)
    return dtype, {"boundary": boundary, "boundary_value": value}


def in_footprint(
    name: str,
    source: Array,
    out: Array,
    window: dict[str, Any],
    heights: NDArray[np.float64] | None,
    mode: Modes,
    cval: float,
) -> Array:
    dtype, options = footprint_boundary(mode, cval, source)
    if heights is None or not heights.any():
        return pick(name, source, out, dtype, **window, **options)
    if np.isnan(heights.ravel()[window["footprint"].ravel()]).any():
        raise NotImplementedError("structure has a NaN")
    if dtype.kind == "f" and (dtype == np.float64 or out.dtype.kind == "f"):
        return pick(name, source, out, dtype, weights=heights, **window, **options)
    return in_structure(name, source, out, heights.ravel(), **window, **options)


def in_structure(
    name: str,
    source: Array,
    out: Array,
    heights: NDArray[np.float64],
    footprint: NDArray[np.bool_],
    **options: Any,
) -> Array:
    """Erodes or dilates by a structure with heights, and rounds as SciPy does.

    SciPy adds the first height in double precision. It casts the other heights to the input's type
    and adds them in that type, so integers wrap round at every place but the first.
    """
    dtype = np.dtype(np.uint8) if source.dtype.kind == "b" else stored_dtype(source.dtype)
    index = np.flatnonzero(footprint)[-1 if name == "dilate" else 0]
    is_first = np.arange(footprint.size) == index
    others = footprint.ravel() & ~is_first
    cast_heights = heights if dtype.kind == "f" else np.trunc(heights)
    if dtype.kind != "f" and (abs(heights[footprint.ravel()]) >= 2**31).any():
        raise NotImplementedError(f"structure has a height beyond 2**31, and input is {dtype}")
    if dtype.kind == "f":
        options["boundary_value"] = np.float64(options["boundary_value"]).astype(dtype)

    is_short = dtype.kind != "f" and dtype.itemsize <= 2
    is_exact = is_short and holds(np.dtype(np.float32), 2**16 + abs(float(heights[index])))
    wide = np.float32 if is_exact else np.float64
    result = scratch(source, wide, out)
    pick(name, source, result, wide, footprint=is_first, weights=heights, **options)
    if others.any() and out.size:
        rest = scratch(source, dtype, out)
        pick(name, source, rest, dtype, footprint=others, weights=cast_heights, **options)
        compute("fmin" if name == "erode" else "fmax", result, rest, result)
    return store(result, out)
