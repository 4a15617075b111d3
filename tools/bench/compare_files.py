#!/usr/bin/env python3
"""Times `voxslab convert` beside NumPy, nibabel and tifffile, and prints a table. Needs GNU time.

voxslab is timed as a whole process, and the peers without starting Python or importing them.
"""

import argparse
import itertools
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from comparison import PEER_FOLDER, run_in_a_folder
from programs import ProgramError, built, output_of, positive

FORMATS = [".npy", ".nii.gz", ".tif"]
MIB = 2**20


@dataclass
class Result:
    seconds: float
    memory: float
    size: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} | {self.memory:.0f} | {self.size:.0f}"


def measure(command: list[object], target: Path, is_peer: bool) -> Result:
    report = target.with_name("memory.txt")
    target.unlink(missing_ok=True)
    start = time.perf_counter()
    printed = output_of("time", "--format=%M", "--output", report, *command, target)
    seconds = float(printed) if is_peer else time.perf_counter() - start
    return Result(seconds, int(report.read_text()) / 1024, target.stat().st_size / MIB)


def median(results: list[Result]) -> Result:
    seconds = statistics.median_high(result.seconds for result in results)
    return next(result for result in results if result.seconds == seconds)


def compare(args: argparse.Namespace, folder: Path) -> None:
    ours: list[object] = [built(args.build, "tools/voxslab/voxslab"), "convert"]
    peer: list[object] = [args.python, PEER_FOLDER / "convert_python.py"]
    output_of(*peer, "make", folder / "in.npy", args.type, args.megabytes)
    wanted = output_of(*peer, "digest", folder / "in.npy")
    # Inputs are as the peers write them, unless there are none.
    for extension in set(args.formats) - {".npy"}:
        maker = ours if args.alone else [*peer, "convert"]
        output_of(*maker, folder / "in.npy", folder / f"in{extension}")

    columns = "Seconds | Memory, MiB | File, MiB"
    print(f"| From | To | {columns} |" + ("" if args.alone else f" Peer: {columns} | voxslab is |"))
    for first, second in itertools.permutations(args.formats, 2):
        source, target = folder / f"in{first}", folder / f"out{second}"
        own, other = [], []
        for _ in range(args.runs):
            if not args.alone:
                other.append(measure([*peer, "convert", source], target, is_peer=True))
            own.append(measure([*ours, source], target, is_peer=False))
        if output_of(*peer, "digest", target) != wanted:
            raise ProgramError(f"converting {first} to {second} changed the volume")
        target.unlink()
        row = f"| `{first}` | `{second}` | {median(own)} |"
        if other:
            row += f" {median(other)} | {median(other).seconds / median(own).seconds:.1f}× |"
        print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="Meson's folder (build)")
    parser.add_argument("--python", default=sys.executable, help="the Python that has the peers")
    parser.add_argument("--type", default="uint16", help="the sample type (uint16)")
    parser.add_argument("--megabytes", type=positive, default=256, help="the volume's size (256)")
    parser.add_argument("--runs", type=positive, default=3, help="of each conversion (3)")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS, help="only these")
    parser.add_argument("--alone", action="store_true", help="time no peer")
    run_in_a_folder(compare, parser)


if __name__ == "__main__":
    main()
