"""Describes NumPy's arrays and types to the library."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._call import Call
from ._errors import warn
from ._library import constant, decode, function, struct

T = TypeVar("T")


def xyz(values: Sequence[T], fill: T) -> tuple[T, ...]:
    """ContextLock one value for each of NumPy's axes into the library's three, for x, y and z."""
    return (*reversed(values), fill, fill, fill)[:3]


def grid_of(info: Any, least_axes: int) -> tuple[int, ...]:
    """NumPy's shape for an info's nz, ny and nx. Leading 1s are dropped, down to `least_axes`."""
    axes = max(least_axes, 3 if info.nz > 1 else 2 if info.ny > 1 else 1)
    return (info.nz, info.ny, info.nx)[-axes:]


def stored_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """The type in which the library keeps such values."""
    return native_dtype(np.dtype(dtype))


@cache
def native_dtype(given: np.dtype[Any]) -> np.dtype[Any]:
    if given.kind not in "biuf":
        raise TypeError(f"a volume must hold real numbers, not {given}")
    return np.dtype(f"{given.kind}{min(given.itemsize, 8)}")


@cache
def type_number(dtype: np.dtype[Any]) -> int:
    return constant(dtype.name.upper())


def dtype_of(number: int) -> np.dtype[Any]:
    """The dtype for the library's number of a type. It is the inverse of `type_number`."""
    return np.dtype(decode(function("sample_type_name")(number)))


def as_stored(array: NDArray[Any]) -> NDArray[Any]:
    """The array in its stored type. Only the other byte order and long doubles need a copy."""
    stored = array.astype(stored_dtype(array.dtype), copy=False)
    if stored.itemsize < array.itemsize and not np.array_equal(stored, array, equal_nan=True):
        warn(f"values of {array.dtype} are rounded to float64")
    return stored


def describe_array(call: Call, array: NDArray[Any], axes: int, is_read_only: bool) -> Any:
    """The vxs_array_desc of an array in a stored type. An axis after the first `axes` is channels.
    """
    kind, address = type_number(array.dtype), call.address(array)
    if array.flags.c_contiguous:
        dense = struct("array_desc")
        return dense(ctypes.sizeof(dense), kind, address, array.nbytes, is_read_only=is_read_only)
    extents = [(length - 1) * stride for length, stride in zip(array.shape, array.strides)]
    offset = -sum(extent for extent in extents if extent < 0)
    strides = (array.strides[axes:] or (0,)) + xyz(array.strides[:axes], 0)
    return call.describe(
        "array_desc",
        type=kind,
        data=address - offset,
        bytes=sum(abs(extent) for extent in extents) + array.itemsize,
        offset=offset,
        strides=strides,
        is_read_only=is_read_only,
    )
