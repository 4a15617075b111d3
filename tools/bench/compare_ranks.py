#!/usr/bin/env python3
"""Times heat on MPI ranks with a core each, beside one process on as many cores.

Also prints each rank's peak memory, and what a halo exchange costs. Needs PoCL and GNU time.
"""

import argparse
import filecmp
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from programs import ProgramError, built, output_of, positive

HEAT: list[object] = [Path(__file__).parent / "stencils.cl", "--kernel", "heat"]
BALL = Path(__file__).parents[2] / "examples/heat.cl"
MIB = 2**20


class Runner:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.plain = built(args.build, "tools/voxslab/voxslab")
        self.shared = built(args.build, "tools/voxslab/voxslab-mpi")
        self.mpirun = args.mpirun
        self.memory_file = folder / "memory.txt"

    def run(self, ranks: int, cores: int, *words: object) -> dict[str, Any]:
        """The tool's report, with each process's peak memory in MiB as "peaks"."""
        # PoCL renamed the variable in version 4.
        os.environ["POCL_MAX_PTHREAD_COUNT"] = os.environ["POCL_CPU_MAX_CU_COUNT"] = str(cores)
        self.memory_file.unlink(missing_ok=True)
        timed: list[object] = ["time", "--format=%M", "--append", "--output", self.memory_file]
        if ranks == 1:
            allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
            command = ["taskset", "--cpu-list", allowed, *timed, self.plain]
        else:
            command = [self.mpirun, "-n", ranks, "--bind-to", "hwthread", *timed, self.shared]
        report: dict[str, Any] = json.loads(
            output_of(*command, "run", *words, "--device", "portable", "--json")
        )
        report["peaks"] = [int(line) / 1024 for line in self.memory_file.read_text().split()]
        return report


def compare_heat(args: argparse.Namespace, runner: Runner, folder: Path) -> None:
    source, wanted, got = (folder / f"{name}.npy" for name in ("in", "alone", "shared"))
    runner.run(1, args.ranks, BALL, "--size", args.side, "--steps", 0, "--out", f"u={source}")
    words = [*HEAT, "--in", f"u={source}", "--steps", args.steps]
    # These two also fill the caches.
    runner.run(1, args.ranks, *words, "--out", f"u={wanted}")
    runner.run(args.ranks, 1, *words, "--out", f"u={got}")
    if not filecmp.cmp(wanted, got, shallow=False):
        raise ProgramError("the ranks computed another volume")

    speeds = []
    for _ in range(args.runs):
        alone, shared = runner.run(1, args.ranks, *words), runner.run(args.ranks, 1, *words)
        speeds.append((alone["gvoxels_per_second"], shared["gvoxels_per_second"]))
    one, many = (statistics.median(column) for column in zip(*speeds, strict=True))
    ratios = sorted(ours / rival for rival, ours in speeds)
    print(f"heat on {args.side}^3, {args.steps} steps, on {alone['device']}")
    print(f"one process on {args.ranks} cores: {one:.2f} Gvoxel/s")
    print(f"{args.ranks} ranks, with a halo of {shared['halo']}: {many:.2f} Gvoxel/s")
    print(f"ratio: {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})")

    peaks = runner.run(args.ranks, 1, *words, "--out", f"u={got}")["peaks"]
    for _ in range(2):  # The first run compiles.
        idle = max(runner.run(args.ranks, 1, *HEAT, "--size", 16)["peaks"])
    share = 2 * 4 * args.side**3 / args.ranks / MIB
    print(f"peak memory of the ranks, with files: {', '.join(f'{p:.0f}' for p in peaks)} MiB")
    print(f"  a share's two copies: {share:.0f} MiB; a rank with a tiny volume: {idle:.0f} MiB")


def exchange_seconds(args: argparse.Namespace, runner: Runner, side: int, steps: int) -> float:
    """The cost of a halo exchange: a step on two one-slice ranks, less a step on one slice
    alone."""
    words = [*HEAT, "--steps", steps, "--fuse", 1, "--no-tune", "--size"]
    extra = []
    for _ in range(args.runs):
        alone = runner.run(1, 1, *words, f"{side}x{side}x1")
        shared = runner.run(2, 1, *words, f"{side}x{side}x2")
        if shared["halo"] != 1:
            raise ProgramError("the ranks did not exchange one slice at each step")
        extra.append((shared["seconds"] - alone["seconds"]) / steps)
    return float(statistics.median(extra))


def measure_exchange(args: argparse.Namespace, runner: Runner) -> None:
    side = 1024
    latency = exchange_seconds(args, runner, 8, 2000)
    rate = 4 * side**2 / (exchange_seconds(args, runner, side, 200) - latency)
    print(f"a halo exchange: {1e6 * latency:.0f} us, and {rate / 1e9:.1f} GB/s each way")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="Meson's folder (build)")
    parser.add_argument("--mpirun", default="mpirun", help="the build's MPI launcher (mpirun)")
    parser.add_argument("--ranks", type=positive, default=2, help="and cores (2)")
    parser.add_argument("--side", type=positive, default=512, help="of the volume (512)")
    parser.add_argument("--steps", type=positive, default=48, help="of each run (48)")
    parser.add_argument("--runs", type=positive, default=5, help="of each kind, in turns (5)")
    args = parser.parse_args()
    if args.ranks < 2:
        parser.error("--ranks must be at least 2")
    try:
        with tempfile.TemporaryDirectory() as folder:
            runner = Runner(args, Path(folder))
            compare_heat(args, runner, Path(folder))
            measure_exchange(args, runner)
    except (ProgramError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
