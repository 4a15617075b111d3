"""Values cross the tool in their own type, and never by way of float32."""

from pathlib import Path

import numpy as np
import pytest
from harness import report, skip_without_double, slow, voxslab
from numpy.testing import assert_array_equal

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


@slow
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


@slow
@pytest.mark.parametrize("options", ["", "--type same --storage image", "--max-memory 64K"])
@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64"])
def test_labels_survive_crop_and_nearest_zoom(dtype, options):
    labels = np.random.default_rng(1).choice([0, 16777217, 576073733], (90, 9, 14)).astype(dtype)
    np.save("in.npy", labels)
    voxslab(f"filter in.npy out.npy crop:1:13,2:,:88 zoom:2,1,1:nearest {options}")
    got = np.load("out.npy")
    assert got.dtype == dtype
    assert_array_equal(got, labels[:88, 2:, 1:13].repeat(2, axis=2))


@pytest.mark.parametrize("operation", ["gaussian:1", "crop:1:"])
def test_a_uint16_file_uploads_two_bytes_a_voxel(operation):
    scan = np.random.default_rng(1).integers(0, 65536, (32, 48, 64), "u2")
    np.save("in.npy", scan)
    uploaded = report(f"filter in.npy out.npy {operation}")["uploaded_bytes"]
    assert 2 * scan.size <= uploaded < 2 * scan.size + 1024  # Weights count too.


# The last number is the bytes a voxel that float32 samples would need.
@pytest.mark.parametrize(
    "dtype, chain, most",
    [
        ("uint16", "sphere:3,3,3:2=7 box:1:3=0.5", 4),
        ("uint16", "gaussian:0,0,0.3", 8),
        ("uint16", "gaussian:0.3,0.3,0", 8),
        ("uint8", "minimum:3,3,1 box:1:3=-1 gaussian:0.3,0.3,0", 8),
        ("int64", "gaussian:0.3,0.3,0", 8),
    ],
)
@pytest.mark.parametrize("limit", ["", "--max-memory 160K", "--max-memory 50K"])
def test_samples_take_no_more_memory_than_floats(dtype, chain, most, limit):
    values = np.random.default_rng(1).integers(0, 200, (96, 16, 16))
    np.save("in.npy", values.astype(dtype))
    np.save("floats.npy", values.astype("float32"))
    got = report(f"filter in.npy got.npy {chain} {limit}")
    want = report(f"filter floats.npy want.npy {chain} {limit}")
    assert got["bytes"] <= want["bytes"] <= most * values.size
    assert Path("got.npy").read_bytes() == Path("want.npy").read_bytes()


def test_narrow_samples_are_smoothed_without_a_pass_to_convert_them():
    np.save("in.npy", np.ones((96, 16, 16), "uint16"))
    profile = report("filter in.npy out.npy gaussian:0.3,0.3,0 --profile")["profile"]
    assert sum(kernel["runs"] for kernel in profile) == 2
