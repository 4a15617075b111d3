#!/usr/bin/env python3
"""Times whole programs beside their ceilings, and on a CPU beside plain C loops.

The ceiling is the copy kernel's bandwidth over the fewest bytes that one step must move. A digest
of each result must equal that of the C loop, or on a GPU that of single steps.
"""

import argparse
import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from comparison import Report, run_and_save
from programs import ProgramError, built, common_parser, output_of, positive
from workload_code import C_FLAGS, COMPILER, c_loop, with_digest

CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass(frozen=True)
class Workload:
    name: str
    step_bytes: int
    side: int  # On a GPU.
    cpu_side: int = 0  # A row without one is for GPUs only.
    file: str = ""  # If it differs from the name.
    flags: str = ""
    dimensions: int = 3
    reach: int = 1
    c_form: str = ""  # The workload whose C loop has the same arithmetic. C has no float3.

    @property
    def size(self) -> list[int]:
        return [self.side, self.side, self.side if self.dimensions == 3 else 1]


WORKLOADS = [
    Workload("heat", 8, 512, 384),
    Workload("heat_double", 16, 512, 384),
    Workload("heat2d", 8, 8192, 8192, dimensions=2),
    Workload("wave", 16, 512, 320, reach=4),
    Workload("life", 8, 512, 320),
    Workload("cahn_hilliard", 8, 512, 384),
    Workload("red_black", 12, 512, 384),
    Workload("yee", 48, 384, 256),
    Workload("yee_float3", 48, 384, 256, c_form="yee"),
    Workload("elastic", 84, 384, 192, reach=2),
    Workload("lbm", 152, 256, 128),
    Workload("lbm_walls", 156, 256, 128),
    Workload("lbm_walls_half", 77, 256, 0, "lbm_walls", "--store float16 --store solid=uint8"),
    Workload("life_uint8", 2, 512, 0, "life", "--store uint8"),
    Workload("heat_image", 8, 512, 0, "heat", "--storage image"),
    Workload("heat_1024", 8, 1024, 0, "heat", "--keep-whole"),
    # Room for 128 slices, and for halos of 8.
    Workload("heat_8_slabs", 8, 1024, 0, "heat", "--max-alloc 576M"),
    Workload("heat_64", 8, 64, 0, "heat"),
    Workload("heat2d_1024", 8, 1024, 0, "heat2d", dimensions=2),
]
# For --defaults, beside each workload's own size. The keys are the dimensions.
SMALL_SIDES = {2: [1024, 2048], 3: [64, 160]}


def speed(runs: list[Report]) -> float:
    return statistics.median(float(run["gvoxels_per_second"]) for run in runs)


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.tool = built(args.build, "tools/voxslab/voxslab")
        self.device, self.runs, self.is_gpu = args.device, args.runs, args.device == "gpu"
        # A program's path is part of its key in the cache, so it stays the same from run to run.
        self.folder: Path = args.build.resolve() / "workloads"
        self.folder.mkdir(exist_ok=True)
        self.errors: dict[str, str] = {}
        # The bytes that a timing's steps move. A CPU's bandwidth grows more slowly than its cores.
        self.traffic = (3e11 if args.defaults else 8e11) if self.is_gpu else 2e10 * math.sqrt(CORES)

    def write_program(self, name: str) -> None:
        (self.folder / f"{name}.cl").write_text(with_digest(name), encoding="utf-8")

    def steps(self, w: Workload) -> int:
        """Enough steps for a steady timing, as a multiple of most depths of fusion."""
        # Fewer on a CPU would mostly time the first touch of the second copies' pages.
        unit, least, most = (120, 120, 8400) if self.is_gpu else (12, 96, 2400)
        steps = self.traffic / (math.prod(w.size) * max(w.step_bytes, 8))
        return min(max(unit * round(steps / unit), least), most)

    def report(self, *words: object) -> Report:
        report: Report = json.loads(output_of(*words, "--device", self.device, "--json"))
        return report

    def run(self, w: Workload, *flags: object, launcher: Sequence[object] = ()) -> Report:
        job = [self.folder / f"{w.file or w.name}.cl", "--size", "x".join(map(str, w.size))]
        flags = (*w.flags.split(), "--steps", self.steps(w), *flags)
        report = self.report(*launcher, self.tool, "run", *job, *flags)
        if not report["finite"]:
            raise ProgramError("the result is not finite")
        return report

    def tune_afresh(self, w: Workload, *launcher: object) -> Report:
        with tempfile.TemporaryDirectory() as cache:
            return self.run(w, "--tune", launcher=[*launcher, "env", f"VOXSLAB_CACHE_DIR={cache}"])

    def build_c_loop(self, w: Workload) -> None:
        source = self.folder / f"{w.name}-{w.side}.c"
        program = self.folder / f"{w.c_form or w.name}.cl"
        source.write_text(c_loop(program, w.size, w.reach), encoding="utf-8")
        output_of(COMPILER, *C_FLAGS, source, "-o", source.with_suffix(""))

    def run_c_loop(self, w: Workload) -> Report:
        loop = self.folder / f"{w.name}-{w.side}"
        report: Report = json.loads(output_of(loop, self.steps(w)))
        return report

    def prepare(
        self, workloads: list[Workload], task: Callable[[Workload], Report]
    ) -> dict[Workload, Report]:
        """Runs the tasks on all cores. Programs of many volumes compile longest, so start first."""
        start = time.monotonic()
        results = self.each(sorted(workloads, key=lambda w: -w.step_bytes), task, CORES)
        print(f"prepared in {time.monotonic() - start:.0f} s", flush=True)
        return {w: results[w] for w in workloads if w in results}

    def each(
        self, workloads: list[Workload], task: Callable[[Workload], Report], threads: int = 1
    ) -> dict[Workload, Report]:
        """The results of the tasks that succeed. The errors of the others are noted."""

        def attempt(w: Workload) -> Report | None:
            try:
                return task(w)
            except ProgramError as error:
                label = f"{w.name} on {w.side}^{w.dimensions}"
                self.errors[label] = f"{label}: {error}"
                print(self.errors[label], flush=True)
                return None

        with ThreadPoolExecutor(threads) as pool:
            results = zip(workloads, pool.map(attempt, workloads), strict=True)
            return {w: result for w, result in results if result is not None}


def describe(w: Workload, runs: list[Report], witnesses: list[Report]) -> Report:
    if len({run["scalars"]["digest"] for run in runs + witnesses}) != 1:
        raise ProgramError("the runs computed different bits")
    shown = {key: runs[0][key] for key in ("size", "steps", "schedule", "fuse", "layout", "slabs")}
    return {"name": w.name, **shown, "gcells_per_second": speed(runs)}


def print_row(row: Report, figures: str) -> None:
    size = "x".join(str(length) for length in row["size"] if length > 1)
    method = f"{row['schedule']}, fuse {row['fuse']}, {row['layout']}"
    method += f", {row['slabs']} slabs" if row["slabs"] > 1 else ""
    print(f"{row['name']:15}{size:>15}{row['gcells_per_second']:9.4g}{figures}  {method}")
    sys.stdout.flush()


def warm_up(bench: Bench, w: Workload) -> Report:
    """Compiles what is timed. On a GPU the result is that of single steps."""
    if not bench.is_gpu:
        bench.build_c_loop(w)
    report = bench.run(w, "--no-tune")
    return bench.run(w, "--no-tune", "--fuse", 1) if bench.is_gpu else report


def against_ceilings(bench: Bench, prepared: dict[Workload, Report]) -> Report:
    def measure(w: Workload) -> Report:
        ours, loops = [], []
        for _ in range(bench.runs):
            ours.append(bench.run(w, "--no-tune"))
            if not bench.is_gpu:
                loops.append(bench.run_c_loop(w))
        row = describe(w, ours, [prepared[w], *loops])
        row.update(step_bytes=w.step_bytes, of_ceiling=speed(ours) * w.step_bytes / bandwidth)
        figures = f"{row['of_ceiling']:12.2f}"
        if loops:
            row.update(c_gcells_per_second=speed(loops), of_c=speed(ours) / speed(loops))
            figures += f"{speed(loops):9.4g}{row['of_c']:7.2f}"
        print_row(row, figures)
        return row

    copy = bench.report(bench.tool, "bench", "--only", "copy")
    bandwidth = next(row["gigabytes_per_second"] for row in copy["rows"] if row["name"] == "copy")
    print(f"{copy['device']}: the copy kernel moves {bandwidth:.0f} GB/s")
    print(f"{'Gcell/s':>39}  Of ceiling" + ("" if bench.is_gpu else "   C loop   Of C"), flush=True)
    rows = bench.each(list(prepared), measure)
    return {
        "device": copy["device"],
        "copy_gigabytes_per_second": bandwidth,
        "rows": [*rows.values()],
    }


def against_tuning(bench: Bench, prepared: dict[Workload, Report]) -> Report:
    def measure(w: Workload) -> Report:
        tuned = bench.tune_afresh(w)
        row = describe(w, [bench.run(w, "--no-tune") for _ in range(bench.runs)], [tuned])
        row.update(tuned_gcells_per_second=speed([tuned]), tuned_fuse=tuned["fuse"])
        row.update(of_tuned=row["gcells_per_second"] / speed([tuned]))
        print_row(row, f"{speed([tuned]):9.4g}{tuned['fuse']:6}{row['of_tuned']:10.2f}")
        return row

    device = next((report["device"] for report in prepared.values()), "no device")
    print(f"{device}\n{'Gcell/s':>39}    Tuned  Fuse  Of tuned", flush=True)
    rows = bench.each(list(prepared), measure)
    return {"device": device, "rows": [*rows.values()]}


def chosen_workloads(args: argparse.Namespace) -> list[Workload]:
    if args.only:
        chosen = [w for w in WORKLOADS if w.name in args.only]
    else:
        has_all = args.device == "gpu" and not args.defaults
        chosen = [w for w in WORKLOADS if has_all or w.cpu_side]
    if args.device == "cpu":
        chosen = [replace(w, side=w.cpu_side) for w in chosen]
    return [
        replace(w, side=side)
        for w in chosen
        for side in args.sides or [*(SMALL_SIDES[w.dimensions] if args.defaults else []), w.side]
    ]


def compare(args: argparse.Namespace) -> Report:
    bench, workloads = Bench(args), chosen_workloads(args)
    for name in {name for w in workloads for name in (w.file or w.name, w.c_form) if name}:
        bench.write_program(name)
    deadline = time.monotonic() + args.limit

    def compile_all(w: Workload) -> Report:
        if not args.defaults:
            return warm_up(bench, w)
        # Timings are useless while other tasks run, but tuning leaves its candidates in the
        # driver's cache.
        return bench.tune_afresh(w, "timeout", f"{max(deadline - time.monotonic(), 0.01):.2f}")

    os.environ.setdefault("CUDA_CACHE_MAXSIZE", str(4 << 30))  # The most that NVIDIA allows.
    prepared = bench.prepare(workloads, compile_all)
    if args.warm:
        sys.exit(1 if bench.errors else 0)
    report = (against_tuning if args.defaults else against_ceilings)(bench, prepared)
    return {**report, "errors": bench.errors}


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    names = [w.name for w in WORKLOADS]
    parser.add_argument("--only", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--sides", nargs="+", type=positive, help="other sizes than the usual")
    parser.add_argument("--defaults", action="store_true", help="set the default against --tune")
    parser.add_argument("--runs", type=positive, help="timings of each (3; 1 with --defaults)")
    parser.add_argument("--warm", action="store_true", help="only fill the compilers' caches")
    parser.add_argument(
        "--limit",
        type=positive,
        default=3600,
        metavar="SECONDS",
        help="with --defaults, drop the rows that are not compiled by then (3600)",
    )
    parser.add_argument("--out", type=Path, help="BUILD/workloads-DEVICE.json, or defaults-...")
    args = parser.parse_args()
    for w in WORKLOADS:
        if args.device == "cpu" and w.name in (args.only or []) and not w.cpu_side:
            parser.error(f"{w.name} is for GPUs only")
    args.runs = args.runs or (1 if args.defaults else 3)
    prefix = "defaults" if args.defaults else "workloads"
    args.out = args.out or args.build / f"{prefix}-{args.device}.json"
    if not args.out.parent.is_dir():
        parser.error(f"there is no folder {args.out.parent}")
    return args


if __name__ == "__main__":
    run_and_save(compare, parse_arguments())
