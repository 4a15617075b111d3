"""ndimage's weighted sums have SciPy's bits, beyond what SciPy's own tests try."""

import numpy as np
import pytest
import voxslab as vx
from harness import skip_without_double
from numpy.testing import assert_array_equal
from scipy import ndimage
from voxslab import ndimage as ndi

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
TYPES = ["u1", "i1", "u2", ">i2", "u4", "i4", "u8", "i8", "f4", "f8"]


@pytest.fixture(autouse=True)
def doubles():
    skip_without_double()


def values(dtype, shape=(7, 12, 37)):
    """Noise beside a flat region, in which the last bit of a sum decides the integer."""
    array = np.random.default_rng(1).integers(0, 120, shape).astype(dtype)
    array[..., : shape[-1] // 2] = 100
    return array


def assert_as_scipy(name, array, *arguments, **options):
    got = getattr(ndi, name)(array, *arguments, **options)
    want = getattr(ndimage, name)(np.asarray(array), *arguments, **options)
    assert type(got) is type(array) and got.dtype == want.dtype
    assert_array_equal(np.asarray(got), want)


@pytest.mark.parametrize("dtype", TYPES)
def test_passes_are_truncated_and_wrapped(dtype):
    array, draws = values(dtype), np.random.default_rng(2)
    for mode in MODES:
        sigmas, box = draws.uniform(0.2, 3, 3), draws.uniform(0, 1, (2, 3, 4))
        assert_as_scipy("gaussian_filter", array, sigmas, mode=mode, cval=1.3)
        assert_as_scipy("gaussian_filter", array, sigmas, (0, 0, 2), mode=mode, truncate=2.5)
        assert_as_scipy("convolve", array, box / box.sum(), mode=mode, origin=(-1, 1, 1))
        assert_as_scipy("convolve1d", array, draws.normal(size=6), 1, mode=mode, origin=-3)
        assert_as_scipy("uniform_filter1d", array, 7, 0, mode=mode, cval=9, origin=2)
    assert_as_scipy("sobel", array, 1, output="u1", mode=MODES[:3])
    assert_as_scipy("prewitt", array, 0, output="i2")


# A type for each way of joining terms.
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "i8", "f4"])
def test_terms_are_joined_in_the_outputs_type(dtype):
    array = values(dtype)
    assert_as_scipy("laplace", array, mode=MODES[:3], cval=-7)
    assert_as_scipy("gaussian_laplace", array, (1, 0, 0.6), mode=MODES[2:])
    with np.errstate(invalid="ignore"):
        assert_as_scipy("gaussian_gradient_magnitude", array, 0.7, mode=MODES[:3])
        assert_as_scipy("gaussian_gradient_magnitude", array[0, 0], 0.7)


def test_passes_follow_the_order_of_axes():
    array = want = values("u1")
    for axis, sigma in ((2, 1.5), (0, 0.8)):
        want = ndimage.gaussian_filter1d(want, sigma, axis)
    assert_array_equal(ndi.gaussian_filter(array, (1.5, 0.8), axes=(2, 0)), want)
    assert not np.array_equal(ndi.gaussian_filter(array, (0.8, 0, 1.5)), want)


def test_a_box_ignores_what_lies_under_a_zero_and_a_line_does_not():
    array = np.array([1, np.nan, 2, 3])
    assert_array_equal(ndi.correlate(array, [1, 1e-17, 1]), [np.nan, 3, np.nan, 5])
    assert_array_equal(ndi.correlate1d(array, [1, 0, 1]), [np.nan, np.nan, np.nan, 5])


def test_a_mean_forgets_a_nan_that_has_left_its_window():
    got = ndi.uniform_filter1d([np.nan, 1, 1, 1], 3)
    assert_array_equal(got, [np.nan, np.nan, 1, 1])


def test_a_mask_gives_valid_bools():
    mask = values("u1") > 100
    want = ndimage.sobel(mask).view("u1") != 0
    assert_array_equal(ndi.sobel(mask).view("u1"), want)


@pytest.mark.parametrize(
    "name, arguments", [("gaussian_filter", [1]), ("laplace", []), ("uniform_filter1d", [4])]
)
def test_the_output_may_overlap_the_input(name, arguments):
    for source, target in (np.s_[:, :], np.s_[1:, :-1], np.s_[::-1, :]):
        array = values("u2")
        want = getattr(ndimage, name)(array[source].copy(), *arguments)
        getattr(ndi, name)(array[source], *arguments, output=array[target])
        assert_array_equal(array[target], want)


def test_a_volume_stays_on_the_device():
    volume = vx.asvolume(values("u2"))
    before = volume.context.counts["downloaded_bytes"]
    assert ndi.gaussian_filter(volume, 1, output=volume) is volume
    assert volume.context.counts["downloaded_bytes"] == before
    assert_array_equal(np.asarray(volume), ndimage.gaussian_filter(values("u2"), 1))


def test_an_image():
    try:
        volume = vx.asvolume(values("u2"), storage="image")
    except vx.UnsupportedError:
        pytest.skip("the device has no images")
    assert_as_scipy("gaussian_filter1d", volume, 1.2, 0)


def test_a_streamed_volume():
    array = values("u2", (150, 16, 32))
    with vx.Context(max_memory=120_000, max_alloc=40_000):
        assert_as_scipy("gaussian_filter", array, 1)


def test_empty_arrays_and_scalars():
    assert ndi.gaussian_filter(np.empty((0, 3), "u1"), 1).shape == (0, 3)
    assert_as_scipy("correlate", np.array(3.0), 2.0)


def test_refusals_name_the_argument():
    for size in (9000, 2**32 + 3):
        with pytest.raises(NotImplementedError, match="size is too large"):
            ndi.uniform_filter(np.ones(3), size)
    with pytest.raises(NotImplementedError, match="sigma or radius is too large"):
        ndi.gaussian_filter(np.ones(3), 1e12)
