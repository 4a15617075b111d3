"""Checks what the C programs of examples/ print."""

import os
import re
from types import SimpleNamespace

import numpy as np
import pytest
from harness import BUILD, ROOT, run, skip_on_an_interpreter, slow


def test_smallest():
    done = run(BUILD / "examples" / "smallest")
    # A step keeps 2/8 and gives 1/8 to each of six neighbours, which give 1/8 of that back.
    assert float(done.stdout) == 1000 * ((2 / 8) ** 2 + 6 / 8**2), done.stdout


def run_opengl_example(name, *arguments):
    skip_on_an_interpreter()  # Besides, Oclgrind's LLVM crashes in a process with Mesa's.
    program = BUILD / "examples" / name
    if not program.exists():
        pytest.skip(f"{name} was not built")
    done = run(program, *arguments, status=None)
    if "no OpenGL:" in done.stderr and "VOXSLAB_TEST_GL" not in os.environ:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stderr
    return done


def spread_triangle():
    laplace = pytest.importorskip("scipy.ndimage").laplace
    y, x = np.mgrid[:48, :64] + 0.5  # No pixel's centre lies on an edge.
    u = np.zeros((16, 48, 64))
    u[8] = 100 * ((x > 16) & (y > 12) & ((x - 16) / 32 + (y - 12) / 24 < 1))
    for _ in range(20):
        u += 0.1 * laplace(u, mode="reflect")
    return u


def test_opengl_host():
    done = run_opengl_example("opengl_host", ROOT / "examples" / "heat.cl")
    want = spread_triangle()
    for api in ["OpenGL", "OpenCL"]:
        line = re.search(rf"{api}: (\S+) at \((\d+), (\d+), (\d+)\)", done.stdout)
        assert line, done.stdout
        value = want[int(line[4]), int(line[3]), int(line[2])]
        assert value > 1 and abs(float(line[1]) - value) < 1e-4, f"{line[0]}, not {value}"


# The wind tunnel's scene. Places are complex numbers, x + iy, and so are velocities.
FRAMES, WIND, SPIN = 30, 0.08, 0.0015
PLACES = np.arange(400) + 0.5 + 1j * (np.arange(140)[:, None] + 0.5)
FROM_POST, POST_RADIUS = PLACES - (60 + 72j), 11


@pytest.fixture(scope="module", name="tunnel")
def run_wind_tunnel(tmp_path_factory):
    """The last frame, with speeds as fractions of the wind's."""
    folder = tmp_path_factory.mktemp("tunnel")
    picture, velocity = folder / "tunnel.png", folder / "velocity.npy"
    kernels = ROOT / "examples" / "wind_tunnel" / "flow.cl"
    done = run_opengl_example("wind_tunnel_headless", kernels, str(FRAMES), picture, velocity)
    flow = np.load(velocity)[0] @ [1, 1j] / WIND
    return SimpleNamespace(flow=flow, picture=picture, printed=done.stdout)


@slow
def test_wind_goes_around_the_post(tunnel):
    flow, distance = tunnel.flow, abs(FROM_POST)
    assert abs(flow[distance < POST_RADIUS]).max() < 1e-5
    skin = (distance > POST_RADIUS) & (distance < POST_RADIUS + 1)
    assert abs((flow * distance / FROM_POST).real[skin]).max() < 0.1, "it passes through"

    # Ahead of the post and its boundary layer, viscosity hardly matters: this is potential flow.
    ahead = (FROM_POST.real < -POST_RADIUS - 3) & (distance < 3 * POST_RADIUS)
    potential = np.conj(1 - (POST_RADIUS / FROM_POST) ** 2)
    assert abs(potential - 1)[ahead].max() > 0.5
    assert abs(flow - potential)[ahead].max() < 0.15
    assert flow[72, 80].real < -0.3, "the wake does not flow back"
    assert abs(flow.real.mean(axis=0) - 1).max() < 0.06, "the cross-sections pass different amounts"


@slow
def test_paddle_pushes_the_fluid(tunnel):
    # In the paddle's own axes, as it was drawn before the last frame's 20 steps.
    turn = np.exp(1j * SPIN * 20 * (FRAMES - 1))
    place, flow = (PLACES - (250 + 70j)) / turn, tunnel.flow / turn
    slip = flow - 1j * SPIN / WIND * place
    distance = abs(place - place.real.clip(-20, 20))
    assert abs(slip[distance < 3.99]).max() < 1e-5
    faces = (distance > 4.01) & (distance < 5) & (abs(place.real) < 17)
    spin = np.polyfit(place.real[faces], flow.imag[faces], 1)[0] * WIND
    assert spin == pytest.approx(SPIN, rel=0.1)


@slow
def test_picture_shows_the_last_frame(tunnel):
    pixels = np.asarray(pytest.importorskip("PIL.Image").open(tunnel.picture))[::-1]
    red, _, blue = pixels.reshape(140, 2, 400, 2, 3).mean(axis=(1, 3)).transpose(2, 0, 1)
    post = abs(FROM_POST) < POST_RADIUS - 2
    assert (red[post] == 153).all() and (blue[post] == 153).all()
    curl = np.gradient(tunnel.flow.imag, axis=1) - np.gradient(tunnel.flow.real, axis=0)
    wake = (abs(FROM_POST) > POST_RADIUS + 2) & (abs(FROM_POST) < 50) & (abs(curl) > 0.05)
    assert (curl[wake] > 0).sum() > 100 and (curl[wake] < 0).sum() > 100
    assert (np.sign(red - blue) == np.sign(curl))[wake].mean() > 0.99


@slow
def test_only_copies_through_the_host_cross_the_bus(tunnel):
    floats = 0
    for name, channels in [("Obstacles", 4), ("Velocity", 2)]:
        line = re.search(rf"{name}: copied (on the card|(through the host): \S)", tunnel.printed)
        assert line, tunnel.printed
        floats += channels * PLACES.size if line[2] else 0
    assert f"\n{4 * floats * FRAMES} bytes crossed the bus in {FRAMES} frames" in tunnel.printed
