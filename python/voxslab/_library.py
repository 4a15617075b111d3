"""The C library as ctypes sees it. Names are those of the headers, without their prefix.

The build lists the headers' declarations in declarations.json. The library loads at its first use.
"""

from __future__ import annotations

import ctypes
import json
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from ._errors import InvalidError

FOLDER = os.path.dirname(__file__)
NUMBERS: dict[str, Any] = {
    "void": None,
    "vxs_status": ctypes.c_int,
    **{name: getattr(ctypes, f"c_{name}") for name in ("int", "float", "double", "size_t")},
    **{f"{u}int{n}_t": getattr(ctypes, f"c_{u}int{n}") for u in ("", "u") for n in (8, 32, 64)},
}

Path = str | os.PathLike[str]
T = TypeVar("T")

declaring = threading.RLock()


def once(make: Callable[[str], T]) -> Callable[[str], T]:
    """As `cache`, but under a lock.

    Two threads could otherwise each make a class for one struct, and ctypes would refuse to mix the
    two.
    """
    made = cache(make)

    def locked(name: str) -> T:
        with declaring:
            return made(name)

    return cache(locked)


@cache
def declarations() -> dict[str, Any]:
    with open(os.path.join(FOLDER, "declarations.json"), encoding="utf-8") as file:
        return dict(json.load(file))


@cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(os.path.join(FOLDER, "libvoxslab-python.so"))


@cache
def constant(name: str) -> int:
    """The value of VXS_NAME."""
    return int(declarations()["constants"][name])


def constants(prefix: str) -> dict[str, int]:
    """The values of VXS_PREFIX_*, by names such as "odd-mirror"."""
    return {
        name.removeprefix(f"{prefix}_").lower().replace("_", "-"): value
        for name, value in declarations()["constants"].items()
        if name.startswith(f"{prefix}_")
    }


def named_constant(prefix: str, name: str | None, argument: str, below: int = 2**32) -> int | None:
    """The VXS_PREFIX_* that a user's `argument` names. Only values less than `below` count."""
    known = {word: value for word, value in constants(prefix).items() if value < below}
    if name is not None and name not in known:
        raise InvalidError(f"{argument} must be one of {', '.join(known)}, not {name!r}")
    return None if name is None else known[name]


def c_type(declared: str | list[str]) -> Any:
    """The ctypes class of a type or signature. Pointers are c_void_p, except to text and structs.
    """
    if isinstance(declared, list):
        return ctypes.CFUNCTYPE(*map(c_type, declared))
    if declared in NUMBERS:
        return NUMBERS[declared]
    name = declared.removeprefix("vxs_").removesuffix("*")
    if name in declarations()["structs"]:
        return ctypes.POINTER(struct(name)) if declared.endswith("*") else struct(name)
    return ctypes.c_char_p if declared == "char*" else ctypes.c_void_p


@once
def fields(name: str) -> dict[str, tuple[str | list[str], Any]]:
    """Each field of vxs_NAME, with its declared type and its ctypes class."""
    found = {}
    for field, declared, lengths in declarations()["structs"][name]:
        kind = c_type(declared)
        for length in reversed(lengths):
            kind = kind * length
        found[field] = (declared, kind)
    return found


@once
def struct(name: str) -> Any:
    members = [(field, kind) for field, (_, kind) in fields(name).items()]
    return type(name, (ctypes.Structure,), {"_fields_": members})


@once
def function(name: str) -> Any:
    """vxs_NAME, which releases the GIL while it runs."""
    result, *parameters = map(c_type, declarations()["functions"][name])
    return ctypes.CFUNCTYPE(result, *parameters)((f"vxs_{name}", library()))


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def encode(text: Path) -> bytes:
    """Encodes text or a path for C. A NUL is refused, since C would silently end the text there."""
    data = os.fsencode(text)
    if b"\0" in data:
        raise ValueError(f"embedded null byte in {data[:60]!r}")
    return data


def decode(data: bytes | None) -> str:
    return os.fsdecode(data or b"")
