"""Compares `voxslab filter` with scipy.ndimage.

Shapes, data and parameters are random. $VOXSLAB_TEST_SEED picks other ones, and
$VOXSLAB_TEST_ALL_RULES=1 tries every operation under every boundary rule, which takes minutes.
"""

import os

import numpy as np
import pytest
from harness import SEED, voxslab

ndimage = pytest.importorskip("scipy.ndimage")

RULES = ["reflect", "nearest", "mirror", "wrap", "constant"]
rng = np.random.default_rng(SEED)


def xyz(numbers):
    return ",".join(str(n) for n in reversed(np.asarray(numbers).tolist()))


# Each of these takes an array and SciPy's mode and cval, and returns a word and its result.
# Every new rule or reach costs a compilation, so reaches stay in ranges that share a program.


def gaussian(a, **rule):
    sigma = rng.uniform(0.65, 1.1, a.ndim)
    return f"gaussian:{xyz(sigma)}", ndimage.gaussian_filter(a, sigma, **rule)


def wide_gaussian(a, **rule):
    sigma = [0] * (a.ndim - 1) + [rng.uniform(33, 40)]
    return f"gaussian:{xyz(sigma)}", ndimage.gaussian_filter(a, sigma, **rule)


def uniform(a, **rule):
    size = rng.integers(6, 10, a.ndim)
    return f"uniform:{xyz(size)}", ndimage.uniform_filter(a, size, **rule)


def median(a, **rule):
    size = rng.permutation([2, 3, rng.integers(1, 4)])[: a.ndim]
    return f"median:{xyz(size)}", ndimage.median_filter(a, size, **rule)


def minimum(a, **rule):
    size = rng.permutation([1, rng.integers(2, 7), rng.integers(1, 7)])[: a.ndim]
    return f"minimum:{xyz(size)}", ndimage.minimum_filter(a, size, **rule)


def maximum(a, **rule):
    size = int(rng.integers(2, 6))
    return f"maximum:{size}", ndimage.maximum_filter(a, size, **rule)


def laplace(a, **rule):
    return "laplace", ndimage.laplace(a, **rule)


def gradient(a, **rule):
    slopes = [ndimage.correlate1d(a, [-0.5, 0, 0.5], axis, **rule) for axis in range(a.ndim)]
    return "gradient", np.sqrt(sum(slope**2 for slope in slopes))


def weights(dimensions):
    # SciPy is wrong once the reach is four times an axis's length, so the reach stays below 4.
    values = rng.uniform(-1, 1, rng.permutation([2, 3, 4])[:dimensions])
    values /= np.abs(values).sum()
    np.save("weights.npy", values)
    return values


def correlate(a, **rule):
    return "correlate:weights.npy", ndimage.correlate(a, weights(a.ndim), **rule)


def convolve(a, **rule):
    return "convolve:weights.npy", ndimage.convolve(a, weights(a.ndim), **rule)


def zoom(a, order, name):
    factor = rng.choice([0.5, 0.7, 1, 1.5, 2, 2.6], a.ndim)
    factor[np.array(a.shape) == 1] = 2
    # In its default mode, SciPy gives 0 for the last sample at some sizes.
    return f"zoom:{xyz(factor)}{name}", ndimage.zoom(a, factor, order=order, mode="nearest")


def zoom_linear(a, **_):
    return zoom(a, 1, "")


def zoom_nearest(a, **_):
    return zoom(a, 0, ":nearest")


def affine(a, order, name, mode, cval):
    matrix = np.eye(a.ndim) + rng.uniform(-0.4, 0.4, (a.ndim, a.ndim))
    offset = rng.uniform(-3, 3, a.ndim)
    shape = tuple(rng.integers(1, 12, a.ndim))
    mode = {"wrap": "grid-wrap", "constant": "grid-constant"}.get(mode, mode)
    rows = ",".join(f"{xyz(row)},{shift}" for row, shift in zip(matrix[::-1], offset[::-1]))
    word = f"affine:{rows}:{name}:{xyz(shape).replace(',', 'x')}"
    return word, ndimage.affine_transform(a, matrix, offset, shape, None, order, mode, cval)


def affine_linear(a, **rule):
    return affine(a, 1, "linear", **rule)


def affine_nearest(a, **rule):
    return affine(a, 0, "nearest", **rule)


def crop(a, **_):
    starts = [rng.integers(0, n) for n in a.shape]
    ranges = [slice(start, rng.integers(start, n) + 1) for start, n in zip(starts, a.shape)]
    return "crop:" + ",".join(f"{r.start}:{r.stop}" for r in ranges[::-1]), a[tuple(ranges)]


EXACT = {median, minimum, maximum, zoom_nearest, affine_nearest, crop}


def random_shape(kind):
    nz, ny, nx = (int(n) for n in rng.integers(2, [9, 12, 40]))
    return {"3D": (nz, ny, nx), "2D": (ny, nx), "1D": (nx,), "slice": (1, ny, nx)}[kind]


def cases():
    for mode in RULES:
        yield from ((operation, mode, "3D") for operation in (gaussian, median))
        yield gaussian, mode, "2D"
    yield gaussian, "constant", "slice"
    yield gaussian, "constant", "1D"
    yield laplace, "constant", "slice"
    yield from ((op, "constant", "2D") for op in (laplace, minimum, affine_linear))
    for kind in ("3D", "3D", "2D", "1D", "slice"):
        yield from ((op, "constant", kind) for op in (zoom_linear, zoom_nearest, crop))

    others = [wide_gaussian, uniform, minimum, maximum, laplace, gradient, correlate, convolve]
    others += [affine_linear, affine_nearest]
    if os.environ.get("VOXSLAB_TEST_ALL_RULES"):
        for operation in [gaussian, median, *others]:
            for kind in ("3D", "2D", "slice"):
                yield from ((operation, mode, kind) for mode in RULES)
    else:
        yield from ((op, RULES[(SEED + i) % 5], "3D") for i, op in enumerate(others))


@pytest.mark.parametrize("operation, mode, kind", list(cases()))
def test_equals_scipy(operation, mode, kind):
    data = rng.uniform(-100, 400, random_shape(kind)).astype(np.float32)
    cval = int(rng.integers(-100, 400))
    word, want = operation(data.astype(np.float64), mode=mode, cval=cval)
    print(f"seed {SEED}: {word} on {data.shape}")
    np.save("in.npy", data)
    boundary = f"constant:{cval}" if mode == "constant" else mode
    voxslab(f"filter in.npy out.npy {word} --boundary {boundary}")
    got = np.load("out.npy")
    assert got.shape == (1,) * (3 - want.ndim) + want.shape
    assert np.abs(got - want).max() <= (0 if operation in EXACT else 1e-5 * np.ptp(data))
