"""Resampling by B-splines."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arithmetic import cast
from .._arrays import xyz
from .._errors import warn
from .._volume import Array, Volume
from ._arguments import Output, as_input, is_given, per_axis, run
from ._doubles import as_double_output, is_double, run_widened, scratch_reals
from ._splines import check_order, spline_options, truncate

__all__ = ["affine_transform", "map_coordinates", "rotate", "shift", "zoom"]

FARTHEST = 2.0**30  # The largest coordinate that a matrix may give.


class Spline(NamedTuple):
    """SciPy's arguments that say how to find a value between the voxels."""

    order: int
    mode: str
    cval: float
    prefilter: bool
    axes: Sequence[int] | None = None  # The axes to interpolate along; None means all.


def as_source(input: ArrayLike, order: int) -> Array:
    check_order(order)
    source = as_input(input)
    check_rank(source.shape)
    return source


def check_rank(shape: Sequence[int]) -> None:
    if not len(shape):
        raise RuntimeError("input and output rank must be > 0")


def resample(
    name: str,
    source: Array,
    out: Array,
    spline: Spline,
    places: Sequence[Array] = (),
    **options: Any,
) -> Array:
    order, mode, cval, prefilter, axes = spline
    flags = ["ROUND_AWAY"] + ["NO_PREFILTER"] * (not prefilter)
    # float32 is enough only for float results of orders 1 to 3. Its rounding would move the steps
    # of order 0 and of integer results, and higher orders magnify it.
    takes_floats = 1 <= order <= 3 and out.dtype.kind == "f" and not is_double(out.dtype)
    if not takes_floats or not all(np.can_cast(place.dtype, np.float32) for place in places):
        flags.append("IN_DOUBLE")
    options |= spline_options(order, mode, axes or range(source.ndim), source.ndim, flags)
    options["boundary_value"] = cval
    if not out.size:
        return out
    if not source.size:
        if "constant" not in mode:
            raise ValueError(f"the input is empty, so mode {mode!r} has no values to extend")
        source = np.full((1,) * source.ndim, cval, np.float64)
    if out.dtype.kind != "b" or (order == 0 and source.dtype.kind == "b" and cval in (0, 1)):
        return run_widened(name, source, out, places, **options)
    reals = scratch_reals(out, source, *places)
    if order > 0 and not is_double(reals.dtype):
        warn("this device has no fp64, so some values near 1 may give another truth value")
    run(name, source, reals, places, **options)
    truncate(reals, out, is_noisy=order > 1 or (order > 0 and not is_double(reals.dtype)))
    return out


def transform(
    source: Array,
    out: Array,
    spline: Spline,
    matrix: NDArray[np.float64],
    offset: ArrayLike = 0.0,
    start: ArrayLike = 0.0,
    *,
    limited: str,
) -> Array:
    """Takes each voxel from `matrix @ (index + start) + offset`. `limited` names their argument."""
    rows = np.eye(3, 4)
    rows[: max(matrix.shape)] = 0
    rows[: source.ndim, : out.ndim] = matrix[::-1, ::-1]
    rows[: source.ndim, 3] = np.flip(offset)
    first = xyz(per_axis(start, out.ndim), 0.0)
    with np.errstate(all="ignore"):
        reach = abs(rows) @ [*(np.abs(first) + xyz(out.shape, 1)), 1]
    if out.size and not (reach <= FARTHEST).all():
        raise NotImplementedError(f"{limited} gives places that are not finite, or beyond 2**30")
    options: dict[str, Any] = {"matrix": rows.ravel().tolist(), "from": first}
    return resample("affine", source, out, spline, **options)


def as_places(coordinates: ArrayLike | Sequence[Volume]) -> tuple[list[Array], tuple[int, ...]]:
    """The coordinates along each axis, and the shape that they share."""
    if isinstance(coordinates, Sequence) and any(isinstance(c, Volume) for c in coordinates):
        places = [as_input(c, "coordinates") for c in coordinates]
        if any(place.shape != places[0].shape for place in places):
            raise RuntimeError("invalid shape for coordinate array")
        return places, places[0].shape
    stack: Array = coordinates if isinstance(coordinates, Volume) else np.asarray(coordinates)
    if stack.dtype.kind == "c":
        raise TypeError("Complex type not supported")
    check_rank(stack.shape[1:])
    if isinstance(stack, np.ndarray) and stack.ndim > 4:
        shape = (len(stack), math.prod(stack.shape[1:-2]), *stack.shape[-2:])
        return [as_input(c, "coordinates") for c in stack.reshape(shape)], stack.shape[1:]
    return [as_input(stack[i], "coordinates") for i in range(stack.shape[0])], stack.shape[1:]


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike | Sequence[Volume],
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Interpolates the input at given positions, whose index along axis i is `coordinates[i]`.

    `coordinates` may also be a list of Volumes. The result is a Volume if the input is one, unless
    it has more than three axes.
    """
    source = as_source(input, order)
    places, shape = as_places(coordinates)
    check_rank(shape)
    if len(places) != source.ndim:
        raise RuntimeError("invalid shape for coordinate array")
    spline = Spline(order, mode, cval, prefilter)
    if len(shape) <= 3:
        out = as_double_output(output, source, shape)
        return resample("sample", source, out, spline, places[::-1])
    out = as_double_output(output, np.empty(0, source.dtype), shape)
    assert isinstance(out, np.ndarray)  # A Volume of that shape has channels, and was refused.
    flat = out.reshape(places[0].shape)
    resample("sample", source, flat, spline, places[::-1])
    if not np.may_share_memory(flat, out):
        out[...] = flat.reshape(shape)
    return out


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: float | Sequence[float] | NDArray[Any] = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Gives each voxel the input's value at `matrix @ index + offset`.

    The matrix may be just its diagonal, or have the offset as a further column, with or without
    the last row of homogeneous coordinates.
    """
    source = as_source(input, order)
    if output_shape is None:
        output_shape = output.shape if is_given(output) else source.shape
    check_rank(output_shape)
    if len(output_shape) > 3:
        raise NotImplementedError("output_shape has more than three axes")
    out = as_double_output(output, source, output_shape)
    linear, ndim = np.asarray(matrix, np.float64), source.ndim
    if linear.ndim not in (1, 2) or not len(linear):
        raise RuntimeError("no proper affine matrix provided")
    if linear.shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1)):
        last = [0] * ndim + [1]
        if len(linear) > ndim and linear[ndim].tolist() != last:
            raise ValueError(
                f"Expected homogeneous transformation matrix with shape {linear.shape} for image "
                f"shape {source.shape}, whose bottom row is {last}"
            )
        linear, offset = linear[:ndim, :ndim], linear[:ndim, ndim]
    if len(linear) != ndim:
        raise RuntimeError("affine matrix has wrong number of rows")
    if linear.shape[-1] != out.ndim:
        raise RuntimeError("affine matrix has wrong number of columns")
    moves = np.asarray(per_axis(offset, ndim), np.float64)
    if moves.ndim != 1:
        raise RuntimeError("no proper offset provided")
    spline, limited = Spline(order, mode, cval, prefilter), "matrix or offset"
    if linear.ndim == 2:
        return transform(source, out, spline, linear, moves, limited=limited)
    # For a diagonal matrix SciPy shifts first and then scales, which rounds differently.
    shifts_first = abs(moves) < abs(linear) * 2**20
    start = np.divide(moves, linear, out=np.zeros(ndim), where=shifts_first)
    moves = np.where(shifts_first, 0, moves)
    return transform(source, out, spline, np.diag(linear), moves, start, limited=limited)


def shift(
    input: ArrayLike,
    shift: float | Sequence[float] | NDArray[Any],
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Moves the values towards greater indices, by one distance or one for each axis."""
    source = as_source(input, order)
    out = as_double_output(output, source)
    offset = -np.asarray(per_axis(shift, source.ndim), np.float64)
    spline = Spline(order, mode, cval, prefilter)
    return transform(source, out, spline, np.eye(source.ndim), offset, limited="shift")


def zoom(
    input: ArrayLike,
    zoom: float | Sequence[float] | NDArray[Any],
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Resamples to `zoom` times the size, by one factor or one for each axis.

    The first and last centres stay where they are, or with `grid_mode` the outer faces do.
    """
    source = as_source(input, order)
    factors = per_axis(zoom, source.ndim)
    shape = [round(length * factor) for length, factor in zip(source.shape, factors)]
    out = as_double_output(output, source, shape)
    if prefilter and all(factor == 1 for factor in factors):
        cast(source, out)
        return out
    spline = Spline(order, mode, cval, prefilter)
    if not grid_mode:
        return resample("zoom", source, out, spline)
    if mode in ("constant", "wrap"):
        advice = f"It is recommended to use mode = grid-{mode} with grid_mode, and not {mode}"
        warn(advice, UserWarning)
    steps = np.diag([old / max(new, 1) for old, new in zip(source.shape, shape)])
    return transform(source, out, spline, steps, offset=-0.5, start=0.5, limited="zoom")


def turn_by(degrees: float) -> NDArray[np.float64]:
    """The matrix of a rotation. Quarter turns are exact."""
    if not math.isfinite(degrees):
        raise ValueError(f"angle must be finite, and not {degrees}")
    degrees = math.fmod(degrees, 360)
    quarters = int(degrees / 90 + math.copysign(0.5, degrees))
    rest = degrees - 90 * quarters
    cos, sin = math.cos(math.radians(rest)), math.sin(math.radians(rest))
    for _ in range(quarters % 4):
        cos, sin = -sin, cos
    return np.array([[cos, sin], [-sin, cos]])


def as_plane(axes: Sequence[int], ndim: int) -> list[int]:
    if ndim < 2:
        raise ValueError("input array should be at least 2D")
    if len(plane := list(axes)) != 2:
        raise ValueError("axes should contain exactly two values")
    if any(axis != int(axis) for axis in plane):
        raise ValueError("axes should contain only integer values")
    if not all(-ndim <= axis < ndim for axis in plane) or (plane[0] - plane[1]) % ndim == 0:
        raise ValueError("invalid rotation plane specified")
    return sorted(int(axis) % ndim for axis in plane)


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: float = 0.0,
    prefilter: bool = True,
) -> Array:
    """Rotates the array about its centre by `angle` degrees, in the plane of two `axes`.

    With `reshape` the result is large enough to hold all of the input.
    """
    source = as_input(input)
    plane = as_plane(axes, source.ndim)
    check_order(order)
    turn, shape = turn_by(float(angle)), np.array(source.shape)
    middle = (shape[plane] - 1) / 2
    if reshape:
        shape[plane] = np.floor(abs(turn) @ shape[plane] + 0.5)
    out = as_double_output(output, source, shape.tolist())
    matrix, offset = np.eye(source.ndim), np.zeros(source.ndim)
    matrix[np.ix_(plane, plane)] = turn
    offset[plane] = middle - turn @ ((shape[plane] - 1) / 2)
    spline = Spline(order, mode, cval, prefilter, plane)
    return transform(source, out, spline, matrix, offset, limited="input")
