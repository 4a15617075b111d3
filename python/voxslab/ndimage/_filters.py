"""Weighted sums of neighbours. Each pass is cast to the output's type, so integers truncate."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._volume import Array
from ._arguments import (
    Axes,
    Modes,
    Output,
    as_axes,
    as_axis,
    as_input,
    as_output,
    new_like,
    per_axis,
)
from ._weights import Pass, as_origin, as_weights, gaussian, line, weigh

__all__ = [
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "laplace",
    "prewitt",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
]

Integers = int | Sequence[int]
Sigmas = float | Sequence[float]
Radii = int | Sequence[int | None] | None

LEAST_SIGMA = 1e-15  # Up to this, an axis is left alone.


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The sum of `weights[j] * input[i + j - len(weights) // 2 - origin]` along an axis."""
    return weigh_line(input, weights, axis, output, mode, cval, origin, False)


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The sum of `weights[j] * input[i - j + len(weights) // 2 + origin]` along an axis."""
    return weigh_line(input, weights, axis, output, mode, cval, origin, True)


def weigh_line(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int,
    output: Output,
    mode: str,
    cval: float,
    origin: int,
    flips: bool,
    limited: str = "weights",
) -> Array:
    source, taps = as_input(input), as_weights(weights)
    out = as_output(output, source)
    if taps.ndim != 1 or not taps.size:
        raise RuntimeError("no filter weights given: they need one axis, and at least one value")
    only = line(source.ndim, as_axis(axis, source.ndim), taps, mode, origin, flips)
    return weigh(source, out, [[only]], cval, limited)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """correlate1d() with a box of weights. A voxel under a weight of zero is ignored."""
    return weigh_box(input, weights, output, mode, cval, origin, axes, False)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """convolve1d() with a box of weights. A voxel under a weight of zero is ignored."""
    return weigh_box(input, weights, output, mode, cval, origin, axes, True)


def weigh_box(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output,
    mode: str,
    cval: float,
    origin: Integers,
    axes: Axes,
    flips: bool,
) -> Array:
    source, taps = as_input(input), as_weights(weights)
    chosen, every = as_axes(axes, source.ndim), range(source.ndim)
    if taps.ndim != len(chosen) or not taps.size:
        rank = sum(side > 0 for side in taps.shape)
        raise RuntimeError(f"weights.ndim ({rank}) must match len(axes) ({len(chosen)})")
    # SciPy lays the weights along the axes in ascending order. It follows the order of `axes` for
    # the origins, but only if some axis is left out.
    sides = dict(zip(sorted(chosen), taps.shape))
    given = dict(zip(chosen if len(chosen) < len(every) else every, per_axis(origin, len(chosen))))
    shape = [sides.get(axis, 1) for axis in every]
    origins = [as_origin(given.get(axis, 0), shape[axis]) for axis in every]
    out = as_output(output, source)
    if not isinstance(mode, str) and np.iterable(mode):
        raise RuntimeError("A sequence of modes is not supported")
    return weigh(source, out, [[Pass("BOX", taps, shape, origins, mode, flips)]], cval, "weights")


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """The mean of `size` voxels along an axis."""
    source = as_input(input)
    axis = as_axis(axis, source.ndim)
    if size < 1:
        raise RuntimeError(f"incorrect filter size {size}")
    only = line(source.ndim, axis, operator.index(size), mode, origin)
    return weigh(source, as_output(output, source), [[only]], cval, "size")


def uniform_filter(
    input: ArrayLike,
    size: Integers = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The mean in a box, taken along one axis after another."""
    source = as_input(input)
    out, chosen = as_output(output, source), as_axes(axes, source.ndim)
    options = zip(chosen, *(per_axis(each, len(chosen)) for each in (size, mode, origin)))
    passes = [line(source.ndim, axis, int(n), *rest) for axis, n, *rest in options if n > 1]
    return weigh(source, out, [passes], cval, "size")


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """gaussian_filter() along one axis."""
    weights = gaussian(sigma, order, truncate, radius)
    return weigh_line(input, weights, axis, output, mode, cval, 0, True, "sigma or radius")


def gaussian_filter(
    input: ArrayLike,
    sigma: Sigmas,
    order: Integers = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    truncate: float = 4.0,
    *,
    radius: Radii = None,
    axes: Axes = None,
) -> Array:
    """Smooths with a Gaussian, or takes the derivative of that `order` along each axis.

    The weights reach `radius` voxels, or else `truncate` sigmas.
    """
    source = as_input(input)
    out = as_output(output, source)
    passes = gaussian_passes(source.ndim, sigma, order, mode, truncate, radius, axes)
    return weigh(source, out, [passes], cval, "sigma or radius")


def gaussian_passes(
    ndim: int,
    sigma: Sigmas,
    order: Integers,
    mode: Modes,
    truncate: float = 4.0,
    radius: Radii = None,
    axes: Axes = None,
) -> list[Pass]:
    chosen = as_axes(axes, ndim)
    options = zip(chosen, *(per_axis(each, len(chosen)) for each in (sigma, order, mode, radius)))
    return [
        line(ndim, axis, gaussian(width, times, truncate, reach), face, flips=True)
        for axis, width, times, face, reach in options
        if width > LEAST_SIGMA
    ]


def gaussian_laplace(
    input: ArrayLike,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """The sum of a Gaussian's second derivatives along `axes`. It takes `truncate` and `radius`."""
    source = as_input(input)
    chosen = as_axes(axes, source.ndim)
    # SciPy follows the order of `axes` for the sigmas only if some axis is left out.
    every, sigmas = range(source.ndim), per_axis(sigma, len(chosen))
    given = dict(zip(chosen if len(chosen) < len(every) else every, sigmas))
    sigmas = [given.get(axis, 0) for axis in every]
    return join_derivatives(source, sigmas, 2, output, mode, cval, chosen, kwargs)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: Sigmas,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """The length of a Gaussian's gradient along `axes`. It takes `truncate` and `radius`.

    As in SciPy, `sigma` applies to all axes, also to those that are not chosen.
    """
    source = as_input(input)
    chosen = as_axes(axes, source.ndim)
    return join_derivatives(source, sigma, 1, output, mode, cval, chosen, kwargs)


def join_derivatives(
    source: Array,
    sigma: Sigmas,
    order: int,
    output: Output,
    mode: Modes,
    cval: float,
    axes: Sequence[int],
    options: dict[str, Any],
) -> Array:
    """Combines a Gaussian derivative along each axis. Each uses its axis's mode in all passes."""
    out, ndim = as_output(output, source), source.ndim
    terms = [
        gaussian_passes(ndim, sigma, [order * (n == axis) for n in range(ndim)], face, **options)
        for axis, face in zip(axes, per_axis(mode, len(axes)))
    ]
    if terms and not terms[0]:
        # All sigmas are 0, so each term is a copy of the source. A mean of one voxel gives that,
        # but in double precision.
        if out.dtype.kind in "iu" and out.dtype.itemsize == 8:
            raise NotImplementedError(f"for {out.dtype}, sigma must be above 0 along some axis")
        source = weigh(source, new_like(source, out.dtype), [], cval, "input")
        terms = [[line(ndim, 0, 1, "nearest")]] * len(terms)
    return weigh(source, out, terms, cval, "sigma or radius", "MAGNITUDE" if order == 1 else "SUM")


def laplace(
    input: ArrayLike,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of the second differences along `axes`."""
    source, weights = as_input(input), as_weights([1, -2, 1])
    out, chosen = as_output(output, source), as_axes(axes, source.ndim)
    modes = per_axis(mode, len(chosen))
    terms = [[line(source.ndim, axis, weights, face)] for axis, face in zip(chosen, modes)]
    return weigh(source, out, terms, cval, "input")


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
) -> Array:
    """The difference -1, 0, 1 along an axis, with the weights 1, 2, 1 along the others."""
    return weigh_edge(input, axis, output, mode, cval, [1, 2, 1])


def prewitt(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
) -> Array:
    """The difference -1, 0, 1 along an axis, with the weights 1, 1, 1 along the others."""
    return weigh_edge(input, axis, output, mode, cval, [1, 1, 1])


def weigh_edge(
    input: ArrayLike, axis: int, output: Output, mode: Modes, cval: float, smoothing: ArrayLike
) -> Array:
    source = as_input(input)
    ndim, across = source.ndim, as_axis(axis, source.ndim)
    out, modes = as_output(output, source), per_axis(mode, ndim)
    passes = [line(ndim, across, as_weights([-1, 0, 1]), modes[across])]
    passes += [line(ndim, n, as_weights(smoothing), modes[n]) for n in range(ndim) if n != across]
    return weigh(source, out, [passes], cval, "input")
