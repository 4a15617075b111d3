#!/usr/bin/env python3
"""Compares voxslab's periodic heat step with its peers', and its start with bare OpenCL's.

The programs take turns, so that all meet the same noise. Ratios are of medians over the rounds.
"""

import argparse
import json
import statistics
import sys

import startup
from comparison import PEER_FOLDER, Report, comparison_parser, parse, run_and_save
from programs import ProgramError, built, output_of, positive

PEERS = {"gpu": ["torch", "jax", "cupy"], "cpu": ["openmp", "devito", "pystencils"]}
OURS = "fused-wrap"
# The rows of voxslab bench that stand beside the peers: their labels and roles.
ROWS = {
    OURS: ("voxslab", "voxslab"),
    "buffer-wrap": ("voxslab, one step a pass", "voxslab"),
    "copy": ("copy kernel", "ceiling"),
}


def run_voxslab(args: argparse.Namespace) -> Report:
    only = ",".join([*ROWS, args.rows])
    flags = ["--json", "--device", args.device, "--size", args.size, "--only", only]
    if args.tune:
        flags.append("--tune")
    tool = built(args.build, "tools/voxslab/voxslab")
    report: Report = json.loads(output_of(tool, "bench", *flags))
    return report


def run_peer(args: argparse.Namespace, peer: str, side: int) -> Report:
    if peer == "openmp":
        command = [built(args.build, "tools/bench/heat-openmp"), side]
    else:
        command = [args.python, PEER_FOLDER / f"heat_{peer}.py", "--size", side]
        if args.tune:
            command.append("--tune")
    # Libraries may print before the result.
    report: Report = json.loads(output_of(*command).splitlines()[-1])
    return report


def run_round(args: argparse.Namespace, errors: dict[str, str]) -> Report:
    bench = run_voxslab(args)
    rows = {row["name"]: row for row in bench["rows"]}
    entries = [{**rows[row], "name": label, "role": role} for row, (label, role) in ROWS.items()]
    side = rows[OURS]["size"][0]  # voxslab takes a smaller cube if the one asked for does not fit.
    for peer in args.peers:
        if peer in errors:
            continue
        try:
            entries.append({**run_peer(args, peer, side), "role": "peer"})
        except ProgramError as error:
            errors[peer] = str(error)
    return {"bench": bench, "entries": entries}


def summarise(rounds: list[Report]) -> list[Report]:
    """Each entry with its median over the rounds, and the ratio of voxslab's speed to its own."""
    entries = []
    for first in rounds[0]["entries"]:
        same = [entry for r in rounds for entry in r["entries"] if entry["name"] == first["name"]]
        speeds = [entry["gcells_per_second"] for entry in same]
        entry = {key: first[key] for key in ("name", "role", "size", "method")}
        entries.append({**entry, "gcells_per_second": statistics.median(speeds)})
    for entry in entries:
        entry["voxslab_ratio"] = entries[0]["gcells_per_second"] / entry["gcells_per_second"]
    return entries


def print_entries(entries: list[Report]) -> None:
    print(f"{'':26}{'Gcell/s':>9}  voxslab/this  Method")
    for entry in entries:
        figures = f"{entry['gcells_per_second']:9.2f}{entry['voxslab_ratio']:14.2f}"
        print(f"{entry['name']:26}{figures}  {entry['method']}", flush=True)


def compare(args: argparse.Namespace) -> Report:
    errors: dict[str, str] = {}
    rounds = []
    for number in range(1, args.rounds + 1):
        print(f"round {number} of {args.rounds}", file=sys.stderr)
        rounds.append(run_round(args, errors))
    report = {key: value for key, value in rounds[0]["bench"].items() if key != "rows"}
    report.update(tuned=args.tune, entries=summarise(rounds), rounds=rounds, errors=errors)
    print(f"{report['device']}, {'x'.join(map(str, report['entries'][0]['size']))} float32")
    print_entries(report["entries"])
    if not args.no_startup:
        try:
            report["startup"] = startup.measure(args.build, args.device)
            print(startup.describe(report["startup"]))
        except ProgramError as error:
            errors["startup"] = str(error)
    return report


def parse_arguments() -> argparse.Namespace:
    parser = comparison_parser(__doc__)
    parser.add_argument("--size", type=positive, default=512, help="the cube's side (512)")
    parser.add_argument("--rounds", type=positive, help="turns each (1 on a GPU, 3 on a CPU)")
    parser.add_argument("--rows", default="", help="more rows to save, as bench's --only")
    parser.add_argument("--tune", action="store_true", help="let voxslab and peers search longer")
    parser.add_argument("--no-startup", action="store_true", help="leave out the start-up times")
    args = parse(parser, PEERS)
    args.rounds = args.rounds or (1 if args.device == "gpu" else 3)
    return args


if __name__ == "__main__":
    run_and_save(compare, parse_arguments())
