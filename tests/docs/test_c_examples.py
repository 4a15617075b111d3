"""Checks what the C programs of examples/ print."""

import os
import re

import numpy as np
import pytest
from harness import BUILD, ROOT, run


def test_smallest():
    done = run(BUILD / "examples" / "smallest")
    # A step keeps 2/8 and gives 1/8 to each of six neighbours, which give 1/8 of that back.
    assert float(done.stdout) == 1000 * ((2 / 8) ** 2 + 6 / 8**2), done.stdout


def spread_triangle():
    laplace = pytest.importorskip("scipy.ndimage").laplace
    y, x = np.mgrid[:48, :64] + 0.5  # No pixel's centre lies on an edge.
    u = np.zeros((16, 48, 64))
    u[8] = 100 * ((x > 16) & (y > 12) & ((x - 16) / 32 + (y - 12) / 24 < 1))
    for _ in range(20):
        u += 0.1 * laplace(u, mode="reflect")
    return u


def test_opengl_host():
    program = BUILD / "examples" / "opengl_host"
    if not program.exists():
        pytest.skip("built without OpenGL")
    done = run(program, ROOT / "examples" / "heat.cl", status=None)
    if "no OpenGL:" in done.stderr and "VOXSLAB_TEST_GL" not in os.environ:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stderr
    want = spread_triangle()
    for api in ["OpenGL", "OpenCL"]:
        line = re.search(rf"{api}: (\S+) at \((\d+), (\d+), (\d+)\)", done.stdout)
        assert line, done.stdout
        value = want[int(line[4]), int(line[3]), int(line[2])]
        assert value > 1 and abs(float(line[1]) - value) < 1e-4, f"{line[0]}, not {value}"
