"""Writes the programs that compare_workloads.py runs: a workload with a digest, and its C loop."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from programs import output_of

FOLDER = Path(__file__).resolve().parent / "workloads"
COMPILER = os.environ.get("CC", "cc")
# Without the last flag GCC vectorises no loop that has a condition. It changes no result.
C_FLAGS = ["-O3", "-march=native", "-fopenmp", "-ffp-contract=off", "-fno-trapping-math"]
# The body ends at the first brace that is followed by another stencil or by nothing.
STENCIL = re.compile(
    r"stencil (\w+)\((.*?)\)\s*(\{.*?\})\s*(?=stencil |output |reach\(|\Z)", re.DOTALL
)


@dataclass(frozen=True, order=True)
class Volume:
    name: str
    type: str
    role: str


@dataclass(frozen=True)
class Stencil:
    volumes: list[Volume]
    scalars: list[str]
    body: str


def read_stencils(path: Path) -> dict[str, Stencil]:
    """`init` and the stencils of a step, in order, with their macros expanded."""
    text = output_of(COMPILER, "-E", "-P", "-x", "c", path)
    sequence = re.findall(r"#pragma voxslab kernel (\w+)", text)
    stencils = {}
    for name, signature, body in STENCIL.findall(re.sub(r"#pragma.*", "", text)):
        params = [param.split() for param in signature.split(",")]
        volumes = [Volume(*reversed(words)) for words in params if "=" not in words]
        scalars = [" ".join(words) for words in params if "=" in words]
        if not sequence or name in ("init", "digest", *sequence):
            stencils[name] = Stencil(volumes, scalars, body)
    return stencils


def with_digest(workload: str) -> str:
    """The workload, and an output stencil that hashes every bit that passes from step to step."""
    path = FOLDER / f"{workload}.cl"
    stencils = read_stencils(path).values()
    state = sorted({v for stencil in stencils for v in stencil.volumes if v.role == "inout"})
    words = {
        "float": ["as_uint({})"],
        "float3": ["as_uint({}.x)", "as_uint({}.y)", "as_uint({}.z)"],
        "double": ["(uint)as_ulong({})", "(uint)(as_ulong({}) >> 32)"],
    }
    params = "".join(f"in {v.type} {v.name}, " for v in state)
    mixing = "".join(
        f"    digest = (digest ^ {word.format(v.name)}) * 2654435761u;\n"
        "    digest ^= digest >> 15;\n"
        for v in state
        for word in words[v.type]
    )
    return (
        f'#include "{path}"\noutput stencil digest({params}sum uint digest)\n{{\n'
        f"    digest = vxs_pos.x + vxs_size.x * (vxs_pos.y + vxs_size.y * vxs_pos.z);\n{mixing}}}\n"
    )


def is_swapped(stencil: Stencil, volume: Volume) -> bool:
    """A volume is updated in place, unless the stencil reads its neighbours."""
    return volume.role == "inout" and bool(re.search(rf"\b{volume.name}\s*\(", stencil.body))


def loop_nest(name: str, stencil: Stencil, reach: int) -> str:
    before = [f"const {scalar};" for scalar in stencil.scalars]
    loads, stores, after = [], [], []
    clause = ""
    for volume in stencil.volumes:
        v, kind = volume.name, volume.type
        if volume.role == "sum":
            clause = f"reduction(+ : vxs_{v})"
            loads.append(f"{kind} {v};")
            stores.append(f"vxs_{v} += {v};")
            continue
        before.append(f"{kind} *restrict {v}_from = {v}_now;")
        loads.append(f"{kind} {v} = {v}(0, 0, 0);")
        if is_swapped(stencil, volume):
            before.append(f"{kind} *restrict {v}_to = {v}_next;")
            stores.append(f"AT({v}_to, 0, 0, 0) = {v};")
            after.append(f"{v}_now = {v}_to, {v}_next = {v}_from;")
        elif volume.role != "in":
            stores.append(f"{v}(0, 0, 0) = {v};")
    nest = [f"EACH_VOXEL({reach}, {clause},", *loads, stencil.body, *stores, ")"]
    return "\n".join([f"static void run_{name}(void)", "{", *before, *nest, *after, "}"])


def c_loop(program: Path, size: list[int], reach: int) -> str:
    """The C source that does the work of `program`, which has a digest."""
    stencils = read_stencils(program)
    uses = [(s, v) for s in stencils.values() for v in s.volumes if v.role != "sum"]
    arrays = {f"{v.name}_now": v.type for _, v in uses}
    arrays |= {f"{v.name}_next": v.type for s, v in uses if is_swapped(s, v)}
    # As in voxslab, the first step is the first to touch a second copy.
    allocations = "".join(
        f"{array} = {'zeros' if array.endswith('_now') else 'allocate'}(sizeof *{array}); "
        for array in arrays
    )
    calls = "".join(f"run_{name}(); " for name in stencils if name not in ("init", "digest"))
    lines = [
        *(f"#define N{axis} {length}" for axis, length in zip("XYZ", size, strict=True)),
        f'#include "{FOLDER / "loop.h"}"',
        *(f"static {kind} *{array};" for array, kind in arrays.items()),
        *sorted({f"#define {v.name}(x, y, z) AT({v.name}_from, x, y, z)" for _, v in uses}),
        *(loop_nest(name, stencil, reach) for name, stencil in stencils.items()),
        f"static void start(void) {{ {allocations}run_init(); }}",
        f"static void step(void) {{ {calls}}}",
    ]
    return "\n".join(lines) + "\n"
