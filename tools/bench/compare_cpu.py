#!/usr/bin/env python3
"""Compares voxslab on the CPU with an OpenMP loop, in turns, so that both meet the same noise."""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

PEER = "tools/bench/heat-openmp"
TOOL = "tools/voxslab/voxslab"


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot run {words[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"{done.stdout}{' '.join(words)} failed with status {done.returncode}")
    return done.stdout


def run_voxslab(build: Path, size: int, name: str) -> tuple[str, dict[str, Any]]:
    flags = ["--json", "--device", "cpu", "--size", size, "--only", name]
    report = json.loads(output_of(build / TOOL, "bench", *flags))
    for row in report["rows"]:
        if row["name"] == name and "skipped" not in row:
            return report["device"], row
    sys.exit(f"voxslab bench ran no row named {name}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--build", type=Path, default="build", help="a Meson build folder")
    parser.add_argument("--size", type=int, default=512, help="the cube's side")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each program")
    parser.add_argument("--row", default="buffer-wrap", help="the row of voxslab bench")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    output_of("ninja", "-C", args.build, TOOL, PEER)
    ours, theirs = [], []
    for turn in range(1, args.rounds + 1):
        device, row = run_voxslab(args.build, args.size, args.row)
        # voxslab takes a smaller cube if the one asked for does not fit.
        peer = json.loads(output_of(args.build / PEER, row["size"][0]))
        ours.append(row["gcells_per_second"])
        theirs.append(peer["gcells_per_second"])
        print(f"round {turn}: voxslab {ours[-1]:.2f}, OpenMP {theirs[-1]:.2f} Gcell/s", flush=True)

    voxslab, openmp = statistics.median(ours), statistics.median(theirs)
    print(f"{device}, {peer['threads']} threads, {'x'.join(map(str, row['size']))}")
    print(
        f"median: voxslab {voxslab:.2f}, OpenMP {openmp:.2f} Gcell/s, ratio {voxslab / openmp:.2f}"
    )


if __name__ == "__main__":
    main()
