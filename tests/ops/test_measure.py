"""Measures by label and the label filters, against SciPy and against exact arithmetic."""

import ctypes
import math
import statistics
from fractions import Fraction

import numpy as np
import pytest
from calls import CONSTANTS, PROGRESS, Context, describe
from harness import SEED, skip_without_double, slow
from scipy import ndimage
from voxslab import Error
from voxslab._arrays import type_number
from voxslab._call import Call
from voxslab._library import struct

INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
TYPES = [*INTEGERS, "bool", "float16", "float32", "float64"]


@pytest.fixture(scope="module")
def ctx():
    with Context() as context:
        yield context


@pytest.fixture(scope="module")
def tiny():
    with Context(max_memory=100_000, max_alloc=30_000) as context:
        yield context


@pytest.fixture(scope="module")
def tinier():
    """A context with room for only a few rows."""
    with Context(max_memory=20_000, max_alloc=4000) as context:
        yield context


def make_table(function, *arguments, **options):
    with Call() as call:
        table = call.create(function, *arguments, describe("measure_desc", **options), kind="label_table")
        rows = (struct("label_row") * call.value("label_table_length", table))()
        call("label_table_read", table, 0, len(rows), rows, ctypes.sizeof(struct("label_row")))
    return np.frombuffer(rows, np.dtype(struct("label_row")))


def measure(ctx, labels, image=None, storage=0, **options):
    volumes = [ctx.volume(a, storage=storage) for a in (labels, image) if a is not None]
    try:
        return make_table("measure", *[*volumes, None][:2], **options)
    finally:
        for volume in volumes:
            volume.destroy()


def slices_of(array):
    if array is None:
        return None

    def read(z, count, values):
        ctypes.memmove(values, array[z : z + count].tobytes(), array[z : z + count].nbytes)

    size = dict(zip(["nz", "ny", "nx"], array.shape, strict=True))
    return describe("slices_desc", **size, type=type_number(array.dtype), read=read)


def measure_slices(ctx, labels, image=None, **options):
    return make_table("measure_slices", ctx, slices_of(labels), slices_of(image), **options)


def random_shape(rng):
    return tuple(int(rng.choice([1, rng.integers(2, most)], p=[0.2, 0.8])) for most in (20, 40, 90))


def random_labels(rng, shape, dtype, is_sparse=True):
    """Blobs or noise, with small numbers or with numbers from all of the type's range."""
    field = ndimage.gaussian_filter(rng.random(shape), rng.choice([0, 1, 2]))
    dense, count = ndimage.label(field >= np.quantile(field, rng.uniform(0.3, 0.9)))
    most = {"bool": 1, "float16": 2048, "float32": 2**24, "float64": 2**32 - 1}.get(dtype)
    most = most or min(np.iinfo(dtype).max, 2**32 - 1)
    most = most if is_sparse else min(most, count)
    numbers = np.array([0, most, *rng.integers(1, most, count, endpoint=True)])
    return numbers[dense].astype(dtype)


def random_image(rng, shape, dtype):
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    if dtype == "bool":
        return rng.random(shape) < 0.5
    spread = 2 if dtype == "float16" else 9
    values = rng.normal(1, 1, shape) * 10 ** rng.uniform(-spread, spread, shape)
    return (values * (rng.random(shape) < 0.9)).astype(dtype)


def check_places(rows, labels):
    index = rows["label"]
    dense = np.searchsorted(index, labels) + 1
    dense[~np.isin(labels, index)] = 0
    assert list(rows["count"]) == list(np.bincount(dense.ravel())[1:])
    boxes = ndimage.find_objects(dense)
    assert rows["first"].tolist() == [[s.start for s in box[::-1]] for box in boxes]
    assert rows["last"].tolist() == [[s.stop - 1 for s in box[::-1]] for box in boxes]
    numbers = np.arange(len(index)) + 1
    centroids = ndimage.center_of_mass(np.ones(labels.shape), dense, numbers)
    np.testing.assert_allclose(rows["centroid"][:, ::-1], centroids, rtol=1e-12)
    return dense, numbers


@pytest.mark.parametrize("case", range(36))
def test_rows_are_those_of_scipy_however_the_volume_is_cut(ctx, tiny, tinier, case):
    rng = np.random.default_rng([SEED, case])
    shape = random_shape(rng)
    labels = random_labels(rng, shape, TYPES[case % 12])
    image = random_image(rng, shape, TYPES[(case + 5 * (case // 12) + 1) % 12])
    options = {"include_zero": case % 5 == 0, "wants_centres_of_mass": 1}
    rows = measure_slices(ctx, labels, image, **options)
    assert list(rows["label"]) == [n for n in np.unique(labels) if n or options["include_zero"]]
    dense, index = check_places(rows, labels)
    values = image.astype(float)
    for column, function in {
        "sum": ndimage.sum_labels,
        "mean": ndimage.mean,
        "deviation": ndimage.standard_deviation,
        "minimum": ndimage.minimum,
        "maximum": ndimage.maximum,
    }.items():
        with np.errstate(invalid="ignore"):
            np.testing.assert_allclose(rows[column], function(values, dense, index), rtol=1e-9)
    with np.errstate(all="ignore"):
        centres = ndimage.center_of_mass(values, dense, index)
    np.testing.assert_allclose(rows["centre_of_mass"][:, ::-1], centres, rtol=1e-8, atol=1e-9)
    for row in rows[:50]:
        places = np.argwhere(labels == row["label"])[:, ::-1]
        own = image[labels == row["label"]]
        assert list(row["minimum_at"]) == list(places[own.argmin()])
        assert list(row["maximum_at"]) == list(places[own.argmax()])
        assert row["is_exact"] == (image.dtype.kind != "f")
        if row["is_exact"]:
            total = int(row["exact_sum_high"]) * 2**64 + int(row["exact_sum_low"])
            assert total == sum(map(int, own))
            assert int(row["exact_minimum"]) == int(own.min()) % 2**64
            assert int(row["exact_maximum"]) == int(own.max()) % 2**64

    assert measure_slices(tinier, labels, image, **options).tobytes() == rows.tobytes()
    if ctx.device.has_float64 or "float64" not in (labels.dtype, image.dtype):
        for context in ctx, tiny:
            assert measure(context, labels, image, **options).tobytes() == rows.tobytes()


def test_images_channels_and_geometry(ctx):
    rng = np.random.default_rng(SEED)
    labels = random_labels(rng, (9, 14, 37), "uint8")
    image = rng.random((9, 14, 37, 4), "float32")
    want = measure(ctx, labels, image[..., 2])
    for storage in "STORAGE_BUFFER", "STORAGE_IMAGE":
        got = measure(ctx, labels, image, CONSTANTS[storage], channel=2)
        assert got.tobytes() == want.tobytes()
    assert np.isnan(want["centre_of_mass"]).all()
    rows = measure(ctx, labels, geometry=describe("geometry", spacing=(0.5, 3, 0)))
    assert list(rows["volume"]) == list(1.5 * want["count"])
    assert np.isnan(rows["mean"]).all()


@pytest.mark.parametrize(
    ("dtype", "offsets", "steps"),
    [
        ("float32", [1e7, 2**20, 0, -3e38, 1e-30, 0], [1, 0.1, 1e-44, 1e32, 1e-36, 1e37]),
        ("float64", [1e15, 128, 0, 1e300, -1e-300, 0], [1, 1e-13, 1e-310, 1e290, 1e-312, 1e305]),
    ],
)
def test_offsets_and_scales_cost_no_digits(ctx, dtype, offsets, steps):
    rng = np.random.default_rng(SEED)
    labels = rng.integers(1, 7, (3, 10, 40)).astype("uint8")
    noise = rng.normal(size=labels.shape)
    image = (np.take(offsets, labels - 1) + np.take(steps, labels - 1) * noise).astype(dtype)
    for row in measure_slices(ctx, labels, image):
        values = [Fraction(float(v)) for v in image[labels == row["label"]]]
        scale = max(values) - min(values)
        deviation = math.sqrt(statistics.pvariance([v / scale for v in values])) * float(scale)
        assert row["mean"] == pytest.approx(float(statistics.mean(values)), rel=1e-9, abs=0)
        assert row["deviation"] == pytest.approx(deviation, rel=1e-9, abs=0)


def test_nan_and_infinity_stay_in_their_labels(ctx):
    inf, nan = np.inf, np.nan
    image = np.float32([[[1, nan, 3], [2, inf, 4], [-inf, 0, inf], [nan] * 3, [5, 5, 5]]])
    labels = np.indices(image.shape, "uint8")[1] + 1
    rows = measure(ctx, labels, image)
    np.testing.assert_equal(rows["sum"], [nan, inf, nan, nan, 15])
    np.testing.assert_equal(rows["mean"], [nan, inf, nan, nan, 5])
    np.testing.assert_equal(rows["deviation"], [nan, nan, nan, nan, 0])
    np.testing.assert_equal(rows["minimum"], [1, 2, -inf, nan, 5])
    np.testing.assert_equal(rows["maximum"], [nan, inf, inf, nan, 5])
    assert list(rows["maximum_at"][:, 0]) == [1, 1, 2, 0, 0]


@slow
@pytest.mark.parametrize("shape", [(30, 40, 50), (1, 1, 70_001), (1, 9001, 1)])
def test_more_labels_than_the_device_table_holds(ctx, shape):
    rng = np.random.default_rng(SEED)
    labels = rng.choice(rng.integers(0, 2**32, 30_000, "uint32"), shape)
    check_places(measure(ctx, labels), labels)
    counts = dict(zip(*np.unique(labels, return_counts=True), strict=True))
    want = np.where(np.vectorize(counts.get)(labels) >= 2, labels, 0)
    np.testing.assert_array_equal(ctx.apply(labels, text="min-size:2").read(), want)


def test_slabs_report_progress_and_can_be_cancelled(ctx):
    labels = np.ones((5, 1100, 1500), "uint8")
    told = []
    progress = PROGRESS(lambda _, done, total: told.append((done, total)) or 0)
    rows = measure_slices(ctx, labels, labels * 255, progress=progress)
    assert told == [(2, 5), (4, 5), (5, 5)]
    assert rows["centroid"].tolist() == [[749.5, 549.5, 2]]
    assert rows[["count", "sum", "deviation"]].tolist() == [(labels.size, 255 * labels.size, 0)]
    assert len(measure_slices(ctx, labels * 0)) == 0
    with pytest.raises(Error, match="cancelled"):
        measure_slices(ctx, labels, progress=PROGRESS(lambda *_: 1))


@pytest.mark.parametrize(
    ("dtype", "text"),
    [
        ("int8", "-1"),
        ("int64", "-9007199254740993"),
        ("uint64", "4294967296"),
        ("float16", "0.5"),
        ("float32", "2.1"),
        ("float32", "-3"),
        ("float32", "nan"),
        ("float32", "inf"),
        ("float32", "1e-30"),
        ("float64", "4294967296"),
        ("float64", "4294967294.5"),
    ],
)
def test_the_first_value_that_is_no_label_is_named(ctx, tinier, dtype, text):
    labels = np.ones((20, 30, 40), dtype)
    labels[17, 21, 33] = labels[19, 0, 0] = np.dtype(dtype).type(text)
    for context in ctx, tinier:
        with pytest.raises(Error, match=f"the value {text} at x=33, y=21, z=17 is not a label"):
            measure_slices(context, labels)


def test_refusals_name_the_cause(ctx, tiny):
    labels = np.ones((2, 3, 4), "float32")
    for cause, attempt in {
        "is 4x3x2 but": lambda: measure(ctx, labels, labels[:1]),
        "the image is 4x3x1": lambda: measure_slices(ctx, labels, labels[:1]),
        "have 2 channels": lambda: measure(ctx, np.ones((2, 3, 4, 2), "uint8")),
        "no channel 1": lambda: measure(ctx, labels, labels, channel=1),
        "need an image": lambda: measure(ctx, labels, wants_centres_of_mass=1),
        "needs at least": lambda: measure_slices(tiny, np.ones((1, 1, 99_999), "uint8")),
        "N is a whole number": lambda: ctx.apply(labels, text="largest:0"),
        "SIZE is not negative": lambda: ctx.apply(labels, text="min-size:5mm"),
        "no spacing": lambda: ctx.apply(labels, text="min-size:5mm3"),
        "0.5 at x=0": lambda: ctx.apply(labels / 2, text="clear-border"),
    }.items():
        with pytest.raises(Error, match=cause):
            attempt()


@pytest.mark.parametrize("case", range(48))
def test_filters_keep_the_right_labels(ctx, tiny, case):
    rng = np.random.default_rng([SEED, case])
    if TYPES[case % 12] == "float64":
        skip_without_double()
    labels = random_labels(rng, random_shape(rng), TYPES[case % 12], is_sparse=case < 24)
    numbers, counts = np.unique(labels[labels != 0], return_counts=True)
    by_size = numbers[np.argsort(-counts, kind="stable")]
    wanted, size = int(rng.integers(1, len(numbers) + 3)), int(rng.choice(counts))
    faces = np.concatenate([labels.take([0, -1], axis).ravel() for axis in range(3)])
    for op, kept in [
        ({"text": "largest"}, by_size[:1]),
        ({"text": f"largest:{wanted}"}, by_size[:wanted]),
        ({"name": "min-size", "count": size}, numbers[counts >= size]),
        ({"text": f"min-size:{size}.5"}, numbers[counts > size]),
        ({"text": "clear-border"}, np.setdiff1d(numbers, faces)),
        ({"text": "clear-border:y"}, np.setdiff1d(numbers, labels[:, [0, -1]])),
    ]:
        want = labels * np.isin(labels, kept)
        for context in ctx, tiny:
            source = context.volume(labels)
            result = context.apply(source, source if rng.random() < 0.5 else None, **op)
            got = result.read()
            for volume in {source, result}:
                volume.destroy()
            assert got.dtype == labels.dtype
            np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("last", [*range(1560, 1564), *range(71_534, 71_538)])
def test_a_late_label_may_be_too_large_for_the_counts(ctx, tiny, last):
    """`last` lies just inside or outside the array of counts, in one context or the other."""
    labels = np.arange(12_000, dtype="uint32").reshape(20, 20, 30) // 20
    labels[-1, -2:] = last
    for context in ctx, tiny:
        for text, kept in ("largest:3", [1, 2, last]), ("min-size:21", [last]):
            source = context.volume(labels)
            got = context.apply(source, source, text=text).read()
            source.destroy()
            np.testing.assert_array_equal(got, labels * np.isin(labels, kept))


@pytest.mark.parametrize("step", [1, 3, 1 << 14])
def test_a_table_grows_past_its_first_chunk(ctx, step):
    """Each label has two voxels, far apart and in different bands."""
    rng = np.random.default_rng(SEED)
    numbers = np.arange(1, 72_001, dtype="uint32") * np.uint32(step)
    labels = np.r_[numbers, rng.permutation(numbers)].reshape(40, 60, 60)
    image = labels * np.repeat([1, 2.0**-60], 20)[:, None, None]
    rows = measure_slices(ctx, labels, image)
    np.testing.assert_array_equal(rows["label"], numbers)
    np.testing.assert_array_equal(rows["count"], 2)
    np.testing.assert_array_equal(rows["maximum"], numbers)
    np.testing.assert_array_equal(rows["minimum"], numbers * 2.0**-60)


def test_more_dropped_labels_than_the_device_holds_at_once(tiny):
    labels = np.repeat(np.arange(1, 4001, dtype="uint16"), [1, 2] * 2000).reshape(10, 20, 30)
    got = tiny.apply(labels, text="min-size:2").read()
    np.testing.assert_array_equal(got, labels * (labels % 2 == 0))
