"""Distances and nearest zeros against SciPy, whole and in two sweeps."""


import numpy as np
import pytest
from calls import CONSTANTS, PROGRESS, Context, applied
from harness import SEED, skip_without_double, slow
from scipy import ndimage
from voxslab import Error

LIMITS = {
    "whole": {},
    "split": {"max_alloc": 40_000},
    "streamed": {"max_memory": 100_000},
    "small groups": {"max_memory": 200_000, "max_group": 16},
}
TYPES = ["uint8", "bool", "int16", "float16", "float32", "uint32"]


@pytest.fixture(scope="module", params=LIMITS)
def ctx(request):
    with Context(**LIMITS[request.param]) as context:
        yield context


@pytest.fixture(scope="module")
def whole():
    with Context() as context:
        yield context


def random_masks(count):
    """Yields masks that each have at least one zero."""
    rng = np.random.default_rng(SEED)
    for _ in range(count):
        shape = rng.integers(1, 40), rng.integers(1, 30), rng.choice([1, 5, 16, 32, 33, 70])
        field = ndimage.uniform_filter(rng.random(shape), rng.choice([1, 1, 3, 6]))
        yield field > np.quantile(field, rng.choice([0, 0.001, 0.02, 0.3, 0.9]))


def nearest_zeros(ctx, mask, **options):
    """The nearest zeros, arranged like SciPy's indices."""
    return np.moveaxis(applied(ctx, mask, name="nearest-zero", **options), 3, 0)[::-1]


def test_distances_and_nearest_zeros_are_scipys(ctx):
    for case, mask in enumerate(random_masks(50)):
        want, indices = ndimage.distance_transform_edt(mask, return_indices=True)
        got = applied(ctx, mask.astype(TYPES[case % len(TYPES)]), text="distance")
        assert got.dtype == "float32"
        np.testing.assert_array_equal(got, want.astype("float32"), f"case {case}")
        np.testing.assert_array_equal(nearest_zeros(ctx, mask), indices, f"case {case}")


def test_spacings_give_the_same_bits_under_any_limit(ctx, whole):
    rng = np.random.default_rng(SEED)
    for case, mask in enumerate(random_masks(30)):
        spacing = 10 ** rng.uniform(-2, 2, 3 if case % 4 else 1) * np.ones(3) * 1e-6 ** (case % 2)
        got = applied(ctx, mask, name="distance", spacing=spacing)
        want = ndimage.distance_transform_edt(mask, spacing[::-1])
        np.testing.assert_allclose(got, want, rtol=1e-6, err_msg=f"case {case}")
        np.testing.assert_array_equal(got, applied(whole, mask, name="distance", spacing=spacing))


@slow
def test_a_float64_result_has_all_its_digits(ctx):
    skip_without_double()
    for mask in random_masks(10):
        got = applied(ctx, mask, "float64", name="distance")
        np.testing.assert_array_equal(got, ndimage.distance_transform_edt(mask))
        got = applied(ctx, mask, "float64", name="distance", spacing=(0.3, 0.7, 1.9))
        np.testing.assert_allclose(got, ndimage.distance_transform_edt(mask, (1.9, 0.7, 0.3)), 1e-14)
        _, indices = ndimage.distance_transform_edt(mask, (3, 1, 0.5), return_indices=True)
        np.testing.assert_array_equal(nearest_zeros(ctx, mask, spacing=(0.5, 1, 3)), indices)


@pytest.mark.parametrize(("metric", "combine"), [("taxicab", np.sum), ("chessboard", np.max)])
def test_metrics_that_count_steps(ctx, metric, combine):
    for case, mask in enumerate(random_masks(25)):
        want = ndimage.distance_transform_cdt(mask, metric)
        np.testing.assert_array_equal(applied(ctx, mask, text=f"distance:{metric}"), want, f"{case}")
        zeros = nearest_zeros(ctx, mask, method=CONSTANTS[f"METRIC_{metric.upper()}"])
        assert not mask[tuple(zeros)].any()
        np.testing.assert_array_equal(combine(abs(zeros - np.indices(mask.shape)), 0), want)


@slow
@pytest.mark.parametrize("axis", range(3))
def test_long_axes(whole, axis):
    """The squared distances do not fit in 32 bits."""
    rng = np.random.default_rng(SEED)
    mask = np.moveaxis(np.ones((100_000, 2, 3), "uint8"), 0, axis).copy()
    np.moveaxis(mask, axis, 0)[:20_000] = rng.random((20_000, 2, 3)) > 0.001
    try:
        got = applied(whole, mask, name="distance")
    except Error as error:
        assert "cap on loops" in str(error) or "lacks" in str(error)
        return
    want, indices = ndimage.distance_transform_edt(mask, return_indices=True)
    np.testing.assert_array_equal(got, want.astype("float32"))
    np.testing.assert_array_equal(nearest_zeros(whole, mask), indices)
    for spacing in (1.1, 0.003, 700), (700, 1.1, 0.003):
        got = applied(whole, mask, name="distance", spacing=spacing)
        np.testing.assert_allclose(got, ndimage.distance_transform_edt(mask, spacing[::-1]), 1e-6)


@pytest.mark.filterwarnings("ignore:no voxel is zero")
def test_no_zero_is_infinitely_far(ctx):
    ones = np.ones((30, 20, 37), "uint8")
    for text in "distance", "distance:taxicab", "distance:chessboard":
        assert (applied(ctx, ones, text=text) == np.inf).all()
    assert (nearest_zeros(ctx, ones) == -1).all()
    assert not applied(ctx, 0 * ones, text="distance").any()


@pytest.mark.parametrize("storage", ["IMAGE", "BUFFER"])
def test_in_place(ctx, storage):
    mask = np.random.default_rng(SEED).random((30, 20, 37)) > 0.01
    volume = ctx.volume(mask.astype("float32"), storage=CONSTANTS[f"STORAGE_{storage}"])
    want = ndimage.distance_transform_edt(mask).astype("float32")
    np.testing.assert_array_equal(ctx.apply(volume, volume, text="distance").read(), want)
    volume.destroy()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "distance:manhattan"}, "euclidean, taxicab or chessboard"),
        ({"name": "distance", "method": 3}, "not a VXS_METRIC"),
        ({"name": "distance", "spacing": (1, -1, 1)}, "along y is -1"),
        ({"name": "distance", "spacing": (1, 1, np.nan)}, "along z is nan"),
        ({"name": "distance", "spacing": (1e-9, 1e9, 1)}, "differ by more than"),
        ({"text": "distance:taxicab", "spacing": (1, 1, 2)}, "take no spacing"),
        ({"name": "nearest-zero"}, "3 channels"),
        ({"name": "distance", "progress": PROGRESS(lambda _, done, total: done)}, "cancelled"),
    ],
)
def test_refusals_change_nothing(whole, options, message):
    out = whole.volume(np.full((2, 3, 4), 7, "float32"))
    with pytest.raises(Error, match=message):
        whole.apply(np.zeros((2, 3, 4), "uint8"), out, **options)
    assert (out.read() == 7).all()


def test_a_slice_that_does_not_fit_is_refused_with_the_need():
    with Context(max_memory=40_000) as context, pytest.raises(Error, match="needs at least .* KiB"):
        context.apply(np.ones((4, 64, 64), "uint8"), text="distance")
