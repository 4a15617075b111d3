"""Converts Python's values for the fields of descriptors; see Call.describe()."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import InvalidError
from ._library import NUMBERS, encode, fields

if TYPE_CHECKING:
    from ._call import Call

Converter = Callable[["Call", Any], Any]


def whole(name: str, value: Any, kind: Any) -> int:
    """Refuses an integer that does not fit, which ctypes would silently wrap."""
    try:
        number = int(value) if isinstance(value, np.bool_) else operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if kind(number).value != number:
        raise InvalidError(f"{name} cannot be {number}")
    return number


def address_of(call: Call, value: Any) -> int:
    call.kept.append(value)
    return ctypes.addressof(value)


def converter(name: str, declared: str | list[str], kind: Any) -> Converter:
    """The function that converts a value for a field, given its C type and its ctypes class."""
    if isinstance(declared, list):
        return lambda call, value: kind(call.guard(value))
    if issubclass(kind, ctypes.Array):
        each = converter(name, declared, kind._type_)
        return lambda call, values: kind(*[each(call, value) for value in values])
    if declared in ("float", "double"):
        return lambda _, value: float(value)
    if declared in NUMBERS:
        return lambda _, value: whole(name, value, kind)
    if declared == "char*":
        return lambda _, value: encode(value)
    if declared == "char**":
        return lambda call, texts: address_of(
            call, (ctypes.c_char_p * len(texts))(*map(encode, texts))
        )
    if declared.endswith("**"):
        return lambda call, volumes: address_of(
            call, (ctypes.c_void_p * len(volumes))(*map(call.address, volumes))
        )
    if element := NUMBERS.get(declared[:-1]):
        dtype = np.dtype(element)
        return lambda call, values: call.address(np.ascontiguousarray(values, dtype))
    if kind is not ctypes.c_void_p:
        return lambda _, value: ctypes.pointer(value)
    return lambda call, value: (
        address_of(call, value) if isinstance(value, ctypes.Structure) else call.address(value)
    )


@cache
def converters_of(struct: str) -> dict[str, Converter]:
    return {name: converter(name, *field) for name, field in fields(struct).items()}
