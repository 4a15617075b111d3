"""Draws a volume as a PNG file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arrays import xyz
from ._errors import InvalidError
from ._geometry import Geometry, describe_geometry
from ._library import Path, constant, named_constant
from ._operations import context_of, voxels_to_read
from ._stacks import Stack
from ._volume import Volume
from ._voxels import for_reading


def is_picture(path: Path) -> bool:
    return os.fspath(path).lower().endswith(".png")


def describe_window(window: str | Sequence[Any] | None) -> dict[str, Any]:
    if window is None or isinstance(window, str):
        return {"window_preset": named_constant("WINDOW", window, "window")}
    ends = np.atleast_2d(np.asarray(window, np.float64))
    if ends.shape[1:] != (2,) or len(ends) > 3 or not (ends[:, 0] < ends[:, 1]).all():
        raise InvalidError(
            f"window must be (low, high), or one such pair for each channel, not {window}"
        )
    own = ends.tolist() if len(ends) > 1 else None
    return {"window": (ends.min(), ends.max()), "channel_windows": own}


def pair(values: Sequence[Any] | None, name: str) -> Sequence[Any] | None:
    if values is not None and len(values) != 2:
        raise InvalidError(f"{name} must be two numbers, not {values}")
    return values


def draw(
    path: Path,
    stack: Stack,
    geometry: Geometry,
    *,
    picture: str | None = None,
    axis: int | None = None,
    position: int | Sequence[int] | None = None,
    window: str | Sequence[Any] | None = None,
    colours: str | None = None,
    pixels: Sequence[int] | None = None,
    labels: Any = None,
    label_fill: float = 0,
    scale_bar: bool = False,
    orientation: bool = False,
    opacity: Sequence[float] | None = None,
    camera: Sequence[float] | None = None,
    zoom: float | None = None,
) -> None:
    axes = len(stack.layout.grid)
    if axis is not None and not -axes <= axis < axes:
        raise InvalidError(f"the volume has {axes} axes, and no axis {axis}")
    if position is not None:
        places = np.asarray(position)
        fits = places.shape == (axes,) or (places.ndim == 0 and axis is not None)
        if (
            not fits
            or places.dtype.kind not in "iu"
            or not 0 <= places.min() <= places.max() < 2**32
        ):
            raise InvalidError(
                "position must be a non-negative index for each axis, or one index along `axis`"
            )
        position = xyz(np.broadcast_to(places, axes).tolist(), 0)
    height, width = pair(pixels, "pixels") or (0, 0)
    context = context_of([stack.array, labels])
    with context._call() as call:
        call.reword = lambda text: text.replace("the operation spacing: sets", "geometry= gives")
        voxels = stack.voxels
        if not voxels:
            voxels = for_reading(context, stack.fetch(0, 0, stack.layout.sizes["nz"]), axes)
            call.ending.callback(voxels.close)
        if labels is not None:
            labels = labels if isinstance(labels, Volume) else np.asarray(labels)
            labels = voxels_to_read(call, context, labels)
        desc = call.describe(
            "picture_desc",
            geometry=describe_geometry(call, geometry),
            kind=named_constant(
                "PICTURE", picture, "picture", below=constant("PICTURE_LEAST_SIDE")
            ),
            axis=None if axis is None else constant("ACROSS_X") + axes - 1 - axis % axes,
            position=position,
            colours=named_constant("COLOURS", "grey" if colours == "gray" else colours, "colours"),
            width=width,
            height=height,
            labels=labels,
            label_fill=label_fill,
            annotations=(constant("ANNOTATE_SCALE_BAR") if scale_bar else 0)
            | (constant("ANNOTATE_ORIENTATION") if orientation else 0),
            opacity=pair(opacity, "opacity"),
            angles=pair(camera, "camera"),
            zoom=zoom,
            **describe_window(window),
        )
        call("picture_save", voxels, path, desc)
