#!/usr/bin/env python3
"""Compares voxslab's built-in operations with its peers', on data that is already on the device.

On a CPU it also times a whole `voxslab filter` command against a nibabel and SciPy script.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from comparison import PEER_FOLDER, Report, comparison_parser, parse, run_and_save
from programs import ProgramError, built, output_of, positive

PEERS = {"gpu": ["cupy"], "cpu": ["scipy", "pyclesperanto"]}
SIDES = {"gpu": 512, "cpu": 256}
SCAN = "/usr/share/mricron/templates/ch2.nii.gz"  # From Debian's mricron-data.
COMMAND_RUNS = 3


def even_if_failed(errors: dict[str, str], name: str, *command: object) -> str:
    """The output of a program, which is worth having even if a part of its work failed."""
    try:
        return output_of(*command)
    except ProgramError as error:
        errors[name] = str(error).removeprefix(error.output)
        return error.output


def run_voxslab(args: argparse.Namespace, tool: Path, errors: dict[str, str]) -> Report:
    only = ",".join(f"op-{name}" for name in args.only or [""])
    flags = ["--json", "--device", args.device, "--size", args.size, "--only", only]
    output = even_if_failed(errors, "voxslab", tool, "bench", *flags)
    report: Report = json.loads(output or "{}")
    if "rows" not in report:
        raise ProgramError(output + errors["voxslab"])
    return report


def run_peer(
    args: argparse.Namespace, peer: str, device: str, errors: dict[str, str]
) -> list[Report]:
    command = [args.python, PEER_FOLDER / f"ops_{peer}.py", "--size", args.size, "--device", device]
    if args.only:
        command += ["--only", *args.only]
    lines = even_if_failed(errors, peer, *command).splitlines()
    return [json.loads(line) for line in lines if line.startswith('{"')]  # Libraries print too.


def with_voxslab(entry: Report, row: Report, side: int) -> Report:
    """A ratio needs two right results for the same size."""
    if "microseconds_per_step" not in row:
        return {**entry, "error": row.get("error", "voxslab has no such row")}
    if row["size"] != [side] * 3:
        return {**entry, "error": f"voxslab had room only for a side of {row['size'][0]}"}
    entry = {**entry, "voxslab_milliseconds": row["microseconds_per_step"] / 1e3}
    if "error" not in entry:
        entry["voxslab_ratio"] = entry["milliseconds"] / entry["voxslab_milliseconds"]
    return entry


def time_command(args: argparse.Namespace, tool: Path) -> Report:
    """Whole processes take turns, after one run of each has warmed the caches."""
    seconds: list[list[float]] = [[], []]
    with tempfile.TemporaryDirectory() as folder:
        got, want = Path(folder, "out.nii.gz"), Path(folder, "scipy.nii.gz")
        commands = [
            [tool, "filter", args.scan, got, "gaussian:2", "median:3", "--device", args.device],
            [args.python, PEER_FOLDER / "filter_nibabel.py", args.scan, want],
        ]
        for _ in range(1 + COMMAND_RUNS):
            for path, command, times in zip((got, want), commands, seconds):
                path.unlink(missing_ok=True)
                start = time.perf_counter()
                output_of(*command)
                times.append(time.perf_counter() - start)
        output_of(args.python, PEER_FOLDER / "same_scans.py", got, want)
    ours, theirs = (1e3 * statistics.median(times[1:]) for times in seconds)
    return {
        "operation": "command",
        "name": "nibabel, SciPy",
        "method": f"{args.scan.name} gaussian:2 median:3",
        "milliseconds": theirs,
        "voxslab_milliseconds": ours,
        "voxslab_ratio": theirs / ours,
    }


def print_entries(entries: list[Report]) -> None:
    print(f"{'':11}{'Peer':15}{'voxslab ms':>11}{'Peer ms':>11}{'Times as fast':>15}  Method")
    columns = [("voxslab_milliseconds", 11, 3), ("milliseconds", 11, 3), ("voxslab_ratio", 15, 2)]
    for entry in entries:
        figures = "".join(
            f"{entry[key]:{width}.{digits}f}" if key in entry else "-".rjust(width)
            for key, width, digits in columns
        )
        print(f"{entry['operation']:11}{entry['name']:15}{figures}  {entry['method']}", flush=True)


def compare(args: argparse.Namespace) -> Report:
    errors: dict[str, str] = {}
    tool = built(args.build, "tools/voxslab/voxslab")
    report = run_voxslab(args, tool, errors)
    rows = {row["name"].removeprefix("op-"): row for row in report["rows"]}
    entries = [
        with_voxslab(entry, rows.get(entry["operation"], {}), args.size)
        for peer in args.peers
        for entry in run_peer(args, peer, report["device"], errors)
    ]
    for entry in entries:
        if "error" in entry:
            label = f"{entry['name']} {entry['method']}"
            errors[label] = f"{label}: {entry['error']}"
    if args.device == "cpu" and not args.no_command:
        try:
            entries.append(time_command(args, tool))
        except ProgramError as error:
            errors["command"] = str(error)
    print(f"{report['device']}, {args.size}x{args.size}x{args.size} float32")
    print_entries(entries)
    return {**report, "entries": entries, "errors": errors}


def parse_arguments() -> argparse.Namespace:
    parser = comparison_parser(__doc__, "ops-")
    parser.add_argument("--size", type=positive, help="the side (512 on a GPU, 256 on a CPU)")
    parser.add_argument("--only", nargs="+", help="run only these operations, such as median")
    parser.add_argument("--scan", type=Path, default=SCAN, help=f"the command's input ({SCAN})")
    parser.add_argument("--no-command", action="store_true", help="leave out the whole command")
    args = parse(parser, PEERS, "ops-")
    args.size = args.size or SIDES[args.device]
    return args


if __name__ == "__main__":
    run_and_save(compare, parse_arguments())
