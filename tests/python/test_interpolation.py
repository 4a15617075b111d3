"""ndimage's resampling and distances, beyond what SciPy's own tests try."""

import os
import sys

import numpy as np
import pytest
import scipy
import voxslab as vx
from harness import report, run, skip_without_double, slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from voxslab import ndimage as ndi

MODES = ["reflect", "nearest", "mirror", "wrap", "constant", "grid-wrap", "grid-constant"]
SHAPE = (19, 20, 21)  # SciPy's prefilter for "reflect" is inexact on short axes.


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def image(rng):
    skip_without_double()
    return rng.integers(0, 256, SHAPE, np.uint8)


def assert_same(name, *arguments, **options):
    got = getattr(ndi, name)(*arguments, **options)
    want = getattr(ndimage, name)(*arguments, **options)
    assert got.dtype == want.dtype
    assert_array_equal(got, want, f"{name} {options}")


@slow
@pytest.mark.filterwarnings("ignore:The behavior of affine_transform")  # SciPy 1.10's.
@pytest.mark.parametrize("mode", MODES)
def test_integers_equal_scipys(image, rng, mode):
    for order, prefilter in [(order, True) for order in range(6)] + [(3, False)]:
        given = {"order": order, "mode": mode, "cval": 7, "prefilter": prefilter}
        assert_same("shift", image[::-1], rng.normal(size=3) * 5, **given)
        assert_same("rotate", image[:, :, 1:], 31, (0, -1), False, **given)
        assert_same("affine_transform", image, rng.normal(size=(3, 2)), 4.1, (9, 30), **given)
        assert_same("affine_transform", image[0], rng.normal(size=2), [3.3, -1.7], **given)
        assert_same("map_coordinates", image, rng.normal(9, 9, (3, 2, 3, 2, 4, 5)), **given)


@pytest.mark.parametrize("order", [0, 1])
def test_ties_go_as_in_scipy(image, order):
    for size in range(2, 60):
        given = {"zoom": (size / 19, 39 / 20, 1), "order": order, "mode": "nearest"}
        assert_same("zoom", image, **given)
        assert_same("zoom", image, **given, grid_mode=True)
    assert_same("shift", image, (0.5, 0.1, -0.3), order=order, cval=2.5)


@pytest.mark.skipif(
    np.lib.NumpyVersion(scipy.__version__) < "1.17.0", reason="older SciPy sums in another order"
)
def test_diagonal_turns_pick_scipys_voxels(image):
    for angle in 45, -45, 135, 405, 90:
        assert_same("rotate", image, angle, order=0)


def test_the_nearest_real_rounds_away_into_integers():
    skip_without_double()
    for dtype in np.float32, np.float64:
        halves = np.array([0.5, 1.5, 2.5, -4, 300], dtype)
        assert ndi.shift(halves, 1, np.uint8, order=0, cval=6.5).tolist() == [7, 1, 2, 3, 0]


def test_far_places_follow_the_mode(image):
    places = np.array([[2.0**40 + 3.25, -(2.0**35) - 0.25, 20 * 2.0**31, -20 * 2.0**31]])
    for mode in MODES:
        assert_same("map_coordinates", image[0, 0], places, order=1, mode=mode)
    assert_same("map_coordinates", image[0, 0], [[2**33 + 1]], np.float32, 1, "grid-wrap")


def test_masks_and_coefficients_truncate(image):
    assert_same("zoom", image > 50, 1.7, order=1, mode="nearest")
    assert_array_equal(ndi.shift(image > 50, 0), image > 50)  # In SciPy, rounding errors decide.
    got = ndi.spline_filter(image // 16 + 100, output=np.uint8)
    assert_array_equal(got, ndimage.spline_filter(image // 16 + 100, output=np.uint8))
    assert (ndi.spline_filter(np.full(SHAPE, 5, np.uint8), output=np.uint8) == 5).all()


def test_the_result_may_overlap_the_input(image):
    want = ndimage.shift(image[1:], 1.3)
    assert ndi.shift(image[1:], 1.3, image[:-1]).base is image
    assert_array_equal(image[:-1], want)


def test_places_of_many_axes_fill_a_strided_output(image, rng):
    places, out = rng.random((3, 2, 3, 4, 5)) * 18, np.zeros((5, 4, 3, 2), np.uint8).T
    assert ndi.map_coordinates(image, places, out) is out
    assert_array_equal(out, ndimage.map_coordinates(image, places))


@slow
def test_volumes_stay_on_the_device(rng):
    array, places = rng.random(SHAPE, np.float32), rng.random((3, 4, 5), np.float32) * 18
    volume, lists = vx.asvolume(array), [vx.asvolume(axis) for axis in places]
    volume.geometry = vx.Geometry((2, 1, 1))
    before = volume.context.counts["downloaded_bytes"]
    zoomed = ndi.zoom(volume, (2, 1, 1), mode="nearest", grid_mode=True)
    samples = [ndi.map_coordinates(volume, given) for given in (lists, vx.asvolume(places))]
    assert volume.context.counts["downloaded_bytes"] == before
    want = ndimage.zoom(array, (2, 1, 1), mode="nearest", grid_mode=True)
    assert_allclose(np.asarray(zoomed), want, atol=1e-5)
    assert zoomed.geometry.spacing == (1, 1, 1)
    for sampled in samples:
        assert_allclose(np.asarray(sampled), ndimage.map_coordinates(array, places), atol=1e-5)
        assert not sampled.geometry


def test_boxes_give_the_same_integers(rng):
    skip_without_double()
    image = rng.integers(0, 256, (40, 50, 60), np.uint8)
    calls = [
        lambda: ndi.rotate(image, 20, (0, 2)),
        lambda: ndi.zoom(image, 1.2, order=1, mode="nearest", grid_mode=True),
    ]
    with vx.Context(max_memory=2_500_000, max_alloc=700_000):
        in_boxes = [call() for call in calls]
    for call, got in zip(calls, in_boxes):
        assert_array_equal(got, call())


def test_empty_arrays(image):
    assert ndi.zoom(image, 0.01).shape == (0, 0, 0)
    assert ndi.map_coordinates(image, np.zeros((3, 0))).shape == (0,)
    assert ndi.affine_transform(image[0, 0, :0], [1], 0, (2,), cval=3).tolist() == [3, 3]
    assert ndi.distance_transform_edt(image[:0], None, False, True).shape == (3, 0, 20, 21)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: ndi.shift(a, np.nan), NotImplementedError, "shift"),
        (lambda a: ndi.affine_transform(a, [1e12, 1]), NotImplementedError, "matrix"),
        (lambda a: ndi.zoom(a, 2, mode="edge"), RuntimeError, "mode"),
        (lambda a: ndi.rotate(a, 5, (1, -1)), ValueError, "plane"),
        (lambda a: ndi.spline_filter1d(a, axis=2), IndexError, "axis"),
        (lambda a: ndi.map_coordinates(a, a), RuntimeError, "coordinate"),
        (lambda a: ndi.distance_transform_edt(a, 0), NotImplementedError, "sampling"),
        (lambda a: ndi.distance_transform_edt(a, distances=a), RuntimeError, "float64"),
        (lambda a: ndi.distance_transform_cdt(a, np.eye(3)), NotImplementedError, "metric"),
        (lambda a: ndi.distance_transform_cdt(a, return_indices=1), NotImplementedError, "indices"),
    ],
)
def test_refusals_name_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call(np.ones((3, 4), np.float32))


@pytest.mark.parametrize("shape", [(), (70,), (20, 33), SHAPE])
def test_distances_and_indices_equal_scipys(rng, shape):
    skip_without_double()
    mask = np.asarray(rng.random(shape) > 0.03) & bool(shape)
    mask.flat[0] = False
    for sampling in None, [4, 1, 0.5][: max(len(shape), 1)]:
        want = ndimage.distance_transform_edt(mask, sampling, return_indices=True)
        for given in mask, vx.asvolume(mask):
            got = ndi.distance_transform_edt(given, sampling, return_indices=True)
            assert isinstance(got[0], vx.Volume) == (given is not mask)
            assert isinstance(got[1], vx.Volume) == (given is not mask and len(shape) < 3)
            for ours, theirs in zip(got, want):
                assert ours.dtype == theirs.dtype
                assert_array_equal(np.asarray(ours), theirs)


def test_distances_fill_given_arrays(rng):
    skip_without_double()
    values = (rng.random(SHAPE) > 0.1).astype(float)
    want = ndimage.distance_transform_edt(values, return_indices=True)
    indices = np.zeros((3, *SHAPE), np.int32, order="F")
    assert ndi.distance_transform_edt(values, None, True, True, values, indices) is None
    assert_array_equal(values, want[0])
    assert_array_equal(indices, want[1])


@pytest.mark.filterwarnings("ignore:elementwise comparison")  # SciPy 1.10's.
@pytest.mark.parametrize("shape", [(70,), (20, 33), SHAPE])
def test_steps_equal_scipys(rng, shape):
    for metric in "chessboard", "taxicab", ndimage.generate_binary_structure(len(shape), 1):
        assert_same("distance_transform_cdt", rng.random(shape) > 0.03, metric)


@pytest.mark.filterwarnings("error")
def test_no_zero():
    skip_without_double()
    assert_same("distance_transform_cdt", np.ones((3, 4), bool))
    with pytest.warns(vx.VoxslabWarning, match="no voxel is zero"):
        assert np.isinf(ndi.distance_transform_edt(np.ones((3, 4), bool))).all()


def check_without_fp64():
    assert not vx.current_context().device.has_float64
    image = np.random.default_rng(1).integers(0, 256, SHAPE, np.uint8)
    with pytest.warns(vx.VoxslabWarning, match="no fp64"):
        assert_allclose(ndi.shift(image, 0.3), ndimage.shift(image, 0.3).astype(int), atol=1)
    with pytest.warns(vx.VoxslabWarning, match="no fp64"):
        distances = ndi.distance_transform_edt(image > 9)
    assert distances.dtype == np.float64
    assert_allclose(distances, ndimage.distance_transform_edt(image > 9), rtol=1e-7)
    with pytest.warns(vx.VoxslabWarning, match="no fp64"):
        assert ndi.distance_transform_edt(vx.asvolume(image > 9)).dtype == np.float32
    places = np.indices((3, 4, 5), np.uint8)
    assert_array_equal(ndi.map_coordinates(image, places, order=0), image[:3, :4, :5])


def test_a_device_without_fp64_warns():
    if not (layer := os.environ.get("VOXSLAB_TEST_LAYER")):
        pytest.skip("VOXSLAB_TEST_LAYER is not set")
    without_fp64 = {"OPENCL_LAYERS": layer, "VOXSLAB_NO_FP64": "1"}
    if any(device["float64"] for device in report("info", **without_fp64)["devices"]):
        pytest.skip("this OpenCL loader reads no layers")
    run(
        sys.executable,
        "-c",
        "import test_interpolation as t; t.check_without_fp64()",
        PYTHONPATH=os.pathsep.join(sys.path),
        **without_fp64,
    )
