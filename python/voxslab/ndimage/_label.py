"""Numbers the connected objects, and finds where each label lies."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays import xyz
from .._errors import TooLargeError
from .._measure import as_array, read_groups
from .._operations import apply
from .._volume import Array
from ._arguments import Output, as_input, as_output, is_given
from ._regions import are_whole, table_of

__all__ = ["find_objects", "label", "value_indices"]

FEWEST_WITH_INTP = 2**31 - 2  # From this many voxels on, SciPy's labels are intp and not int32.


def label(input: ArrayLike, structure: ArrayLike | None = None, output: Output = None) -> Any:
    """Labels the connected components of the nonzero voxels from 1, and returns (labels, count).

    `structure` has length 3 along each axis, and says which neighbours are connected: by default
    those that share a face. If `output` is an array or a Volume, only the count is returned.
    """
    source = as_uncomplex(input)
    footprint = None if structure is None else np.asarray(structure, bool)
    if footprint is not None and footprint.ndim != source.ndim:
        raise RuntimeError("structure and input must have equal rank")
    if footprint is not None and footprint.shape != (3,) * source.ndim:
        raise ValueError("structure dimensions must be equal to 3")
    if is_given(output) and output.shape != source.shape:
        raise ValueError("output shape not correct")
    usual = np.int32 if source.size < FEWEST_WITH_INTP else np.intp
    labels = as_output(usual if output is None else output, source)
    count = write_labels(source, footprint, labels) if source.size else 0
    return count if labels is output else (labels, count)


def as_uncomplex(input: ArrayLike) -> Array:
    array = as_array(input)
    if array.dtype.kind == "c":
        raise TypeError("Complex type not supported")
    return as_input(array)


def write_labels(source: Array, footprint: Any, labels: Array) -> int:
    if footprint is not None and not np.array_equal(footprint, np.flip(footprint)):
        raise AssertionError("Structuring element is not symmetric")
    if isinstance(labels, np.ndarray) and not labels.flags.c_contiguous:
        # SciPy numbers the objects in the order of a scan whose fastest axis is the output's axis
        # of least stride. It ignores negative strides, except on the first axis.
        fastest = min((s, axis) for axis, s in enumerate(labels.strides) if s > 0 or not axis)[1]
        if fastest != labels.ndim - 1:
            source, labels = (np.moveaxis(np.asarray(a), fastest, -1) for a in (source, labels))
            footprint = None if footprint is None else np.moveaxis(footprint, fastest, -1)
    size = None if footprint is None else xyz(footprint.shape, 1)
    count = np.zeros((), np.uint32)
    try:
        apply("label", source, labels, footprint=footprint, size=size, result=count)
    except TooLargeError as error:
        if "labels, and" in str(error):
            raise RuntimeError("insufficient bit-depth in requested output type") from error
        raise NotImplementedError(f"input is too large: {error}") from error
    return int(count)


def find_objects(input: ArrayLike, max_label: int = 0) -> list[tuple[slice, ...] | None]:
    """The bounding box of each label from 1 on, as a tuple of slices, or None if it is absent.

    The list ends at `max_label`, or by default at the greatest label.
    """
    labels = as_uncomplex(input)
    if max_label < 1 and not labels.size:
        raise ValueError("zero-size array: there is no greatest label")
    if max_label < 1 and labels.dtype.kind not in "iu":
        raise TypeError(f"a label of {labels.dtype} cannot be interpreted as an integer")
    table = table_of(labels, None, ("first", "last"), include_zero=False)
    numbers = table["label"]
    if not are_whole(numbers):
        raise NotImplementedError("input has labels that are not whole numbers")
    length = int(numbers.max(initial=0)) if max_label < 1 else operator.index(max_label)
    boxes: list[tuple[slice, ...] | None] = [None] * length
    kept = (numbers > 0) & (numbers <= length)
    starts, stops = table["first"][kept], table["last"][kept] + 1
    # Unlike lists, memory views give the garbage collector nothing to walk through.
    axes = [map(slice, starts[:, a].data, stops[:, a].data) for a in reversed(range(labels.ndim))]
    for number, box in zip(numbers[kept].astype(int).data, zip(*axes) if axes else [()]):
        boxes[number - 1] = box
    return boxes


def value_indices(
    arr: ArrayLike, *, ignore_value: int | None = None
) -> dict[Any, tuple[NDArray[np.intp], ...]]:
    """Maps each value of an integer array, except `ignore_value`, to the indices that hold it."""
    array = as_array(arr)
    if array.dtype.kind not in "iu":
        raise ValueError("Parameter 'arr' must be an integer array")
    ignored = None if ignore_value is None else array.dtype.type(ignore_value)
    groups = read_groups(as_input(array, "arr"), ignored=ignored)
    axes = np.unravel_index(groups.members, array.shape) if array.ndim and array.size else ()
    starts = groups.starts.tolist()
    return {
        value: tuple(axis[start:stop] for axis in axes)
        for value, start, stop in zip(groups.labels, starts, starts[1:])
    }
