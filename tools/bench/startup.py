#!/usr/bin/env python3
"""Times a warm start to a first result: voxslab against bare OpenCL with a cached binary.

Whole processes are timed in turns, after some starts of each have filled a new cache folder.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from programs import ProgramError, built, common_parser, output_of, positive

STARTS = 5
WARM_UPS = 32  # On PoCL, voxslab saves a binary only then.


def measure(build: Path, device: str, starts: int = STARTS) -> dict[str, Any]:
    programs = {name: built(build, f"tools/bench/startup-{name}") for name in ("voxslab", "opencl")}
    seconds: dict[str, list[float]] = {name: [] for name in programs}
    devices = set()
    with (
        tempfile.TemporaryDirectory() as voxslab_cache,
        tempfile.TemporaryDirectory() as bare_cache,
    ):
        caches = {"voxslab": voxslab_cache, "opencl": bare_cache}
        for _ in range(WARM_UPS + starts):
            for name, program in programs.items():
                start = time.perf_counter()
                devices.add(output_of(program, device, caches[name]).strip())
                seconds[name].append(time.perf_counter() - start)
    if len(devices) != 1:
        raise ProgramError(f"the programs chose different devices: {' and '.join(sorted(devices))}")
    ours, bare = (statistics.median(seconds[name][WARM_UPS:]) for name in programs)
    return {
        "device": devices.pop(),
        "starts": starts,
        "voxslab_seconds": ours,
        "opencl_seconds": bare,
        "time_ratio": ours / bare,
    }


def describe(result: dict[str, Any]) -> str:
    return (
        f"warm start: voxslab {result['voxslab_seconds'] * 1e3:.1f} ms, bare OpenCL "
        f"{result['opencl_seconds'] * 1e3:.1f} ms; {result['time_ratio']:.2f} times as long"
    )


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--starts", type=positive, default=STARTS, help=f"of each ({STARTS})")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    try:
        result = measure(args.build, args.device, args.starts)
    except ProgramError as error:
        sys.exit(str(error))
    print(json.dumps(result) if args.json else f"{result['device']}\n{describe(result)}")


if __name__ == "__main__":
    main()
