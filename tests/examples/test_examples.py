"""Compares the examples with independent answers.

Arrays are indexed [z, y, x], and the channels of a vector are x, y, z.
"""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import skip_on_an_interpreter, skip_without_double, slow
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from running import EXAMPLES, run

ndimage = pytest.importorskip("scipy.ndimage")
optimize = pytest.importorskip("scipy.optimize")

SIMULATIONS = ["heat", "gray_scott", "wave", "maxwell", "smoke"]
SIMULATIONS += ["lbm", "tortuosity", "multigrid", "cahn_hilliard"]


def test_heat_decays_as_its_fourier_series():
    start = run("heat", "--size 24x20x16 --steps 0", "u")["u"]
    end = run("heat", "--size 24x20x16 --steps 60", "u")["u"]
    # Insulating walls make the box one octant of a periodic one.
    periodic = np.pad(start, [(0, n) for n in start.shape], "symmetric")
    waves = np.ix_(*(np.fft.fftfreq(n) for n in periodic.shape))
    decay = 1 - 0.1 * sum(4 * np.sin(np.pi * k) ** 2 for k in waves)
    exact = np.fft.ifftn(np.fft.fftn(periodic) * decay**60).real
    assert start.max() == 100
    assert_allclose(end, exact[:16, :20, :24], atol=1e-4)


def test_gray_scott_follows_a_numpy_model():
    skip_on_an_interpreter()
    start = run("gray_scott", "--size 30x26x22 --steps 0", "u v")
    end = run("gray_scott", "--size 30x26x22 --steps 200", "u v")
    u, v = start["u"], start["v"]
    for _ in range(200):
        u, v = (
            u + 0.14 * ndimage.laplace(u) - u * v**2 + 0.046 * (1 - u),
            v + 0.07 * ndimage.laplace(v) + u * v**2 - (0.046 + 0.065) * v,
        )
    assert v.max() > 0.2
    assert_allclose([end["u"], end["v"]], [u, v], atol=1e-4)


def test_gray_scott_fills_the_box_with_a_pattern():
    skip_on_an_interpreter()
    v = run("gray_scott", "--size 40 --steps 4000", "v")["v"]
    octants = v.reshape(2, 20, 2, 20, 2, 20)
    assert_array_less(0.08, octants.std(axis=(1, 3, 5)))
    power = np.abs(np.fft.fftn(v - v.mean())) ** 2
    frequency = np.sqrt(sum(k**2 for k in np.ix_(*[np.fft.fftfreq(40)] * 3)))
    assert_array_less(0.6, power[(frequency > 1 / 16) & (frequency < 1 / 8)].sum() / power.sum())


@slow
def test_wave_is_of_eighth_order():
    k = 2 * np.pi / np.array([8, 7, 9])
    start = np.cos(np.tensordot(k, np.indices((24, 24, 24)), 1))
    end = run("wave", "--set inside=0.4 --set sponge=1", "p", p=start, previous=start)["p"]
    inner = np.s_[4:-4, 4:-4, 7:-4]  # Clear of the walls and the source.
    laplacian = (end - start)[inner] / 0.4**2
    # The tolerance is the leading error term. A 6th-order stencil's would be 9 times as large.
    assert_allclose(laplacian, -(k @ k) * start[inner], atol=np.sum(k**10) / 3150 + 5e-6)


@slow
def test_wave_arrives_on_time_and_leaves():
    skip_on_an_interpreter()
    options = "--size 104x80x80 --set inside=0.4 --steps 400 --every 100"
    run("wave", options, "p")
    z, y, x = np.indices((80, 80, 104))
    distance = np.sqrt((x - 26) ** 2 + (y - 40) ** 2 + (z - 40) ** 2)
    inner = np.s_[20:-20, 20:-20, 20:-20]
    ahead = x[inner] > 36
    r, pulse = distance[inner][ahead], np.load("p_000100.npy")[inner][ahead]

    def spherical_wave(r, time, strength):
        phase = np.pi * ((time - r / 0.4) / 25 - 1.5)
        return strength * (1 - 2 * phase**2) * np.exp(-(phase**2)) / (4 * np.pi * r)

    (time, strength), _ = optimize.curve_fit(spherical_wave, r, pulse, (100, 1))
    assert_allclose(time, 100, atol=0.4)
    assert_allclose(strength, 1, atol=0.02)

    # By step 300 the pulse has left, and all that remains is echo.
    def echo():
        return max(np.abs(np.load(f"p_000{step}.npy")[inner]).max() for step in (300, 400))

    absorbed = echo()
    run("wave", options + " --set sponge=0.001", "p")
    assert_array_less(absorbed, 0.03 * echo())
    assert_array_less(absorbed, 0.03 * pulse.max())


@slow
def test_maxwell_rings_at_the_cavitys_resonances():
    skip_on_an_interpreter()
    looks = run("maxwell", "--size 20x16x12 --steps 4000 --watch e --watch-every 4")["watch"]
    # The sum of e.z sees the modes that are odd along x and y, and even along z.
    signal = np.array([look["sum"] for look in looks if look["channel"] == 2])[20:]
    spectrum = np.abs(np.fft.rfft(signal * np.hanning(len(signal)), 1 << 18))
    omega = 2 * np.pi * np.fft.rfftfreq(1 << 18, 4)
    for mode in ((1, 1), (3, 1), (1, 3)):
        k = np.pi * np.array(mode) / (20, 16)
        in_nature = 0.5 * np.linalg.norm(k)
        on_the_grid = 2 * np.arcsin(0.5 * np.linalg.norm(np.sin(k / 2)))
        near = np.abs(omega / in_nature - 1) < 0.1
        found = omega[near][spectrum[near].argmax()]
        assert_allclose(found, in_nature, rtol=0.012)
        assert_allclose(found, on_the_grid, rtol=2e-4)
    assert_allclose(signal[-400:].std(), signal[:400].std(), rtol=0.03)  # The walls lose nothing.


def upper_faces(velocity):
    padded = np.pad(velocity, [(0, 1)] * 3 + [(0, 0)])
    faces = padded[:-1, :-1, 1:, 0], padded[:-1, 1:, :-1, 1], padded[1:, :-1, :-1, 2]
    return np.stack(faces, axis=-1)


@slow
def test_smoke_rises_and_its_divergence_falls():
    skip_on_an_interpreter()
    end = run("smoke", "--size 20x20x30 --steps 40", "velocity divergence smoke")
    after = (upper_faces(end["velocity"]) - end["velocity"]).sum(axis=-1)
    assert_array_less(np.linalg.norm(after), 0.05 * np.linalg.norm(end["divergence"]))
    # Smoke has risen from the vent, which ends at z = 3.
    assert_array_less(0.1, end["smoke"][10].max())
    assert 0 <= end["smoke"].min() <= end["smoke"].max() <= 1 + 1e-6


@slow
def test_smoke_advection_keeps_its_reach_in_a_gale():
    skip_on_an_interpreter()
    rng = np.random.default_rng(1)
    velocity, smoke = rng.normal(0, 4, (48, 12, 16, 3)), rng.random((48, 12, 16))
    inputs = {"velocity": velocity, "smoke": smoke}
    whole = run("smoke", "--kernel advect --checked", "velocity smoke", **inputs)
    back = np.clip(-0.5 * (velocity + upper_faces(velocity)), -1.99, 1.99)
    origins = np.indices(smoke.shape) + np.moveaxis(back, -1, 0)[::-1]
    expected = ndimage.map_coordinates(np.pad(smoke, 2, "symmetric"), origins + 2, order=1)
    assert_allclose(whole["smoke"][3:], expected[3:], atol=1e-5)  # Above the vent.

    split = run("smoke", "--kernel advect --max-alloc 64K", "velocity smoke", **inputs)
    assert split["slabs"] > 1
    assert_array_equal(split["velocity"], whole["velocity"])
    assert_array_equal(split["smoke"], whole["smoke"])


@slow
@pytest.mark.parametrize("example", SIMULATIONS)
def test_the_commands_at_the_top_work_and_are_in_the_readme(example):
    readme = (EXAMPLES / "README.md").read_text()
    source = (EXAMPLES / f"{example}.cl").read_text()
    if "double" in source:
        skip_without_double()
    for command in re.findall(r"voxslab run (?:.*\\\n)*.*", source):
        assert command.replace("\n//     ", "\n") in readme, command
        _, _, path, *options = command.replace("\\\n//", "").split()
        options = re.sub(r"--size \S+", "--size 22x20x18", " ".join(options))
        options = re.sub(r"--steps \S+", "", options) + " --pixels 64" * (".png" in options)
        run(Path(path).stem, options)
    assert Path(f"{example}.png").read_bytes().startswith(b"\x89PNG")
