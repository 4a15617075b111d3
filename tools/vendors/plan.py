#!/usr/bin/env python3
"""Runs a command on a described device, which computes nothing, and keeps its programs."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from described import BUILD, SHIPPED, Device, Program, read_journal, usage_of

DUMPED = re.compile(r"\d{3,}-[\w+]+\.cl")


def dump(programs: list[Program], folder: Path) -> None:
    for earlier in folder.iterdir():
        if DUMPED.fullmatch(earlier.name):
            earlier.unlink()
    for number, program in enumerate(programs, 1):
        path = shutil.copyfile(program.path, folder / f"{number:03}-{program.name[:99]}.cl")
        note = "does not compile" if program.error else "" if program.launched else "not launched"
        print(f"{path}  {note}".rstrip(), file=sys.stderr)
        for kernel in program.kernels:
            if kernel.name in program.launched or kernel.spilled or kernel.array_bytes:
                print(f"    {program.label(kernel.name)}: {usage_of(kernel)}", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser("tools/dev plan", description=__doc__)
    parser.add_argument("--out", type=Path, help="the folder for them; default: build/plan/DEVICE")
    parser.add_argument("--no-compile", action="store_true", help="take it that nothing spills")
    parser.add_argument("device", help=f"a description's path, or one of {', '.join(SHIPPED)}")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="such as voxslab run heat.cl")
    args = parser.parse_args()
    if not args.command:
        parser.error("give a command, such as: voxslab run examples/heat.cl --size 512 --steps 100")
    if args.command[0].startswith("-"):
        parser.error(f"options come before the device, and {args.command[0]} follows it")
    device = Device(args.device, compiles=not args.no_compile)
    folder = args.out or BUILD / "plan" / device.name

    with tempfile.TemporaryDirectory() as scratch:
        journal = Path(scratch, "journal")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            status = subprocess.call(args.command, env=device.environment(journal))
        except OSError as error:
            sys.exit(f"{error.filename}: {error.strerror}")
        print(f"\nPrograms for {device.name}, with {device.version}:", file=sys.stderr)
        dump(read_journal(device, journal).get("", []), folder)
    print("No kernel ran. Any values, times and files from the command are void.", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
