#!/usr/bin/env python3
"""Times what whole solvers add to a stencil, each beside the same work without it."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from programs import ProgramError, built, common_parser, output_of, positive

FOLDER = Path(__file__).parent
SOLVERS = FOLDER / "solvers"
Words = list[object]


class Timer:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.tool = built(args.build, "tools/voxslab/voxslab")
        self.device, self.runs, self.folder = args.device, args.runs, folder
        self.is_gpu = args.device == "gpu"

    def report(self, command: str, *words: object) -> dict[str, Any]:
        line = [self.tool, command, *words, "--device", self.device, "--json"]
        report: dict[str, Any] = json.loads(output_of(*line))
        return report

    def step_seconds(self, rivals: list[Words], side: int, steps: int) -> list[float]:
        """The median time of a step for each rival. The rivals run in turns."""
        shared: Words = ["--size", side, "--steps", steps, "--no-tune"]
        turns = [
            [self.report("run", *words, *shared) for words in rivals] for _ in range(self.runs)
        ]
        return [
            statistics.median(run["seconds"] / run["steps"] for run in runs)
            for runs in zip(*turns, strict=True)
        ]


def lattice_boltzmann(timer: Timer) -> None:
    volumes, array = FOLDER / "workloads/lbm.cl", SOLVERS / "lbm_array.cl"
    one, whole = timer.folder / "f7.npy", timer.folder / "f.npy"
    side, steps = (256, 200) if timer.is_gpu else (128, 20)
    timer.report("run", volumes, "--size", side, "--steps", 5, "--out", f"f7={one}")
    timer.report("run", array, "--size", side, "--steps", 5, "--out", f"f={whole}")
    if not np.array_equal(np.load(one), np.load(whole, mmap_mode="r")[..., 7]):
        raise ProgramError("the two forms of lattice Boltzmann computed other values")
    apart, together = timer.step_seconds([[volumes], [array]], side, steps)
    print(
        f"lattice Boltzmann on {side}^3: {1e3 * apart:.3f} ms as 19 volumes, "
        f"{1e3 * together:.3f} ms as an array: {apart / together:.3f} of the speed"
    )


def conjugate_gradients(timer: Timer) -> None:
    side, steps = (256, 500) if timer.is_gpu else (256, 20)
    rows = timer.report("bench", "--only", "copy")["rows"]
    copy = 1e9 * next(row["gigabytes_per_second"] for row in rows if row["name"] == "copy")
    for name, value_bytes in ("gradients.cl", 4), ("gradients_double.cl", 8):
        # The condition of the file, but sure to hold at the last step.
        words: Words = [SOLVERS / name, "--until", f"rr < 0 || vxs_step == {steps - 1}"]
        (seconds,) = timer.step_seconds([words], side, steps)
        rate = 11 * value_bytes * side**3 / seconds
        print(
            f"conjugate gradients on {side}^3 in float{8 * value_bytes}: {1e3 * seconds:.3f} ms, "
            f"{rate / 1e9:.0f} GB/s: {rate / copy:.3f} of the copy kernel's {copy / 1e9:.0f} GB/s"
        )


def sources_and_probes(timer: Timer) -> None:
    side, steps = (512, 500) if timer.is_gpu else (256, 40)
    shot, wavelet, receivers, traces = (
        timer.folder / f"{name}.npy" for name in ("shot", "wavelet", "receivers", "traces")
    )
    np.save(shot, np.full((1, 3), side / 2 + 0.3))
    np.save(wavelet, np.sin(0.2 * np.arange(steps))[:, None])
    np.save(receivers, np.random.default_rng(0).uniform(0, side - 1, (1000, 3)))
    wave: Words = [FOLDER / "stencils.cl", "--kernel", "wave25"]
    points: Words = ["--source", f"u={shot}:{wavelet}", "--probe", f"u={receivers}:{traces}"]
    alone, both = timer.step_seconds([wave, wave + points], side, steps)
    if not np.load(traces).any():
        raise ProgramError("the probes saw nothing of the source")
    print(
        f"an 8th-order wave on {side}^3: {1e3 * alone:.3f} ms, and {1e3 * both:.3f} ms with a "
        f"source and 1,000 probes: {both / alone - 1:+.1%}"
    )


def faces(timer: Timer) -> None:
    side, steps = (512, 600) if timer.is_gpu else (256, 48)
    rules = [
        "reflect",
        "mirror",
        "constant:1",
        "constant:1/constant:0,odd/reflect,mirror/odd-mirror",
    ]
    for name in "heat", "heat --fuse 1", "wave25":
        stencil: Words = [FOLDER / "stencils.cl", "--kernel", *name.split()]
        *plain, mixed = timer.step_seconds(
            [[*stencil, "--boundary", rule] for rule in rules], side, steps
        )
        print(
            f"{name} on {side}^3: {1e3 * min(plain):.3f} to "
            f"{1e3 * max(plain):.3f} ms with one rule, {1e3 * mixed:.3f} ms with one for each face"
        )


def small_lookup(timer: Timer) -> None:
    side, steps = (512, 300) if timer.is_gpu else (256, 48)
    program: Words = [SOLVERS / "lookup.cl", "--fuse", 1, "--kernel"]
    plain, looking = timer.step_seconds([[*program, "plain"], [*program, "graded"]], side, steps)
    print(
        f"heat on {side}^3: {1e3 * plain:.3f} ms, and {1e3 * looking:.3f} ms with its rate from a "
        "small volume"
    )


PARTS = {
    "lbm": lattice_boltzmann,
    "cg": conjugate_gradients,
    "points": sources_and_probes,
    "faces": faces,
    "lookup": small_lookup,
}


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--runs", type=positive, default=3, help="of each kind, in turns (3)")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as folder:
            timer = Timer(args, Path(folder))
            print(
                timer.report("run", FOLDER / "stencils.cl", "--kernel", "heat", "--size", 8)[
                    "device"
                ]
            )
            for name in args.only:
                PARTS[name](timer)
    except (ProgramError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
