"""The coefficients of splines, and the options of the library that stand for SciPy's."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arithmetic import cast, compute
from .._errors import warn
from .._library import constant
from .._volume import Array, Volume
from ._arguments import Output, as_axis, as_input, rules, run
from ._doubles import as_double_output, is_double, run_widened, scratch_reals

__all__ = ["spline_filter", "spline_filter1d"]

METHODS = ("NEAREST", "LINEAR", "QUADRATIC", "CUBIC", "QUARTIC", "QUINTIC")
NOISE = 64  # In units of the last place: how far the prefilter's rounding may move a value.


def check_order(order: int, least: int = 0) -> None:
    if not least <= order < len(METHODS):
        raise RuntimeError("spline order not supported")


def spline_options(
    order: int, mode: str, axes: Sequence[int], ndim: int, flags: Sequence[str] = ()
) -> dict[str, Any]:
    """The library's options for a spline along `axes`. `flags` are names of VXS_SAMPLE_*."""
    boundary = rules(axes, ndim, [mode] * len(axes))
    if mode in ("constant", "wrap"):
        flags = [*flags, "BETWEEN_CENTRES"]
    return {
        "method": constant(f"INTERPOLATE_{METHODS[operator.index(order)]}"),
        "boundary": boundary,
        "axes": sum(1 << (ndim - 1 - axis) for axis in axes),
        "sampling": sum(constant(f"SAMPLE_{flag}") for flag in flags),
    }


def truncate(reals: Volume, out: Array, is_noisy: bool) -> None:
    """Casts as C does, also to bool.

    If `is_noisy`, values are first enlarged a little, so that 99.99999999999999 from the prefilter
    gives 100 and not 99.
    """
    margin = 1 + is_noisy * NOISE * float(np.finfo(reals.dtype).eps)
    if out.dtype.kind == "b":
        compute("absolute", reals, None, reals)
        compute("greater_equal", reals, 1 / margin, out)
    else:
        compute("multiply", reals, margin, out)


def filter_axes(source: Array, out: Array, order: int, mode: str, axes: Sequence[int]) -> Array:
    if not out.size:
        return out
    if out.dtype.kind == "f":
        options = spline_options(order, mode, axes, source.ndim)
        return run_widened("spline-filter", source, out, **options)
    reals = scratch_reals(out, source)
    if not is_double(reals.dtype):
        warn("this device has no fp64, so some values may be truncated to another integer")
    for axis in axes:  # SciPy truncates after each.
        run("spline-filter", source, reals, **spline_options(order, mode, [axis], source.ndim))
        truncate(reals, out, is_noisy=source.shape[axis] > 1)
        source = out
    return out


def spline_filter1d(
    input: ArrayLike,
    order: int = 3,
    axis: int = -1,
    output: Output = np.float64,
    mode: str = "mirror",
) -> Array:
    """The coefficients of the B-spline that passes through the values along one axis."""
    check_order(order)
    source = as_input(input)
    out = as_double_output(output, source)
    if order < 2:
        cast(source, out)
        return out
    return filter_axes(source, out, order, mode, [as_axis(axis, source.ndim)])


def spline_filter(
    input: ArrayLike, order: int = 3, output: Output = np.float64, mode: str = "mirror"
) -> Array:
    """The coefficients of the B-spline that passes through all values.

    They serve as the input of a resampling with `prefilter=False`.
    """
    check_order(order, least=2)
    source = as_input(input)
    out = as_double_output(output, source)
    if not source.ndim:
        cast(source, out)
        return out
    return filter_axes(source, out, order, mode, range(source.ndim))
