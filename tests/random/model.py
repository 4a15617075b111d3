"""What a program means, in NumPy. It follows the manual and shares no code with lib/.

Arrays are indexed [z, y, x, channel]. Sizes, offsets and boundary rules are in the order x, y, z.
"""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

ELEMENTS = {"float": "float32", "double": "float64", "int": "int32", "uint": "uint32"}
REDUCERS = ["sum", "min", "max"]


@dataclass(eq=False)
class Scalar:
    name: str
    element: str
    channels: int


@dataclass(eq=False)
class Volume:
    name: str
    element: str  # As the stencils declare it.
    channels: int
    stored: str
    size: tuple
    faces: list  # For each axis, the low and the high face's (rule, constant).
    is_array: bool = False


@dataclass
class Expression:
    text: str
    value: Callable[["Cell"], np.ndarray]


@dataclass
class Assignment:
    target: Volume | Scalar
    expression: Expression
    # How many values `i` takes, or 0 outside a loop. For an array volume, it sets target[i].
    loop: int = 0


@dataclass(eq=False)
class Function:
    name: str
    kind: str  # "stencil", "output stencil" or "once".
    access: dict  # Each parameter's "in", "out", "inout" or reducer.
    repeat: int = 1
    promise: int | None = None  # Its reach(), if it reads at computed places.
    assignments: list[Assignment] = field(default_factory=list)


@dataclass
class Member:
    """A member of a sequence. `what` is a function, or a list of members."""

    what: Function | list
    repeat: int = 1
    renamed: dict = field(default_factory=dict)


@dataclass(eq=False)
class Points:
    """A source, or without a signal a probe."""

    volume: Volume
    places: np.ndarray
    signal: np.ndarray | None = None


def convert(values, dtype):
    """A load or a store: rounds to nearest even, and saturates. NaN is 0 in an integer."""
    if values.dtype == dtype:
        return values
    if np.dtype(dtype).kind == "b":
        return values > 0.5
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    if values.dtype.kind == "f":
        values = np.rint(np.nan_to_num(values.astype(float)).clip(-(2.0**65), 2.0**65))
    exact = np.frompyfunc(int, 1, 1)(values)  # Python's integers hold every range.
    return exact.clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def slice_at(slices, place, faces):
    """slices[place], also beyond the ends. A reflected place that lands beyond the opposite face
    follows that face's rule."""
    n, is_high = len(slices), place >= 0
    if 0 <= place < n:
        return slices[place]
    rule, constant = faces[is_high]
    if rule == "constant":  # In the declared type, and never the stored one.
        return np.full_like(slices[0], convert(np.array([constant]), slices.dtype)[0])
    if rule == "wrap":
        return slices[place % n]
    if rule == "nearest":
        return slices[-1 if is_high else 0]
    if rule.endswith("mirror") and n > 1:
        image = slice_at(slices, 2 * n - 2 - place if is_high else -place, faces)
    else:
        image = slice_at(slices, 2 * n - 1 - place if is_high else -1 - place, faces)
    return -image if rule.startswith("odd") else image


def identity(reducer, dtype):
    if reducer == "sum":
        return 0
    is_real = np.dtype(dtype).kind == "f"
    least, greatest = (-np.inf, np.inf) if is_real else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return greatest if reducer == "min" else least


def total(terms, reducer):
    """A pairwise tree along x, then y, then z."""
    for axis in (2, 1, 0):
        terms = np.moveaxis(terms, axis, 0)
        while len(terms) > 1:
            if len(terms) % 2:
                padding = np.full_like(terms[:1], identity(reducer, terms.dtype))
                terms = np.concatenate([terms, padding])
            a, b = terms[::2], terms[1::2]
            prefers_b = (b < a if reducer == "min" else b > a) | np.isnan(b)
            terms = a + b if reducer == "sum" else np.where(prefers_b, b, a)
        terms = terms[0]
    return terms + 0 if reducer == "sum" else terms


class Cell:
    """What one run of a function sees, for all voxels at once."""

    def __init__(self, member, values, step, run):
        self.step, self.run, self.i = step, run, None
        function = member.what
        self.bound = {p: member.renamed.get(p, p) for p in function.access}
        sizes = [self.bound[p].size for p in function.access if isinstance(p, Volume)]
        # The generator never puts a volume of another size first.
        self.size = sizes[0] if sizes else (1, 1, 1)
        self.position = np.indices(self.size[::-1])[::-1]
        self.old, self.variables = {}, {}
        for p, access in function.access.items():
            dtype = ELEMENTS[p.element]
            if access in ("in", "inout"):
                self.old[p] = self.variables[p] = convert(values[self.bound[p]], dtype)
            else:
                start = 0 if access == "out" else identity(access, dtype)
                self.variables[p] = np.full(p.channels, start, dtype)

    def read_at(self, volume, places):
        """The old values at an array of places for each axis."""
        padded = self.old[volume]
        for axis, along, faces in zip((2, 1, 0), places, self.bound[volume].faces):
            slices = np.moveaxis(padded, axis, 0)
            span = range(along.min(), along.max() + 1)
            padded = np.stack([slice_at(slices, place, faces) for place in span], axis)
        return padded[tuple(along - along.min() for along in places[::-1])]

    def read(self, volume, offset):
        return self.read_at(volume, [p + shift for p, shift in zip(self.position, offset)])

    def assign(self, assignment):
        target = assignment.target
        for self.i in range(max(assignment.loop, 1)):
            value = assignment.expression.value(self)
            assert value.dtype == ELEMENTS[target.element], assignment.expression.text
            if isinstance(target, Volume) and target.is_array:
                value = np.where(
                    np.arange(target.channels) == self.i, value, self.variables[target]
                )
            self.variables[target] = np.broadcast_to(value, (*self.size[::-1], target.channels))

    def result(self, p, access):
        values = np.broadcast_to(self.variables[p], (*self.size[::-1], p.channels))
        if isinstance(p, Volume):
            return convert(values, self.bound[p].stored)
        return total(values, access) if access in REDUCERS else values[0, 0, 0]


def runs_of(members):
    for member in members:
        for _ in range(member.repeat):
            yield from runs_of(member.what) if isinstance(member.what, list) else [member]


def run_sequence(members, values, step):
    runs = Counter()
    for member in runs_of(members):
        function = member.what
        cell = Cell(member, values, step, runs[function])
        runs[function] += 1
        for assignment in function.assignments:
            cell.assign(assignment)
        for p, access in function.access.items():
            if access != "in":
                values[cell.bound[p]] = cell.result(p, access)


def corners(place, real):
    """The index and the weight of each voxel beside a point, x fastest."""
    sides = [
        [(int(p), 1 - p % 1), (int(p) + 1, p % 1)] if p % 1 else [(int(p), 1.0)] for p in place
    ]
    for (z, wz), (y, wy), (x, wx) in itertools.product(*sides[::-1]):
        yield (z, y, x), real(wx * wy * wz)


def real_type(volume):
    return np.float32 if np.can_cast(volume.stored, "f4") else np.float64


def inject(source, stored, step):
    real, stored = real_type(source.volume), stored.copy()
    sums = {}
    for place, amount in zip(source.places, source.signal[step].astype(real)):
        for voxel, weight in corners(place, real):
            sums[voxel] = sums.get(voxel, stored[voxel].astype(real)) + weight * amount
    for voxel, value in sums.items():
        stored[voxel] = convert(value, stored.dtype)
    return stored


def sample(probe, stored):
    real = real_type(probe.volume)
    sums = np.zeros((2, len(probe.places), probe.volume.channels), real)
    for n, place in enumerate(probe.places):
        for voxel, weight in corners(place, real):
            sums[voxel[0] - int(place[2]), n] += weight * stored[voxel].astype(real)
    return sums[0] + sums[1]


def evolve(program):
    """For each step, what a run that ends there gives: each volume, scalar and probe's traces."""
    values, history = dict(program.start), []
    traces = [[] for _ in program.probes]
    with np.errstate(all="ignore"):
        run_sequence(program.init, values, 0)
        for step in range(program.steps):
            run_sequence(program.sequence, values, step)
            for source in program.sources:
                if step < len(source.signal):
                    values[source.volume] = inject(source, values[source.volume], step)
            for probe, trace in zip(program.probes, traces):
                trace.append(sample(probe, values[probe.volume]))
            outcome = values | {probe: np.array(t) for probe, t in zip(program.probes, traces)}
            run_sequence(program.outputs, outcome, step + 1)
            history.append(outcome)
    return history
