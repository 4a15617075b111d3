"""What a stencil program means, in NumPy. It follows docs/language.md and shares no code with lib/.

Arrays are indexed [z, y, x, channel]. Sizes, offsets and boundary rules are in the order x, y, z.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

ELEMENTS = {"float": "float32", "double": "float64", "int": "int32", "uint": "uint32"}
PADDINGS = {"reflect": "symmetric", "nearest": "edge", "mirror": "reflect", "wrap": "wrap"}


@dataclass(eq=False)
class Volume:
    name: str
    element: str  # As the stencils declare it.
    channels: int
    stored: str
    rules: list[str]
    constant: float


@dataclass
class Expression:
    text: str
    value: Callable[["Cell"], np.ndarray]


@dataclass
class Stencil:
    name: str
    access: dict[Volume, str]  # "in", "out" or "inout".
    repeat: int
    promise: int | None = None  # Its reach(), if it reads at computed places.
    assignments: list[tuple[Volume, Expression]] = field(default_factory=list)


def convert(values, dtype):
    """A load or a store: rounds to nearest even, and saturates. NaN is 0 in an integer."""
    if np.dtype(dtype).kind == "b":
        return values > 0.5
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    if values.dtype.kind == "f":
        values = np.rint(np.nan_to_num(values.astype(float)).clip(-(2.0**65), 2.0**65))
    exact = np.frompyfunc(int, 1, 1)(values)  # Python's integers hold every range.
    return exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


class Cell:
    """What one run of a stencil sees, for all voxels at once."""

    def __init__(self, stencil, stored, step):
        self.step = step
        self.old = {v: convert(stored[v], ELEMENTS[v.element]) for v in stencil.access}
        self.variables = {
            v: np.zeros_like(old) if stencil.access[v] == "out" else old
            for v, old in self.old.items()
        }
        shape = next(iter(self.old.values())).shape[:3]
        self.size, self.position = shape[::-1], np.indices(shape)[::-1]

    def read(self, volume, offset):
        """The old values at an offset, each of whose members is a number or an array."""
        places, is_outside = [], False
        for n, rule, position, shift in zip(self.size, volume.rules, self.position, offset):
            place, margin = position + shift, np.abs(shift).max()
            if rule == "constant":
                is_outside |= (place < 0) | (place >= n)
            places.append(np.pad(np.arange(n), margin, PADDINGS.get(rule, "edge"))[place + margin])
        values = self.old[volume][tuple(places[::-1])]
        constant = convert(np.array([volume.constant]), values.dtype)  # Never the stored type.
        return np.where(np.expand_dims(is_outside, -1), constant, values)


def evolve(sequence, start, steps):
    """The stored values of each volume after `steps` passes through (stencil, runs) pairs."""
    stored = dict(start)
    runs = [stencil for stencil, count in sequence for _ in range(count)]
    with np.errstate(all="ignore"):
        for step in range(steps):
            for stencil in runs:
                cell = Cell(stencil, stored, step)
                for volume, expression in stencil.assignments:
                    value = expression.value(cell)
                    assert value.dtype == ELEMENTS[volume.element], expression.text
                    cell.variables[volume] = np.broadcast_to(value, stored[volume].shape)
                for volume, access in stencil.access.items():
                    if access != "in":
                        stored[volume] = convert(cell.variables[volume], volume.stored)
    return stored
