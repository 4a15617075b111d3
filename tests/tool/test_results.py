"""A run keeps what it has computed, whatever happens to its pipes and files."""

import re
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import TOOL, slow, voxslab
from numpy.testing import assert_array_equal

RUN = "run count.cl --size 8x1"
ENDLESS = f"{RUN} --steps 4e9 --checkpoint saved --watch u --watch-every 100"


@pytest.fixture(autouse=True)
def program(in_an_empty_folder):
    Path("count.cl").write_text("stencil count(inout float u) { u += 1.0f; }")


def begin(line, **options):
    """Returns once the steps have begun."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    child = subprocess.Popen([TOOL, *line.split()], text=True, **pipes)
    assert child.stdout.readline().startswith("step 0")
    return child


def saved_step():
    return int(re.search(r"\nstep (\d+)", Path("saved/voxslab-checkpoint.txt").read_text())[1])


@pytest.mark.parametrize("stderr", [subprocess.PIPE, subprocess.STDOUT])
def test_a_closed_pipe_saves(stderr):
    with begin(ENDLESS, stderr=stderr) as child:
        child.stdout.close()
        assert child.wait() == 128 + signal.SIGPIPE
    step = saved_step()
    voxslab(f"{RUN} --steps {step + 1} --checkpoint saved --resume --out u=u.npy")
    assert_array_equal(np.load("u.npy"), step + 1)


@slow
def test_an_ignored_hangup_stays_ignored():
    with begin(ENDLESS, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as child:
        child.send_signal(signal.SIGHUP)
        for _ in range(3000):  # More than the pipe holds.
            assert child.stdout.readline().startswith("step")
        child.terminate()
        assert "stopped by SIGTERM" in child.communicate()[1]
    assert saved_step() >= 300000


def fail_while_running(line, *folders):
    """Takes the folders away after the checks at the start, while a full pipe holds the run."""
    for folder in folders:
        Path(folder).mkdir()
    with begin(f"{RUN} --steps 3000 --watch u --watch-every 1 {line}") as child:
        for folder in folders:
            Path(folder).rename(f"{folder}.away")
            Path(folder).touch()
        error = child.communicate()[1]
    assert child.returncode == 1
    return error


def test_every_output_is_tried():
    error = fail_while_running("--out u=a/u.npy --out u=b/u.png --out u=u.npy", "a", "b")
    assert "a/u.npy" in error and "b/u.png" in error
    assert_array_equal(np.load("u.npy"), 3000)


def test_a_failed_checkpoint_does_not_cost_the_outputs():
    assert "saved" in fail_while_running("--checkpoint saved --out u=u.npy", "saved")
    assert_array_equal(np.load("u.npy"), 3000)


def test_a_failed_series_does_not_cost_the_other_files():
    error = fail_while_running("--every 3000 --out u=a/u.npy --out u=u.npy", "a")
    assert "a/u_003000.npy" in error
    assert_array_equal(np.load("u_003000.npy"), 3000)
    assert_array_equal(np.load("u.npy"), 3000)


def listed_steps():
    return [int(member.get("timestep")) for member in ElementTree.parse("s.pvd").iter("DataSet")]


def test_a_long_series_is_listed_in_linear_work():
    """The kernel counts the bytes that a process writes, and adds them to its parent's."""

    def written():
        return int(re.search(r"wchar: (\d+)", Path("/proc/self/io").read_text())[1])

    if not Path("/proc/self/io").exists():
        pytest.skip("the system does not count what is written")
    voxslab(f"{RUN} --steps 2 --every 1 --out u=s.vti")  # Compiling writes too.
    before = written()
    voxslab(f"{RUN} --steps 1001 --every 1 --out u=s.vti")
    assert written() - before < 1001 * 3 * 4096  # A list after each member takes 30 MB.
    assert listed_steps() == list(range(1, 1002))


def test_a_stopped_series_is_listed_whole():
    with begin(f"{ENDLESS} --every 1 --out u=s.vti") as child:
        while not child.stdout.readline().startswith("step 300"):
            assert child.poll() is None
        child.terminate()
        child.communicate()
    assert listed_steps() == list(range(1, saved_step() + 1))


@slow
@pytest.mark.parametrize("limit", ["", "--max-alloc 256"])
def test_a_series_tells_of_lost_geometry_once(limit):
    header = (
        "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 8 1 20\nspacings: 1 1 2\nencoding: raw\n\n"
    )
    Path("a.nrrd").write_text(header + "a" * 160)
    warnings = voxslab(
        f"run count.cl --in u=a.nrrd --steps 5 --every 1 --out u=u.npy {limit}"
    ).stderr
    assert re.findall(r"(\S+): .npy loses the spacing", warnings) == ["u_000001.npy", "u.npy"]
