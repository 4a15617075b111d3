"""A run keeps what it has computed, whatever happens to its pipes and files."""

import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import TOOL, voxslab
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


def test_an_ignored_hangup_stays_ignored():
    with begin(ENDLESS, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as child:
        child.send_signal(signal.SIGHUP)
        for _ in range(3000):  # More than the pipe holds.
            assert child.stdout.readline().startswith("step")
        child.terminate()
        assert "stopped by SIGTERM" in child.communicate()[1]
    assert saved_step() >= 300000
