"""Reads NumPy's indices, to take a part of a volume or to assign to one."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arithmetic import BOOL, blank, cast, converted, dtype_of, evaluate, is_scalar, shape_of
from ._arrays import xyz
from ._errors import UnsupportedError
from ._operations import Resident, apply
from ._rearrange import Line, broadcast, put_channel, rearrange, refuse_array_volume
from ._voxels import for_reading


def is_array(item: Any) -> bool:
    """Whether NumPy would take it as an index array or a mask."""
    return not is_scalar(item) or dtype_of(item) == BOOL


def parse(key: Any, shape: Sequence[int]) -> tuple[list[int], list[Line]]:
    """Parses an index into its start along each axis of `shape`, and the axes of the selection."""
    items = list(key) if isinstance(key, tuple) else [key]
    if any(is_array(item) for item in items):
        raise UnsupportedError(
            "a Volume takes no array or mask as an index, except in volume[mask] = scalar; use "
            "numpy.where(mask, a, b), or index numpy.asarray(volume)"
        )
    np.broadcast_to(False, shape)[tuple(items)]  # Raises NumPy's own errors for a bad index.
    if not any(item is Ellipsis for item in items):
        items.append(Ellipsis)
    skipped = len(shape) + 1 - sum(item is not None for item in items)
    starts: list[int] = []
    lines: list[Line] = []
    for given in items:
        for item in [slice(None)] * skipped if given is Ellipsis else [given]:
            axis = len(starts)
            if item is None:
                lines.append(Line(1))
            elif isinstance(item, slice):
                places = range(shape[axis])[item]
                starts.append(places.start)
                lines.append(Line(len(places), axis, places.step if len(places) > 1 else 1))
            else:
                starts.append(operator.index(item) % shape[axis])
    return starts, lines


def axes_of(volume: Resident, lines: Sequence[Line]) -> int:
    """How many of a result's axes are not its channels."""
    has_channels = bool(lines) and lines[-1].axis == volume._voxels.axes
    return min(len(lines) - has_channels, 3)


def take(volume: Resident, key: Any) -> Any:
    """`volume[key]`."""
    voxels = volume._voxels
    starts, lines = parse(key, voxels.shape)
    if not all(line.length for line in lines):
        return np.empty([line.length for line in lines], voxels.dtype)
    if lines:
        return rearrange(volume, starts, lines, axes_of(volume, lines))
    voxel = np.empty((1,) * voxels.axes + (voxels.channels,), voxels.dtype)
    voxels.read(voxel, starts[: voxels.axes])
    return voxel.flat[starts[-1] if starts[voxels.axes :] else 0]


def transpose(volume: Resident, order: Sequence[int] | None) -> Resident:
    shape = volume._voxels.shape
    # Axis i of this empty array has the length i, so the new shape is the checked permutation.
    moved = np.empty(range(len(shape))).transpose(order).shape
    lines = [Line(shape[axis], axis) for axis in moved]
    return rearrange(volume, [0] * len(shape), lines, axes_of(volume, lines))


def assign(volume: Resident, key: Any, value: Any) -> None:
    """`volume[key] = value`. The volume keeps its geometry."""
    if not isinstance(value, Resident):
        value = np.asarray(value, volume._voxels.dtype)
    items = key if isinstance(key, tuple) else (key,)
    is_masked = len(items) == 1 and dtype_of(items[0]) == BOOL
    volume._writable()
    provenance = volume._provenance
    try:
        if is_masked and is_scalar(value):
            assign_where(volume, items[0], value)
        else:
            assign_box(volume, *parse(key, volume._voxels.shape), value)
    finally:
        volume._provenance = provenance


def assign_where(volume: Resident, mask: Any, value: Any) -> None:
    voxels, shape = volume._voxels, shape_of(mask)
    if shape != voxels.shape[: len(shape)]:
        raise IndexError(f"a mask of shape {shape} does not match a Volume of shape {voxels.shape}")
    refuse_array_volume(volume)
    if missing := len(voxels.shape) - len(shape):
        key = (..., *[None] * missing)
        mask = take(mask, key) if isinstance(mask, Resident) else np.asarray(mask)[key]
    mask = broadcast(mask, voxels.context, voxels.shape, voxels.axes)
    evaluate("where", [mask, value, volume], voxels.dtype, volume)


def assign_box(volume: Resident, starts: Sequence[int], lines: Sequence[Line], value: Any) -> None:
    voxels, axes = volume._voxels, volume._voxels.axes
    selected, given = tuple(line.length for line in lines), shape_of(value)
    if any(n not in (1, to) for n, to in zip(given[::-1], selected[::-1] + (1,) * len(given))):
        raise ValueError(
            f"could not broadcast input array from shape {given} into shape {selected}"
        )
    if not all(selected):
        return
    spans = [range(start, start + 1) for start in starts]
    for length, axis, step in lines:
        if axis is not None:
            spans[axis] = range(starts[axis], starts[axis] + length * step, step)
    if any(abs(span.step) > 1 for span in spans[:axes]):
        raise UnsupportedError("assignment to a Volume needs slices with steps of 1 or -1")
    corner, box = [min(span[0], span[-1]) for span in spans], [len(span) for span in spans]
    channels = sorted(spans[axes]) if spans[axes:] else [0]
    has_all_channels = len(channels) == voxels.channels

    if isinstance(value, Resident):
        value = converted(oriented(value, lines, box, axes), voxels.dtype)
    elif value.ndim or math.prod(box[:axes]) == 1:
        value = np.broadcast_to(value, (1,) * value.ndim + selected).reshape(box)
        if flipped := [axis for axis, span in enumerate(spans) if span.step < 0]:
            value = np.flip(value, tuple(flipped))
        if has_all_channels:
            voxels.write(value, corner[:axes])
            return
        value = Resident(for_reading(voxels.context, value, axes))
    paste(volume, corner[:axes], box[:axes], channels, value)


def oriented(value: Resident, lines: Sequence[Line], box: Sequence[int], axes: int) -> Resident:
    """Broadcasts and flips the value of an assignment, so that it can be copied into the box."""
    voxels = value._voxels
    starts, runs = [0] * len(voxels.shape), [Line(length) for length in box]
    for own, line in enumerate(lines, len(voxels.shape) - len(lines)):
        if line.axis is not None and own >= 0 and voxels.shape[own] > 1:
            starts[own] = line.length - 1 if line.step < 0 else 0
            runs[line.axis] = Line(line.length, own, -1 if line.step < 0 else 1)
    if not any(starts) and voxels.shape == tuple(box) and voxels.axes == axes:
        return value
    return rearrange(value, starts, runs, axes)


def paste(
    volume: Resident,
    corner: Sequence[int],
    size: Sequence[int],
    channels: Sequence[int],
    value: Any,
) -> None:
    """Sets some channels of a box. `value` is a scalar, or a volume of the box with those channels.
    """
    voxels = volume._voxels
    refuse_array_volume(volume)
    is_whole = tuple(size) == voxels.shape[: voxels.axes]
    if len(channels) < voxels.channels:
        key = tuple(slice(start, start + length) for start, length in zip(corner, size))
        part = volume if is_whole else take(volume, key)
        for i, channel in enumerate(channels):
            plane = value if is_scalar(value) else take(value, (..., slice(i, i + 1)))
            put_channel(part, channel, plane)
    elif is_scalar(value):
        shape = (*size, *voxels.shape[voxels.axes :])
        cast(value, part := volume if is_whole else blank(volume, None, shape, voxels.axes))
    else:
        part = value
    if part is not volume:
        apply("copy", part, volume, to=xyz(corner, 0), size=xyz(size, 1))
