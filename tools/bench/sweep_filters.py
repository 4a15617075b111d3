#!/usr/bin/env python3
"""Times each filter with a cubic window of every size up to its limit, to show any cliff.

plot_filters.py draws the result.
"""

import argparse
import math
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise
from pathlib import Path

from comparison import Report, run_and_save
from programs import built, common_parser, output_of, positive

SEPARABLE = ["gaussian", "uniform", "minimum", "maximum"]
LIMITS = {**dict.fromkeys(SEPARABLE, 8001), "median": 32, "correlate": 25}
SIDES = {"gpu": [512, 256, 128], "cpu": [128, 64, 64]}
# The most taps that are timed on the first cube of SIDES. The second takes eight times as many.
FULL_TAPS = {"gpu": {"median": 343, "other": 1500}, "cpu": {"median": 512, "other": 24003}}
# From this size on, windows share the general program, which is then compiled only once.
OWN_PROGRAMS = {"median": 6, "correlate": 6, "other": 35}


def sizes_of(name: str) -> list[int]:
    """Every size where the method may change, and larger steps elsewhere."""
    sizes = {*range(2, 38), 81, 341, 343, 345} if name in SEPARABLE else {*range(2, 13)}
    size = LIMITS[name]
    while size > (37 if name in SEPARABLE else 12):
        sizes.add(size)
        size = size * 2 // 3 if size > 500 else size * 4 // 5
    return sorted({size | 1 for size in sizes} if name == "gaussian" else sizes)


def case_of(device: str, name: str, size: int) -> Report:
    taps = 3 * size if name in SEPARABLE else size**3
    full = FULL_TAPS[device].get(name, FULL_TAPS[device]["other"])
    side = SIDES[device][(taps > full) + (taps > 8 * full)]
    return {"filter": name, "size": size, "taps": taps, "side": side}


def text_of(case: Report) -> str:
    return "{filter}:{size},{size},{size}".format(**case)


def compile_all(program: Path, device: str, cases: list[Report]) -> None:
    """Fills the cache from several processes, each of which compiles other programs."""
    jobs: dict[tuple[str, int, int], list[str]] = {}
    for case in cases:
        name, size = case["filter"], case["size"]
        most = OWN_PROGRAMS.get(name, OWN_PROGRAMS["other"])
        family = name if name == "median" or (device == "gpu" and size < most) else "general"
        part = 0 if family == "general" else size // 9 if name in SEPARABLE else min(size, most)
        text = text_of({**case, "size": min(size, most)})
        texts = jobs.setdefault((family, case["side"], part), [])
        texts += [] if text in texts else [text]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        commands = [(program, device, key[1], "compile", *texts) for key, texts in jobs.items()]
        list(pool.map(lambda command: output_of(*command), commands))


def print_jumps(cases: list[Report]) -> None:
    for name, group in groupby(cases, lambda case: str(case["filter"])):
        jump, a, b = max(
            (b["picoseconds"] / a["picoseconds"], a["size"], b["size"]) for a, b in pairwise(group)
        )
        print(f"{name:10} the time for a tap rises at most {jump:.2f} times, from {a} to {b}")


def sweep(args: argparse.Namespace) -> Report:
    program = built(args.build, "tools/bench/time-filters")
    cases = [case_of(args.device, name, size) for name in args.only for size in sizes_of(name)]
    compile_all(program, args.device, cases)
    device = ""
    for side in sorted({case["side"] for case in cases}) * args.rounds:
        batch = [case for case in cases if case["side"] == side]
        output = output_of(program, args.device, side, "time", *map(text_of, batch))
        device, *lines = output.splitlines()
        for case, line in zip(batch, lines, strict=True):
            case["milliseconds"] = min(float(line.split()[1]), case.get("milliseconds", math.inf))
            case["picoseconds"] = 1e9 * case["milliseconds"] / side**3 / case["taps"]
    print(device)
    print_jumps(cases)
    return {"device": device, "cases": cases, "errors": {}}


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    parser.add_argument("--out", type=Path, help="the file to write (BUILD/filters-DEVICE.json)")
    parser.add_argument("--only", nargs="+", choices=LIMITS, default=list(LIMITS))
    parser.add_argument("--rounds", type=positive, default=1, help="take the least of so many (1)")
    args = parser.parse_args()
    args.out = args.out or args.build / f"filters-{args.device}.json"
    return args


if __name__ == "__main__":
    run_and_save(sweep, parse_arguments())
