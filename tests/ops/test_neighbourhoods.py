"""Footprints, origins, ranks, derivatives and morphology against SciPy, whole and in slabs."""

import numpy as np
import pytest
from calls import CONSTANTS, Context
from harness import SEED, report, skip_without_double, slow, voxslab
from scipy import ndimage
from voxslab import Error

LIMITS = {"whole": {}, "split": {"max_alloc": 16_000}, "streamed": {"max_memory": 50_000}}
MODES = ["reflect", "nearest", "mirror", "wrap", "constant"]
TYPES = ["float32", "uint8", "int16"]  # These share programs.
GREY = {
    "erode": ndimage.grey_erosion,
    "dilate": ndimage.grey_dilation,
    "open": ndimage.grey_opening,
    "close": ndimage.grey_closing,
    "tophat": ndimage.white_tophat,
    "bottomhat": ndimage.black_tophat,
    "range": ndimage.morphological_gradient,
}
BINARY = {
    "binary-erode": ndimage.binary_erosion,
    "binary-dilate": ndimage.binary_dilation,
    "binary-open": ndimage.binary_opening,
    "binary-close": ndimage.binary_closing,
}


@pytest.fixture(scope="module")
def whole():
    with Context() as context:
        yield context


@pytest.fixture(scope="module", params=LIMITS)
def ctx(request, whole):
    if request.param == "whole":
        yield whole
        return
    with Context(**LIMITS[request.param]) as context:
        yield context


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)


def random_values(rng, dtype=None):
    """SciPy's own reflection fails where a window is several times as long as an axis."""
    shape = (rng.integers(3, 40), rng.integers(3, 10), rng.choice([5, 16, 33]))
    return rng.uniform(60, 190, shape).astype(dtype or rng.choice(TYPES))


def random_faces(rng):
    """A random boundary rule, as SciPy's arguments and as ours."""
    mode = rng.choice(MODES)
    rules = np.full(3, CONSTANTS[f"BOUNDARY_{mode.upper()}"], "uint32")
    return {"mode": mode, "cval": 100}, {"boundary": rules, "boundary_value": 100}


def random_window(rng, density=None):
    shape = (rng.integers(1, 5), rng.integers(1, 5), rng.choice([1, 2, 3, 4, 11]))
    footprint = rng.random(shape) < (density or rng.choice([0.2, 0.6, 0.95, 1]))
    footprint.flat[rng.integers(footprint.size)] = True
    origin = [int(rng.integers(-(n // 2), (n + 1) // 2)) for n in shape]
    ours = {"footprint": footprint.astype("uint8"), "size": shape[::-1], "origin": origin[::-1]}
    return {"footprint": footprint, "origin": tuple(origin)}, ours


def random_options(rng, density=None):
    faces, window = random_faces(rng), random_window(rng, density)
    return faces[0] | window[0], faces[1] | window[1]


def ball(*radii):
    """The radii are for z, y and x."""
    offsets = np.ogrid[tuple(slice(-int(r), int(r) + 1) for r in radii)]
    return sum((offset / (r or 1)) ** 2 for offset, r in zip(offsets, radii)) <= 1 + 1e-12


def apply(ctx, values, in_place=False, **op):
    source = ctx.volume(values)
    result = ctx.apply(source, source if in_place else None, **op)
    got = result.read()
    for volume in {source, result}:
        volume.destroy()
    return got


def assert_same(got, want):
    assert got.dtype == want.dtype
    np.testing.assert_array_equal(got, want)


def assert_close(got, want, scale=200):
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-5 * max(scale, np.abs(want).max()))


@slow
def test_extremes(ctx, rng):
    for n in range(30):
        values, (theirs, ours) = random_values(rng), random_options(rng)
        name = ("minimum", "maximum")[n % 2]
        want = getattr(ndimage, f"{name}_filter")(values, **theirs)
        assert_same(apply(ctx, values, n % 3 == 0, name=name, **ours), want)


def test_ranks(ctx, rng):
    for n in range(20):
        values, (theirs, ours) = random_values(rng), random_options(rng)
        taps = theirs["footprint"].sum()
        rank, share = (0, -1, rng.integers(-taps, taps))[n % 3], rng.choice([-20, 0, 33.3, 100])
        want = ndimage.median_filter(values, **theirs)
        assert_same(apply(ctx, values, name="median", **ours), want)
        want = ndimage.rank_filter(values, rank, **theirs)
        assert_same(apply(ctx, values, name="rank", rank=rank, **ours), want)
        want = ndimage.percentile_filter(values, share, **theirs)
        assert_same(apply(ctx, values, name="percentile", percentile=share, **ours), want)


def test_origins_of_sums(ctx, rng):
    for _ in range(15):
        values, (theirs, ours) = random_values(rng, "float32"), random_options(rng)
        weights = rng.uniform(-0.3, 0.3, theirs.pop("footprint").shape)
        for name in ("correlate", "convolve"):
            want = getattr(ndimage, name)(values, weights, **theirs)
            assert_close(apply(ctx, values, name=name, weights=weights, **ours), want)
        want = ndimage.uniform_filter(values, weights.shape, **theirs)
        assert_close(apply(ctx, values, name="uniform", **ours), want)


@pytest.mark.parametrize("name", GREY)
def test_grey_morphology(ctx, rng, name):
    for n in range(12):
        values, (theirs, ours) = random_values(rng), random_options(rng)
        if n % 2:
            theirs["structure"] = ours["weights"] = rng.integers(-9, 10, ours["size"][::-1]) * 1.0
        want = GREY[name](values.astype("float32"), **theirs)
        want = np.maximum(want, 0) if values.dtype == "uint8" else want  # SciPy's would wrap.
        assert_same(apply(ctx, values, n % 3 == 0, name=name, **ours), want.astype(values.dtype))


@pytest.mark.parametrize("dtype, base", [("uint32", 2**32 - 999), ("int64", -(2**62))])
def test_heights_are_exact_in_long_integers(whole, rng, dtype, base):
    for name in ("erode", "dilate", "close"):
        values, (theirs, ours) = random_values(rng, "int32"), random_window(rng)
        theirs["structure"] = ours["weights"] = rng.integers(-9, 10, ours["size"][::-1]) * 1.0
        want = GREY[name](values, **theirs).astype(dtype) + base
        assert_same(apply(whole, values.astype(dtype) + base, name=name, **ours), want)


def test_heights_saturate_or_give_reals(whole):
    options = {"size": (1, 1, 1), "weights": np.array([10.0])}
    values = np.array([[[3, 2**32 - 4]]], "uint32")
    assert apply(whole, values, name="erode", **options).tolist() == [[[0, 2**32 - 14]]]
    assert apply(whole, values, name="dilate", **options).tolist() == [[[13, 2**32 - 1]]]
    options["weights"] = np.array([0.5])
    got = apply(whole, np.full((1, 1, 1), 3, "uint8"), name="erode", **options)
    assert_same(got, np.full((1, 1, 1), 2.5, "float32"))


@slow
def test_sums_and_differences_wrap_round_on_request(ctx, rng):
    values = rng.integers(-(2**15), 2**15, (20, 19, 37)).astype("int16")
    options = {"size": (1, 1, 3), "weights": np.full(3, 9e3), "method": CONSTANTS["OVERFLOW_WRAP"]}
    upper = ndimage.maximum_filter1d(values + np.int16(9000), 3, 0)
    lower = ndimage.minimum_filter1d(values - np.int16(9000), 3, 0)
    assert_same(apply(ctx, values, name="range", **options), upper - lower)
    with pytest.raises(Error, match="whole weights"):
        apply(ctx, values, name="range", **options | {"weights": np.full(3, 0.5)})


def test_doubles_and_channels(whole, rng):
    skip_without_double()
    values = rng.normal(size=(6, 9, 41, 3))
    want = ndimage.grey_opening(values, footprint=ball(1, 2, 9)[..., None])
    assert_same(apply(whole, values, text="open:9,2,1"), want)


@pytest.mark.parametrize("radii", [(1, 1, 1), (2.5, 2.5, 2.5), (5, 5, 5), (0, 12, 20), (3, 0, 70)])
def test_balls(whole, rng, radii):
    values = rng.normal(size=(7, 30, 90)).astype("float32")
    want = ndimage.grey_erosion(values, footprint=ball(*radii))
    assert_same(apply(whole, values, name="erode", radii=radii[::-1]), want)


def test_footprints_pass_over_nans(whole):
    values = np.array([[[np.nan, np.nan, np.nan, 2, -0.0, 1, 0.0]]], "float32")
    options = {"size": (3, 1, 1), "footprint": np.array([1, 0, 1], "uint8")}
    got = apply(whole, values, name="minimum", **options).ravel()
    np.testing.assert_array_equal(got, [np.nan, np.nan, 2, 0, 1, 0, 0])
    assert np.signbit(got[3:]).tolist() == [True, False, True, False]


def test_maxima(ctx, rng):
    for dtype in TYPES:
        values = (random_values(rng, "int16") // 20 - 8).astype(dtype)
        want = (values == ndimage.maximum_filter(values, footprint=ball(2, 2, 2))) & (values != 0)
        assert_same(apply(ctx, values, name="maxima", radius=2), want.astype("uint8"))


@slow
def test_gaussian_derivatives(ctx, rng):
    for n in range(12):
        values, (theirs, ours) = random_values(rng, "float32"), random_faces(rng)
        sigma, orders = rng.uniform(0.6, 1.5, 3), rng.integers(0, 5, 3)
        ours["sigma"] = sigma[::-1]
        if n % 3 == 1:
            theirs["truncate"] = ours["truncate"] = rng.uniform(1, 5)
        elif n % 3 == 2:
            theirs["radius"] = rng.integers(0, 6, 3).tolist()
            ours["radii"] = np.add(theirs["radius"][::-1], 0.5)
        exact = values.astype("float64")
        want = ndimage.gaussian_filter(exact, sigma, orders, **theirs)
        assert_close(apply(ctx, values, name="gaussian", orders=orders[::-1], **ours), want, 2000)
        want = ndimage.gaussian_laplace(exact, sigma, **theirs)
        assert_close(apply(ctx, values, n % 2, name="log", **ours), want)
        want = ndimage.gaussian_gradient_magnitude(exact, sigma, **theirs)
        assert_close(apply(ctx, values, n % 2, name="gaussian-gradient", **ours), want)


def test_edges(ctx, rng):
    for n in range(12):
        values, (theirs, ours) = random_values(rng), random_faces(rng)
        name, axis = ("sobel", "prewitt")[n % 2], n % 3
        want = getattr(ndimage, name)(values.astype("float64"), 2 - axis, **theirs)
        assert_close(apply(ctx, values, name=name, axis=axis, **ours), want)


@pytest.mark.parametrize("name", BINARY)
def test_binary_morphology(ctx, rng, name):
    for n in range(10):
        field = ndimage.uniform_filter(random_values(rng, "float32"), 3)
        values = ((field > np.quantile(field, rng.uniform(0.1, 0.9))) * 3).astype(TYPES[n % 3])
        window, ours = random_window(rng, 0.3)
        structure, origin = window["footprint"], window["origin"]
        iterations, border = int(rng.choice([1, 2, 3, 20, -1])), int(rng.integers(2))
        if iterations < 0:
            centre = tuple(side // 2 + shift for side, shift in zip(structure.shape, origin))
            structure[centre] = ours["footprint"][centre] = 1
        elif n % 4 == 0:
            structure, origin = ndimage.generate_binary_structure(3, n // 4 + 1), 0
            ours = {"connectivity": (6, 18, 26)[n // 4]}
        mask = rng.random(values.shape) < 0.7 if n % 2 else None
        inputs = [] if mask is None else [ctx.volume(mask * np.float32(0.25))]
        options = {"origin": origin, "mask": mask, "border_value": border, "brute_force": True}
        want = BINARY[name](values, structure, iterations, **options)
        ours |= {"iterations": iterations, "boundary_value": border, "inputs": inputs}
        assert_same(apply(ctx, values, name=name, **ours), want.astype("uint8"))
        for volume in inputs:
            volume.destroy()


def test_structures_without_a_centre(whole):
    values = np.array([[[0, 0, 0, 1, 0, 0]]], "uint8")

    def run(name, *places):
        options = {"size": (3, 1, 1), "footprint": np.array(places, "uint8"), "iterations": -1}
        return apply(whole, values, name=name, **options)

    assert run("binary-erode", 0, 0, 0).all()
    assert not run("binary-dilate", 0, 0, 0).any()
    assert not run("binary-dilate", 1, 0, 0).any()
    with pytest.raises(Error, match="never settles"):
        run("binary-dilate", 1, 0, 1)


@slow
def test_small_windows_on_a_large_volume(whole, rng):
    """On a large volume, a small window gets a program of its own."""
    values = rng.integers(0, 256, (128, 128, 128), "uint8")
    footprint = np.array([[[1, 0, 1], [0, 1, 1]], [[0, 0, 0], [1, 0, 0]]], "uint8")
    ours = {"footprint": footprint, "size": (3, 2, 2), "origin": (1, -1, 0)}
    theirs = {"footprint": footprint, "origin": (0, -1, 1)}
    assert_same(apply(whole, values, name="dilate", **ours), ndimage.grey_dilation(values, **theirs))
    want = ndimage.rank_filter(values, 1, **theirs)
    assert_same(apply(whole, values, name="rank", rank=1, **ours), want)
    want = ndimage.minimum_filter1d(values, 4, origin=-2)
    assert_same(apply(whole, values, name="minimum", size=(4, 1, 1), origin=(-2, 0, 0)), want)


@pytest.mark.parametrize(
    "message, op",
    [
        ("origin in y is 1", {"name": "uniform", "size": (3, 2, 1), "origin": (1, 1, 0)}),
        ("all zeros", {"name": "erode", "size": (2, 1, 1), "footprint": np.zeros(2, "uint8")}),
        ("has 0 voxels", {"name": "median", "size": (2, 1, 1), "footprint": np.zeros(2, "uint8")}),
        ("rank is -4", {"name": "rank", "size": (3, 1, 1), "rank": -4}),
        ("percentile is 101", {"text": "percentile:101:3"}),
        ("write percentile:P:N", {"text": "percentile:50"}),
        ("NaN", {"name": "open", "size": (1, 1, 1), "weights": np.array([np.nan])}),
        ("needs a size, a radius", {"name": "close"}),
        ("radius in x is -1", {"name": "close", "radius": -1}),
        ("radius in x is 512", {"text": "open:512"}),
        ("voxels, and the limit", {"text": "open:500"}),
        ("runs along x", {"text": "open:75"}),
        ("order in z is 33", {"name": "gaussian", "sigma": (1, 1, 1), "orders": (0, 0, 33)}),
        ("truncate is -1", {"name": "gaussian", "sigma": (1, 1, 1), "truncate": -1}),
        ("radius in x is 5000", {"name": "log", "sigma": (1, 1, 1), "radii": (5000, 0, 0)}),
        ("sigma must be above 0", {"text": "log:0"}),
        ("AXIS is x, y or z", {"text": "sobel:w"}),
        ("connectivity is 8", {"name": "binary-erode", "connectivity": 8}),
        ("volume is NULL", {"name": "binary-erode", "input_count": 1}),
    ],
)
def test_refusals_change_nothing(whole, message, op):
    values = np.arange(8, dtype="float32").reshape(2, 2, 2)
    volume = whole.volume(values)
    with pytest.raises(Error, match=message):
        whole.apply(volume, volume, **op)
    assert_same(volume.read(), values)


@slow
@pytest.mark.parametrize("mode", ["reflect", "wrap"])
def test_chunks_have_the_same_bits(rng, mode):
    values = rng.normal(size=(150, 16, 32)).astype("float32")
    np.save("in.npy", values)
    steps = f"close:1 log:0.5 tophat:2 sobel:z percentile:20:3 range:1 maxima:1 --boundary {mode}"
    voxslab(f"filter in.npy whole.npy {steps}")
    assert report(f"filter in.npy cut.npy {steps} --max-memory 300K --keep-whole")["chunks"] > 1
    assert np.load("whole.npy").any()
    assert_same(np.load("cut.npy"), np.load("whole.npy"))


@slow
@pytest.mark.parametrize("shape", [(40,), (20, 30)])
def test_fewer_dimensions(rng, shape):
    values = rng.normal(size=shape).astype("float32")
    np.save("in.npy", values)
    faces, footprint = {"mode": "constant", "cval": 1}, ball(*[2] * len(shape))
    for text, want in {
        "open:2": ndimage.grey_opening(values, footprint=footprint, **faces),
        "sobel:x": ndimage.sobel(values, **faces),
        "log:1": ndimage.gaussian_laplace(values, 1, **faces),
        "gaussian-gradient:1": ndimage.gaussian_gradient_magnitude(values, 1, **faces),
    }.items():
        voxslab(f"filter in.npy out.npy {text} --boundary constant:1")
        assert_close(np.load("out.npy").reshape(shape), want, 1)
    assert "no axis z" in voxslab("filter in.npy out.npy sobel:z", status=2).stderr


def test_a_radius_in_a_unit(rng):
    values = rng.integers(0, 999, (9, 10, 11), "int16")
    with open("in.nrrd", "wb") as file:
        file.write(b"NRRD0004\ntype: int16\ndimension: 3\nsizes: 11 10 9\nspacings: 0.1 0.15 0.2\n")
        file.write(b'units: "mm" "mm" "mm"\nendian: little\nencoding: raw\n\n' + values.tobytes())
    voxslab("filter in.nrrd out.npy dilate:0.3mm type:int16")
    assert_same(np.load("out.npy"), ndimage.grey_dilation(values, footprint=ball(1.5, 2, 3)))


@slow
def test_a_chain_counts_the_derivatives_that_it_clips(rng):
    values = rng.integers(0, 256, (5, 6, 7), "uint8")
    np.save("in.npy", values)
    want = ndimage.sobel(values.astype("int32"), 1)
    done = voxslab("filter in.npy out.npy type:uint8 sobel:y")
    assert f"{np.sum((want < 0) | (want > 255))} values do not fit uint8" in done.stderr
    assert_same(np.load("out.npy"), want.clip(0, 255).astype("uint8"))
