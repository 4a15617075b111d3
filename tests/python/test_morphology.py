"""ndimage's ranks and morphology against SciPy, in what SciPy's own tests leave out."""

import numpy as np
import pytest
import voxslab as vx
from harness import skip_without_double, slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as scipy_ndi
from voxslab import ndimage as ndi

MODES = ["reflect", "constant", "nearest", "mirror", "wrap"]
GREY = ["grey_erosion", "grey_dilation", "grey_opening", "grey_closing", "white_tophat"]
GREY += ["black_tophat", "morphological_gradient", "morphological_laplace"]
RANKS = {"minimum_filter": (), "maximum_filter": (), "median_filter": ()}
RANKS |= {"rank_filter": (-2,), "percentile_filter": (30,)}
SHAPE = (6, 9, 37)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def noise(rng, dtype=np.uint8):
    """Integers fill their type, so that sums and differences wrap round."""
    return rng.integers(-(2**31), 2**31, SHAPE).astype(dtype)


def random_window(rng):
    """A footprint of two places or more, and an origin for it."""
    footprint = rng.random(rng.integers(2, 5, 3)) < 0.6
    footprint.flat[:2] = True
    return footprint, [int(rng.integers(-(n // 2), (n + 1) // 2)) for n in footprint.shape]


def check(name, *arguments, **options):
    want = getattr(scipy_ndi, name)(*arguments, **options)
    got = getattr(ndi, name)(*arguments, **options)
    assert got.dtype == want.dtype
    assert_array_equal(got, want, err_msg=f"{name} {options}")


@slow
@pytest.mark.parametrize("name", [*RANKS, *GREY])
def test_boxes_and_footprints(rng, name):
    for cval in (0, 7, 2.5, -1, 300):
        footprint, origin = random_window(rng)
        options = {"mode": "constant", "cval": cval, "origin": origin}
        check(name, noise(rng), *RANKS.get(name, ()), footprint=footprint, **options)
        check(name, noise(rng), *RANKS.get(name, ()), size=footprint.shape, **options)


@slow
@pytest.mark.parametrize("mode", MODES)
def test_a_difference_wraps_round(rng, mode):
    for name in ("white_tophat", "black_tophat", "morphological_gradient"):
        check(name, noise(rng, np.int8), size=(2, 4, 3), origin=(-1, 1, 0), mode=mode)


@slow
@pytest.mark.parametrize("name", GREY)
def test_heights_wrap_round_and_truncate(rng, name):
    for scale in (1, 0.25, 0.3, 100):
        footprint, origin = random_window(rng)
        structure = rng.integers(-4, 5, footprint.shape) * scale
        check(name, noise(rng), footprint=footprint, structure=structure, origin=origin)


def test_heights_on_reals(rng):
    skip_without_double()
    image, structure = rng.normal(size=SHAPE), rng.normal(size=(2, 3, 4))
    want = scipy_ndi.grey_closing(image, structure=structure)
    assert_allclose(ndi.grey_closing(image, structure=structure), want, atol=1e-14)


def test_an_output_of_another_type_is_cast_after_each_axis(rng):
    skip_without_double()
    image = rng.uniform(0, 1000, SHAPE)
    check("maximum_filter", image, 3, output=np.uint8)
    check("minimum_filter1d", image, 4, 1, np.uint8)


def test_axes_choose_where_the_window_lies(rng):
    image, footprint = noise(rng), np.tri(3, 4, dtype=bool)
    want = scipy_ndi.grey_dilation(image, footprint=footprint[:, None], origin=(1, 0, -1))
    got = ndi.grey_dilation(image, footprint=footprint, origin=(1, -1), axes=(0, -1))
    assert_array_equal(got, want)


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
def test_binary_morphology(rng, name):
    for iterations in (1, 2, 3, 20):
        structure, origin = random_window(rng)
        image, mask = rng.random((2, *SHAPE)) < rng.uniform(0.1, 0.95)
        options = {"origin": origin, "border_value": iterations % 2, "brute_force": True}
        check(f"binary_{name}", image, structure, iterations, mask=mask, **options)


@pytest.mark.parametrize(
    "structure", [None, np.ones((1, 3, 3)), np.tri(3)[None], np.ones((2,) * 3)]
)
def test_spreading_by_components_and_by_dilation(rng, structure):
    seeds, mask = rng.random(SHAPE) < 0.01, rng.random(SHAPE) < 0.4
    for border in (0, 1):
        check("binary_propagation", seeds, structure, mask, border_value=border)
    check("binary_fill_holes", ~mask, structure)
    check("binary_hit_or_miss", mask, structure)


@pytest.mark.parametrize("name", ["median_filter", "morphological_laplace", "black_tophat"])
def test_layouts_and_an_output_that_is_the_input(rng, name):
    image = noise(rng)
    want = getattr(scipy_ndi, name)(image, 3)
    assert_array_equal(getattr(ndi, name)(np.asfortranarray(image)[::-1], 3), want[::-1])
    assert getattr(ndi, name)(image, 3, output=image) is image
    assert_array_equal(image, want)


def test_volumes_stay_on_the_device(rng):
    def segment(module, image):
        flat = module.white_tophat(module.median_filter(image, 3), structure=np.eye(3)[None])
        return module.binary_fill_holes(module.binary_opening(flat))

    image = noise(rng)
    volume = vx.asvolume(image)
    before = volume.context.counts["downloaded_bytes"]
    result = segment(ndi, volume)
    assert isinstance(result, vx.Volume)
    assert volume.context.counts["downloaded_bytes"] - before < image.size
    assert_array_equal(result, segment(scipy_ndi, image))


@pytest.mark.parametrize("name", [*GREY, "median_filter"])
def test_empty_and_single_values(name):
    assert getattr(ndi, name)(np.zeros((0, 3), np.uint8), 3).shape == (0, 3)
    check(name, np.array([[5]], np.uint8), 1)


def test_nans_are_passed_over_or_sort_last():
    skip_without_double()
    line = np.array([1, np.nan, 3, np.nan, np.nan, np.nan])
    assert_array_equal(ndi.maximum_filter1d(line, 3), [1, 3, 3, 3, np.nan, np.nan])
    assert_array_equal(ndi.median_filter(line, 3), [1, 3, *[np.nan] * 4])


def test_a_footprint_of_one_axis_keeps_its_gaps():
    line = np.array([5, 1, 4, 2, 3, 9], np.uint8)
    got = ndi.median_filter(line, footprint=[1, 0, 1, 0, 1], mode="wrap")
    assert_array_equal(got, [4, 2, 4, 2, 4, 2])


def test_an_infinite_cval_is_the_limit_of_an_integer_type(rng):
    image, cross = noise(rng), ndi.generate_binary_structure(3, 1)
    for window in ({"size": 3}, {"footprint": cross}):
        want = scipy_ndi.minimum_filter(image, mode="constant", cval=255, **window)
        assert_array_equal(ndi.minimum_filter(image, mode="constant", cval=np.inf, **window), want)


def test_refusals_name_the_argument(rng):
    image = noise(rng)
    with pytest.raises(NotImplementedError, match="size"):
        ndi.median_filter(image, 33)
    with pytest.raises(NotImplementedError, match="cval"):
        ndi.median_filter(image, 3, mode="constant", cval=np.nan)
    with pytest.raises(NotImplementedError, match="structure"):
        ndi.grey_erosion(image, structure=np.full((1, 1, 2), np.inf))
    with pytest.raises(NotImplementedError, match="origin"):
        ndi.binary_erosion(image, origin=-2)
    with pytest.raises(NotImplementedError, match="axes"):
        ndi.binary_dilation(image, np.ones((2, 3)), axes=(2, 0))
