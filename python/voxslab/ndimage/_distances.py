"""The distance to the nearest zero, and that zero's place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._arrays import xyz
from .._library import constant
from .._operations import context_of
from .._volume import Array, Volume
from .._voxels import Voxels
from ._arguments import as_input, is_given, new_like, per_axis, run
from ._doubles import as_double_output, run_widened
from ._structures import generate_binary_structure

__all__ = ["distance_transform_cdt", "distance_transform_edt"]

Result = Array | tuple[Array, Array] | None

METRICS = dict.fromkeys(("taxicab", "cityblock", "manhattan"), "TAXICAB")
METRICS["chessboard"] = "CHESSBOARD"


def check_wishes(
    return_distances: bool, return_indices: bool, distances: object, indices: object
) -> None:
    if not return_distances and not return_indices:
        raise RuntimeError("at least one of return_distances/return_indices must be True")
    if is_given(distances, "distances") and not return_distances:
        raise RuntimeError("return_distances must be True if distances is supplied")
    if is_given(indices, "indices") and not return_indices:
        raise RuntimeError("return_indices must be True if indices is supplied")


def checked(
    target: Array, name: str, shape: tuple[int, ...], dtype: DTypeLike, error: type[Exception]
) -> Array:
    if target.shape != shape:
        raise error(f"{name} array has wrong shape: {target.shape}, and not {shape}")
    if target.dtype.type is not np.dtype(dtype).type:
        raise error(f"{name} array must be {np.dtype(dtype)}, and not {target.dtype}")
    return as_input(target, name) if isinstance(target, Volume) else target


def as_spacing(
    sampling: float | Sequence[float] | NDArray[Any] | None, ndim: int
) -> Sequence[float]:
    lengths = [abs(float(length)) for length in per_axis(1 if sampling is None else sampling, ndim)]
    if (
        not all(1e-25 <= length <= 1e25 for length in lengths)
        or max(lengths) > min(lengths) * 2**40
    ):
        raise NotImplementedError("sampling must lie from 1e-25 to 1e25, within a factor of 2**40")
    return xyz(lengths, 1.0)


def with_an_axis(source: Array) -> Array:
    if source.ndim:
        return source
    if isinstance(source, np.ndarray):
        return source.reshape(1)
    return run("convert", source, new_like(source, source.dtype, (1,)))


def find_nearest(source: Array, operands: Sequence[object], spacing: Sequence[float]) -> Volume:
    """The x, y and z of each voxel's nearest zero, as channels."""
    voxels = Voxels(context_of([source, *operands]), (*source.shape, 3), np.int32, source.ndim)
    nearest = Volume(voxels.create())
    run("nearest-zero", source, nearest, spacing=spacing)
    return nearest


def store_indices(nearest: Volume, indices: Array) -> None:
    ndim = indices.shape[0]
    for axis in range(ndim):
        part = (
            indices[axis]
            if isinstance(indices, np.ndarray)
            else new_like(nearest, np.int32, indices.shape[1:])
        )
        run("channel", nearest, part, channel=ndim - 1 - axis)
        if isinstance(indices, Volume):
            run("copy", part, indices, size=xyz(part.shape, 1), to=xyz((axis, *[0] * ndim), 0))


def distance_transform_edt(
    input: ArrayLike,
    sampling: float | Sequence[float] | NDArray[Any] | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Result:
    """The exact Euclidean distance from each voxel to the nearest zero, and that zero's index.

    `sampling` is the spacing of the voxels, by default 1 whatever a Volume's geometry. Only results
    that are not written into `distances` or `indices` are returned. With no zero, the distances are
    infinite, with a warning, and the indices are -1.

    The indices have a further first axis. A Volume cannot have four, so those of a 3D Volume are
    an array.
    """
    check_wishes(return_distances, return_indices, distances, indices)
    source = with_an_axis(as_input(input))
    spacing = as_spacing(sampling, source.ndim)
    results = []
    if is_given(distances):
        checked(distances, "distances", source.shape, np.float64, RuntimeError)
    elif return_distances:
        results.append(distances := as_double_output(np.float64, source))
    shape = (source.ndim, *source.shape)
    if is_given(indices):
        checked(indices, "indices", shape, np.int32, RuntimeError)
    elif return_indices:
        indices = (
            new_like(source, np.int32, shape) if len(shape) <= 3 else np.empty(shape, np.int32)
        )
        results.append(indices)

    # Either result may overlap the input, so the indices are written only after both searches.
    nearest = None
    if return_indices and source.size:
        nearest = find_nearest(source, [distances, indices], spacing)
    if return_distances and distances is not None:
        run_widened("distance", source, distances, spacing=spacing)
    if nearest is not None and indices is not None:
        store_indices(nearest, indices)
    return (results[0], results[1]) if len(results) == 2 else results[0] if results else None


def metric_name(metric: str | ArrayLike, ndim: int) -> str:
    if isinstance(metric, str):
        if metric not in METRICS:
            raise ValueError("invalid metric provided")
        return METRICS[metric]
    steps = np.asarray(metric) != 0
    if any(length != 3 for length in np.shape(steps)):
        raise ValueError("metric sizes must be equal to 3")
    if np.ndim(steps) != ndim:
        raise RuntimeError("metric and input must have the same number of axes")
    middle = steps.size // 2
    for name, connectivity in (("TAXICAB", 1), ("CHESSBOARD", ndim)):
        differs = steps != generate_binary_structure(ndim, connectivity)
        if not np.delete(differs, middle).any():
            return name
    raise NotImplementedError("metric must be the structure of 'taxicab' or of 'chessboard'")


def distance_transform_cdt(
    input: ArrayLike,
    metric: str | ArrayLike = "chessboard",
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Result:
    """The number of steps from each voxel to the nearest zero, as int32; -1 if there is no zero.

    Under "taxicab" a step goes through a face, and under "chessboard" also through an edge or a
    corner. `metric` may be the structure of either. `return_indices` is not supported.
    """
    check_wishes(return_distances, return_indices, distances, indices)
    source = as_input(input)
    method = constant(f"METRIC_{metric_name(metric, source.ndim)}")
    if return_indices:
        raise NotImplementedError(
            "return_indices: which of several nearest zeros SciPy picks depends on the order of "
            "its scan; distance_transform_edt gives indices"
        )
    if is_given(distances):
        checked(distances, "distances", source.shape, np.int32, ValueError)
        run("distance", source, distances, method=method)
        return None
    return run("distance", source, new_like(source, np.int32), method=method)
