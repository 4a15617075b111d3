"""Statistics of the values under each label.

All take the `labels` of the input's voxels, which are broadcast against it, and an `index` of the
labels that are wanted. Without an index, the voxels with a label above 0 are one region, and without
labels all voxels are. Results are on the host, also those of Volumes.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._measure import Table, extremes_of, value_fields
from ._arguments import as_input
from ._regions import Regions

__all__ = [
    "center_of_mass",
    "extrema",
    "histogram",
    "maximum",
    "maximum_position",
    "mean",
    "median",
    "minimum",
    "minimum_position",
    "standard_deviation",
    "sum",
    "sum_labels",
    "variance",
]

Given = ArrayLike | None


def sum_labels(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The sum under each label: float64 for a list of labels, and else of numpy.sum's type."""
    regions = Regions(input, labels, index)
    dtype = regions.values.dtype.newbyteorder("=")
    if not regions.is_single or dtype.kind == "f":
        return regions.measure("sum")["sum"].astype(dtype if regions.is_single else float)[()]
    sums = regions.measure("exact_sum_low")["exact_sum_low"]
    return sums.astype(np.uint64 if dtype.kind == "u" else np.int64)[()]


def sum(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The older name of `sum_labels`."""
    return sum_labels(input, labels, index)


def mean(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The mean under each label, or NaN for one that does not occur."""
    return average("mean", Regions(input, labels, index))


def variance(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The mean squared distance from the mean under each label, or NaN."""
    return average("variance", Regions(input, labels, index))


def standard_deviation(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The root of the variance under each label, or NaN."""
    return average("deviation", Regions(input, labels, index))


def average(name: str, regions: Regions) -> Any:
    table = regions.measure(name)
    return table[name] / (table["count"] > 0)  # 0 / 0 gives NaN with NumPy's warning, as in SciPy.


def center_of_mass(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The value-weighted centroid of each label: a tuple, or a list of tuples."""
    source = as_input(input)
    regions = Regions(source, labels, index)
    table = regions.measure("centre_of_mass", "sum", wants_centres_of_mass=True)
    centres = table["centre_of_mass"].T[: source.ndim][::-1]
    if not table["sum"].all():
        np.divide(0.0, 0.0)  # For NumPy's warning, as in SciPy.
    for axis, length in enumerate(source.shape):
        if length == 1:  # Coordinates refer to the input, even along an axis that was broadcast.
            centres[axis] = np.where(np.isfinite(centres[axis]), 0, np.nan)
    return as_places(np.moveaxis(np.where(table["count"].T, centres, np.nan), 0, -1))


def as_places(places: NDArray[Any]) -> Any:
    return tuple(places) if places.ndim == 1 else [tuple(place) for place in places]


# Extremes -----------------------------------------------------------------------------------------


def minimum(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The least value under each label. In a list of labels, one that does not occur gets 0."""
    regions = Regions(input, labels, index)
    return values_of(regions, find_extremes(regions))[0]


def maximum(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The greatest value under each label. In a list of labels, one that does not occur gets 0."""
    regions = Regions(input, labels, index)
    return values_of(regions, find_extremes(regions))[1]


def minimum_position(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The position of the first minimum under each label: a tuple, or a list of tuples."""
    regions = Regions(input, labels, index)
    return places_of(regions, find_extremes(regions, "minimum_at"), "minimum_at")


def maximum_position(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The position of the maximum: of tied voxels the first, or for a list of labels the last."""
    regions = Regions(input, labels, index)
    return places_of(regions, find_extremes(regions, "maximum_at"), "maximum_at")


def extrema(input: ArrayLike, labels: Given = None, index: Given = None) -> tuple[Any, ...]:
    """`minimum`, `maximum`, `minimum_position` and `maximum_position`, from a single pass."""
    regions, names = Regions(input, labels, index), ("minimum_at", "maximum_at")
    table = find_extremes(regions, *names)
    return *values_of(regions, table), *(places_of(regions, table, name) for name in names)


def find_extremes(regions: Regions, *names: str) -> Table:
    takes_last = "maximum_at" in names and not regions.is_single
    fields = value_fields(regions.values.dtype)
    table = regions.measure(*fields, *names, wants_last_maxima=takes_last)
    if regions.is_single and not table["count"]:
        raise ValueError("zero-size array: a region without voxels has no minimum or maximum")
    return table


def values_of(regions: Regions, table: Table) -> tuple[Any, Any]:
    least, greatest = (values[()] for values in extremes_of(table, regions.values.dtype))
    return greatest if regions.is_single and np.isnan(greatest) else least, greatest


def places_of(regions: Regions, table: Table, name: str) -> Any:
    if regions.is_single and np.isnan(table.get("maximum", 0)):
        raise IndexError("the region holds a NaN, so no voxel equals its minimum or maximum")
    places = table[name].reshape(-1, 3) if regions.index.ndim else table[name]
    return as_places(places[..., : regions.values.ndim][..., ::-1].astype(np.intp))


# From sorted values -------------------------------------------------------------------------------


def median(input: ArrayLike, labels: Given = None, index: Given = None) -> Any:
    """The middle value under each label, or the mean of the two. It is NaN for an absent label."""
    regions = Regions(input, labels, index)
    values, starts, stops = regions.sort()
    lower, upper = (starts + stops - 1) // 2, (starts + stops) // 2
    if regions.is_single:
        has_nan = values.size and np.isnan(values[-1])
        return np.mean(values[-1:] if has_nan else values[int(lower) : int(upper) + 1])
    dtype = values.dtype if values.dtype.kind == "f" else np.dtype(float)
    medians, occurs = np.full(regions.index.shape, np.nan, dtype), stops > starts
    medians[occurs] = np.add(values[lower[occurs]], values[upper[occurs]], dtype=dtype) / 2
    return medians[()]


def histogram(
    input: ArrayLike, min: float, max: float, bins: int, labels: Given = None, index: Given = None
) -> Any:
    """The counts in `bins` equal bins from `min` to `max`, of which the last includes its end.

    A list of labels gives an array of such arrays. A label that does not occur gets None.
    """
    edges = np.linspace(min, max, bins + 1)
    if np.any(edges[1:] < edges[:-1]):
        raise ValueError("`bins` must increase monotonically, so min must not be above max")
    if index is not None and labels is None:
        raise ValueError("index without defined labels")
    if index is not None and labels is not None:
        labels, wanted = as_input(labels, "labels"), np.asarray(index)
        if np.any(wanted.astype(labels.dtype).astype(wanted.dtype) != wanted):
            raise ValueError(f"Cannot convert index values to {labels.dtype}, the labels' type")
        index = wanted.astype(labels.dtype)[()] if np.isscalar(index) else np.atleast_1d(wanted)
    values, starts, stops = Regions(input, labels, index).sort()
    counts = np.empty(np.shape(starts), object)
    for place, (start, stop) in enumerate(zip(starts.ravel().tolist(), stops.ravel().tolist())):
        if stop > start or index is None:
            own = values[start:stop]
            ends = own.searchsorted(edges[:-1]), own.searchsorted(edges[-1:], "right")
            counts.reshape(-1)[place] = np.diff(np.concatenate(ends))
    return counts[()]
