"""The windows that pictures choose for scans with padding, and for several channels."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from harness import report, slow, voxslab
from numpy.testing import assert_allclose

Image = pytest.importorskip("PIL.Image")

RAYCAST = "--picture raycast --pixels 64"
Z, Y, X = np.mgrid[-16:16, -16:16, -16:16]
NOISE = np.random.default_rng(1).normal(0, 10, X.shape)


def pixels(path):
    return np.asarray(Image.open(path)).astype(int)


def ball(x, radius):
    return (X - x) ** 2 + Y**2 + Z**2 < radius**2


def test_padding_is_left_out():
    scan = np.where(ball(0, 8), 40, -1000) + NOISE
    np.save("plain.npy", scan.astype("f4"))
    np.save("padded.npy", np.where(X**2 + Y**2 < 15**2, scan, -3024).astype("f4"))
    assert_allclose(report("view padded.npy a.png")["window"], [-1028, 66], atol=5)
    assert_allclose(report(f"view padded.npy a.png {RAYCAST}")["window"][0], -1028, atol=5)
    voxslab(f"view plain.npy b.png {RAYCAST}")
    covered = [
        (pixels(name) != pixels(name)[0, 0]).any(axis=2).sum() for name in ("a.png", "b.png")
    ]
    assert covered[0] == pytest.approx(covered[1], rel=0.1)


@pytest.mark.parametrize("inside", [np.where(ball(0, 4), 110, 100), 500 + NOISE])
def test_the_background_of_a_mask_is_no_padding(inside):
    np.save("a.npy", np.where(ball(0, 12), np.where(ball(0, 11), inside, inside - 60), -50.0))
    assert report("view a.npy a.png")["window"][0] == -50


@pytest.mark.parametrize("centre, floor", [(0, -1), (0, -0.3), (-16, -1)])
def test_the_trough_of_a_signed_field_is_no_padding(centre, floor):
    def bump(at):
        return np.exp(-((X - at) ** 2 + (Y - at) ** 2 + Z**2) / 2)

    field = np.maximum(bump(8) - bump(centre), floor)
    np.save("a.npy", field.astype("f4"))
    low = np.sort(field[16].ravel())[32 * 32 // 500]
    assert low < -0.29
    assert report("view a.npy a.png --axis z")["window"][0] == pytest.approx(low)


def test_a_public_scan_with_padding():
    path = Path(os.environ.get("VOXSLAB_TEST_VOLUMES", "absent")) / "nrrd" / "CTChest4.nrrd"
    if not path.exists():
        pytest.skip("VOXSLAB_TEST_VOLUMES does not name the public files")
    assert -1100 < report("view", path, "a.png")["window"][0] < -950
    cast = report("view", path, "a.png", *RAYCAST.split())
    assert -900 < cast["opacity"][0] < cast["opacity"][1] < -100  # Between air and fat.


def save_two_balls(brightness):
    np.save("a.npy", np.stack([80 * ball(-8, 6), brightness * ball(8, 6)], axis=3).astype("f4"))


@slow
@pytest.mark.parametrize("kind", ["--axis z", "--picture maximum", RAYCAST])
def test_a_dim_channel_gets_its_own_window(kind):
    save_two_balls(80)
    assert report(f"view a.npy even.png {kind}")["channel_windows"] == []
    save_two_balls(10)
    assert report(f"view a.npy dim.png {kind}")["channel_windows"] == [[0, 80], [0, 10]]
    assert_allclose(pixels("dim.png"), pixels("even.png"), atol=2)

    printed = re.search(r"window +(\S+)", voxslab(f"view a.npy dim.png {kind}").stdout)[1]
    assert printed == "0,80/0,10"
    voxslab(f"view a.npy given.png {kind} --window {printed}")
    assert_allclose(pixels("given.png"), pixels("dim.png"))


def test_one_given_window_serves_all_channels():
    save_two_balls(10)
    assert report("view a.npy a.png --axis z --window 0,80")["channel_windows"] == []
    assert (pixels("a.png") == [32, 0, 32]).all(axis=2).any()


@pytest.mark.parametrize("text", ["0,1/", "0,1/2,1", "0,1/0,1/0,1/0,1", "0/1"])
def test_wrong_windows(text):
    assert "each of up to three" in voxslab("view a.npy a.png --window", text, status=2).stderr


def test_a_resumed_series_keeps_the_windows():
    save_two_balls(10)
    Path("fade.cl").write_text("stencil fade(inout float2 u) { u *= 0.5f; }")
    line = "run fade.cl --in u=a.npy --every 1 --axis z --out u=s.png --checkpoint saved --resume"
    voxslab(f"{line} --steps 1")
    voxslab(f"{line} --steps 2")
    for colour in [0, 128, 0], [128, 0, 128]:
        assert (pixels("s_000002.png") == colour).all(axis=2).any()
