"""Binary morphology. A voxel is set if it is not zero. `brute_force` changes no result."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arithmetic import compute
from .._volume import Array
from ._arguments import Axes, Output, as_axes, as_input, as_output, per_axis, run, scratch
from ._structures import generate_binary_structure
from ._windows import Origins, only_array, place, window_options

__all__ = [
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_fill_holes",
    "binary_hit_or_miss",
    "binary_opening",
    "binary_propagation",
    "iterate_structure",
]


def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Origins = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Erodes a mask: True where the structuring element covers only nonzero voxels.

    With `iterations` below 1 it repeats until nothing changes. Only voxels in `mask` change.
    """
    return morph("erode", input, structure, iterations, mask, output, border_value, origin, axes)


def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Origins = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Dilates a mask: True under the structuring element placed at each nonzero voxel.

    With `iterations` below 1 it repeats until nothing changes. Only voxels in `mask` change.
    """
    return morph("dilate", input, structure, iterations, mask, output, border_value, origin, axes)


def binary_opening(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Origins = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Erodes `iterations` times and then dilates as often, which removes small objects."""
    return morph("open", input, structure, iterations, mask, output, border_value, origin, axes)


def binary_closing(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Origins = 0,
    mask: ArrayLike | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Dilates `iterations` times and then erodes as often, which fills small gaps."""
    return morph("close", input, structure, iterations, mask, output, border_value, origin, axes)


def binary_propagation(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Grows the nonzero voxels within `mask`, by dilating until nothing changes."""
    return morph("dilate", input, structure, -1, mask, output, border_value, origin, axes)


def binary_fill_holes(
    input: ArrayLike,
    structure: ArrayLike | None = None,
    output: Output = None,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Any:
    """Fills holes: the regions of background that are not connected to the array's border.

    Returns None if `output` is an array or a Volume.
    """
    source = as_input(input)
    window = as_window(source, structure, origin, axes, mirrors=True)
    out = as_mask_output(output, source)
    if joins_neighbours(window):
        run("fill-holes", source, out, **window)
    elif out.size:
        background, outside = (scratch(out, bool, source) for _ in range(2))
        compute("logical_not", source, None, background)
        options = {"iterations": -1, "boundary_value": 1, **window}
        run("binary-dilate", outside, outside, [background], limited="structure", **options)
        compute("logical_not", outside, None, out)
    return None if out is output else out


def binary_hit_or_miss(
    input: ArrayLike,
    structure1: ArrayLike | None = None,
    structure2: ArrayLike | None = None,
    output: Output = None,
    origin1: Origins = 0,
    origin2: Origins | None = None,
    *,
    axes: Axes = None,
) -> Any:
    """True where `structure1` covers only set voxels, and `structure2` none.

    The second is by default the complement of the first. Returns None if `output` is an array or a
    Volume.
    """
    source = as_input(input)
    if structure1 is None:
        structure1 = generate_binary_structure(len(as_axes(axes, source.ndim)), 1)
    if structure2 is None:
        structure2 = ~np.asarray(structure1, bool)
    first = as_window(source, structure1, origin1, axes)
    second = as_window(source, structure2, origin1 if origin2 is None else origin2, axes)
    out = as_mask_output(output, source)
    if out.size:
        hits, misses = (scratch(out, bool, source) for _ in range(2))
        run("binary-erode", source, hits, limited="structure1", **first)
        compute("logical_not", source, None, misses)
        run("binary-erode", misses, misses, limited="structure2", boundary_value=1, **second)
        compute("logical_and", hits, misses, out)
    return None if out is output else out


def iterate_structure(structure: ArrayLike, iterations: int, origin: Origins | None = None) -> Any:
    """Returns the structuring element that equals `iterations` dilations by this one.

    Given an origin and two or more iterations, it returns the new origin too.
    """
    given = np.asarray(as_input(structure, "structure"))
    if iterations < 2:
        return given.copy()
    more = iterations - 1
    margins = [(more * (side // 2), more * ((side - 1) // 2)) for side in given.shape]
    grown = binary_dilation(np.pad(given, margins) if margins else given, given, more)
    if origin is None:
        return grown
    return grown, [iterations * shift for shift in per_axis(origin, given.ndim)]


def as_window(
    source: Array, structure: ArrayLike | None, origin: Origins, axes: Axes, mirrors: bool = False
) -> dict[str, Any]:
    chosen = as_axes(axes, source.ndim)
    if structure is None:
        structure = generate_binary_structure(len(chosen), 1)
    given = np.asarray(structure, bool)
    footprint, origins = place(given, origin, chosen, source.ndim, "structure", mirrors)
    try:
        return window_options(footprint, origins)
    except ValueError:
        raise NotImplementedError(f"origin {origin} lies outside the structure") from None


def as_mask_output(output: Output, source: Array) -> Array:
    return as_output(bool if only_array(output) is None else output, source)


def joins_neighbours(window: dict[str, Any]) -> bool:
    """Whether dilating by this window until nothing changes equals finding connected components."""
    footprint: NDArray[np.bool_] = window["footprint"].ravel()
    is_centred = set(window["size"]) <= {1, 3} and not any(window["origin"])
    return is_centred and bool(footprint[footprint.size // 2] & all(footprint == footprint[::-1]))


def morph(
    name: str,
    input: ArrayLike,
    structure: ArrayLike | None,
    iterations: int,
    mask: ArrayLike | None,
    output: Output,
    border_value: int,
    origin: Origins,
    axes: Axes,
) -> Array:
    if not hasattr(iterations, "__index__"):
        raise TypeError("iterations parameter should be an integer")
    source = as_input(input)
    window = as_window(source, structure, origin, axes, mirrors=name != "erode")
    masks = [] if mask is None else [as_input(mask, "mask")]
    if masks and masks[0].shape != source.shape:
        raise RuntimeError("mask and input must have equal sizes")
    count = operator.index(iterations) if iterations > 0 else -1
    spreads = name == "dilate" and count < 0 and masks and joins_neighbours(window)
    return run(
        "propagate" if spreads else f"binary-{name}",
        source,
        as_mask_output(output, source),
        masks,
        limited="structure",
        iterations=count,
        boundary_value=bool(border_value),
        **window,
    )
