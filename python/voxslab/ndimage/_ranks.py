"""The least, the greatest, the median and other ranks of a window."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._volume import Array
from ._arguments import Axes, Modes, Output, as_axes, as_axis, as_input, as_output, per_axis
from ._extremes import extreme, footprint_boundary, in_box
from ._windows import (
    Origins,
    Sizes,
    holds,
    pick,
    place,
    warn_of_unused_size,
    window_options,
)

__all__ = [
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "percentile_filter",
    "rank_filter",
]


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The least of `size` values along one axis. NaNs are ignored."""
    return in_line("erode", input, size, axis, output, mode, cval, origin)


def minimum_filter(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least value in a box of `size`, or under a footprint. NaNs are ignored."""
    warn_of_unused_size(size, footprint)
    source = as_input(input)
    out = as_output(output, source)
    return extreme("erode", source, out, size, footprint, None, mode, cval, origin, axes)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The greatest of `size` values along one axis. NaNs are ignored."""
    return in_line("maximum", input, size, axis, output, mode, cval, origin)


def maximum_filter(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest value in a box of `size`, or under a footprint. NaNs are ignored."""
    warn_of_unused_size(size, footprint)
    source = as_input(input)
    out = as_output(output, source)
    return extreme("maximum", source, out, size, footprint, None, mode, cval, origin, axes)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The value at index `rank` of a window's sorted values, in which NaNs come last."""
    index = operator.index(rank)
    return ranked(input, lambda _: index, size, footprint, output, mode, cval, origin, axes)


def median_filter(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The middle value of a window, or the upper of the middle two. NaNs sort last."""
    return ranked(input, lambda n: n // 2, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The value that `percentile` percent of a window lie below. NaNs sort last."""
    share = percentile + 100.0 if percentile < 0 else percentile
    if share < 0 or share > 100:
        raise RuntimeError(f"invalid percentile: {percentile} is not from -100 to 100")

    def rank_of(count: int) -> int:
        return count - 1 if share == 100 else int(count * share / 100.0)

    return ranked(input, rank_of, size, footprint, output, mode, cval, origin, axes)


def in_line(
    name: str,
    input: ArrayLike,
    size: int,
    axis: int,
    output: Output,
    mode: str,
    cval: float,
    origin: int,
) -> Array:
    source = as_input(input)
    axis = as_axis(axis, source.ndim)
    if size < 1:
        raise RuntimeError(f"incorrect filter size: {size}")
    line = (axis, operator.index(size), origin, mode)
    return in_box(name, source, as_output(output, source), [line], cval)


def ranked(
    input: ArrayLike,
    rank_of: Callable[[int], int],
    size: Sizes,
    footprint: ArrayLike | None,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Origins,
    axes: Axes,
) -> Array:
    """`rank_of` is given the number of values in the window."""
    warn_of_unused_size(size, footprint)
    source = as_input(input)
    chosen = as_axes(axes, source.ndim)
    if footprint is None:
        if size is None:
            raise RuntimeError("no footprint or filter size provided")
        footprint = np.ones(per_axis(size, len(chosen)), bool)
    places, origins = place(np.asarray(footprint, bool), origin, chosen, source.ndim)
    window = window_options(places, origins)
    if not isinstance(mode, str) and np.iterable(mode):
        modes = dict(zip(chosen, per_axis(mode, len(chosen))))
        mode = [modes.get(axis, "constant") for axis in range(source.ndim)]
    count = int(np.count_nonzero(places))
    if not -count <= (rank := rank_of(count)) < count:
        raise RuntimeError(f"rank not within filter footprint size: {rank} of {count} values")
    rank %= count
    out = as_output(output, source)
    if rank in (0, count - 1):
        name = "maximum" if rank else "erode"
        return extreme(name, source, out, None, places, None, mode, cval, origins, None)

    dtype, faces = footprint_boundary(mode, cval, source)
    # SciPy has a separate loop for 1D input, which takes integers as int64 and casts as NumPy does.
    is_line = source.ndim == 1 and (
        source.size == 1 or source.size >= (count - 1) // 2 - origins[0]
    )
    is_constant = mode in ("constant", "grid-constant")
    if is_line and is_constant and dtype.kind != "f" and not holds(source.dtype, int(cval)):
        dtype, faces["boundary_value"] = np.int64, np.int64(cval)
    return pick("rank", source, out, dtype, not is_line, rank=rank, **window, **faces)
