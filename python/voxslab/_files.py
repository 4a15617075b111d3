"""Reads and writes volume files."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import dtype_of, stored_dtype, type_number, xyz
from ._call import Call, refuse_fork, stop_if_abandoned
from ._context import Context, current_context
from ._errors import InvalidError, warn
from ._fields import whole
from ._geometry import Geometry, Provenance, as_geometry, describe_geometry, geometry_of
from ._library import Path, constant, decode, is_path, named_constant
from ._pictures import draw, is_picture
from ._stacks import Layout, Stack, as_sliceable, layout_of
from ._volume import Volume
from ._voxels import MOST_VECTOR_CHANNELS, Voxels

Encoding = Literal["raw", "compressed", "text"]

BATCH_BYTES = 16 << 20
LAYER_BYTES = 512 << 20
REWORDINGS = (
    (r"--raw-endian big", "a big-endian raw_dtype"),
    (r"(has no header to give its size and type)$", r"\1; pass raw_shape= and raw_dtype="),
    (r"slices\|frames\|channels", "'slices', 'frames' or 'channels'"),
    (r"--(channels|series|pages) ", r"\1="),
    (r"the file (has no spacing in .;)", r"the source \1 pass spacing= and unit=, or"),
    (r"the file's (spacing .* no known unit;)", r"the \1 pass unit=, or"),
    (
        r"convert it in Python: .*\b(zarr|h5py)\..*",
        r"open it with \1, and give vx.filter the array",
    ),
)


class SharedCall(Call):
    """A Call that does not hold the context's lock, because it spends long in files or callbacks.

    Other threads can use the context meanwhile. The call is registered with the context, so that
    the context is not destroyed under it at exit.
    """

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context, self.reword = context, in_python

    def __enter__(self) -> Call:
        refuse_fork()
        stop_if_abandoned()
        super().__enter__()
        calls = self.context._lock.shared_calls
        calls.add(self)
        self.ending.callback(calls.discard, self)
        return self


def in_python(message: str) -> str:
    """Replaces the tool's flags in a message of the library by Python's arguments."""
    for pattern, replacement in REWORDINGS:
        message = re.sub(pattern, replacement, message)
    return message


def describe_reader(
    call: Call,
    *,
    channels: int | None = None,
    series: int | None = None,
    pages: str | None = None,
    raw_shape: Sequence[int] | None = None,
    raw_dtype: DTypeLike | None = None,
    raw_offset: int = 0,
) -> Any:
    raw: dict[str, Any] = {}
    if raw_shape is not None or raw_dtype is not None or raw_offset:
        if raw_shape is None or raw_dtype is None:
            raise InvalidError("a file without a header needs both raw_shape and raw_dtype")
        if not 1 <= len(raw_shape) <= 4 or min(raw_shape) < 1:
            raise InvalidError(
                f"raw_shape must be positive lengths of up to (frames, z, y, x), not {raw_shape}"
            )
        dtype = np.dtype(raw_dtype)
        if stored_dtype(dtype).itemsize != dtype.itemsize:
            raise InvalidError(f"raw_dtype cannot be {dtype}")
        raw = {
            "raw_size": (*xyz(raw_shape[-3:], 1), *raw_shape[:-3]),
            "raw_type": type_number(stored_dtype(dtype)),
            "raw_big_endian": dtype.str[0] == ">",
            "raw_offset": raw_offset,
        }
    return call.describe(
        "reader_desc",
        channels=channels,
        series=series,
        has_series=series is not None,
        pages=named_constant("PAGES", pages, "pages"),
        max_bytes=2**64 - 1,  # Volumes have limits of their own, and chains need none.
        log=call.log,
        progress=call.progress("read"),
        **raw,
    )


class File:
    """An open file, perhaps narrowed to one frame or channel. It has the interface of a Stack."""

    voxels = None

    def __init__(
        self, call: Call, path: Path, reader: int, frame: int | None, channel: int | None, axes: int
    ) -> None:
        self.call, self.array, self.reader = call, path, reader
        self.info = info = call.info("reader_describe", reader)
        self.first_frame = whole("frame", frame or 0, ctypes.c_uint32)
        call("reader_seek", reader, self.first_frame, 0)
        if channel is not None:
            call("reader_pick_channel", reader, whole("channel", channel, ctypes.c_uint32))
        if warning := call.value("reader_warning", reader):
            call.warnings.append(f"{os.fspath(path)}: {decode(warning)}")
        self.dtype = dtype_of(info.value_type)
        self.layout = Layout(
            (info.frames,) if info.frames > 1 and frame is None else (),
            (info.nz, info.ny, info.nx)[-min(info.dimensions, axes) :],
            (info.channels,) if info.channels > 1 else (),
        )
        geometry = geometry_of(info.geometry.contents)
        time = geometry.time_origin + self.first_frame * geometry.time_step
        self.provenance = Provenance(geometry.replace(time_origin=time), info.metadata)

    def read(self, frame: int, cursor: int, z: int, count: int, values: int) -> None:
        place = (cursor, self.first_frame + frame, z, count)
        self.call("reader_read_at", self.reader, *place, self.info.value_type, values)


def open_file(
    call: Call, path: Path, frame: int | None = None, channel: int | None = None, **options: Any
) -> File:
    reader = call.create("reader_open", os.fsdecode(path), describe_reader(call, **options))
    shape = options.get("raw_shape")
    return File(call, path, reader, frame, channel, 3 if shape is None else len(shape))


def read(
    path: Path,
    *,
    dtype: DTypeLike | None = None,
    frame: int | None = None,
    channel: int | None = None,
    channels: int | None = None,
    series: int | None = None,
    pages: Literal["slices", "frames", "channels"] | None = None,
    raw_shape: Sequence[int] | None = None,
    raw_dtype: DTypeLike | None = None,
    raw_offset: int = 0,
    context: Context | None = None,
) -> Volume:
    """Reads a .npy, NIfTI, NRRD or TIFF file, or a folder of TIFF slices, with its geometry.

    `dtype` defaults to the file's type, or to a float type if the file has a slope and intercept.
    `frame` picks one frame, and is required for a time series. `channel` picks one channel.
    `channels` is for files that do not say which axis holds the channels: with `channels=3`, an
    array of shape (64, 64, 3) is one colour image and not 64 slices.
    `series` picks one image of a TIFF file, and `pages` says which axis its pages run along.
    `raw_shape` and `raw_dtype` describe a headerless file, whose data starts at byte `raw_offset`.
    """
    context = context or current_context()
    with SharedCall(context) as call:
        raw = {"raw_shape": raw_shape, "raw_dtype": raw_dtype, "raw_offset": raw_offset}
        file = open_file(
            call, path, frame, channel, channels=channels, series=series, pages=pages, **raw
        )
        refuse_frames(file, "a Volume holds one; pick it with frame=")
        volume = new_volume(context, file.layout, file.dtype if dtype is None else dtype)
        call("reader_load", file.reader, volume._voxels)
        call("reader_verify", file.reader)
        changes = 0 if np.can_cast(file.dtype, volume.dtype) else constant("CHANGED_LEVELS")
        volume._provenance = file.provenance._replace(changes=changes)
    return volume


def refuse_frames(source: File | Stack, reason: str) -> None:
    if (count := source.layout.frame_count) > 1:
        name = os.fspath(source.array) if isinstance(source, File) else "the array"
        raise InvalidError(f"{name} has {count} frames, and {reason}")


def new_volume(context: Context, layout: Layout, dtype: DTypeLike) -> Volume:
    shape = layout.grid + layout.channels
    return Volume(Voxels(context, shape, dtype, len(layout.grid)).create())


def open_writer(
    call: Call,
    path: Path,
    layout: Layout,
    dtype: DTypeLike,
    provenance: Provenance,
    encoding: Encoding | None,
    wide: bool,
) -> int:
    """Opens a writer. Its file is discarded when the call's block ends, unless it was finished."""
    if sum(length > 1 for length in layout.frames) > 1:
        raise InvalidError(
            f"a file can have only one axis of frames, but the shape is {layout.shape}"
        )
    desc = call.describe(
        "writer_desc",
        **layout.sizes,
        frames=layout.frame_count,
        dimensions=len(layout.grid),
        type=type_number(stored_dtype(dtype)),
        geometry=describe_geometry(call, provenance.geometry),
        metadata=provenance.metadata,
        changes=provenance.changes,
        encoding=named_constant("ENCODING", encoding, "encoding"),
        is_wide=wide,
        log=call.log,
        progress=call.progress("write"),
    )
    return call.create("writer_open", path, desc)


def check_channels(layout: Layout, channels: int | None) -> None:
    if channels is not None and channels != layout.sizes["channels"]:
        raise InvalidError(f"the shape {layout.shape} does not end in {channels} channels")


def write(
    path: Path,
    volume: Any,
    *,
    geometry: Geometry | None = None,
    dtype: DTypeLike | None = None,
    channels: int | None = None,
    encoding: Encoding | None = None,
    wide: bool = False,
    **picture: Any,
) -> None:
    """Writes a Volume, an array or any sliceable object. The path's extension selects the format.

    `geometry` and `dtype` default to the volume's own. Values are rounded, and clipped to the range
    of `dtype`. `encoding` applies to NRRD and TIFF files. `wide` writes NIfTI-2 or BigTIFF.

    An array of four or five axes is taken as ([frames,] z, y, x, channels). With `channels=1`, four
    axes are (frames, z, y, x) instead. With a greater number, the last axis holds the channels even
    if the array has fewer than four axes.

    A path that ends in .png gets a picture, as from `voxslab view`. Its options are `picture`,
    `axis`, `position`, `window`, `colours`, `pixels`, `labels`, `label_fill`, `scale_bar`,
    `orientation`, `opacity`, `camera` and `zoom`.
    """
    if is_path(volume):
        raise TypeError("write() takes the path first, and then the volume")
    if unknown := picture.keys() - (draw.__kwdefaults__ or {}).keys():
        raise TypeError(f"write() got an unexpected keyword argument {min(unknown)!r}")
    path, volume = os.fsdecode(path), as_sliceable(volume)
    axes = len(volume.shape)
    has_channels = axes > 3 if channels is None else channels != 1 or axes > 4
    stack = Stack(volume, layout_of(volume, has_channels, "the volume"), LAYER_BYTES)
    check_channels(stack.layout, channels)
    is_open = axes == 4 and channels is None and not stack.voxels
    if is_open and volume.shape[3] > MOST_VECTOR_CHANNELS:
        warn(
            f"the last axis of {stack.layout.shape} is taken as channels; pass channels=1 for "
            f"(frames, z, y, x), or channels={volume.shape[3]} if that is meant"
        )
    provenance = stack.provenance
    if geometry is not None:
        provenance = provenance._replace(geometry=as_geometry(geometry))
    if is_picture(path):
        if dtype is not None or encoding or wide:
            raise InvalidError("dtype, encoding and wide do not apply to a picture")
        refuse_frames(stack, "a picture shows one")
        return draw(path, stack, provenance.geometry, **picture)
    if picture:
        raise TypeError(f"{min(picture)} is an option for a .png, and not for a volume file")
    with SharedCall(stack.voxels.context) if stack.voxels else Call() as call:
        stored = stack.dtype if dtype is None else dtype
        writer = open_writer(call, path, stack.layout, stored, provenance, encoding, wide)
        if stack.voxels:
            call("writer_store", writer, stack.voxels)
        else:
            write_stack(call, writer, stack)
        call("writer_finish", writer)


def write_stack(call: Call, writer: int, stack: Stack) -> None:
    """Writes all slices of a Stack, without using a device."""
    nz, frames = stack.layout.sizes["nz"], stack.layout.frame_count
    most, report = max(BATCH_BYTES // stack.slice_bytes, 1), call.progress("write")
    for frame in range(frames):
        z = 0
        while z < nz:
            address, count = stack.next_piece(frame, z, min(z + most, nz), is_read=True)
            call("writer_write_as", writer, count, type_number(stack.dtype), address)
            z += count
            report(frame * nz + z, frames * nz)
