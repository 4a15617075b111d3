"""Makes a random program from a seed: its functions, its sequence, its inputs and its options."""

import random
from dataclasses import replace

import numpy as np
from model import (
    ELEMENTS,
    REDUCERS,
    Function,
    Member,
    Points,
    Scalar,
    Volume,
    convert,
    evolve,
    runs_of,
)
from terms import Terms

STORED_TYPES = ["float32", "float16", "uint8", "uint16", "int16"]
STORED_TYPES += ["float64", "int8", "int32", "uint32", "int64", "uint64", "bool"]
RULES = ["reflect", "nearest", "mirror", "constant"]
AWKWARD_SIZES = [(1, 1, 1), (7, 5, 3), (1, 9, 2), (2, 1, 7), (33, 2, 1), (16, 4, 4), (67, 35, 5)]
AWKWARD_SIZES += [(259, 3, 2)]

# The share of the programs that may use each feature. Many features prevent fusion, so the shares
# are low.
CHANCES = {
    "array": 0.35,
    "draws": 0.3,
    "faces": 0.4,
    "group": 0.35,
    "init": 0.2,
    "levels": 0.3,
    "loop": 0.3,
    "odd": 0.4,
    "output stencil": 0.25,
    "own size": 0.25,
    "pragma": 0.4,
    "probe": 0.25,
    "renaming": 0.35,
    "scalars": 0.5,
    "source": 0.25,
    "table file": 0.4,
    "vxs_run": 0.4,
}
FEATURES = CHANCES.keys() - {"draws", "scalars"} | {*REDUCERS, "once", "until", "computed input"}
FEATURES |= {"vector total", "vxs_random", "vxs_normal"}


def declared(p):
    return isinstance(p, Volume) and (p.element, p.channels, p.is_array, p.size)


class Program:
    chances = CHANCES
    reaches = ((1, 1, 1),) * 3 + ((2, 2, 2),) * 2 + ((4, 1, 0), (9, 7, 4))
    stencil_counts = 1, 1, 2, 3
    may_gather = True

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.allowed = {name for name, chance in self.chances.items() if rng.random() < chance}
        self.features = set()  # Those of FEATURES that it has.
        self.reach = rng.choice(self.reaches)
        self.is_tall = seed % 3 != 0  # Tall enough to be cut along z, with halos.
        tall = (rng.randint(5, 37), rng.randint(3, 11), rng.randint(24, 40) + 12 * self.reach[2])
        self.size = tall if self.is_tall else rng.choice(AWKWARD_SIZES)
        self.steps = rng.randint(3, 10)
        self.draw_seed = rng.choice([0, rng.getrandbits(64), rng.getrandbits(64)])
        self.wraps = [rng.random() < 0.25 for _ in range(3)]
        self.arguments, self.uses, self.tables = {}, {}, []
        self.add_functions()
        self.add_sequence()
        self.add_inputs()
        self.choose_ending()
        self.has_pragmas = self.tries("pragma")

    def may(self, feature):
        return feature in self.allowed

    def tries(self, feature, chance=1):
        """Whether to use the feature here."""
        if not self.may(feature) or self.rng.random() >= chance:
            return False
        self.features.add(feature)
        return True

    def random_faces(self, wraps):
        rng = self.rng
        rules = RULES + ["odd", "odd-mirror"] * (2 if self.may("odd") else 0)
        constants = [0, 3, -2.5, 0.1, 300.7]
        if not self.may("faces"):
            constants = [rng.choice(constants)]
        faces = []
        for axis_wraps in wraps:
            low, high = ((rng.choice(rules), rng.choice(constants)) for _ in range(2))
            has_two = self.may("faces") and rng.random() < 0.7
            faces.append([("wrap", 0)] * 2 if axis_wraps else [low, high if has_two else low])
        return faces

    def random_volume(self, name, size, element=None):
        rng = self.rng
        element = element or rng.choice(["float", *ELEMENTS])
        stored = rng.choice([ELEMENTS[element], rng.choice(STORED_TYPES), rng.choice(STORED_TYPES)])
        # Steps are fused only where all volumes wrap or none does, so most agree.
        wraps = self.wraps if rng.random() < 0.85 else [rng.random() < 0.2 for _ in range(3)]
        is_array = self.may("array") and rng.random() < 0.5
        channels = rng.choice([1, 2, 3, 5, 6] if is_array else [1, 1, 1, 2, 3, 4])
        faces = self.random_faces(wraps)
        return Volume(name, element, channels, stored, size, faces, is_array)

    def random_scalar(self, name):
        return Scalar(name, self.rng.choice(["float", *ELEMENTS]), self.rng.choice([1, 1, 2, 3, 4]))

    def function(self, name, kind, access, repeat=1):
        function = Function(name, kind, access, repeat)
        self.uses[function] = set()
        for p in self.rng.sample(list(access), len(access)):
            if access[p] != "in":
                function.assignments.append(Terms(self, function, p).assignment())
        return function

    def some(self, parameters, accesses, least=0):
        chosen = self.rng.sample(parameters, self.rng.randint(least, len(parameters)))
        return {p: self.rng.choice(accesses) for p in chosen}

    def random_stencil(self, name, pool, scalars, small):
        rng = self.rng
        access = self.some(pool, ["in", "in", "inout", "inout", "out"], least=1)
        totals = self.some(scalars, ["in", "in", "sum", *REDUCERS])
        if set(totals.values()) <= {"in"} or rng.random() < 0.7:
            choices = ["inout", "inout", "out"] if len(access) > 1 else ["inout"]
            access[next(iter(access))] = rng.choice(choices)
        return self.function(name, "stencil", access | totals | small, rng.choice([1, 1, 2, 5]))

    def add_functions(self):
        rng = self.rng
        pool = [self.random_volume(name, self.size) for name in "abcd"[: rng.randint(1, 4)]]
        scalars = [self.random_scalar(name) for name in "pqr" if self.may("scalars")]
        small = {}
        if self.tries("own size"):
            size = (
                rng.randint(1, 4),
                rng.randint(1, 4),
                rng.randint(1, 4) + (self.size[2] < 5) * 4,
            )
            small = {self.random_volume("small", size): "in"}
        self.functions = [
            self.random_stencil(f"s{i}", pool, scalars, small if i == 0 else {})
            for i in range(rng.choice(self.stencil_counts))
        ]
        stepped = list({v: 0 for f in self.functions for v in f.access if v in pool})
        # Stencils that cover different sizes run whole.
        if not self.is_tall and max(self.size) > 1 and self.tries("levels"):
            coarse = self.random_volume("coarse", tuple((n + 1) // 2 for n in self.size))
            self.functions += [
                self.function("down", "stencil", {coarse: "inout", stepped[0]: "in"}),
                self.function("up", "stencil", {stepped[0]: "inout", coarse: "in"}),
            ]
        if scalars and rng.random() < 0.7:
            access = self.some(scalars, ["in", "inout", "out"])
            access[rng.choice(scalars)] = rng.choice(["inout", "out"])
            once = self.function("o", "once", access, rng.choice([1, 1, 2]))
            self.functions.insert(rng.randint(0, len(self.functions)), once)

        self.init, self.outputs = [], []
        if self.tries("init"):
            access = {rng.choice(stepped): "inout"} | self.some(scalars, REDUCERS)
            self.init = [Member(self.function("init", "stencil", access))]
        if self.tries("output stencil"):
            access = {self.random_volume("shown", self.size): "out"} | self.some(stepped, ["in"], 1)
            access |= self.some(scalars, ["in"]) | self.some([self.random_scalar("t")], REDUCERS)
            self.outputs = [Member(self.function("show", "output stencil", access))]
        self.stepped = stepped

    def random_renaming(self, function):
        """Binds one parameter to another volume or scalar of its kind, or swaps the two."""
        p = self.rng.choice(list(function.access))
        if isinstance(p, Scalar):
            return {p: self.twins.setdefault(p, replace(p, name=p.name + "2"))}
        other = self.random_volume(p.name + "2", p.size, p.element)
        twin = replace(other, channels=p.channels, is_array=p.is_array)
        alike = [v for v in function.access if v is not p and declared(v) == declared(p)]
        return {p: alike[0], alike[0]: p} if alike else {p: self.twins.setdefault(p, twin)}

    def add_sequence(self):
        rng, self.twins = self.rng, {}
        self.sequence = [Member(function, function.repeat) for function in self.functions]
        self.has_own_sequence = self.may("group") or self.may("renaming") or rng.random() < 0.3
        if not self.has_own_sequence:
            return
        members = [Member(function, rng.randint(1, 3)) for function in self.functions]
        for function in rng.choices(self.functions, k=rng.randint(1, 2)):
            renamed = self.random_renaming(function) if self.tries("renaming") else {}
            members.append(Member(function, rng.randint(1, 2), renamed))
        rng.shuffle(members)
        for chance in (1, 0.4):
            if self.tries("group", chance):
                first, end = sorted(rng.sample(range(len(members) + 1), 2))
                members[first:end] = [Member(members[first:end], rng.choice([1, 2, 2, 3]))]
        self.sequence = members

    def random_values(self, shape, dtype):
        rng, dtype = np.random.default_rng(self.rng.getrandbits(64)), np.dtype(dtype)
        if dtype.kind == "b":
            return rng.random(shape) < 0.5
        values = convert(rng.uniform(-100, 300, shape), dtype)
        if dtype.kind == "f":
            return values
        any_bits = np.frombuffer(rng.bytes(values.nbytes), dtype).reshape(shape)
        return np.where(rng.random(shape) < 0.1, any_bits, values)

    def random_points(self, has_signal):
        rng, volume = self.rng, self.rng.choice(self.stepped)
        places = [
            [
                rng.choice([0, n - 1, rng.randrange(n), *[rng.uniform(0, n - 1)] * 4])
                for n in self.size
            ]
            for _ in range(rng.randint(1, 12))
        ]
        shape = rng.randint(1, self.steps + 2), len(places), volume.channels
        signal = self.random_values(shape, rng.choice(["f4", "f8"])) if has_signal else None
        return Points(volume, np.array(places, float), signal)

    def add_inputs(self):
        accesses = {}  # Of each volume and scalar, in the order of the run.
        for member in runs_of(self.init + self.sequence + self.outputs):
            for p, access in member.what.access.items():
                accesses.setdefault(member.renamed.get(p, p), []).append((member.what, access))
        self.volumes = [p for p in accesses if isinstance(p, Volume)]
        self.computed, self.start = {}, {}  # For each computed scalar, whether a step computes it.
        for p, uses in accesses.items():
            if isinstance(p, Volume):
                # The coarse volume starts at zero with no input file, so only an option gives its
                # size.
                values = self.random_values((*p.size[::-1], p.channels), p.stored)
                self.start[p] = np.zeros_like(values) if p.name == "coarse" else values
                self.features |= {"array"} if p.is_array else set()
                self.features |= {"faces" for low, high in p.faces if low[0] != high[0]}
                self.features |= {"odd" for pair in p.faces for rule, _ in pair if "odd" in rule}
                continue
            if uses[0][1] in ("in", "inout"):
                self.start[p] = self.random_values(p.channels, ELEMENTS[p.element])
            for function, access in uses:
                if access != "in":
                    self.computed[p] = self.computed.get(p) or function in self.functions
                    self.features.add("once" if function.kind == "once" else access)
                if access in REDUCERS and p.channels > 1:
                    self.features.add("vector total")
                if access == "in" and p in self.computed and function.kind == "stencil":
                    self.features.add("computed input")
        self.loaded = [v for v in self.volumes if v.name not in ("coarse", "shown")]
        self.sources = [self.random_points(True) for p in (1, 0.3) if self.tries("source", p)]
        self.probes = [self.random_points(False) for p in (1, 0.3) if self.tries("probe", p)]

    def choose_ending(self):
        """Sets the condition, the steps that are taken, the exit status and the outcome."""
        rng, history = self.rng, evolve(self)
        self.until, self.taken, self.status = None, self.steps, 0
        watched = [p for p, in_step in self.computed.items() if in_step]
        if watched and rng.random() < 0.6:
            self.features.add("until")
            p = rng.choice(watched)
            goal = rng.choice(history[1:])[p][0]
            goal = goal if np.isfinite(goal) and rng.random() < 0.85 else goal.dtype.type(12345)
            suffix = {"float": "f", "uint": "u"}.get(p.element, "")
            self.until = f"{p.name}{'.x' * (p.channels > 1)}=={goal.item()!r}{suffix}"
            for self.taken, values in enumerate(history, 1):
                has_nan = any(np.isnan(values[each]).any() for each in watched)
                self.status = int(has_nan or values[p][0] != goal)
                if has_nan or self.status == 0:
                    break
        self.outcome = history[self.taken - 1]


class CompoundProgram(Program):
    """Has stencils that follow each other, and little that would keep them from sharing a pass."""

    chances = CHANCES | {"levels": 0}
    reaches = (1, 1, 1), (1, 1, 1), (2, 2, 2), (2, 0, 1), (0, 1, 2)
    stencil_counts = 2, 2, 3
    may_gather = False

    def random_faces(self, wraps):
        return super().random_faces(self.wraps)

    def random_stencil(self, name, pool, scalars, small):
        access = self.some(pool, ["in", "in", "inout", "out"], least=min(len(pool), 2))
        access[next(iter(access))] = self.rng.choice(["inout", "out"][: len(access)])
        return self.function(name, "stencil", access | self.some(scalars, ["in"]) | small)

    def add_sequence(self):
        rng, self.twins, self.has_own_sequence = self.rng, {}, True
        stencils = [function for function in self.functions if function.kind == "stencil"]
        self.sequence = [Member(function) for function in stencils]
        if self.tries("renaming"):
            function = rng.choice(stencils)
            self.sequence.append(Member(function, 1, self.random_renaming(function)))
        if self.tries("group"):
            self.sequence[:2] = [Member(self.sequence[:2], rng.randint(2, 3))]
        self.sequence += [Member(once) for once in self.functions if once not in stencils]
