"""Measures by label: the library's table, and its groups of voxels."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arrays import stored_dtype, xyz
from ._call import Call
from ._errors import InvalidError, warn
from ._geometry import UNKNOWN, Geometry, describe_geometry
from ._library import function, struct
from ._operations import context_of, voxels_to_read
from ._volume import Array, Volume

# Rows are read in batches that fit the CPU's cache, since most of their fields are discarded.
ROWS_AT_ONCE = 1 << 12


def measure(
    labels: ArrayLike,
    image: ArrayLike | None = None,
    *,
    spacing: float | Sequence[float] | None = None,
    unit: str | None = None,
    volume_unit: str | None = None,
    channel: int | None = None,
    include_zero: bool = False,
) -> NDArray[np.void]:
    """Measures each labelled region, and returns a structured array with one row for each label.

    The columns are `label`, `count`, `volume`, the centroid as `centroid_z` and so on, and the
    bounding box from `min_z` to `max_x`, which includes both ends. Positions are in voxels. With an
    image, the `sum`, `mean`, standard `deviation`, `min` and `max` of its values follow.
    pandas.DataFrame() accepts the array.

    `spacing` is the voxel size along z, y and x, in `unit`. Both default to a Volume's geometry.
    `volume_unit`, such as "ml" or "um3", is the unit of `volume`; by default `unit` cubed.
    `channel` picks one channel, if the image has an extra last axis.
    `include_zero` gives the background, label 0, a row too.
    """
    regions = as_array(labels)
    values = None if image is None else as_array(image)
    check_shapes(regions, values, channel)
    geometry = common_geometry(regions, values)
    if spacing is not None:
        if np.size(spacing) not in (1, regions.ndim, 3):
            raise InvalidError(f"spacing has {np.size(spacing)} lengths for {regions.ndim} axes")
        lengths = np.repeat(spacing, regions.ndim) if np.size(spacing) == 1 else spacing
        geometry = Geometry(np.ravel(lengths).tolist(), geometry.unit)
    names = ["label", "count", "volume", "centroid", "first", "last"]
    if values is not None:
        names += ["mean", "deviation", *value_fields(values.dtype)]
    table = read_table(
        regions,
        values,
        names,
        geometry.replace(unit=unit) if unit else geometry,
        volume_unit=volume_unit,
        channel=channel,
        include_zero=include_zero,
    )

    if volume_unit and not (unit or geometry.unit):
        warn("the spacing has no unit, so it is taken as mm; pass unit=")
    columns = {name: table[name].astype(np.int64) for name in ("label", "count")}
    columns["volume"] = table["volume"]
    for title, name in ("centroid", "centroid"), ("min", "first"), ("max", "last"):
        places = table[name] if name == "centroid" else table[name].astype(np.int64)
        for axis in reversed(range(regions.ndim)):
            columns[f"{title}_{'xyz'[axis]}"] = places[:, axis]
    if values is not None:
        columns |= {"sum": sums_of(table), "mean": table["mean"], "deviation": table["deviation"]}
        columns["min"], columns["max"] = extremes_of(table, values.dtype)
    rows = np.empty(len(table["label"]), [(name, c.dtype) for name, c in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    return rows


def as_array(value: ArrayLike) -> Array:
    return value if isinstance(value, Volume) else np.asarray(value)


def check_shapes(labels: Array, image: Array | None, channel: int | None) -> None:
    if labels.ndim > (labels._voxels.axes if isinstance(labels, Volume) else 3):
        raise InvalidError(
            f"labels must have up to three axes and no channels, not the shape {labels.shape}"
        )
    if image is None:
        if channel is not None:
            raise InvalidError("channel is given, but there is no image")
        return
    if image.shape[: labels.ndim] != labels.shape or image.ndim > labels.ndim + 1:
        raise InvalidError(f"the labels have the shape {labels.shape}, but the image {image.shape}")
    if isinstance(image, Volume) and image._voxels.axes != labels.ndim:
        raise InvalidError(
            f"the labels have {labels.ndim} axes, and the image {image._voxels.axes}"
        )
    if image.ndim > labels.ndim and image.shape[-1] > 1 and channel is None:
        raise InvalidError(f"the image has {image.shape[-1]} channels; choose one with `channel`")


def common_geometry(labels: Array, image: Array | None) -> Geometry:
    """The more complete of the two geometries. Refuses two volumes that lie on different grids."""
    known = [v.geometry for v in (labels, image) if isinstance(v, Volume) and v.geometry]
    if len(known) == 2:
        size = np.array(xyz(labels.shape, 1), np.uint32)
        with Call() as call:
            a, b = (describe_geometry(call, geometry) for geometry in known)
            call("geometry_check_same", size, a, size, b)
    return max(known, key=lambda g: (any(g.spacing), bool(g.unit)), default=UNKNOWN)


# The table ----------------------------------------------------------------------------------------

Table = dict[str, NDArray[Any]]


@cache
def row_type() -> np.dtype[Any]:
    row: np.dtype[Any] = np.dtype(struct("label_row"))
    return row


def read_table(
    labels: Array,
    image: Array | None,
    names: Sequence[str],
    geometry: Geometry = UNKNOWN,
    **options: Any,
) -> Table:
    """Measures, and gives the named fields of vxs_label_row. `options` are for vxs_measure_desc."""
    if not labels.size:
        return {name: np.empty(0, row_type())[name] for name in names}
    context = context_of([labels, image])
    with context._call() as call:
        desc = call.describe(
            "measure_desc",
            geometry=describe_geometry(call, geometry) if geometry is not UNKNOWN else None,
            progress=call.progress("measure"),
            **options,
        )
        regions = voxels_to_read(call, context, labels)
        values = None if image is None else voxels_to_read(call, context, image, labels.ndim)
        handle = call.create("measure", regions, values, desc, kind="label_table")
        length = call.value("label_table_length", handle)
        table = {name: np.empty(length, row_type()[name]) for name in names}
        rows = np.empty(min(length, ROWS_AT_ONCE), row_type())
        memory = ctypes.cast(call.address(rows), ctypes.POINTER(struct("label_row")))
        for first in range(0, length, ROWS_AT_ONCE):
            count = min(length - first, ROWS_AT_ONCE)
            call("label_table_read", handle, first, count, memory, rows.itemsize)
            for name, column in table.items():
                column[first : first + count] = rows[name][:count]
    return table


def value_fields(dtype: np.dtype[Any]) -> list[str]:
    """The fields that `sums_of` and `extremes_of` need, for an image of this type."""
    if dtype.kind == "f":
        return ["sum", "minimum", "maximum"]
    return ["sum", "exact_sum_low", "exact_sum_high", "exact_minimum", "exact_maximum"]


def sums_of(table: Table) -> NDArray[Any]:
    """The sums: in int64 if the image holds integers and all sums fit, or else in float64."""
    if "exact_sum_low" not in table:
        return table["sum"]
    whole = table["exact_sum_low"].view(np.int64)
    return whole if np.array_equal(whole >> 63, table["exact_sum_high"]) else table["sum"]


def extremes_of(table: Table, dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    """The minima and the maxima, in the image's type."""
    prefix = "" if dtype.kind == "f" else "exact_"
    return [table[prefix + name].astype(dtype.newbyteorder("=")) for name in ("minimum", "maximum")]


# Groups -------------------------------------------------------------------------------------------


class Groups(NamedTuple):
    """A vxs_label_groups. The arrays are views of its memory, and keep it alive."""

    labels: NDArray[Any]
    starts: NDArray[np.int64]
    members: NDArray[Any]
    numbers: NDArray[np.uint32]


def read_groups(labels: Array, image: Array | None = None, ignored: Any = None) -> Groups:
    """Groups the voxels by label. The members are the image's values, or else flat indices."""
    label_type = stored_dtype(labels.dtype)
    member_type = np.dtype(np.int64) if image is None else stored_dtype(image.dtype)
    if not labels.size:
        starts, numbers = np.zeros(1, np.int64), np.empty(labels.shape, np.uint32)
        return Groups(np.empty(0, label_type), starts, np.empty(0, member_type), numbers)
    context = context_of([labels, image])
    with context._call() as call:
        desc = call.describe(
            "label_groups_desc",
            ignored=None if ignored is None else np.array(ignored, label_type),
            progress=call.progress("group"),
        )
        volumes = [v if v is None else voxels_to_read(call, context, v) for v in (labels, image)]
        handle = call.handle("label_groups_create", *volumes, desc)
        pointer = ctypes.cast(handle, ctypes.POINTER(struct("label_groups")))
        groups: Any = pointer.contents
        weakref.finalize(groups, function("label_groups_destroy"), pointer).atexit = False

    def view(address: int, count: int, dtype: DTypeLike) -> NDArray[Any]:
        layout = {"data": (address, False), "shape": (count,), "typestr": np.dtype(dtype).str}
        return np.asarray(SimpleNamespace(__array_interface__=layout, owner=groups))

    starts = view(groups.starts, groups.count + 1, np.int64)
    return Groups(
        view(groups.labels, groups.count, label_type),
        starts,
        view(groups.members, int(starts[-1]), member_type),
        view(groups.numbers, labels.size, np.uint32).reshape(labels.shape),
    )
