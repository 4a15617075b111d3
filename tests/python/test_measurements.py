"""ndimage's labels and measurements, and vx.measure, beyond what SciPy's own tests try."""

import gc

import numpy as np
import pytest
import voxslab as vx
from harness import skip_without_double
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from voxslab import ndimage as ndi

SHAPE = (9, 14, 37)
TYPES = ["?", "u1", "i1", ">i2", "u4", "i8", "u8", "f2", "f4", ">f8"]


def random_values(dtype, shape=SHAPE):
    dtype, draws = np.dtype(dtype), np.random.default_rng(1)
    if dtype.kind == "f":
        return (draws.normal(size=shape) * 100).astype(dtype)
    most = 1 if dtype.kind == "b" else min(np.iinfo(dtype).max, 2**40)
    return draws.integers(-most if dtype.kind == "i" else 0, most + 1, shape).astype(dtype)


def random_labels(shape=SHAPE, most=6):
    return np.random.default_rng(2).integers(0, most + 1, shape, np.int32)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(70,), (20, 33), SHAPE])
def test_label_numbers_as_scipy_does_in_any_layout(shape, order):
    draws = np.random.default_rng(3)
    for _ in range(10):
        mask, structure = draws.random(shape) < 0.4, draws.random((3,) * len(shape)) < 0.2
        structure |= np.flip(structure)
        got, wanted = (np.empty(shape, np.int32, order) for _ in range(2))
        assert ndi.label(mask, structure, got) == ndimage.label(mask, structure, wanted)
        assert_array_equal(got, wanted)


def test_label_keeps_a_volume_on_the_device_and_writes_int32_directly():
    mask = random_values("f4") > 50
    volume, context = vx.asvolume(mask), vx.current_context()
    launches = []
    for dtype in np.uint32, None:
        before = context.counts
        labels, count = ndi.label(volume, output=dtype)
        launches.append(context.counts["launches"] - before["launches"])
        assert context.counts["downloaded_bytes"] - before["downloaded_bytes"] < 100
    assert launches[0] == launches[1]
    assert isinstance(labels, vx.Volume) and labels.dtype == np.int32
    assert count == ndimage.label(mask)[1]
    assert_array_equal(np.asarray(labels), ndimage.label(mask)[0])


def test_too_many_labels_leave_the_output_as_it_was():
    output = np.full(300, 7, np.int8)
    with pytest.raises(RuntimeError, match="insufficient bit-depth"):
        ndi.label(np.arange(300) % 2, output=output)
    assert (output == 7).all()


@pytest.mark.parametrize("dtype", TYPES)
def test_statistics_of_every_type(dtype):
    if dtype == ">f8":
        skip_without_double()
    values, labels, index = random_values(dtype), random_labels(), np.array([[3, 0], [6, 3]])
    for name in "sum_labels", "mean", "variance", "standard_deviation", "center_of_mass":
        wanted = getattr(ndimage, name)(values.astype(float), labels, index)
        assert_allclose(getattr(ndi, name)(values, labels, index), wanted, rtol=1e-9)
    for name in "minimum", "maximum", "median":
        for chosen in (), (labels,), (labels, 2), (labels, index):
            got, wanted = (getattr(module, name)(values, *chosen) for module in (ndi, ndimage))
            assert got.dtype == wanted.dtype.newbyteorder("=")
            assert_array_equal(got, wanted)


def test_a_single_sum_has_numpys_type_and_every_digit():
    values = np.array([2**62, 3, -(2**61)])
    assert ndi.sum(values) == values.sum() and ndi.sum(values).dtype == np.int64
    assert ndi.sum(np.ones(3, np.uint8)).dtype == np.uint64
    assert ndi.sum(np.ones(3, np.float32)).dtype == np.float32


@pytest.mark.parametrize(
    "names",
    [
        np.array([0, -1, 5, -128, 127, 1, 2], np.int8),
        np.array([0, 2**63 + 1, 2**63, 2**32, 1, 2**64 - 1, 2], np.uint64),
        np.array([-0.0, 0.5, -0.5, np.inf, -np.inf, 1e-40, 3], np.float32),
    ],
    ids=lambda names: names.dtype.name,
)
def test_any_value_is_a_label(names):
    values, labels = random_values("f4"), random_labels()
    for name in "mean", "median", "minimum_position":
        got = getattr(ndi, name)(vx.asvolume(values), vx.asvolume(names[labels]), names)
        assert_allclose(got, getattr(ndimage, name)(values, labels, range(7)), rtol=1e-9)


def test_labels_that_do_not_occur():
    values, labels, index = random_values("i2"), random_labels(), [9, -1, 2**32 + 1]
    assert_array_equal(ndi.sum(values, labels, index), 0)
    assert_array_equal(ndi.maximum(values, labels, index), 0)
    assert np.isnan(ndi.median(values, labels, index)).all()
    assert list(ndi.histogram(values, 0, 9, 3, labels, [9, -1])) == [None, None]
    for function in ndi.mean, ndi.center_of_mass:
        with pytest.warns(RuntimeWarning):
            assert np.isnan(function(values, labels, index)).all()
    with pytest.raises(ValueError, match="zero-size"):
        ndi.minimum(values, labels, 9)
    with pytest.raises(NotImplementedError, match="index"):
        ndi.sum(values, labels, [1.5])


@pytest.mark.parametrize("limits", [{}, {"max_memory": 100_000, "max_alloc": 30_000}])
def test_ties_go_to_the_first_voxel_but_to_the_last_maximum_of_a_list(limits):
    shape = (20, 30, 37)
    values, labels = random_labels(shape, 2).T.reshape(shape).astype("f4"), random_labels(shape)
    least, greatest = ([np.argwhere((labels == n) & (values == v)) for n in (1, 5)] for v in (0, 2))
    with vx.Context(**limits):
        got = ndi.extrema(values, labels, [1, 5])
        assert ndi.maximum_position(values) == tuple(np.argwhere(values == 2)[0])
        assert ndi.median(values, labels, [5]) == np.median(values[labels == 5])
    assert got[2] == [tuple(places[0]) for places in least]
    assert got[3] == [tuple(places[-1]) for places in greatest]


def test_nan_counts_as_in_scipy():
    values, labels = random_values("f4"), random_labels()
    values[tuple(np.argwhere(labels == 1)[:2].T)] = np.nan, -np.nan
    for name in "minimum", "maximum", "median", "mean":
        for index in 1, [1, 2]:
            wanted = getattr(ndimage, name)(values, labels, index)
            assert_allclose(getattr(ndi, name)(values, labels, index), wanted, rtol=1e-9)


def test_histograms_under_broadcast_labels():
    values, labels = random_values("i1"), random_labels(SHAPE[1:])
    got = ndi.histogram(vx.asvolume(values), -100, 100, 8, labels, [4, 0])
    assert_array_equal(list(got), list(ndimage.histogram(values, -100, 100, 8, labels, [4, 0])))


def test_boxes_and_places_of_more_labels_than_are_read_at_once():
    labels = random_labels((20, 30, 37), 6000) - 2
    assert ndi.find_objects(vx.asvolume(labels)) == ndimage.find_objects(labels)
    assert ndi.find_objects(labels, 9) == ndimage.find_objects(labels, 9)
    got, wanted = (module.value_indices(labels, ignore_value=-1) for module in (ndi, ndimage))
    gc.collect()
    assert list(got) == list(wanted)
    assert_array_equal(np.hstack(list(got.values())), np.hstack(list(wanted.values())))


def test_sorting_can_be_cancelled():
    def report(task, done, total):
        if task == "group" and done < total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), vx.progress(report):
        ndi.median(np.zeros((3, 1024, 1024), np.uint8))


def test_measure_gives_the_commands_columns_in_numpys_order():
    values, labels, index = random_values("i2"), random_labels(), range(1, 7)
    labels[:2] = labels[:, :, 30:] = 0
    rows = vx.measure(labels, values, spacing=(2, 0.5, 0.25))
    places = [f"{title}_{axis}" for title in ("centroid", "min", "max") for axis in "zyx"]
    statistics = ["sum", "mean", "deviation", "min", "max"]
    assert rows.dtype.names == ("label", "count", "volume", *places, *statistics)
    assert list(rows["label"]) == list(index)
    assert_array_equal(rows["volume"], np.bincount(labels.ravel())[1:] / 4)
    centroids = ndimage.center_of_mass(labels, labels, index)
    assert_allclose(rows[places[:3]].tolist(), centroids)
    boxes = [(*(s.start for s in b), *(s.stop - 1 for s in b)) for b in ndimage.find_objects(labels)]
    assert rows[places[3:]].tolist() == boxes
    for column, name in zip(statistics, ("sum", "mean", "standard_deviation", "minimum", "maximum")):
        assert_allclose(rows[column], getattr(ndimage, name)(values, labels, index))
    assert (rows["sum"].dtype, rows["min"].dtype) == (np.int64, np.int16)


def test_measure_takes_units_from_the_geometry():
    labels, image = (vx.asvolume(np.ones((10, 10, 10), np.uint8)) for _ in range(2))
    image.geometry = vx.Geometry((2, 1, 1), "mm")
    assert vx.measure(labels, image)["volume"] == 2000
    assert_allclose(vx.measure(labels, image, volume_unit="ml")["volume"], 2)
    assert_allclose(vx.measure(labels, spacing=1, unit="cm", volume_unit="l")["volume"], 1)
    with pytest.warns(vx.VoxslabWarning, match="taken as mm"):
        vx.measure(labels, spacing=1, volume_unit="ml")
    labels.geometry = vx.Geometry((3, 1, 1), "mm")
    with pytest.raises(vx.InvalidError, match="spacing"):
        vx.measure(labels, image)


def test_measure_of_a_picture_with_channels():
    labels, picture = np.array([[0, 2, 2]]), np.arange(9, dtype=np.uint8).reshape(1, 3, 3)
    rows = vx.measure(labels, picture, channel=1, spacing=3, include_zero=True)
    assert "centroid_z" not in rows.dtype.names
    assert rows[["label", "volume", "sum"]].tolist() == [(0, 9, 1), (2, 18, 11)]
    assert len(vx.measure(labels * 0)) == len(vx.measure(labels[:0], picture[:0], channel=0)) == 0


def test_measure_never_wraps_a_sum():
    assert vx.measure([1, 1], np.full(2, 2**63, np.uint64))["sum"] == 2.0**64


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ([[1, -1]], {}, "-1 at x=1"),
        ([[1, 1], [1, 2, 3]], {}, "shape"),
        ([[1], [[1, 2]]], {}, "choose one"),
        ([[1], [[1, 2]]], {"channel": 2}, "channel"),
        ([[1]], {"channel": 0}, "channel"),
        ([[1]], {"spacing": (1, 2)}, "spacing"),
        ([[[[1]]]], {"volume_unit": "ml"}, "spacing"),
        ([[[[[1]]]]], {}, "axes"),
    ],
)
def test_measure_names_what_is_wrong(arguments, options, words):
    with pytest.raises(vx.InvalidError, match=words):
        vx.measure(*arguments, **options)
