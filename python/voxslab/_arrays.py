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
    """Turns one value for each of NumPy's axes into the library's three, for x, y and z."""
    return (*reversed(values), fill, fill, fill)[:3]


def stored_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """The type in which the library keeps such values."""
    return native_dtype(np.dtype(dtype))


@cache
def native_dtype(given: np.dtype[Any]) -> np.dtype[Any]:
    if given.kind not in "biuf":
        raise TypeError(f"a volume holds real numbers, and not {given}")
    return np.dtype(f"{given.kind}{min(given.itemsize, 8)}")


@cache
def type_number(dtype: np.dtype[Any]) -> int:
    return constant(dtype.name.upper())


def dtype_of(number: int) -> np.dtype[Any]:
    return np.dtype(decode(function("sample_type_name")(number)))


def as_stored(array: NDArray[Any]) -> NDArray[Any]:
    """The array itself, unless it is in the other byte order or holds long doubles."""
    stored = array.astype(stored_dtype(array.dtype), copy=False)
    if stored.itemsize < array.itemsize and not np.array_equal(stored, array, equal_nan=True):
        warn(f"values of {array.dtype} are rounded to float64")
    return stored


def describe_array(call: Call, array: NDArray[Any], axes: int, is_read_only: bool) -> Any:
    """A vxs_array_desc of a stored type. An axis after the first `axes` holds the channels."""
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
