#!/usr/bin/env python3
# mypy: disable-error-code="import, no-untyped-call"
"""Times `voxslab filter IN.npy OUT.npy gaussian:2` beside starting the driver and copying IN.

Whole processes are timed in turns, after one round that fills the caches. The driver's start is
that of the bare OpenCL program of startup.py. Needs NumPy and SciPy.
"""

import argparse
import json
import os
import statistics
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from comparison import run_in_a_folder
from programs import ProgramError, built, common_parser, output_of, positive
from scipy import ndimage

SIGMA, REACH = 2, 8
MIB = 2**20


@dataclass
class Case:
    name: str
    command: list[object]
    replaces: bool = False
    seconds: list[float] = field(default_factory=list)
    printed: str = ""

    def run(self, target: Path) -> None:
        if not self.replaces:
            target.unlink(missing_ok=True)
        os.sync()  # So that no case pays for what another has written.
        start = time.perf_counter()
        self.printed = output_of(*self.command)
        self.seconds.append(time.perf_counter() - start)

    def median(self) -> float:
        return statistics.median(self.seconds[1:])

    def __str__(self) -> str:
        least, most = min(self.seconds[1:]), max(self.seconds[1:])
        return f"| {self.name} | {self.median():.2f} | {least:.2f} to {most:.2f} |"


def check(source: Path, target: Path) -> None:
    """Compares a column through all slices with SciPy's."""
    got = np.load(target, mmap_mode="r")[:, :REACH, :REACH]
    column = np.load(source, mmap_mode="r")[:, : 2 * REACH, : 2 * REACH].astype(np.float64)
    wanted = ndimage.gaussian_filter(column, SIGMA)[:, :REACH, :REACH]
    if not np.abs(got - wanted).max() < (0.05 if got.dtype.kind == "f" else 0.55):
        raise ProgramError(f"the {got.dtype} result differs from SciPy's")


def compare(args: argparse.Namespace, folder: Path) -> None:
    source, target = folder / "in.npy", folder / "out.npy"
    np.save(source, np.random.default_rng(1).integers(0, 2**16, (args.size,) * 3, np.uint16))
    command: list[object] = [built(args.build, "tools/voxslab/voxslab"), "filter", source, target]
    command += [f"gaussian:{SIGMA}", "--device", args.device, "--json"]
    same = [*command, "--type", "same"]
    bare = built(args.build, "tools/bench/startup-opencl")
    driver = Case("Starting the driver", [bare, args.device, folder])
    copy = Case("`cp IN OUT`", ["cp", "--reflink=never", source, target])
    filters = [
        Case("`filter`, to float32", command),
        Case("`filter --type same`", same),
        Case("The same, replacing an older OUT", same, replaces=True),
    ]
    for _ in range(1 + args.runs):
        for case in [driver, copy, *filters]:
            case.run(target)
            if case in filters:
                check(source, target)

    reports = [json.loads(case.printed) for case in filters]
    if any(report["device"] != driver.printed.strip() for report in reports):
        raise ProgramError("the programs chose different devices")
    print(driver.printed)
    print("| | Seconds | Range | Over the first two | Up, MiB | Down, MiB |")
    print(f"{driver} | | |\n{copy} | | |")
    for case, report in zip(filters, reports):
        up, down = report["uploaded_bytes"] / MIB, report["downloaded_bytes"] / MIB
        over = case.median() - driver.median() - copy.median()
        print(f"{case} {over:.2f} | {up:.0f} | {down:.0f} |")


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--size", type=positive, default=512, help="the uint16 cube's side (512)")
    parser.add_argument("--runs", type=positive, default=5, help="of each command (5)")
    run_in_a_folder(compare, parser)


if __name__ == "__main__":
    main()
