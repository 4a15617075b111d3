"""Moves a volume's values to other places, as slices, transposes and broadcasting do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arithmetic import blank, evaluate, is_scalar
from ._arrays import xyz
from ._context import Context
from ._errors import UnsupportedError
from ._library import constant
from ._operations import Resident, apply
from ._voxels import MOST_VECTOR_CHANNELS, for_reading


class Line(NamedTuple):
    """An axis of a result. It runs along `axis` of the source, or repeats one voxel if that is
    None.
    """

    length: int
    axis: int | None = None
    step: int = 1


def rearrange(
    source: Resident, starts: Sequence[int], lines: Sequence[Line], axes: int
) -> Resident:
    """Copies the source's values along `lines`, beginning at `starts`.

    The first `axes` lines are the result's spatial axes. One more line, if given, is its channels.
    """
    voxels = source._voxels
    shape = [line.length for line in lines]
    refuse_array_volume(source)
    places, channels = lines[:axes], lines[axes] if lines[axes:] else Line(1)
    if len(lines) > axes + 1 or any(n.length > 1 and n.axis == voxels.axes for n in places):
        raise UnsupportedError(
            "a Volume has up to three axes and then its channels, which stay last; use "
            "numpy.asarray(volume) for another order"
        )
    if channels.length > 1 and channels.axis not in (None, voxels.axes):
        raise UnsupportedError(
            f"an axis of a Volume of shape {voxels.shape} would become channels; make it with "
            "asvolume(..., channels=N) if its last axis holds them"
        )
    first = starts[-1] if len(starts) > voxels.axes else 0
    step = 0 if channels.axis is None else channels.step
    picks = [first + step * i for i in range(channels.length)]
    if picks == list(range(voxels.channels)):
        return move(source, starts, places, shape)
    moved = move(source, starts, places, [*shape[:axes], voxels.channels])
    result = blank(source, None, shape, axes)
    if len(picks) == 1:
        apply("channel", moved, result, channel=first)
        return result
    plane = blank(source, None, shape[:axes])
    for channel, pick in enumerate(picks):
        apply("channel", moved, plane, channel=pick)
        put_channel(result, channel, plane)
    result._provenance = plane._provenance
    return result


def move(
    source: Resident, starts: Sequence[int], lines: Sequence[Line], shape: Sequence[int]
) -> Resident:
    """As `rearrange`, for the spatial axes alone. Each voxel keeps all its channels."""
    axes = source._voxels.axes
    columns = xyz(lines, Line(1))
    rows = [None if n.axis is None or n.axis >= axes else axes - 1 - n.axis for n in columns]
    matrix = np.zeros((3, 4))
    matrix[:, 3] = xyz(starts[:axes], 0)
    # An axis of length 1 takes an unused direction, so that the transform stays invertible.
    spare = [row for row in range(3) if row not in rows]
    for column, (line, row) in enumerate(zip(columns, rows)):
        if row is not None or line.length == 1:
            matrix[spare.pop(0) if row is None else row, column] = line.step
    result = blank(source, None, shape, len(lines))
    if np.array_equal(matrix[:, :3], np.eye(3)):
        apply("crop", source, result, (), **{"from": matrix[:, 3]})
    else:
        method = constant("INTERPOLATE_NEAREST")
        apply("affine", source, result, matrix=matrix.ravel(), method=method)
    if not matrix[:, :3].any(axis=0).all():  # A result with repeated voxels has no geometry.
        result._provenance = None
    return result


def put_channel(volume: Resident, channel: int, values: Any) -> None:
    """Sets one channel from a scalar, or from a volume of one channel."""
    voxels = volume._voxels
    chosen = np.arange(voxels.channels) == channel
    mask = broadcast(chosen, voxels.context, voxels.shape, voxels.axes)
    evaluate("where", [mask, values, volume], voxels.dtype, volume)


def broadcast(operand: Any, context: Context, shape: Sequence[int], axes: int) -> Any:
    """Broadcasts an operand to the voxels of `shape`. A scalar and a single channel stay as they
    are.
    """
    if is_scalar(operand):
        return operand
    if not isinstance(operand, Resident):
        array = np.asarray(operand)
        array = array.reshape((1,) * (len(shape) - array.ndim) + array.shape)
        operand = Resident(for_reading(context, array, axes))
    voxels = operand._voxels
    refuse_array_volume(operand)
    lines = [Line(1)] * (len(shape) - len(voxels.shape))
    lines += [Line(length, axis) for axis, length in enumerate(voxels.shape)]
    lines[:axes] = [n if n.length == to else Line(to) for n, to in zip(lines[:axes], shape)]
    has_voxels = xyz(voxels.shape[: voxels.axes], 1) == xyz(shape[:axes], 1)
    if has_voxels and voxels.channels == (lines[axes].length if lines[axes:] else 1):
        return operand
    return rearrange(operand, [0] * len(voxels.shape), lines, axes)


def refuse_array_volume(volume: Resident) -> None:
    if volume._voxels.fields["is_array"]:
        raise UnsupportedError(
            f"a Volume whose last axis has components ({volume._voxels.channels} here), such as "
            f"more than {MOST_VECTOR_CHANNELS} channels, has no arithmetic or slices; use "
            "numpy.asarray(volume), or a Program"
        )
