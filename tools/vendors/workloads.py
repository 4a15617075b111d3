"""The commands that run every example and every program of the benchmarks."""

import re
import sys

from described import ROOT

sys.path.append(str(ROOT / "tools/bench"))
from compare_workloads import WORKLOADS

STEPS = 120  # Every depth of fusion but 7 divides it.
SEISMIC = "examples/seismic"
FURTHER_FLAGS = {
    "examples/seismic": f"--source p={SEISMIC}/shot.npy:{SEISMIC}/wavelet.npy"
    f" --probe p={SEISMIC}/receivers.npy:SCRATCH/traces.npy",
}
CHECKED = {"checked": "tools/vendors/checked.cl --size 128 --set weights=1,2 --checked"}


def buffer_commands() -> dict[str, str]:
    """The flags of each run: benchmarks at their GPU sizes, and examples at the sizes of their
    README.
    """
    commands = {}
    for w in WORKLOADS:
        size = "x".join(map(str, w.size))
        path = f"tools/bench/workloads/{w.file or w.name}.cl"
        commands[w.name] = f"{path} --size {size} {w.flags.replace('--keep-whole', '')}"
    page = (ROOT / "examples/README.md").read_text("utf-8")
    sizes = dict(re.findall(r"voxslab run (\S+) --size (\S+)", page))
    for folder in "tools/bench/workloads", "tools/bench/solvers", "examples":
        for file in sorted((ROOT / folder).glob("*.cl")):
            path, name = f"{folder}/{file.name}", f"{file.parent.name}/{file.stem}"
            is_listed = any(command.startswith(f"{path} ") for command in commands.values())
            if not is_listed and re.search(r'\bstencil\b|#include "', file.read_text("utf-8")):
                size = sizes.get(path, "256")
                commands[name] = f"{path} --size {size} {FURTHER_FLAGS.get(name, '')}"
    return commands


def workloads() -> dict[str, list[str]]:
    """The command of each workload, by name. The word SCRATCH stands for a temporary folder."""
    buffers = {name: flags for name, flags in buffer_commands().items() if "--storage" not in flags}
    images = {f"{name} image": f"{flags} --storage image" for name, flags in buffers.items()}
    return {
        name: f"voxslab run {flags} --steps {STEPS} --no-tune --json".split()
        for name, flags in sorted((buffers | images | CHECKED).items())
    }
