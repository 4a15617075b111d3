"""The arguments `input`, `labels` and `index`, which choose the regions that are measured."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arithmetic import compute
from .._errors import InvalidError
from .._measure import Table, read_groups, read_table
from .._operations import context_of
from .._volume import Array, Volume
from ._arguments import as_input, check_real, new_like


class Regions:
    """The values, labels of their shape, and an array of the labels that are wanted.

    Without an index, or with a scalar one, there is a single region, for which SciPy has other
    types and exceptions. Its labels are then a mask, and the index has no axes.
    """

    def __init__(self, input: ArrayLike, labels: ArrayLike | None, index: ArrayLike | None) -> None:
        self.values = as_input(input)
        self.is_single = labels is None or index is None or np.isscalar(index)
        self.labels: Array
        if labels is None:
            is_volume = isinstance(self.values, Volume)
            self.labels = (
                new_like(self.values, bool) if is_volume else np.zeros(self.values.shape, bool)
            )
            self.index = np.array(False)
            return
        self.labels = as_input(labels, "labels")
        shape = np.broadcast_shapes(self.values.shape, self.labels.shape)
        self.values, self.labels = stretched(self.values, shape), stretched(self.labels, shape)
        self.index = np.asarray(True if index is None else index)
        if not self.is_single:
            self.check_index()
        elif index is not None or self.labels.dtype != bool:
            mask = new_like(self.labels if isinstance(self.labels, Volume) else self.values, bool)
            if index is None:
                compute("greater", self.labels, 0, mask)
            else:
                compute("equal", self.labels, index, mask)
            self.labels, self.index = mask, np.array(True)

    def check_index(self) -> None:
        check_real(self.index.dtype, "index")
        # SciPy truncates such an index or finds nothing, depending on the greatest label.
        if self.labels.dtype.kind in "iu" and not are_whole(self.index):
            raise NotImplementedError("index must hold exact integers, as the labels do")

    @property
    def wants_zero(self) -> bool:
        return not self.index.all()

    def find(self, present: NDArray[Any]) -> NDArray[np.intp]:
        """The position of each wanted label in the sorted `present`, or len(present) if it is
        absent.
        """
        with np.errstate(all="ignore"):
            wanted = self.index.astype(present.dtype)
        places = np.searchsorted(present, wanted)
        if not present.size:
            return np.asarray(places)
        is_found = (present.take(places, mode="clip") == wanted) & (wanted == self.index)
        return np.where(is_found, places, len(present))

    def measure(self, *names: str, **options: Any) -> Table:
        """`count` and those fields of vxs_label_row, shaped as the index. An absent label has 0."""
        if not self.labels.size and not self.is_single:
            raise ValueError("zero-size array: there are no labels to look for the index in")
        table = table_of(self.labels, self.values, ("count", *names), self.wants_zero, **options)
        places = self.find(table.pop("label"))
        return {name: with_zero_row(column)[places, ...] for name, column in table.items()}

    def sort(self) -> tuple[NDArray[Any], NDArray[np.int64], NDArray[np.int64]]:
        """The values, sorted within each region, and where those of each start and stop."""
        groups = read_groups(self.labels, self.values, None if self.wants_zero else 0)
        places = self.find(groups.labels)
        return groups.members, groups.starts[places], groups.starts.take(places + 1, mode="clip")


def table_of(
    labels: Array, image: Array | None, names: Sequence[str], include_zero: bool, **options: Any
) -> Table:
    """As `read_table`, with the field `label`, but labels may be negative, fractional or huge.

    Label 0 may get a row even if `include_zero` is false.
    """
    names = ("label", *names)
    try:
        return read_table(labels, image, names, include_zero=include_zero, **options)
    except InvalidError as error:
        if "is not a label" not in str(error):
            raise
    # The library measures only labels that fit uint32, so the distinct values are numbered first.
    groups = read_groups(labels)
    with context_of([labels, image]):
        table = read_table(groups.numbers, image, names, include_zero=True, **options)
    return table | {"label": groups.labels}


def are_whole(labels: NDArray[Any]) -> bool:
    """Whether all labels are integers. A float past 2^53 does not count: it may have been rounded.
    """
    if labels.dtype.kind != "f":
        return True
    return bool(np.all((labels == np.trunc(labels)) & (np.abs(labels, dtype=float) <= 2**53)))


def with_zero_row(column: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([column, np.zeros((1, *column.shape[1:]), column.dtype)])


def stretched(array: Array, shape: tuple[int, ...]) -> Array:
    return array if array.shape == shape else np.broadcast_to(np.asarray(array), shape)
