"""Calls the core library from Python, for tests against SciPy and for benchmarks.

Structs and constants are read from the public headers. Axes in descriptors are x, y, z, and arrays
are indexed z, y, x and then by channel:

    with Context(max_memory=100_000) as ctx:
        smooth = ctx.apply(array, name="gaussian", sigma=(2, 2, 1)).read()

$VOXSLAB_TEST_BUILD names the build folder.
"""

from __future__ import annotations

import ctypes
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("VOXSLAB_TEST_BUILD", ROOT / "build"))
HEADERS = re.sub(
    r"/\*.*?\*/",
    "",
    "".join(path.read_text() for path in sorted((ROOT / "include" / "voxslab").glob("*.h"))),
    flags=re.DOTALL,
)
CONSTANTS = {name: int(value) for name, value in re.findall(r"VXS_(\w+) = (-?\d+)", HEADERS)}
NUMBERS: dict[str, Any] = {
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "size_t": ctypes.c_size_t,
    **{f"{u}int{n}_t": getattr(ctypes, f"c_{u}int{n}") for u in ("", "u") for n in (8, 32, 64)},
}

library = ctypes.CDLL(str(BUILD / "lib" / "libvoxslab.so"))
library.vxs_last_error.restype = ctypes.c_char_p
library.vxs_context_count.restype = ctypes.c_uint64


class Error(Exception):
    """A status other than VXS_OK."""

    def __init__(self, status: int) -> None:
        super().__init__(library.vxs_last_error().decode())
        self.status = status


def call(name: str, *arguments: Any) -> None:
    """Calls vxs_NAME, and raises its failure."""
    if status := getattr(library, f"vxs_{name}")(*arguments):
        raise Error(status)


@cache
def struct(name: str) -> Any:
    """The ctypes class of vxs_NAME. Every pointer but a string is a void pointer."""
    body = re.findall(rf"typedef struct vxs_{name} {{(.*?)}}", HEADERS, flags=re.DOTALL)[0]
    body = re.sub(r"\w+ \(\*(\w+)\)\(.*?\)", r"void *\1", body, flags=re.DOTALL)
    fields = []
    for line in re.sub(r"\b(const|struct)\b", "", body).split(";")[:-1]:
        base, declarators = line.split(maxsplit=1)
        for stars, field, sizes in re.findall(r"([* ]*)(\w+)((?:\[\d+\])*)", declarators):
            kind: Any = ctypes.c_void_p
            if "*" not in stars and not base.endswith("_fn"):
                kind = NUMBERS.get(base) or struct(base.removeprefix("vxs_"))
            elif base == "char" and stars.count("*") == 1:
                kind = ctypes.c_char_p
            for size in reversed(re.findall(r"\d+", sizes)):
                kind = kind * int(size)
            fields.append((field, kind))
    return type(name, (ctypes.Structure,), {"_fields_": fields})


def address(value: Any, kept: list[Any]) -> Any:
    """Of an array, a volume, a struct, a callback, or a list of volumes or strings."""
    if isinstance(value, list):
        value = (ctypes.c_void_p * len(value))(*(address(item, kept) for item in value))
    elif isinstance(value, str):
        value = ctypes.create_string_buffer(value.encode())
    elif isinstance(value, np.ndarray):
        value = np.ascontiguousarray(value)
    kept.append(value)
    if isinstance(value, Volume):
        return value.handle.value
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if isinstance(value, ctypes.Structure):
        return ctypes.addressof(value)
    return ctypes.cast(value, ctypes.c_void_p).value


def describe(name_of_struct: str, /, **fields: Any) -> Any:
    """A descriptor. An array that a field points at must have that field's type."""
    desc = struct(name_of_struct)()
    desc.struct_size, desc.kept = ctypes.sizeof(desc), []
    for field, value in fields.items():
        kind = dict(desc._fields_)[field]
        if kind is ctypes.c_void_p:
            setattr(desc, field, address(value, desc.kept))
        elif issubclass(kind, ctypes.Array):
            flat = np.ctypeslib.as_array(getattr(desc, field)).reshape(-1)
            flat[: np.size(value)] = np.ravel(value)
        else:
            setattr(desc, field, value.encode() if isinstance(value, str) else value)
    return desc


def info(name_of_struct: str, function: str, *arguments: Any) -> Any:
    """What a function such as vxs_volume_describe() points at, or None."""
    getattr(library, f"vxs_{function}").restype = ctypes.POINTER(struct(name_of_struct))
    pointer = getattr(library, f"vxs_{function}")(*arguments)
    return pointer.contents if pointer else None


def type_number(dtype: DTypeLike) -> int:
    return CONSTANTS[np.dtype(dtype).name.upper()]


class Volume:
    """Lives until `destroy`, or as long as its context."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self.handle = handle

    @property
    def info(self) -> Any:
        return info("volume_info", "volume_describe", self.handle)

    def transfer(self, direction: str, array: NDArray[Any]) -> None:
        desc = describe("array_desc", type=type_number(array.dtype), data=array, bytes=array.nbytes)
        call(f"volume_{direction}_array", self.handle, None, ctypes.byref(desc))

    def read(self) -> NDArray[Any]:
        facts = self.info
        names = [name for name in CONSTANTS if re.fullmatch(r"(U?INT|FLOAT)\d+|BOOL", name)]
        dtype = next(name.lower() for name in names if CONSTANTS[name] == facts.type)
        channels = (facts.channels,) if facts.channels > 1 else ()
        array = np.empty((facts.nz, facts.ny, facts.nx, *channels), dtype)
        self.transfer("read", array)
        return array

    def destroy(self) -> None:
        library.vxs_volume_destroy(self.handle)


class Context:
    """Takes the fields of vxs_context_desc."""

    def __init__(self, **fields: Any) -> None:
        self.handle = ctypes.c_void_p()
        desc = describe("context_desc", **fields)
        call("context_create", ctypes.byref(desc), ctypes.byref(self.handle))

    def __enter__(self) -> Context:  # noqa: PYI034 (typing.Self needs Python 3.11)
        return self

    def __exit__(self, *error: object) -> None:
        library.vxs_context_destroy(self.handle)

    @property
    def device(self) -> Any:
        return info("device_info", "context_device", self.handle)

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike, **fields: Any) -> Volume:
        """Zeros. Takes further fields of vxs_volume_desc."""
        nz, ny, nx, channels = (*shape, 1)[:4]
        fields |= {"nx": nx, "ny": ny, "nz": nz, "channels": channels, "type": type_number(dtype)}
        volume = Volume(ctypes.c_void_p())
        desc = describe("volume_desc", **fields)
        call("volume_create", self.handle, ctypes.byref(desc), ctypes.byref(volume.handle))
        return volume

    def volume(self, array: NDArray[Any], **fields: Any) -> Volume:
        volume = self.empty(array.shape, array.dtype, **fields)
        volume.transfer("write", array)
        return volume

    def apply(self, source: Volume | NDArray[Any], out: Volume | None = None, **op: Any) -> Volume:
        """vxs_op_apply(), with the fields of vxs_op_desc. `inputs` is a list of volumes."""
        given = source if isinstance(source, Volume) else self.volume(source)
        result = out or Volume(ctypes.c_void_p())
        desc = describe("op_desc", **{"input_count": len(op.get("inputs", ())), **op})
        try:
            call("op_apply", given.handle, ctypes.byref(result.handle), ctypes.byref(desc))
        finally:
            if given is not source:
                given.destroy()
        return result

    def finish(self) -> None:
        call("context_finish", self.handle)

    def count(self, counter: str) -> int:
        return int(library.vxs_context_count(self.handle, CONSTANTS[f"COUNT_{counter}"]))

    def profile(self) -> dict[str, float]:
        """The seconds of each kernel so far, in a context with `profile=1`."""
        seconds: dict[str, float] = {}
        while row := info("profile_info", "context_profile", self.handle, len(seconds)):
            seconds[row.name.decode()] = row.seconds
        return seconds
