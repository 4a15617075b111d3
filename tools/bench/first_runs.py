#!/usr/bin/env python3
"""Times first runs of the tool: whole processes, with voxslab's and the driver's caches empty.

Each command is then repeated, and the filters are varied in ways that must compile nothing. Compiles
are counted as the files of machine code that PoCL adds to its cache. Needs NumPy.
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from programs import ProgramError, built, common_parser, output_of, positive

WORKLOADS = Path(__file__).resolve().parent / "workloads"
CHAIN = "gaussian:1 minimum:21 maximum:21 threshold:otsu"

# Each series starts with empty caches.
SERIES: list[dict[str, str]] = [
    {"heat": "run {workloads}/heat.cl --size 64 --steps 10"},
    {"lbm": "run {workloads}/lbm.cl --size 64 --steps 10"},
    {
        "chain": f"filter {{stack}} {{out}} {CHAIN}",
        "a new sigma": "filter {stack} {out} gaussian:2.7",
        "a new window": "filter {stack} {out} minimum:5,9,3",
        "a new size and type": f"filter {{other}} {{out}} {CHAIN}",
        "a new boundary rule": f"filter {{stack}} {{out}} {CHAIN} --boundary constant:3",
    },
    {
        "expr": "filter {stack} {out} expr:v*2+1",
        "new constants": "filter {stack} {out} expr:v*0.3+7",
    },
]


def make_files(folder: Path) -> dict[str, Path]:
    files = {name: folder / f"{name}.npy" for name in ("stack", "other", "out")}
    random = np.random.default_rng(1)
    np.save(files["stack"], random.integers(0, 4000, (31, 61, 57), np.uint16))
    np.save(files["other"], random.integers(0, 256, (20, 90, 33), np.uint8))
    return {**files, "workloads": WORKLOADS}


def run_series(
    tool: Path, device: str, series: dict[str, str], files: dict[str, Path]
) -> dict[str, dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    with tempfile.TemporaryDirectory() as caches:
        for variable in ("VOXSLAB_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"):
            os.environ[variable] = f"{caches}/{variable}"
        for name, line in series.items():
            words = [word.format(**files) for word in line.split()]
            before = len(list(Path(caches).rglob("*.so")))
            row = rows[name] = {}
            for key in ("first_seconds", "second_seconds"):
                start = time.perf_counter()
                report = output_of(tool, *words, "--device", device, "--json")
                row[key] = time.perf_counter() - start
            row["compiles"] = len(list(Path(caches).rglob("*.so"))) - before
            row["device"] = json.loads(report)["device"]
    return rows


def measure(build: Path, device: str, runs: int, only: list[str] | None) -> dict[str, Any]:
    tool = built(build, "tools/voxslab/voxslab")
    result = {}
    with tempfile.TemporaryDirectory() as folder:
        files = make_files(Path(folder))
        for series in SERIES:
            if only and next(iter(series)) not in only:
                continue
            tries = [run_series(tool, device, series, files) for _ in range(runs)]
            for name in series:
                row = result[name] = tries[0][name]
                for key in ("first_seconds", "second_seconds"):
                    row[key] = statistics.median(rows[name][key] for rows in tries)
    return result


def describe(result: dict[str, Any]) -> str:
    lines = sorted({row["device"] for row in result.values()})
    lines += [
        f"{name:20} first {row['first_seconds']:5.2f} s, second {row['second_seconds']:5.2f} s, "
        f"{row['compiles']} compiles by PoCL"
        for name, row in result.items()
    ]
    return "\n".join(lines)


def main() -> None:
    parser = common_parser(__doc__)
    names = [next(iter(series)) for series in SERIES]
    parser.add_argument("--only", nargs="+", choices=names, help="only these series")
    parser.add_argument("--runs", type=positive, default=3, help="of each series (3)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    try:
        result = measure(args.build, args.device, args.runs, args.only)
    except ProgramError as error:
        sys.exit(str(error))
    print(json.dumps(result) if args.json else describe(result))


if __name__ == "__main__":
    main()
