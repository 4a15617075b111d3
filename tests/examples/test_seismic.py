"""Compares examples/seismic.cl with the Green's function of a half-space."""

from itertools import product

import numpy as np
from harness import ROOT, report, skip_on_an_interpreter

EXAMPLE = ROOT / "examples" / "seismic.cl"
INPUTS = ROOT / "examples" / "seismic"
SPEED = 0.3


def corners(point):
    """The voxels that a point stands for, with their weights."""
    for offset in product((0, 1), repeat=3):
        voxel = np.floor(point) + offset
        yield voxel, np.prod(1 - abs(voxel - point))


def pressure(shot, receiver, steps, echo=-1):
    """The direct wave, and that of the shot's image in the surface at z = -0.5."""
    # Second differences in time see the angular frequency w as 2 sin(w / 2).
    k = 2 * np.sin(np.pi * np.fft.rfftfreq(1024)) / SPEED
    green = 0
    for (source, a), (voxel, b) in product(corners(shot), corners(receiver)):
        for sign, origin in (1, source), (echo, source * (1, 1, -1) - (0, 0, 1)):
            r = np.linalg.norm(voxel - origin)
            green += sign * a * b * np.exp(-1j * k * r) / (4 * np.pi * SPEED**2 * r)
    wavelet = np.fft.rfft(np.load(INPUTS / "wavelet.npy"), 1024)
    return np.fft.irfft(green * wavelet)[1 : steps + 1]


def shoot(options, shot, receivers):
    source = f"p={shot}:{INPUTS / 'wavelet.npy'}"
    report(f"run {options}", EXAMPLE, "--source", source, "--probe", f"p={receivers}:gather.npy")
    return np.load("gather.npy")


def test_the_traces_follow_the_greens_function():
    skip_on_an_interpreter()
    shot = np.array([33.3, 35.5, 6.25])
    receivers = np.array([(x, 36.2, z) for x in (42, 47.5, 52.75) for z in (1.5, 4, 17.3)])
    np.save("shot.npy", shot)
    np.save("receivers.npy", receivers)
    gather = shoot(f"--size 84x72x52 --steps 190 --set lower={SPEED}", "shot.npy", "receivers.npy")
    assert gather.shape == (190, 9)
    for trace, receiver in zip(gather.T, receivers, strict=True):
        exact = pressure(shot, receiver, 190)
        assert abs(trace - exact).max() < 0.015 * abs(exact).max()
        assert abs(trace - pressure(shot, receiver, 190, echo=0)).max() > 0.3 * abs(exact).max()


def test_the_examples_own_shot_reaches_its_receivers():
    skip_on_an_interpreter()
    gather = shoot("--size 240x44x28 --steps 70", INPUTS / "shot.npy", INPUTS / "receivers.npy")
    nearest = np.load(INPUTS / "receivers.npy")[abs(gather).max(axis=0).argmax()]
    assert gather.shape == (70, 400)
    assert nearest[0] == np.load(INPUTS / "shot.npy")[0]
