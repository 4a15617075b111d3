"""Checks what the C programs of examples/ print, as TAP: test_c_examples.py PROGRAM..."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from support import ROOT, Skip, report


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def smallest(program):
    done = run(program)
    assert done.returncode == 0, done.stderr
    # A step keeps 2/8 and gives 1/8 to each of six neighbours, which give 1/8 of that back.
    assert float(done.stdout) == 1000 * ((2 / 8) ** 2 + 6 / 8**2), done.stdout


def spread_triangle():
    try:
        import numpy as np
        from scipy.ndimage import laplace
    except ImportError:
        raise Skip(f"{sys.executable} has no SciPy") from None
    y, x = np.mgrid[:48, :64] + 0.5  # No pixel's centre lies on an edge.
    u = np.zeros((16, 48, 64))
    u[8] = 100 * ((x > 16) & (y > 12) & ((x - 16) / 32 + (y - 12) / 24 < 1))
    for _ in range(20):
        u += 0.1 * laplace(u, mode="reflect")
    return u


def opengl_host(program):
    done = run(program, ROOT / "examples" / "heat.cl")
    if "no OpenGL:" in done.stderr and "VOXSLAB_TEST_GL" not in os.environ:
        raise Skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stderr
    want = spread_triangle()
    for api in ["OpenGL", "OpenCL"]:
        line = re.search(rf"{api}: (\S+) at \((\d+), (\d+), (\d+)\)", done.stdout)
        assert line, done.stdout
        value = want[int(line[4]), int(line[3]), int(line[2])]
        assert value > 1 and abs(float(line[1]) - value) < 1e-4, f"{line[0]}, not {value}"


if __name__ == "__main__":
    checks = {"smallest": smallest, "opengl_host": opengl_host}
    programs = [Path(argument).resolve() for argument in sys.argv[1:]]
    cases = [(program.name, partial(checks[program.name], program)) for program in programs]
    sys.exit(report(cases) if cases else __doc__)
