"""Machines without an ICD loader, and with drivers that crash or hang."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, TOOL, report, run, voxslab

POCL = Path("/etc/OpenCL/vendors/pocl.icd")
BROKEN = BUILD / "tests" / "drivers" / "libbroken-driver.so"


@pytest.fixture
def drivers(tmp_path):
    """PoCL between two files of a broken driver."""
    if not POCL.exists():
        pytest.skip("PoCL is not installed")
    for name in "vendors", "scratch":
        (tmp_path / name).mkdir()
    shutil.copy(POCL, tmp_path / "vendors")
    for name in "card.icd", "z.icd":
        (tmp_path / "vendors" / name).write_text(f"{BROKEN}\n")
    return {
        "OCL_ICD_VENDORS": f"{tmp_path}/vendors/",
        "OCL_ICD_FILENAMES": "",
        "VOXSLAB_DEVICE": "",
        "TMPDIR": str(tmp_path / "scratch"),
    }


def test_without_a_loader_files_are_read_and_a_device_names_the_package(tmp_path, no_loader):
    np.save(tmp_path / "a.npy", np.full((2, 3, 4), 7, np.uint8))
    assert report("stat", tmp_path / "a.npy", **no_loader) == report("stat", tmp_path / "a.npy")
    for command in ["info"], ["filter", tmp_path / "a.npy", tmp_path / "b.npy", "median:3"]:
        assert "ocl-icd-libopencl1" in run(TOOL, *command, status=1, **no_loader).stderr


def test_a_host_program_starts_without_a_loader(no_loader):
    done = run(BUILD / "examples" / "smallest", status=1, **no_loader)
    assert "ocl-icd-libopencl1" in done.stderr


def test_the_loader_is_named():
    loader = report("info")["loader"]
    assert os.path.isabs(loader)
    assert ctypes.CDLL(loader).clGetPlatformIDs
    assert f"Loader: {loader}\n" in voxslab("info").stdout


@pytest.mark.parametrize(
    ("fault", "words"), [("crash", "crashed (signal 6)"), ("exit", "crashed (exit status 0)")]
)
def test_a_driver_that_ends_the_process_is_left_out(drivers, fault, words):
    found = report("info", BROKEN_DRIVER=fault, **drivers)
    assert found["devices"][0]["platform"] == "Portable Computing Language"
    assert found["devices"][0]["largest_cube"]["float32"]["buffer"] > 0
    assert len(found["notes"]) == 2
    for note, name in zip(found["notes"], ["card.icd", "z.icd"]):
        assert note.startswith(f"{drivers['OCL_ICD_VENDORS']}{name}: its driver {words}")
    assert os.listdir(drivers["TMPDIR"]) == []


def test_a_driver_that_hangs_is_left_out(drivers, tmp_path):
    (tmp_path / "vendors" / "z.icd").unlink()
    text = voxslab("info --timeout 3", BROKEN_DRIVER="hang", **drivers).stdout
    assert "Portable Computing Language" in text
    assert "card.icd: its driver did not answer within 3 s" in text


def test_ctrl_c_during_the_search_leaves_no_folder(drivers):
    environment = os.environ | drivers | {"BROKEN_DRIVER": "hang"}
    with subprocess.Popen([TOOL, "info", "--timeout", "1"], env=environment) as tool:
        while tool.poll() is None and not os.listdir(drivers["TMPDIR"]):
            time.sleep(0.01)
        tool.send_signal(signal.SIGINT)
    assert tool.returncode == -signal.SIGINT
    assert os.listdir(drivers["TMPDIR"]) == []


def test_with_no_other_driver_the_failure_names_it(drivers, tmp_path):
    (tmp_path / "vendors" / "pocl.icd").write_text("libgone.so\n")
    done = voxslab("info --json", status=1, BROKEN_DRIVER="crash", **drivers)
    error = json.loads(done.stdout)["error"]
    assert "card.icd: its driver crashed" in error
    assert "pocl.icd: its driver cannot be loaded" in error


def test_closed_streams_are_not_taken_for_a_crash():
    found = json.loads(run("sh", "-c", '"$0" info --json <&- 2>&-', TOOL).stdout)
    assert found["devices"]
    assert not any("crashed" in note for note in found["notes"])


def test_a_closed_standard_output_is_named():
    done = run("sh", "-c", '"$0" info <&- >&-', TOOL, status=1)
    assert done.stderr == "voxslab: the results could not be written to standard output\n"


@pytest.mark.parametrize("value", ["0-2", "-1", "pocl", "0,", "0 1", "64", "9" * 30])
def test_platforms_must_be_a_list_of_numbers(value):
    done = voxslab("info", status=1, VOXSLAB_PLATFORMS=value)
    assert (
        f"VOXSLAB_PLATFORMS takes numbers from 0 to 63, such as 0,2, not '{value}'" in done.stderr
    )
