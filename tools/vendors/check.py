#!/usr/bin/env python3
"""Compiles every workload and built-in operation for described devices.

See docs/how-it-works/vendors.md.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from compilers import Kernel
from described import (
    BUILD,
    FOLDER,
    ROOT,
    SHIPPED,
    Device,
    Program,
    first_lines,
    read_journal,
    usage_of,
)
from workloads import workloads

sys.path.append(str(BUILD / "python"))
from operations import KINDS, OPERATIONS

DEVICES = ["dg2", "gfx1030", "gfx90a"]
QUICK = [
    *("heat", "heat image", "wave", "yee", "solvers/gradients"),
    *("float32 median", "float32 erode", "float32 log", "float32 resample", "float32 label"),
    *("float32 distance", "float32 measure", "float64 uniform", "small gaussian"),
]
# The registers that may spill where no schedule fits. To write an image, a work-item holds a whole
# texel, which here is four voxels of 19 components. The default storage is a buffer.
UNAVOIDABLE_SPILLS = {("dg2", "examples/lbm image"): 64}
FAULTY = {"spills": r"it spills \d+", "error": "no matching function", "local": "local memory|SLM"}
FALLING_BACK = ["dg2", "gfx1030"]  # One for each compiler. crowded.cl is sized for these.
# What a device cannot do, and the library refuses as it should.
REFUSAL = re.compile(r"needs fp64 .*has none|has \d+ images to write, and this device allows \d+")
# Templates that cannot be found in any program for a GPU.
UNSEEN = {
    *("rows", "row_copy", "row_rings", "row_step", "general_row_copy", "channels"),  # For CPUs.
    "element",  # It has only macros.
}
FLOAT64_STENCILS = {"wrap"}


@dataclass
class Task:
    """One process: a workload, or all operations on one kind of volume, each marked in the journal.
    """

    device: Device
    name: str
    command: list[str]
    cases: dict[str, list[Program]] = field(default_factory=dict)
    failure: str = ""
    refusal: str = ""

    def run(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            journal = Path(scratch, "journal")
            done = subprocess.run(
                [word.replace("SCRATCH", scratch) for word in self.command],
                env=self.device.environment(journal),
                cwd=ROOT,
                capture_output=True,
                text=True,
                check=False,
            )
            cases = read_journal(self.device, journal)
        self.cases = {f"{self.name} {case}".strip(): programs for case, programs in cases.items()}
        if self.name not in KINDS and done.returncode and (found := REFUSAL.search(done.stderr)):
            self.refusal = found[0]
        elif done.returncode != 0 and not misses_only_condition(done.stdout):
            self.failure = (done.stdout + done.stderr).strip() or f"status {done.returncode}"
        elif not any(program.launched for programs in cases.values() for program in programs):
            self.failure = "it launched no kernel"


def misses_only_condition(output: str) -> bool:
    """No --until can come true, since nothing is computed."""
    return output.startswith("{") and json.loads(output).get("converged") is False


def tasks_of(device: Device, pattern: str) -> Iterator[Task]:
    for name, command in workloads().items():
        if re.search(pattern, name):
            yield Task(device, name, command)
    script = [sys.executable, "-B", str(FOLDER / "operations.py")]
    for name, kind in KINDS.items():
        chosen = [
            op for op in kind.only.split() or OPERATIONS if re.search(pattern, f"{name} {op}")
        ]
        if chosen and (device.has_float64 or kind.type != "float64"):
            yield Task(device, name, [*script, name, *chosen])


def programs_of(tasks: list[Task]) -> dict[Path, tuple[str, Program]]:
    """Each program once, with the first case that built it."""
    found: dict[Path, tuple[str, Program]] = {}
    for task in tasks:
        for case, programs in task.cases.items():
            for program in programs:
                found.setdefault(program.path, (case, program))
    return found


def faults(tasks: list[Task]) -> Iterator[str]:
    for task in tasks:
        if task.failure:
            yield f"{task.name} fails: {task.failure}"
    # A program that the planner later replaced counts too, because the default plan must not spill.
    for path, (case, program) in programs_of(tasks).items():
        if program.error:
            yield f"{case}: {path} does not compile:\n{program.error}"
        # A stencil's arrays are meant for registers. Intel's compiler moves them out instead of
        # spilling, when it tries again without unrolling. General and checked programs are exempt,
        # since they trade speed for something else.
        is_exempt = any(file.stem in ("general", "tables") for file in program.templates)
        needs_no_memory = program.stencils and not is_exempt
        allowed = UNAVOIDABLE_SPILLS.get((tasks[0].device.name, case), 0)
        for kernel in program.kernels:
            if kernel.spilled > allowed or (kernel.array_bytes and needs_no_memory):
                yield f"{case}: {program.label(kernel.name)} takes {usage_of(kernel)}: {path}"


def missed_faults(device: Device) -> Iterator[str]:
    """Checks that the deliberate faults of faulty/ are found. Otherwise a clean result proves
    nothing.
    """
    for name, sign in FAULTY.items():
        task = Task(device, name, ["voxslab", "run", f"{FOLDER}/faulty/{name}.cl", "--size", "8"])
        task.run()
        if not any(re.search(sign, fault) for fault in faults([task])):
            yield f"the fault of tools/vendors/faulty/{name}.cl is not found"


def missed_fallback(device: Device) -> Iterator[str]:
    """The compiler's report must reach the planner, and lead it to a program that fits."""
    flags = ["--size", "128", "--steps", "2", "--no-tune"]
    task = Task(device, "crowded", ["voxslab", "run", f"{FOLDER}/faulty/crowded.cl", *flags])
    task.run()
    crowded = [program for _, program in programs_of([task]).values() if program.name == "crowded"]
    found = "\n".join(faults([task]))
    is_faulted = [str(program.path) in found for program in crowded if program.launched]
    if task.failure or is_faulted != [False] or str(crowded[0].path) not in found:
        yield f"tools/vendors/faulty/crowded.cl does not spill first and then fit:\n{found}"


def missing_cases() -> Iterator[str]:
    cases = {*workloads(), *(f"{kind} {op}" for kind in KINDS for op in OPERATIONS)}
    for name in sorted(set(QUICK) - cases):
        yield f"--quick names the case '{name}', which does not exist"
    for name in re.findall(r"(?m)^OPERATION\((\w+)", (ROOT / "lib/ops/table.def").read_text()):
        if not OPERATIONS.get(name):
            yield f"tools/vendors/operations.py has no case for the operation {name}"


def missing_code(tasks: list[Task]) -> Iterator[str]:
    """The stencils, kernels and templates of cl/ that are in no program."""
    programs = [program for _, program in programs_of(tasks).values()]
    stencils = {name for program in programs for name in program.stencils}
    stencils |= set() if tasks[0].device.has_float64 else FLOAT64_STENCILS
    for file in first_lines():
        text = file.read_text("latin-1")
        names = re.findall(r"(?m)^[^/\n]*\bstencil (\w+)\(", text)
        users = [program for program in programs if file in program.templates]
        kernels = {kernel.name for program in users for kernel in program.kernels}
        missing = set(names) - stencils
        missing |= set(re.findall(r"\bkernel void (\w+)\(", text)) - kernels
        if not names and not users:
            missing = {"anything"} if file.stem not in UNSEEN else set()
        for name in sorted(missing - {"name"}):  # That is a macro's parameter.
            yield f"no case compiles {name} of {file.relative_to(ROOT)}"


def cell(programs: list[Program] | None) -> str:
    """A cell of the table: the worst figures among the kernels that ran or spilled."""
    kernels: list[Kernel] = [
        kernel
        for program in programs or []
        for kernel in program.kernels
        if kernel.name in program.launched or kernel.spilled
    ]
    if not kernels:
        return f"{'-':>9}{'':15}"
    registers, simd = max(k.registers for k in kernels), min(k.simd for k in kernels)
    spilled, arrays = max(k.spilled for k in kernels), max(k.array_bytes for k in kernels)
    return f"{registers:9}{simd:5}{spilled or '':>5}{arrays or '':>5}"


def print_table(results: dict[Device, list[Task]]) -> None:
    """Prints a row for each case that compiled a program of its own."""
    columns = [
        {case: programs for task in tasks for case, programs in task.cases.items() if programs}
        for tasks in results.values()
    ]
    print(f"{'':36}" + "".join(f"{device.name:>9}{'':15}" for device in results).rstrip())
    print(f"{'':36}" + "     Regs SIMD Spil Priv" * len(results))
    for case in dict.fromkeys(case for column in reversed(columns) for case in column):
        cells = "".join(cell(column.get(case)) for column in columns)
        print(f"{case[:36]:36}{cells}".rstrip())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/dev vendors", description=__doc__)
    cut = parser.add_mutually_exclusive_group()
    cut.add_argument("--quick", action="store_true", help="CI's cut")
    cut.add_argument("--only", metavar="PATTERN", help="such as '^heat' or 'uint8 median'")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes at a time")
    parser.add_argument(
        "devices", nargs="*", default=DEVICES, help=f"descriptions' paths, or {', '.join(SHIPPED)}"
    )
    args = parser.parse_args()
    if args.quick:
        args.only = f"^({'|'.join(QUICK)})$"
    try:
        re.compile(args.only or "")
    except re.error as error:
        parser.error(f"--only takes a regular expression: {error}")
    if args.jobs < 1:
        parser.error("--jobs must be at least 1")
    return args


def main() -> int:
    args = parse_arguments()
    devices = [Device(name) for name in args.devices]
    results = {device: list(tasks_of(device, args.only or "")) for device in devices}
    queue = [task for tasks in results.values() for task in tasks]
    if not queue:
        sys.exit(f"no workload or operation matches '{args.only}'")
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(Task.run, sorted(queue, key=lambda task: task.name not in KINDS)))

    print_table(results)
    found = list(missing_cases())
    for device, tasks in results.items():
        programs = [program for _, program in programs_of(tasks).values()]
        kernels = [kernel for program in programs for kernel in program.kernels]
        outcome = (
            f"{len(kernels)} kernels, {sum(k.spilled > 0 for k in kernels)} that spill,"
            f" {sum(k.array_bytes > 0 for k in kernels)} with private arrays in memory"
            if device.compiler
            else "which were only planned, so nothing is known of their spills"
        )
        print(f"{device.name}, with {device.version}: {len(programs)} programs, {outcome}")
        for task in tasks:
            if task.refusal:
                print(f"    {task.name} is refused: it {task.refusal}")
        found += [f"{device.name}: {fault}" for fault in faults(tasks)]
        if device.compiler:
            gaps = [*missed_faults(device), *([] if args.only else missing_code(tasks))]
            gaps += missed_fallback(device) if device.name in FALLING_BACK else []
            found += [f"{device.name}: {gap}" for gap in gaps]
    print(*found, sep="\n", end="\n" if found else "", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
