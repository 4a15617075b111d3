"""Compares the examples that are whole solvers with independent answers. Arrays are [z, y, x]."""

import numpy as np
import pytest
from harness import skip_on_an_interpreter, skip_without_double, slow
from numpy.testing import assert_allclose, assert_array_less
from running import run

fft = pytest.importorskip("scipy.fft")
integrate = pytest.importorskip("scipy.integrate")
linalg = pytest.importorskip("scipy.sparse.linalg")
ndimage = pytest.importorskip("scipy.ndimage")
sparse = pytest.importorskip("scipy.sparse")


def watched(result, name):
    return np.array([look["value"] for look in result["watch"] if look["name"] == name])


@pytest.mark.parametrize("lined", [0, 2])
@slow
def test_lbm_gives_poiseuilles_profile(lined):
    """The channel's walls are the volume's faces, or a mask that is `lined` voxels thick."""
    skip_on_an_interpreter()
    solid = np.full((8, 10 + 2 * lined, 12), 255, "u1")
    solid[:, lined : lined + 10] = 0
    viscosity = 3**0.5 / 12  # At which bounce-back puts a wall exactly between two voxels.
    options = f"--steps 1200 --set viscosity={viscosity} --set force=1e-4"
    velocity = run("lbm", options, "velocity", solid=solid)["velocity"]
    y = np.arange(10) + 0.5
    exact = np.zeros_like(velocity)
    exact[:, lined : lined + 10, :, 0] = (1e-4 / (2 * viscosity) * y * (10 - y))[:, None]
    assert_allclose(velocity, exact, atol=1e-4 * exact.max())


@slow
def test_lbm_goes_round_a_ball_and_leaves_a_wake():
    skip_on_an_interpreter()
    solid = run("ball", "--size 33x14x14", "solid")["solid"].astype("u1")
    velocity = run("lbm", "--steps 3000 --set force=5e-5", "velocity", solid=solid)["velocity"]
    along = velocity[..., 0]
    assert solid.any() and not velocity[solid > 0].any()
    flux = along.sum(axis=(0, 1))
    assert_allclose(flux, flux.mean(), rtol=0.005)
    assert_allclose(along, along[::-1, ::-1], atol=1e-5)
    ahead, behind, beside = along[7, 7, 8 - 4], along[7, 7, 8 + 4], along[0, 7, 8]
    assert behind < 0.5 * ahead < 0.5 * beside


def steady_concentration(pores):
    """Solves directly for the concentration in the pores that reach either face along x."""
    labels, _ = ndimage.label(pores)
    is_open = pores & np.isin(labels, labels[..., [0, -1]])
    number = np.cumsum(is_open).reshape(pores.shape) - 1
    links = sparse.lil_matrix((is_open.sum(),) * 2)
    for axis in range(3):
        opened, numbered = np.moveaxis(is_open, axis, 0), np.moveaxis(number, axis, 0)
        both = opened[:-1] & opened[1:]
        links[numbered[:-1][both], numbered[1:][both]] = 1
    x = np.nonzero(is_open)[2]
    inlet, outlet = 1.0 * (x == 0), 1.0 * (x == pores.shape[2] - 1)
    matrix = sparse.csgraph.laplacian(links + links.T) + sparse.diags(inlet + outlet)
    c = np.zeros(pores.shape)
    c[is_open] = linalg.spsolve(matrix.tocsc(), inlet)
    return c, is_open


def test_tortuosity_agrees_with_a_sparse_solver():
    skip_on_an_interpreter()
    skip_without_double()
    solid = run("rock", "--size 22x20x18", "solid")["solid"].astype("u1") * 255
    solid[4:9, 4:9, 4:9] = 255
    solid[5:8, 5:8, 5:8] = 0  # A closed pore.
    result = run("tortuosity", "", "c", solid=solid)
    c, is_open = steady_concentration(solid == 0)
    assert not is_open[6, 6, 6]
    assert result["converged"] and result["scalars"]["residual"] < 1e-10
    assert_allclose(result["c"], c, atol=1e-8)
    inflow = (1 - c[..., 0])[is_open[..., 0]].sum()
    tortuosity = np.mean(solid == 0) / (inflow * (22 + 1) / (20 * 18))
    assert 1.2 < tortuosity < 10
    assert_allclose(result["scalars"]["tortuosity"], tortuosity, rtol=1e-7)
    assert sum(stage["schedule"] != "once" for stage in result["stages"]) == 3


@slow
def test_tortuosity_of_straight_pores_and_of_none_that_lead_through():
    skip_without_double()
    solid = np.ones((18, 20, 22), "u1")
    assert run("tortuosity", "", finite=False, solid=solid)["scalars"]["porosity"] == 0
    solid[::3, 2:5] = 0
    assert_allclose(run("tortuosity", "", solid=solid)["scalars"]["tortuosity"], 1, rtol=1e-8)
    solid[..., 9] = 1
    scalars = run("tortuosity", "", finite=False, solid=solid)["scalars"]
    assert scalars["diffusivity"] == 0 and scalars["tortuosity"] is None  # JSON has no infinity.


@slow
def test_multigrid_converges_as_fast_at_any_size():
    skip_on_an_interpreter()
    skip_without_double()
    factors = []
    for n in (16, 33, 50, 64):
        result = run("multigrid", f"--size {n} --watch rr --watch-every 1", "u f")
        residuals = np.sqrt(watched(result, "rr"))
        factors.append(residuals[-1] / residuals[-2])
        assert result["converged"] and result["steps"] <= 10
        # These sines are zero at the walls, and are the eigenvectors of the differences.
        along = (2 * n * np.sin(np.pi * np.arange(1, n + 1) / (2 * n))) ** 2
        exact = fft.idstn(fft.dstn(result["f"]) / sum(np.ix_(along, along, along)))
        assert exact.max() > 0.1
        assert_allclose(result["u"], exact, atol=1e-9)
    assert_array_less(factors, 0.13)
    assert_allclose(factors, np.mean(factors), rtol=0.1)


def cahn_hilliard_rate(c):
    return ndimage.laplace(c**3 - c - ndimage.laplace(c, mode="wrap"), mode="wrap")


@slow
def test_cahn_hilliard_takes_numpys_steps():
    options = "--size 12x10x8 --seed 5 --set mean=0.1"
    c = run("cahn_hilliard", f"{options} --until none --steps 0", "c")["c"]
    assert_allclose([c.mean(), c.std()], 0.1, atol=0.01)
    options += " --set end=0.5 --set wanted=0.1 --watch dt --watch-every 1"
    result = run("cahn_hilliard", options, "c")
    t, wanted, rejected = 0, 0.1, 0
    for dt in watched(result, "dt")[-result["steps"] :]:
        assert_allclose(dt, min(wanted, 0.5 - t), rtol=1e-3, atol=1e-6)
        k1 = cahn_hilliard_rate(c)
        k2 = cahn_hilliard_rate(c + dt / 2 * k1)
        k3 = cahn_hilliard_rate(c + 3 * dt / 4 * k2)
        third = c + dt * (2 / 9 * k1 + 1 / 3 * k2 + 4 / 9 * k3)
        second = c + dt * (7 / 24 * k1 + k2 / 4 + k3 / 3 + cahn_hilliard_rate(third) / 8)
        error = abs(third - second).max()
        c, t, rejected = (third, t + dt, rejected) if error <= 1e-3 else (c, t, rejected + 1)
        wanted = dt * np.clip(0.9 * np.cbrt(1e-3 / error), 0.2, 2)
    assert result["scalars"]["t"] == 0.5
    assert result["scalars"]["rejected"] == rejected > 0
    assert_allclose(result["c"], c, atol=1e-6)


@slow
def test_cahn_hilliard_separates_as_scipy_does_and_keeps_its_mass():
    skip_on_an_interpreter()
    options = "--size 12x10x8 --seed 5 --set mean=0.1"
    start = run("cahn_hilliard", f"{options} --until none --steps 0", "c")["c"]
    end = run("cahn_hilliard", f"{options} --set end=40", "c")["c"]
    exact = integrate.solve_ivp(
        lambda _, c: cahn_hilliard_rate(c.reshape(start.shape)).ravel(),
        (0, 40),
        start.ravel(),
        t_eval=[40],
        rtol=1e-6,
        atol=1e-8,
    ).y.reshape(start.shape)
    assert end.min() < -0.8 and end.max() > 0.8
    assert_allclose(end, exact, atol=2e-3)
    assert_allclose(end.mean(), start.mean(), atol=1e-6)
