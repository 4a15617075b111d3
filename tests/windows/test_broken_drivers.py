"""`voxslab info` with the mock of OpenCL.dll beside it."""

import json
import shutil

import pytest
from harness import BUILD, TOOL, report, run
from wine import on_c


@pytest.fixture
def info(far):
    shutil.copy(BUILD / "tests" / "windows" / "libmock-loader.dll", far / "OpenCL.dll")
    tool = shutil.copy(TOOL, far)

    def with_fault(fault, *words, status=0):
        variables = {"BROKEN_DRIVER": fault, "WINEDLLOVERRIDES": "opencl=n,b;winedbg.exe="}
        return json.loads(run(tool, "info", "--json", *words, status=status, **variables).stdout)

    return with_fault


def names(found):
    return [device["name"] for device in found["devices"]]


def test_the_loader_is_named(info, far):
    assert report("info")["loader"].lower() == "c:\\windows\\system32\\opencl.dll"
    assert info("")["loader"] == on_c(far / "OpenCL.dll")


@pytest.mark.parametrize(
    "fault, words", [("crash", "crashed (exit code 0xC0000005)"), ("hang", "did not answer")]
)
def test_the_other_drivers_are_still_listed(info, fault, words):
    found = info(fault, "--timeout", "5" if fault == "hang" else "300")
    assert names(found) == names(report("info")) != []
    assert found["notes"][0].startswith("platform 0: ") and words in found["notes"][0]


def test_a_crash_of_the_loader_is_reported(info):
    assert "crashed (exit code 0xC0000005)" in info("start", status=1)["error"]
