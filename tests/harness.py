"""What the Python tests share: where the build is, and how to run the tool."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("VOXSLAB_TEST_BUILD", ROOT / "build")).resolve()
TOOL = BUILD / "tools" / "voxslab" / "voxslab"
if TOOL.with_suffix(".exe").exists():
    TOOL = TOOL.with_suffix(".exe")
SEED = int(os.environ.get("VOXSLAB_TEST_SEED", "1"))
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    # Open MPI neither searches for a network nor waits a second after a failure.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # MPI leaks from modules that it unloads, which no suppression can name.
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
}

# For a test that compiles many programs. `tools/dev test --full` runs it.
slow = pytest.mark.skipif(
    not os.environ.get("VOXSLAB_TEST_FULL"), reason="it is slow; set VOXSLAB_TEST_FULL=1"
)


def slow_except(values, quick):
    """The values for `parametrize`, each marked as slow unless `quick(value)` is true."""
    return [pytest.param(value, marks=() if quick(value) else slow) for value in values]


def run(*command, status=0, **environment):
    """Runs a program with these further variables. A `status` of None accepts any."""
    done = subprocess.run(
        ["wine", *command] if str(command[0]).endswith(".exe") else command,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    assert status in (None, done.returncode), f"{command}: {done.returncode}\n{done.stderr}"
    return done


def voxslab(line, *words, **options):
    """Runs the tool with the words of `line`, and then `words`, which may hold spaces."""
    return run(TOOL, *line.split(), *words, **options)


def report(line, *words, **options):
    """The same with --json. Returns the object that it printed."""
    return json.loads(voxslab(line, *words, "--json", **options).stdout)


@cache
def default_device():
    """What `voxslab info` says of the device that the tests run on."""
    return next(device for device in report("info")["devices"] if device["default"])


def skip_without_double():
    if not default_device()["float64"]:
        pytest.skip("the device has no double precision")


def skip_on_an_interpreter():
    """For a test that updates millions of voxels."""
    if "Oclgrind" in default_device()["name"]:
        pytest.skip("Oclgrind is too slow for it")
