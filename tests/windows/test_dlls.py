"""What the DLLs export and import, and a machine without OpenCL."""

import re

import numpy as np
import pytest
from harness import BUILD, ROOT, TOOL, report, run, voxslab

HEADERS = ROOT / "include" / "voxslab"
ADDONS = {"io", "job", "gl", "mpi"}
WITHOUT_OPENCL = {"WINEDLLOVERRIDES": "opencl="}


def private_headers(binary):
    return run("x86_64-w64-mingw32-objdump", "-p", binary).stdout


def dll(addon):
    return BUILD / "lib" / (f"libvoxslab-{addon}-0.dll" if addon else "libvoxslab-0.dll")


@pytest.mark.parametrize("addon", ["", "io", "job"])
def test_exports_are_what_the_headers_declare(addon):
    headers = [h for h in HEADERS.glob("*.h") if addon == (h.stem if h.stem in ADDONS else "")]
    text = "".join(header.read_text() for header in headers)
    declared = re.findall(r"^VXS_API [^(;]*?(\w+)\(", text, re.MULTILINE)
    assert len(declared) == len(re.findall(r"^VXS_API", text, re.MULTILINE)) > 0
    table = private_headers(dll(addon)).split("[Ordinal/Name Pointer] Table\n")[1].split("\n\n")[0]
    assert sorted(line.split()[-1] for line in table.splitlines()) == sorted(declared)


def test_only_windows_and_zlib_are_imported():
    system = {"kernel32", "advapi32", "shell32", "msvcrt"}
    ours = {"libvoxslab-0", "libvoxslab-io-0", "libvoxslab-job-0", "zlib1"}
    for binary in dll(""), dll("io"), dll("job"), TOOL:
        imported = set(re.findall(r"dll name: (.*)\.dll", private_headers(binary).lower()))
        assert "kernel32" in imported
        assert imported <= (system if binary == dll("") else system | ours), binary


def test_files_need_no_opencl():
    np.save("a.npy", np.arange(24, dtype="i2").reshape(2, 3, 4))
    voxslab("convert a.npy a.nii.gz", **WITHOUT_OPENCL)
    facts = report("stat a.nii.gz", **WITHOUT_OPENCL)
    assert (facts["size"], facts["max"]) == ([4, 3, 2], 23)


def test_a_program_that_links_the_core_starts():
    done = run(BUILD / "examples" / "smallest.exe", status=1, **WITHOUT_OPENCL)
    assert "OpenCL.dll" in done.stderr


@pytest.mark.parametrize("line", ["info", "filter a.npy b.npy gaussian:1"])
def test_asking_for_a_device_names_what_to_install(line):
    np.save("a.npy", np.ones((2, 3, 4), "f4"))
    message = voxslab(line, status=1, **WITHOUT_OPENCL).stderr
    assert "OpenCL.dll" in message and "your GPU vendor's driver" in message
