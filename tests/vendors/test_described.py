"""Planning for a described device. `tools/dev vendors` checks what needs a vendor's compiler."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run

FOLDER = ROOT / "tools/vendors"
HEAT = ["voxslab", "run", ROOT / "examples/heat.cl", "--steps", "120", "--json"]


def plan(*words, status=0):
    command = [sys.executable, "-B", FOLDER / "plan.py", "--no-compile", "--out", "dump"]
    return run(*command, *words, status=status, VOXSLAB_BUILD=str(BUILD))


def described_with(line):
    Path("mine.txt").write_text((FOLDER / "devices/gfx1030.txt").read_text() + line)
    return "mine.txt"


def test_programs_are_dumped_with_their_options():
    Path("dump").mkdir()
    Path("dump/notes.cl").write_text("kept")
    Path("dump/009-earlier.cl").write_text("replaced")
    done = plan("h100", *HEAT, "--size", "2048")  # 64 GiB, which are never allocated.
    report = json.loads(done.stdout)
    assert report["device"] == "NVIDIA H100 80GB HBM3 (described; computes nothing)"
    assert report["fuse"] > 1
    assert "No kernel ran" in done.stderr
    names = {path.name.lstrip("0123456789-") for path in Path("dump").iterdir()}
    assert names == {"notes.cl", "file.cl", "heat.cl", "init.cl", "sum.cl"}
    text = next(Path("dump").glob("*-heat.cl")).read_text()
    assert f"#define VXS_DEPTH {report['fuse']}\n" in text
    assert text.splitlines()[-1].startswith("// Build options: -cl-std=CL1.2")


def test_the_description_decides_the_plan():
    whole = json.loads(plan("gfx1030", *HEAT, "--size", "512").stdout)
    smaller = described_with("CL_DEVICE_MAX_MEM_ALLOC_SIZE = 200M")
    split = json.loads(plan(smaller, *HEAT, "--size", "512").stdout)
    assert (whole["slabs"], split["slabs"]) == (1, 3)


def test_a_refusal_keeps_its_status():
    done = plan("dg2", *HEAT, "--size", "64", "--store", "float64", status=None)
    assert done.returncode != 0
    assert "fp64" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("CL_DEVICE_COLOUR = red", "there is no such property: CL_DEVICE_COLOUR"),
        ("CL_DEVICE_NAME", "expected NAME = VALUE"),
        ("CL_DEVICE_LOCAL_MEM_SIZE =", "expected up to 8 whole numbers"),
        ("CL_DEVICE_LOCAL_MEM_SIZE = -1", "expected up to 8 whole numbers"),
        ("CL_DEVICE_LOCAL_MEM_SIZE = 64KB", "expected up to 8 whole numbers"),
        ("CL_DEVICE_MAX_COMPUTE_UNITS = 4G", "the number is too large"),
    ],
)
def test_a_faulty_description_is_refused_with_its_line(line, message):
    name = described_with(line)
    done = plan(name, *HEAT, "--size", "8", status=None)
    assert done.returncode != 0
    assert f"{name}:{len(Path(name).read_text().splitlines())}: {message}" in done.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"CL_DEVICE_NAME = gfx1031", "the description lacks CL_DEVICE_VENDOR"),
        (b"\xff\xfeC\0", "mine.txt:1: expected NAME = VALUE"),
    ],
)
def test_a_file_that_describes_no_device_is_refused(content, message):
    Path("mine.txt").write_bytes(content)
    command = [sys.executable, "-B", FOLDER / "plan.py", "--out", "dump", "mine.txt", *HEAT]
    done = subprocess.run(
        [*command, "--size", "8"],
        env=os.environ | {"VOXSLAB_BUILD": str(BUILD)},
        capture_output=True,
        check=False,
    )
    assert done.returncode == 1
    assert message.encode() in done.stderr  # As bytes, since the faulty line is quoted.


def test_an_option_after_the_device_is_refused():
    assert "options come before the device" in plan("dg2", "--out", "x", *HEAT, status=2).stderr


def test_an_unknown_device_is_refused():
    assert "dg2, gfx1030, gfx90a, h100" in plan("gfx1", *HEAT, status=1).stderr
