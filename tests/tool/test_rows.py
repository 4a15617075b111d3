"""The rows schedule, with its rows in place, in lines and in rings, against a NumPy model."""

from pathlib import Path

import numpy as np
import pytest
from harness import default_device, report, slow
from numpy.testing import assert_array_equal

# The reaches are one-sided, `flux` only passes from member to member, and two members write `u`.
PROGRAM = """
stencil slope(in float u, in float k, out float flux) { flux = k(0,1,0) * (u(1,0,0) - u(0,0,1)); }
stencil spread(inout float u, in float flux) { u += flux(-2,0,0) - flux(0,-1,-1) * 0.5f; }
stencil shift(inout float u, inout float v, in float k) { v = v(-1,0,1) + u(0,-2,0); u *= k; }
"""
PADS = {
    "wrap": {"mode": "wrap"},
    "mirror": {"mode": "reflect"},
    "constant:2": {"mode": "constant", "constant_values": 2},
    "odd": {"mode": "symmetric"},
}


def at(volume, rule, *offset):
    for axis, distance in zip((2, 1, 0), offset, strict=True):
        along = np.moveaxis(volume, axis, 0)
        padded = np.pad(along, [(2, 2), (0, 0), (0, 0)], **PADS[rule])
        if rule == "odd":
            padded[:2] *= -1
            padded[-2:] *= -1
        volume = np.moveaxis(padded[2 + distance :][: len(along)], 0, axis)
    return volume


def step(u, v, k, rule):
    flux = at(k, rule, 0, 1, 0) * (at(u, rule, 1, 0, 0) - at(u, rule, 0, 0, 1))
    u = u + (at(flux, rule, -2, 0, 0) - at(flux, rule, 0, -1, -1) * np.float32(0.5))
    return u * k, at(v, rule, -1, 0, 1) + at(u, rule, 0, -2, 0), flux


@slow
@pytest.mark.parametrize(
    "rule, size, steps, options",
    [
        ("constant:2", (150, 139, 101), 1, ""),  # Large: mostly in place, in several blocks.
        ("odd", (37, 70, 5), 1, ""),
        ("wrap", (275, 9, 7), 2, "--store k=uint8"),  # Two blocks along x.
        ("mirror", (259, 5, 6), 2, ""),
    ],
)
def test_a_compound_equals_the_model(rule, size, steps, options):
    if default_device()["type"] != "cpu" or default_device()["local_memory"] < 256 << 10:
        pytest.skip("the rings may not fit in this device's local memory")
    random = np.random.default_rng(1)
    u, v = random.random((2, *size[::-1]), np.float32)
    k = random.integers(1, 4, size[::-1]).astype(np.float32)
    Path("p.cl").write_text(PROGRAM)
    for name, values in {"u": u, "v": v, "k": k}.items():
        np.save(f"{name}.npy", values)

    done = report(
        f"run p.cl --in u=u.npy --in v=v.npy --in k=k.npy --boundary {rule} --steps {steps}",
        *f"--schedule rows --fuse 2 --no-tune --profile {options}".split(),
        *(f"--out={name}={name}_out.npy" for name in ("u", "v", "flux")),
    )
    # The profile divides a fused launch equally among its stencils.
    members = [row for row in done["profile"] if row["name"].startswith("p:")]
    assert [(row["launches"], row["bytes"]) for row in members] == [(1, members[0]["bytes"])] * 3
    for _ in range(steps):
        u, v, flux = step(u, v, k, rule)
    for name, want in {"u": u, "v": v, "flux": flux}.items():
        assert_array_equal(np.load(f"{name}_out.npy"), want, name)


# `turn` can be computed by channels, in place and through a helper. `shrink` cannot.
VECTORS = """
float3 mix_up(float3 a, float2 b) { return -a.yzx * b.x + (float3)(b, 1.0f) / 2; }
stencil turn(inout float3 a, in float2 b, out float4 c)
{
    c = (float4)(a(-1,0,0) - a(0,1,-1) * a.y, b(1,0,0).y);
    a.zx *= b - 3;
    a -= 0.5f * mix_up(a + c.xyz, b(0,0,1));
}
stencil shrink(inout float3 a) { a = max(a, a(0,-1,0) * 0.25f); }
"""


@slow
@pytest.mark.parametrize("options", ["--kernel turn --fuse 2 --boundary odd", "--store b=float16"])
def test_vectors_keep_their_bits_when_computed_by_channels(options):
    random = np.random.default_rng(2)
    Path("p.cl").write_text(VECTORS)
    for name, channels in {"a": 3, "b": 2}.items():
        np.save(f"{name}.npy", random.random((4, 5, 37, channels), np.float32))
    job = f"run p.cl --in a=a.npy --in b=b.npy --steps 2 --no-tune {options}"
    for schedule in ("rows", "direct"):
        report(f"{job} --schedule {schedule} --out a={schedule}_a.npy --out c={schedule}_c.npy")
    for name in "ac":
        assert_array_equal(np.load(f"rows_{name}.npy"), np.load(f"direct_{name}.npy"), name)
