"""Makes random expressions, each with its OpenCL C text and its value in the model.

They use only +, -, *, comparisons and conversions, which every device rounds alike. To cover a new
kind of expression, add a method to Terms and name it in Terms.any().
"""

from dataclasses import dataclass

import draws
import numpy as np
from model import ELEMENTS, REDUCERS, Assignment, Expression, Scalar, Volume


def vector(element, channels):
    return element + (str(channels) if channels > 1 else "")


def is_array(parameter):
    return isinstance(parameter, Volume) and parameter.is_array


def combine(text, function, *parts):
    """`text` has a {} for each part, and `function` takes their values."""
    return Expression(
        text.format(*(part.text for part in parts)),
        lambda cell: function(*(part.value(cell) for part in parts)),
    )


def bounded(x):
    return combine("(fabs({0}) < 1000 ? {0} : 1)", lambda v: np.where(abs(v) < 1000, v, 1), x)


def constant(number):
    return Expression(str(number), lambda _: number)


@dataclass
class Argument:
    """A scalar that nothing computes, or a table. Every function that uses it declares it."""

    declaration: str
    values: np.ndarray
    is_in_file: bool = False


class Terms:
    """Makes the terms of one assignment. Integers are computed as uint, which may overflow."""

    def __init__(self, program, function, target):
        self.program, self.rng, self.function, self.target = program, program.rng, function, target
        self.element = "uint" if target.element == "int" else target.element
        self.dtype = np.dtype(ELEMENTS[self.element])
        self.channels = 1 if is_array(target) else target.channels
        self.type = vector(self.element, self.channels)
        self.sources = [
            p for p, access in function.access.items() if access in ("in", "inout") and self.sees(p)
        ]
        self.loop = target.channels if is_array(target) else 0
        if isinstance(target, Volume):
            # A volume that saturates everywhere shows no fault, so most are kept near their range.
            is_narrow = target.stored not in ("float32", "float64", ELEMENTS[target.element])
            self.stays_in_range = is_narrow and self.rng.random() < 0.85
            self.span = {1: 300, 2: 70000}.get(np.dtype(target.stored).itemsize, 2**31 + 1)
            if not self.loop and self.sources and program.tries("loop", 0.5):
                self.loop = self.rng.randint(2, 4)
        else:  # A sum of ints must not overflow.
            self.stays_in_range, self.span = target.element == "int" or self.rng.random() < 0.8, 300

    def sees(self, p):
        """Whether p is a volume whose voxels pair with this stencil's."""
        return isinstance(p, Volume) and p.size == next(iter(self.function.access)).size

    def numbers(self, count):
        if self.element == "uint":
            return np.array([self.rng.choice([1, 2, 7, 2**32 - 1]) for _ in range(count)], "u4")
        signs = [self.rng.choice([-1, 1, 1]) for _ in range(count)]
        return np.array([sign * self.rng.uniform(0.05, 0.3) for sign in signs], self.dtype)

    def literal(self):
        number = self.numbers(1)
        suffix = {"float": "f", "double": "", "uint": "u"}[self.element]
        return Expression(f"{number.item()!r}{suffix}", lambda _: number)

    def argument(self, name, fresh):
        self.program.uses[self.function].add(name)
        return self.program.arguments.setdefault(name, fresh).values

    def gain(self):
        name = f"gain_{self.type}"
        values = self.argument(name, Argument(f"{self.type} {name}", self.numbers(self.channels)))
        return Expression(name, lambda _: values)

    def table_entry(self):
        is_in_file = self.program.tries("table file", 0.8)
        name = f"{'file' if is_in_file else 'table'}_{self.element}"
        numbers = self.numbers(self.rng.randint(1, 9))
        values = self.argument(
            name, Argument(f"constant {self.element} *{name}", numbers, is_in_file)
        )
        length = f"vxs_length({name})" if is_in_file else len(values)
        if self.function.kind == "once":
            return Expression(
                f"{name}[vxs_step % {length}]", lambda cell: values[cell.step % len(values), None]
            )
        axis = self.rng.randrange(3)
        return Expression(
            f"{name}[vxs_pos.s{axis} % {length}]",
            lambda cell: values[cell.position[axis] % len(values), None],
        )

    def whole_number(self, pick):
        """A constant from `pick`. In a loop it may instead be a table with a value for each `i`."""
        if not self.loop or self.rng.random() < 0.3:
            return constant(pick())
        table = [pick() for _ in range(self.loop)]
        self.program.tables.append(table)
        return Expression(f"T{len(self.program.tables) - 1}[i]", lambda cell: table[cell.i])

    def adapted(self, x, element, channels):
        """Converts x, which has `element` and `channels`, to the target's channels and
        arithmetic."""
        if channels not in (1, self.channels):
            picks = self.rng.choices(range(channels), k=self.channels)
            x = combine("{}.s" + "".join(map(str, picks)), lambda v: v[..., picks], x)
        elif channels < self.channels:
            x = combine(f"({vector(element, self.channels)})({{}})", lambda v: v, x)
        if element in ("float", "double") and self.element == "uint":
            text = f"as_{self.type}(convert_{vector('int', self.channels)}({{}}))"
            return combine(text, lambda v: v.astype("i4").astype("u4"), bounded(x))
        if element != self.element:
            way = "as" if self.element == "uint" else "convert"
            x = combine(f"{way}_{self.type}({{}})", lambda v: v.astype(self.dtype), x)
        return bounded(x) if self.stays_in_range and self.element != "uint" else x

    def read(self, p, text, value):
        """`text` has a {} for p's name, to which an array adds one of its components."""
        if not is_array(p):
            return self.adapted(Expression(text.format(p.name), value), p.element, p.channels)
        index = self.whole_number(lambda: self.rng.randrange(p.channels))
        if p.channels == self.loop and self.rng.random() < 0.5:
            index = Expression("i", lambda cell: cell.i)
        component = Expression(
            text.format(f"{p.name}[{index.text}]"),
            lambda cell: value(cell)[..., index.value(cell), None],
        )
        return self.adapted(component, p.element, 1)

    def shift(self, axis):
        reach = self.program.reach[axis]
        return self.rng.randint(-reach, reach) * (self.rng.random() < 0.7)

    def neighbour(self, volume=None):
        volume = volume or self.rng.choice(self.sources)
        offset = [self.whole_number(lambda axis=axis: self.shift(axis)) for axis in range(3)]
        text = "{}(" + ",".join(each.text for each in offset) + ")"
        return self.read(
            volume, text, lambda cell: cell.read(volume, [o.value(cell) for o in offset])
        )

    def computed_neighbour(self):
        volume, shift = self.rng.choice(self.sources), self.shift(2)
        self.function.promise = max(self.program.reach)
        offset = f"vxs_pos.y % 3 - 1, 0, {shift}"
        text = self.rng.choice([f"{{}}({offset})", f"vxs_at({{}}, vxs_pos + (int3)({offset}))"])
        return self.read(
            volume, text, lambda cell: cell.read(volume, [cell.position[1] % 3 - 1, 0, shift])
        )

    def far_voxel(self, volume):
        """Reads a volume of another size with vxs_at, up to one voxel beyond its faces."""
        spans = [n + 2 for n in volume.size]
        place = ", ".join(f"vxs_pos.s{axis} % {span} - 1" for axis, span in enumerate(spans))
        return self.read(
            volume,
            f"vxs_at({{}}, (int3)({place}))",
            lambda cell: cell.read_at(volume, [p % n - 1 for p, n in zip(cell.position, spans)]),
        )

    def variable(self, p=None):
        p = p or self.rng.choice([p for p in self.function.access if self.sees(p)])
        return self.read(p, "{}", lambda cell: cell.variables[p])

    def scalar(self, p):
        if p.element in ("int", "uint"):
            return self.variable(p)
        # A sum over many voxels would not get past bounded().
        x = Expression(f"({p.name} * 0x1p-10f)", lambda cell: cell.variables[p] * 2.0**-10)
        return self.adapted(x, p.element, p.channels)

    def draw(self):
        name, shape = self.rng.choice([("random", draws.uniform), ("normal", draws.normal)])
        self.program.features.add(f"vxs_{name}")
        k, seed = self.whole_number(lambda: self.rng.randrange(4)), self.program.draw_seed

        def value(cell):
            place = self.function.name, cell.run, k.value(cell), cell.position, cell.step
            return shape(draws.words(seed, *place))[..., None] * 64

        return self.adapted(Expression(f"(vxs_{name}({k.text}) * 64)", value), "float", 1)

    def place_and_time(self):
        axis, is_placed = self.rng.randrange(3), self.function.kind != "once"
        counts_runs = self.program.tries("vxs_run", 0.6)

        def value(cell):
            x, y, z = cell.position
            place = x + 3 * y + 5 * z + is_placed * cell.size[axis]
            pattern = (place + 7 * cell.step + counts_runs * cell.run) % 13 - 6
            return pattern.astype(self.dtype)[..., None]

        place = f"vxs_pos.x + 3 * vxs_pos.y + 5 * vxs_pos.z + vxs_size.s{axis} + " * is_placed
        time = "7 * (int)vxs_step" + " + (int)vxs_run" * counts_runs
        return Expression(f"({self.type})(({place}{time}) % 13 - 6)", value)

    def lesser(self):
        parts = self.neighbour(), self.variable()
        return combine("({0} < {1} ? {0} : {1})", lambda a, b: np.where(a < b, a, b), *parts)

    def any(self):
        kinds = {self.variable: 3} if self.function.kind != "once" else {self.place_and_time: 3}
        if self.sources:
            kinds |= {self.neighbour: 12, self.lesser: 2}
            kinds |= {self.computed_neighbour: int(self.program.may_gather)}
        if self.program.may("draws"):
            kinds |= {self.draw: 5}
        return self.rng.choices(list(kinds), kinds.values())[0]()

    def weighted_sum(self):
        # These keep the values varied, and carry an early fault through to the last step.
        total = self.place_and_time()
        if self.target in self.sources:
            total = combine("{} + {}", np.add, total, self.neighbour(self.target))
        terms = [self.any() for _ in range(self.rng.randint(1, 4))]
        if self.loop and not is_array(self.target):
            terms.append(self.variable(self.target))
        for p, access in self.function.access.items():
            if isinstance(p, Scalar) and access not in REDUCERS:
                terms.append(self.scalar(p))
            elif isinstance(p, Volume) and not self.sees(p):
                terms.append(self.far_voxel(p))
        for term in terms:
            weight = self.rng.choices([self.literal, self.gain, self.table_entry], [5, 1, 1])[0]
            total = combine(
                "{} +\n        {} * {}", lambda t, w, x: t + w * x, total, weight(), term
            )
        if self.stays_in_range and self.element == "uint":
            span = np.uint32(self.span)
            total = combine(f"({{}}) % {span}u - 9u", lambda v: v % span - np.uint32(9), total)
        if self.target.element == "int":
            text = f"as_{vector('int', self.channels)}({{}})"
            return combine(text, lambda v: v.astype("i4"), total)
        return total

    def assignment(self):
        return Assignment(self.target, self.weighted_sum(), self.loop)
