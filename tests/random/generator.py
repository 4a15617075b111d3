"""Makes a random stencil program from a seed.

Each expression has its OpenCL C text and its value in the model. They use only +, -, *, comparisons
and conversions, which every device rounds alike. To cover a new feature of the language, add a
method to Terms and name it in Terms.any().
"""

import random
from dataclasses import dataclass

import numpy as np
from model import ELEMENTS, Expression, Stencil, Volume, convert

STORED_TYPES = ["float32", "float16", "uint8", "uint16", "int16"]
STORED_TYPES += ["float64", "int8", "int32", "uint32", "int64", "uint64", "bool"]
RULES = ["reflect", "nearest", "mirror", "wrap", "constant"]
AWKWARD_SIZES = [(1, 1, 1), (7, 5, 3), (1, 9, 2), (2, 1, 7), (33, 2, 1), (16, 4, 4), (67, 35, 5)]
TABLE_LENGTH = 3


def vector(element, channels):
    return element + (str(channels) if channels > 1 else "")


def combine(text, function, *parts):
    """`text` has a {} for each part, and `function` takes their values."""
    return Expression(
        text.format(*(part.text for part in parts)),
        lambda cell: function(*(part.value(cell) for part in parts)),
    )


def bounded(x):
    return combine("(fabs({0}) < 1000 ? {0} : 1)", lambda v: np.where(abs(v) < 1000, v, 1), x)


@dataclass
class Argument:
    """A scalar or a table, which every stencil that uses it declares."""

    declaration: str
    values: np.ndarray


class Terms:
    """Makes the terms of one assignment. Integers are computed as uint, which may overflow."""

    def __init__(self, program, stencil, target):
        self.program, self.rng, self.stencil, self.target = program, program.rng, stencil, target
        self.element = "uint" if target.element == "int" else target.element
        self.dtype = np.dtype(ELEMENTS[self.element])
        self.type = vector(self.element, target.channels)
        # A volume that saturates everywhere shows no fault, so most are kept near their range.
        is_narrow = target.stored not in ("float32", "float64", ELEMENTS[target.element])
        self.stays_in_range = is_narrow and self.rng.random() < 0.85
        self.sources = [volume for volume, access in stencil.access.items() if access != "out"]

    def numbers(self, count):
        if self.element == "uint":
            return np.array([self.rng.choice([1, 2, 7, 2**32 - 1]) for _ in range(count)], "u4")
        signs = [self.rng.choice([-1, 1, 1]) for _ in range(count)]
        return np.array([sign * self.rng.uniform(0.05, 0.3) for sign in signs], self.dtype)

    def literal(self):
        number = self.numbers(1)
        suffix = {"float": "f", "double": "", "uint": "u"}[self.element]
        return Expression(f"{number.item()!r}{suffix}", lambda _: number)

    def argument(self, name, declaration, count):
        fresh = Argument(declaration, self.numbers(count))
        self.program.uses[self.stencil.name].add(name)
        return self.program.arguments.setdefault(name, fresh).values

    def scalar(self):
        name = f"gain_{self.type}"
        values = self.argument(name, f"{self.type} {name}", self.target.channels)
        return Expression(name, lambda _: values)

    def table_entry(self):
        name = f"table_{self.element}"
        values = self.argument(name, f"constant {self.element} *{name}", TABLE_LENGTH)
        axis = self.rng.randrange(3)
        return Expression(
            f"{name}[vxs_pos.s{axis} % {TABLE_LENGTH}]",
            lambda cell: values[cell.position[axis] % TABLE_LENGTH, None],
        )

    def adapted(self, volume, x):
        """A value of `volume`, with the target's channels and arithmetic."""
        channels = self.target.channels
        if volume.channels not in (1, channels):
            picks = self.rng.choices(range(volume.channels), k=channels)
            x = combine("{}.s" + "".join(map(str, picks)), lambda v: v[..., picks], x)
        elif volume.channels < channels:
            x = combine(f"({vector(volume.element, channels)})({{}})", lambda v: v, x)
        if volume.element in ("float", "double") and self.element == "uint":
            text = f"as_{self.type}(convert_{vector('int', channels)}({{}}))"
            return combine(text, lambda v: v.astype("i4").astype("u4"), bounded(x))
        if volume.element != self.element:
            way = "as" if self.element == "uint" else "convert"
            x = combine(f"{way}_{self.type}({{}})", lambda v: v.astype(self.dtype), x)
        return bounded(x) if self.stays_in_range and self.element != "uint" else x

    def offset(self):
        return [self.rng.randint(-r, r) * (self.rng.random() < 0.7) for r in self.program.reach]

    def neighbour(self, volume=None):
        volume, offset = volume or self.rng.choice(self.sources), self.offset()
        text = "{}({},{},{})".format(volume.name, *offset)
        return self.adapted(volume, Expression(text, lambda cell: cell.read(volume, offset)))

    def computed_neighbour(self):
        volume, shift = self.rng.choice(self.sources), self.offset()[2]
        self.stencil.promise = max(self.program.reach)
        text = self.rng.choice(["{}({})", "vxs_at({}, vxs_pos + (int3)({}))"])
        read = Expression(
            text.format(volume.name, f"vxs_pos.y % 3 - 1, 0, {shift}"),
            lambda cell: cell.read(volume, [cell.position[1] % 3 - 1, 0, shift]),
        )
        return self.adapted(volume, read)

    def variable(self):
        volume = self.rng.choice(list(self.stencil.access))
        return self.adapted(volume, Expression(volume.name, lambda cell: cell.variables[volume]))

    def place_and_time(self):
        axis = self.rng.randrange(3)

        def value(cell):
            x, y, z = cell.position
            pattern = (x + 3 * y + 5 * z + cell.size[axis] + 7 * cell.step) % 13 - 6
            return pattern.astype(self.dtype)[..., None]

        place = f"vxs_pos.x + 3 * vxs_pos.y + 5 * vxs_pos.z + vxs_size.s{axis}"
        return Expression(f"({self.type})(({place} + 7 * (int)vxs_step) % 13 - 6)", value)

    def lesser(self):
        parts = self.neighbour(), self.variable()
        return combine("({0} < {1} ? {0} : {1})", lambda a, b: np.where(a < b, a, b), *parts)

    def any(self):
        kinds = {self.variable: 3}
        if self.sources:
            kinds |= {self.neighbour: 12, self.lesser: 2, self.computed_neighbour: 1}
        return self.rng.choices(list(kinds), kinds.values())[0]()

    def weighted_sum(self):
        # These two keep the values varied, and carry an early fault through to the last step.
        total = self.place_and_time()
        if self.target in self.sources:
            total = combine("{} + {}", np.add, total, self.neighbour(self.target))
        for _ in range(self.rng.randint(1, 4)):
            weight = self.rng.choices([self.literal, self.scalar, self.table_entry], [5, 1, 1])[0]
            total = combine(
                "{} +\n        {} * {}", lambda t, w, x: t + w * x, total, weight(), self.any()
            )
        if self.stays_in_range and self.element == "uint":
            span = {1: 300, 2: 70000}.get(np.dtype(self.target.stored).itemsize, 2**31 + 1)
            total = combine(
                f"({{}}) % {span}u - 9u", lambda v: v % np.uint32(span) - np.uint32(9), total
            )
        if self.target.element == "int":
            text = f"as_{vector('int', self.target.channels)}({{}})"
            return combine(text, lambda v: v.astype("i4"), total)
        return total


class Program:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.reach = rng.choice([(1, 1, 1)] * 3 + [(2, 2, 2)] * 2 + [(4, 1, 0), (9, 7, 4)])
        self.is_tall = seed % 3 != 0  # Tall enough to be cut along z, with halos.
        tall = (rng.randint(5, 37), rng.randint(3, 11), rng.randint(24, 40) + 12 * self.reach[2])
        self.size = tall if self.is_tall else rng.choice(AWKWARD_SIZES)
        self.steps = rng.randint(3, 10)
        self.wraps = [rng.random() < 0.25 for _ in range(3)]
        pool = [self.random_volume(name) for name in "abcd"[: rng.randint(1, 4)]]
        self.arguments, self.uses = {}, {}
        count = rng.choice([1, 1, 2, 3])
        self.stencils = [self.random_stencil(f"s{i}", pool) for i in range(count)]
        self.volumes = [v for v in pool if any(v in each.access for each in self.stencils)]
        self.sequence = [(stencil, stencil.repeat) for stencil in self.stencils]
        self.has_own_sequence = rng.random() < 0.4
        if self.has_own_sequence:
            members = [*self.stencils, rng.choice(self.stencils)]
            rng.shuffle(members)
            self.sequence = [(each, rng.randint(1, 3)) for each in members]
        self.start = {volume: self.random_values(volume) for volume in self.volumes}

    def random_volume(self, name):
        rng = self.rng
        element = rng.choice(["float", *ELEMENTS])
        stored = rng.choice([ELEMENTS[element], rng.choice(STORED_TYPES), rng.choice(STORED_TYPES)])
        # Steps are fused only where all volumes wrap or none does, so most agree.
        others = [rule for rule in RULES if rule != "wrap"]
        rules = ["wrap" if wraps else rng.choice(others) for wraps in self.wraps]
        rules = rules if rng.random() < 0.85 else rng.choices(RULES, k=3)
        constant = rng.choice([0, 3, -2.5, 0.1, 300.7])
        return Volume(name, element, rng.choice([1, 1, 1, 2, 3, 4]), stored, rules, constant)

    def random_stencil(self, name, pool):
        rng = self.rng
        first, *others = rng.sample(pool, rng.randint(1, len(pool)))
        access = {first: rng.choice(["inout", "inout", "out"]) if others else "inout"}
        access |= {volume: rng.choice(["in", "in", "inout", "inout", "out"]) for volume in others}
        stencil = Stencil(name, access, repeat=rng.choice([1, 1, 2, 5]))
        self.uses[name] = set()
        for volume in rng.sample(list(access), len(access)):
            if access[volume] != "in":
                stencil.assignments.append((volume, Terms(self, stencil, volume).weighted_sum()))
        return stencil

    def random_values(self, volume):
        rng = np.random.default_rng(self.rng.getrandbits(64))
        shape, dtype = (*self.size[::-1], volume.channels), np.dtype(volume.stored)
        if dtype.kind == "b":
            return rng.random(shape) < 0.5
        values = convert(rng.uniform(-100, 300, shape), dtype)
        if dtype.kind == "f":
            return values
        any_bits = np.frombuffer(rng.bytes(values.nbytes), dtype).reshape(shape)
        return np.where(rng.random(shape) < 0.1, any_bits, values)

    def source(self):
        text = ""
        for stencil in self.stencils:
            parameters = [
                f"{access} {vector(volume.element, volume.channels)} {volume.name}"
                for volume, access in stencil.access.items()
            ]
            parameters += [self.arguments[n].declaration for n in sorted(self.uses[stencil.name])]
            text += f"reach({stencil.promise}) " if stencil.promise else ""
            text += f"repeat({stencil.repeat}) stencil {stencil.name}({', '.join(parameters)})\n"
            text += "{\n"
            text += "".join(f"    {v.name} = {value.text};\n" for v, value in stencil.assignments)
            text += "}\n"
        return text

    def options(self):
        """For `voxslab run`, without the files."""
        words = [f"--steps {self.steps}"]
        if self.has_own_sequence:
            words += ["--kernel " + ",".join(f"{each.name}*{runs}" for each, runs in self.sequence)]
        for volume in self.volumes:
            rules = ",".join(volume.rules).replace("constant", f"constant:{volume.constant}")
            words += [f"--store {volume.name}={volume.stored} --boundary {volume.name}={rules}"]
        for name, argument in self.arguments.items():
            words += [f"--set {name}=" + ",".join(map(repr, argument.values.tolist()))]
        return " ".join(words)
