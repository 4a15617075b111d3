"""What the tests of voxslab.exe share. They run on Linux, and `tools/dev windows` starts Wine."""

import json
import os
import shutil
from pathlib import Path

from harness import ROOT, run

DRIVE_C = Path(os.environ["WINEPREFIX"]) / "drive_c"
LINUX_TOOL = ROOT / "build" / "tools" / "voxslab" / "voxslab"
CHECKPOINT = ROOT / "tests" / "tool" / "checkpoint-v1"

# The command that made the checkpoint fixture. Other suites have left its programs in PoCL's cache.
JOB = (
    "run mix.cl --in u=input.nrrd --kernel mix*2 --set w=0.25,0.3,0.125 --set by=-3,2 "
    "--set rate=0.01 --store k=uint8 --store h=float16 --boundary u=wrap,mirror,constant:0.1 "
)
ENDLESS = "--steps 4000000000 "


def on_c(path):
    """What Windows calls a path below DRIVE_C."""
    return "C:\\" + "\\".join(path.relative_to(DRIVE_C).parts)


def on_linux(line, *words):
    """The report of the build for Linux."""
    return json.loads(run(LINUX_TOOL, *line.split(), *words, "--json").stdout)


def copy_job(folder="."):
    for name in "mix.cl", "weights.cl", "input.nrrd":
        shutil.copy(CHECKPOINT / name, folder)


def contents(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}
