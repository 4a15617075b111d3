"""Streams a volume of any size through a chain of operations."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import dtype_of, grid_of, stored_dtype, type_number
from ._call import Call, unlocked
from ._context import Context
from ._errors import InvalidError
from ._files import (
    Encoding,
    File,
    SharedCall,
    check_channels,
    new_volume,
    open_file,
    open_writer,
    refuse_frames,
    write,
)
from ._geometry import Geometry, Provenance, as_geometry, describe_geometry, geometry_of
from ._library import Path, function, is_path, named_constant
from ._operations import context_of
from ._pictures import is_picture
from ._stacks import Layout, Stack, as_sliceable, layout_of, may_overlap
from ._volume import Volume

Source = File | Stack

READING = {"frame", "channel", "series", "pages", "raw_shape", "raw_dtype", "raw_offset"}

# A layer of a store's chunks may take a quarter of `max_memory`, and the chain half of it.
LAYER_SHARE, CHAIN_SHARE = 4, 2


def filter(
    source: Any,
    operations: str | Sequence[str],
    out: Any = None,
    *,
    inputs: Mapping[str, Any] | None = None,
    dtype: DTypeLike | None = None,
    boundary: str | Sequence[str] = "reflect",
    geometry: Geometry | None = None,
    spacing: float | Sequence[float] | None = None,
    unit: str | None = None,
    channels: int | None = None,
    max_memory: int = 2 << 30,
    scratch: Path | None = None,
    in_place: bool = False,
    encoding: Encoding | None = None,
    wide: bool = False,
    **reading: Any,
) -> Any:
    """Applies operations such as "gaussian:2 median:3" to a volume of any size, and returns `out`.

    `operations` are those of `voxslab filter`, as a list or as one string that is split as by a
    shell. Inside an operation's text, axes are in the order x, y, z.

    `source` and the named `inputs` are paths, Volumes, or any objects with shape, dtype and
    slicing, such as zarr and h5py arrays. Their axes before z, y and x are frames. `out` is a path,
    a Volume, or any object that supports slice assignment. By default it is a new Volume if the
    source is a path or a Volume, and otherwise a new array.

    `dtype` defaults to that of `out`, or of the last operation. Values are rounded and clipped.
    `boundary` is one rule, such as "wrap" or "constant:5", or one for each of z, y and x.
    `geometry`, `spacing` and `unit` replace those of the source.
    `channels=N` says that the source's last axis holds N channels.
    `max_memory` is roughly the host memory to use, in bytes, not counting a new result.
    `scratch` is the folder for temporary files; by default that of a path `out`, or $TMPDIR.
    `in_place` declares that `out` overlaps an input where voxslab cannot detect it, as with dask.
    The other options are those of `write` if `out` is a path, and of `read` if `source` is one.
    """
    import shlex

    given: Any = shlex.split(operations) if isinstance(operations, str) else operations
    texts = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"operations must be text, such as 'gaussian:2', not {operations!r}")
    if unknown := reading.keys() - READING:
        raise TypeError(f"filter() got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(out, (type, np.dtype)):
        raise TypeError("`out` is where the result goes; give its type as dtype=")
    if not texts:
        raise InvalidError("filter needs at least one operation, such as 'gaussian:2'")
    if max_memory < LAYER_SHARE:
        raise InvalidError(f"max_memory is in bytes, and cannot be {max_memory}")
    if (encoding or wide) and not (is_path(out) and not is_picture(out)):
        raise InvalidError("encoding and wide need an `out` that is the path of a volume file")
    inputs = dict(inputs or {})
    context = context_of([source, out, *inputs.values()])
    with SharedCall(context) as call:
        run = Run(call, context, int(max_memory))
        run.open_source(source, channels, reading)
        place = run.source.provenance.geometry if geometry is None else as_geometry(geometry)
        changes = {"spacing": spacing, "unit": unit}
        place = place.replace(**{k: v for k, v in changes.items() if v is not None})
        run.create_chain(place, boundary)
        for name, value in inputs.items():
            run.add_input(name, value, reading)
        for text in texts:
            run.add_operation(text)

        layout, stored, provenance = run.describe_result(out, dtype)
        if scratch is not None:
            run.fields["scratch_beside"] = os.path.join(scratch, "voxslab")
        elif is_path(out):
            run.fields["scratch_beside"] = out
        if is_path(out) and not is_picture(out):
            run.to_file(
                out, open_writer(call, out, layout, stored, provenance, encoding, wide), stored
            )
            return out
        result = out
        if is_path(out):
            refuse_frames(run.source, "a picture shows one")
            call("picture_check", out)
            result = new_volume(context, layout, stored)
        elif out is None and (is_path(source) or isinstance(source, Volume)):
            refuse_frames(run.source, "a Volume holds one; pick it with frame=, or give `out`")
            result = new_volume(context, layout, stored)
        elif out is None:
            result = np.empty(layout.shape, stored)
        run.to_array(result, layout, stored, in_place)
        if isinstance(result, Volume) and (provenance.geometry or not result.geometry):
            result._provenance = provenance
    if is_path(out):
        write(out, result)
    return result if out is None else out


class Run:
    """A chain with its inputs. It is valid until the call's block ends."""

    source: Source
    chain: int

    def __init__(self, call: Call, context: Context, max_memory: int) -> None:
        self.call, self.context, self.layer_bytes = call, context, max_memory // LAYER_SHARE
        self.inputs: list[Source] = []
        self.frame = 0
        self.fields: dict[str, Any] = {"max_host_memory": max_memory // CHAIN_SHARE}

    def open_source(self, source: Any, channels: int | None, reading: dict[str, Any]) -> None:
        if is_path(source):
            self.source = open_file(self.call, source, channels=channels, **reading)
        elif reading:
            raise TypeError(f"{min(reading)} applies only when the source is a path")
        else:
            source = as_sliceable(source)
            layout = layout_of(source, channels not in (None, 1), "the source")
            check_channels(layout, channels)
            self.source = Stack(source, layout, self.layer_bytes)

    def reader(self, source: Source) -> Callable[..., None]:
        has_frames = source.layout.frame_count > 1
        return unlocked(lambda *slices: source.read(self.frame if has_frames else 0, *slices))

    def create_chain(self, geometry: Geometry, boundary: str | Sequence[str]) -> None:
        layout = self.source.layout
        names = [boundary] * len(layout.grid) if isinstance(boundary, str) else boundary
        if len(names) != len(layout.grid):
            raise InvalidError(
                f"boundary must be one rule, or {len(layout.grid)} for the axes, not {boundary}"
            )
        rules = [name.partition(":") for name in reversed(names)]
        values = {float(given) for rule, _, given in rules if rule == "constant" and given}
        if len(values) > 1 or any(given and rule != "constant" for rule, _, given in rules):
            raise InvalidError(f"only 'constant' has a value, the same for all axes: {boundary}")
        desc = self.call.describe(
            "chain_desc",
            **layout.sizes,
            type=type_number(self.source.dtype),
            dimensions=len(layout.grid),
            boundary=[named_constant("BOUNDARY", rule, "boundary") for rule, _, _ in rules],
            boundary_value=values.pop() if values else 0,
            geometry=describe_geometry(self.call, geometry),
            log=self.call.log,
        )
        self.chain = self.call.create("chain_create", desc)

    def open_input(self, name: str, value: Any, reading: dict[str, Any]) -> Source:
        """Opens a further input. The source's options apply to it too, where it has such axes."""
        call, first = self.call, self.source
        if not is_path(value):
            value = as_sliceable(value)
            tail = first.layout.grid + first.layout.channels
            has_channels = bool(first.layout.channels) and tuple(value.shape[-len(tail) :]) == tail
            return Stack(value, layout_of(value, has_channels, name), self.layer_bytes)
        if not isinstance(first, File):
            return open_file(call, value)
        reader = call.create("reader_open_like", value, first.reader, kind="reader")
        info = call.info("reader_describe", reader)
        frame = reading.get("frame") if info.frames > 1 else None
        channel = reading.get("channel") if info.channels > 1 else None
        return File(call, value, reader, frame, channel, 3)

    def add_input(self, name: str, value: Any, reading: dict[str, Any]) -> None:
        given = self.open_input(name, value, reading)
        frames, own = self.source.layout.frames, given.layout.frames
        if given.layout.frame_count > 1 and stripped(own) != stripped(frames):
            raise InvalidError(
                f"the source has the frames {frames} and {name} has {own}; "
                "a further input needs the same, or one"
            )
        desc = self.call.describe(
            "input_desc",
            **given.layout.sizes,
            type=type_number(given.dtype),
            name=name,
            label=value if is_path(value) else None,
            geometry=describe_geometry(self.call, given.provenance.geometry),
            read=self.reader(given),
            volume=given.voxels,
        )
        self.call("chain_add_input", self.chain, desc)
        self.inputs.append(given)

    def add_operation(self, text: str) -> None:
        desc = self.call.describe("op_desc", text=text)
        for name in ("read_weights", "read_grid"):
            setattr(desc, name, ctypes.cast(function(name), type(getattr(desc, name))))
        self.call("chain_add", self.chain, desc)

    def describe_result(
        self, out: Any, dtype: DTypeLike | None
    ) -> tuple[Layout, np.dtype[Any], Provenance]:
        info = self.call.info("chain_describe", self.chain)
        given, known = self.source.layout, self.source.provenance
        grid = grid_of(info, len(given.grid))
        has_channels = info.channels > 1 or given.channels == (1,)
        layout = Layout(given.frames, grid, (info.channels,) * has_channels)
        own = getattr(out, "dtype", None)
        if own is not None and dtype is not None and stored_dtype(own) != stored_dtype(dtype):
            raise InvalidError(f"dtype is {np.dtype(dtype)}, but `out` holds {own}")
        chosen = dtype if own is None else own
        stored = dtype_of(info.type) if chosen is None else stored_dtype(chosen)
        geometry = geometry_of(info.geometry.contents)
        return layout, stored, Provenance(geometry, known.metadata, known.changes | info.changes)

    def to_file(self, path: Path, writer: int, dtype: np.dtype[Any]) -> None:
        def write_slices(_z: int, count: int, values: int) -> None:
            self.call("writer_write_as", writer, count, type_number(dtype), values)

        self.stream(write_slices, dtype, name=path)
        self.call("writer_finish", writer)

    def to_array(self, out: Any, layout: Layout, dtype: np.dtype[Any], in_place: bool) -> None:
        if not isinstance(out, Volume) and not hasattr(out, "__setitem__"):
            raise TypeError(
                f"`out` must be a path or support slice assignment, not {type(out).__name__}"
            )
        if isinstance(out, np.ndarray) and not out.flags.writeable:
            raise InvalidError("the array for the result is read-only")
        layout = fit_layout(layout, out)
        overlapped = [s for s in (self.source, *self.inputs) if may_overlap(s.array, out)]
        # Each frame is written after it has been read, but before later frames are read.
        if layout.frame_count > 1 and not all(is_same_series(s, out) for s in overlapped):
            raise InvalidError("`out` overlaps an input, and would replace frames yet to be read")
        if isinstance(out, Volume):
            with self.context._lock:
                out._writable()
        stack = Stack(out, layout, self.layer_bytes, written=dtype)
        if stack.voxels and self.source.voxels:
            # Both are in memory already, so there is nothing to limit.
            del self.fields["max_host_memory"]
        self.stream(
            lambda *slices: stack.write(self.frame, *slices),
            dtype,
            result=stack.voxels,
            in_place=in_place or bool(overlapped),
        )

    def stream(self, write: Callable[..., None], dtype: np.dtype[Any], **fields: Any) -> None:
        call, frames = self.call, self.source.layout.frame_count
        report = call.progress("filter")
        desc = call.describe(
            "stream_desc",
            type=type_number(dtype),
            read=self.reader(self.source),
            write=unlocked(write),
            progress=lambda done, total: report(self.frame * total + done, frames * total),
            frames=frames,
            async_io=True,
            source=self.source.voxels,
            **self.fields | fields,
        )
        call("chain_prepare", self.chain, self.context, desc)
        for self.frame in range(frames):
            call("chain_run", self.chain)
        for file in (self.source, *self.inputs):
            if isinstance(file, File):
                call("reader_verify", file.reader)


def stripped(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape without its leading axes of length 1."""
    return stripped(shape[1:]) if shape[:1] == (1,) else shape


def fit_layout(layout: Layout, out: Any) -> Layout:
    """The result's layout in `out`, which may have more or fewer leading axes of length 1."""
    shape = tuple(getattr(out, "shape", layout.shape))
    if shape and stripped(shape) == stripped(layout.shape):
        end = len(shape) - len(layout.channels)
        start = max(end - len(layout.grid), 0)
        fitted = Layout(shape[:start], shape[start:end], shape[end:])
        if isinstance(out, Volume):
            fitted = layout_of(out, False, "`out`")
        if fitted.sizes == layout.sizes and fitted.frame_count == layout.frame_count:
            return fitted
    raise InvalidError(f"the result has the shape {layout.shape}, but `out` has {shape}")


def is_same_series(source: Source, out: Any) -> bool:
    """Whether an input that overlaps `out` has each frame in the same place as `out` has."""
    array: Any = source.array
    if isinstance(array, np.ndarray) and isinstance(out, np.ndarray):
        return array.__array_interface__ == out.__array_interface__
    return isinstance(source, Stack) and tuple(array.shape) == tuple(out.shape)
