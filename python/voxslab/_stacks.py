"""Reads and writes the slices of anything sliceable, such as an array of Zarr, HDF5 or dask."""

from __future__ import annotations

import ctypes
import itertools
import math
import os
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_stored, stored_dtype, xyz
from ._errors import InvalidError
from ._geometry import Provenance
from ._library import is_path
from ._volume import Volume


class Layout(NamedTuple):
    """A shape, by what its axes mean."""

    frames: tuple[int, ...]
    grid: tuple[int, ...]  # The last of z, y and x.
    channels: tuple[int, ...]  # Empty, or their number.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.frames + self.grid + self.channels

    @property
    def frame_count(self) -> int:
        return math.prod(self.frames)

    @property
    def sizes(self) -> dict[str, int]:
        """The fields that many descriptors share."""
        sizes = dict(zip(("nx", "ny", "nz"), xyz(self.grid, 1)))
        return sizes | {"channels": math.prod(self.channels)}


def layout_of(array: Any, has_channels: bool, name: str) -> Layout:
    """The axes before z, y and x are frames. A Volume knows whether it has channels."""
    shape = tuple(map(int, array.shape))
    if isinstance(array, Volume):
        has_channels = array._voxels.axes < len(shape)
    end = len(shape) - has_channels
    if end < 1 or 0 in shape:
        raise InvalidError(
            f"{name} needs at least one axis and one voxel, but has the shape {shape}"
        )
    return Layout(shape[:end][:-3], shape[:end][-3:], shape[end:])


def as_sliceable(value: Any) -> Any:
    is_sliceable = all(hasattr(value, name) for name in ("shape", "dtype", "__getitem__"))
    if isinstance(value, Mapping) or (not is_sliceable and hasattr(value, "array_keys")):
        raise TypeError(f"a {type(value).__name__} is not an array; pass one of the arrays in it")
    return value if is_sliceable or isinstance(value, Volume) else np.asarray(value)


def layer_edges(chunks: Any, axis: int, nz: int, most: int) -> list[int]:
    """Where the layers of a store's chunks begin and end along z, cut into `most` slices or fewer.

    The list is empty if the store has no chunks. Dask's `chunks` lists every chunk's length along
    an axis; other stores give one length.
    """
    lengths = chunks[axis] if isinstance(chunks, (tuple, list)) and axis < len(chunks) else None
    if isinstance(lengths, (tuple, list)):
        edges = [0, *itertools.accumulate(lengths)]
    elif isinstance(lengths, (int, np.integer)) and lengths > 0:
        edges = [*range(0, nz, lengths), nz]
    else:
        return []
    pieces = [(a, b, math.ceil((b - a) / most)) for a, b in itertools.pairwise(edges)]
    return [a + (b - a) * i // count for a, b, count in pieces for i in range(count)] + [nz]


class Stack:
    """A sliceable object as a series of frames of slices.

    A store decodes or rewrites a whole chunk for any part of it, so slices move in whole layers of
    chunks, of at most `most_bytes`. The object never sees the library's memory.
    """

    def __init__(
        self, array: Any, layout: Layout, most_bytes: int, written: np.dtype[Any] | None = None
    ) -> None:
        self.array, self.layout = array, layout
        self.dtype = stored_dtype(array.dtype) if written is None else written
        self.voxels = array._voxels if isinstance(array, Volume) else None
        self.provenance: Provenance = (array._provenance if self.voxels else None) or Provenance()
        self.has_z = len(layout.grid) == 3
        self.slice_shape = layout.grid[-2:] + layout.channels
        self.slice_bytes = math.prod(self.slice_shape) * self.dtype.itemsize
        shards = None if written is None else getattr(array, "shards", None)
        chunks = self.has_z and (shards or getattr(array, "chunks", None))
        most = max(most_bytes // self.slice_bytes, 1)
        self.edges = layer_edges(chunks, len(layout.frames), layout.sizes["nz"], most)
        self.held = (0, 0, 0)  # The frame of `layer`, its first slice and its end.
        self.layer: NDArray[Any] | None = None

    def key(self, frame: int, first: int, end: int) -> Any:
        leading = [int(i) for i in np.unravel_index(frame, self.layout.frames or (1,))]
        slices = slice(first, end) if self.has_z else slice(None)
        return (*leading, slices) if self.layout.frames else slices

    def shape(self, count: int) -> tuple[int, ...]:
        return (count,) * self.has_z + self.slice_shape

    def fetch(self, frame: int, first: int, end: int) -> NDArray[Any]:
        shape = self.shape(end - first)
        if self.voxels:
            layer = np.empty(shape, self.dtype)
            self.voxels.read(layer, (first, 0, 0))
            return layer
        key = self.key(frame, first, end)
        layer = np.asarray(self.array[key])
        if layer.shape != shape:
            raise InvalidError(f"the index {key} gave the shape {layer.shape} instead of {shape}")
        layer = as_stored(layer)
        if not np.can_cast(layer.dtype, self.dtype):
            # Such as nibabel's arrays, whose slices are scaled.
            raise InvalidError(
                f"the {type(self.array).__name__} has the dtype {self.dtype}, but its slices hold "
                f"{layer.dtype}; give dask.array.asarray(source).astype('{layer.dtype}'), or "
                "numpy.asarray(source)"
            )
        return np.ascontiguousarray(layer, self.dtype)

    def next_piece(self, frame: int, z: int, end: int, is_read: bool) -> tuple[int, int]:
        """Loads or allocates the layer that holds slice `z`.

        Returns the address of that slice, and the number of slices from there to `end` or to the
        end of the layer.
        """
        if self.layer is None or frame != self.held[0] or not self.held[1] <= z < self.held[2]:
            after = bisect_right(self.edges, z)
            first, last = self.edges[after - 1 : after + 1] if self.edges else (z, end)
            self.layer, self.held = None, (frame, first, last)
            shape = self.shape(last - first)
            self.layer = self.fetch(frame, first, last) if is_read else np.empty(shape, self.dtype)
        address = self.layer.ctypes.data + (z - self.held[1]) * self.slice_bytes
        return address, min(end, self.held[2]) - z

    def read(self, frame: int, _cursor: int, z: int, count: int, values: int) -> None:
        end = z + count
        while z < end:
            address, count = self.next_piece(frame, z, end, is_read=True)
            ctypes.memmove(values, address, count * self.slice_bytes)
            z, values = z + count, values + count * self.slice_bytes

    def write(self, frame: int, z: int, count: int, values: int) -> None:
        """Each slice must be written once, in order."""
        end = z + count
        while z < end:
            address, count = self.next_piece(frame, z, end, is_read=False)
            ctypes.memmove(address, values, count * self.slice_bytes)
            z, values = z + count, values + count * self.slice_bytes
            if z == self.held[2]:
                self.flush()

    def flush(self) -> None:
        layer, self.layer = self.layer, None
        assert layer is not None
        if self.voxels:
            self.voxels.write(layer, (self.held[1], 0, 0))
        else:
            self.array[self.key(*self.held)] = layer


def place_of(array: Any) -> tuple[object, object] | None:
    """Identifies the storage of a file or store, as its path and a key within it; or None."""
    if is_path(array):
        return os.path.realpath(array), None
    if isinstance(array, np.memmap):
        return place_of(array.filename)
    if hasattr(array, "store_path"):  # Zarr 3.
        root = getattr(array.store, "root", None)
        return os.path.realpath(root / array.path) if root else str(array.store_path), None
    if hasattr(array, "chunk_store"):  # Zarr 2.
        root = getattr(array.store, "path", None)
        return place_of(os.path.join(root, array.path)) if root else (id(array.store), array.path)
    if hasattr(getattr(array, "file", None), "filename"):  # h5py, whose hash is the dataset's own.
        return os.path.realpath(array.file.filename), hash(array)
    return None


def may_overlap(a: Any, b: Any) -> bool:
    """Whether the two are known to share storage, so that writing one may change the other."""
    if a is b or ((place := place_of(a)) and place == place_of(b)):
        return True
    a, b = (o._voxels.shared if isinstance(o, Volume) else o for o in (a, b))
    return isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and np.may_share_memory(a, b)
