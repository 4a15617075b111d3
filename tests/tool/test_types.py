"""Values cross the tool in their own type, and never by way of float32."""

from pathlib import Path

import numpy as np
import pytest
from harness import report, skip_without_double

HEAT = """stencil heat(inout double u, double rate = 0.1)
{
    u += rate * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6.0 * u);
}
"""


def heat_step(u):
    p = np.pad(u, 1, "symmetric")
    i = slice(1, -1)
    around = p[i, i, :-2] + p[i, i, 2:] + p[i, :-2, i] + p[i, 2:, i] + p[:-2, i, i] + p[2:, i, i]
    return u + 0.1 * (around - 6.0 * u)


@pytest.mark.parametrize("fuse", [1, 3])
@pytest.mark.parametrize(
    "placement, limit",
    [("whole", ""), ("split", "--max-alloc 96K"), ("streamed", "--max-memory 256K")],
)
def test_float64_heat_equals_numpy(fuse, placement, limit):
    skip_without_double()
    u = np.random.default_rng(1).uniform(0, 100, (128, 13, 21))
    np.save("in.npy", u)
    Path("heat.cl").write_text(HEAT)
    result = report(f"run heat.cl --in u=in.npy --out u=out.npy --steps 10 --fuse {fuse} {limit}")
    assert (result["fuse"], result["placement"]) == (fuse, placement)
    for _ in range(10):
        u = heat_step(u)
    assert np.load("out.npy").tobytes() == u.tobytes()
