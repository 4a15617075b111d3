"""Labels, filled holes and propagation against SciPy, whole and in slabs."""


import numpy as np
import pytest
from calls import CONSTANTS, PROGRESS, Context, applied
from harness import SEED, skip_without_double, slow
from scipy import ndimage
from voxslab import CancelledError, Error

LIMITS = {
    "whole": {},
    "split": {"max_alloc": 24_000},
    "streamed": {"max_memory": 70_000},
    "small groups": {"max_memory": 200_000, "max_group": 16},
}
TYPES = ["uint8", "bool", "int16", "float16", "float32", "uint32", "int64"]


@pytest.fixture(scope="module", params=LIMITS)
def ctx(request):
    with Context(**LIMITS[request.param]) as context:
        yield context


def random_mask(rng, shape=None):
    shape = shape or (rng.integers(1, 40), rng.integers(1, 12), rng.choice([1, 5, 32, 33, 64, 70]))
    field = ndimage.uniform_filter(rng.random(shape), rng.choice([1, 1, 2, 4]))
    return field > np.quantile(field, rng.choice([0.05, 0.3, 0.5, 0.7, 0.9]))


def random_structure(rng):
    """A random structuring element, as our options and as SciPy's array."""
    if rank := rng.integers(0, 4):
        return {"connectivity": (6, 18, 26)[rank - 1]}, ndimage.generate_binary_structure(3, rank)
    half = rng.random((3, 3, 3)) < rng.choice([0.1, 0.3])
    structure = half | half[::-1, ::-1, ::-1]
    structure[1, 1, 1] = True
    return {"footprint": structure.astype("uint8"), "size": (3, 3, 3)}, structure


def labelled(ctx, array, **options):
    count = np.zeros(1, "uint32")
    return applied(ctx, array, name="label", result=count, **options), count[0]


def test_labels_are_scipys(ctx):
    rng = np.random.default_rng(SEED)
    for case in range(120):
        mask, (options, structure) = random_mask(rng), random_structure(rng)
        labels, count = labelled(ctx, mask.astype(TYPES[case % len(TYPES)]), **options)
        want, wanted_count = ndimage.label(mask, structure)
        assert labels.dtype == "uint32"
        assert count == wanted_count, case
        np.testing.assert_array_equal(labels, want, f"case {case}")


def test_filled_holes_are_scipys(ctx):
    rng = np.random.default_rng(SEED)
    changed = 0
    for case in range(80):
        mask, (options, structure) = random_mask(rng), random_structure(rng)
        filled = applied(ctx, mask.astype("uint8"), name="fill-holes", **options)
        np.testing.assert_array_equal(filled, ndimage.binary_fill_holes(mask, structure), f"{case}")
        changed += (filled != mask).any()
    assert changed > 10


def test_propagation_is_scipys(ctx):
    rng = np.random.default_rng(SEED)
    for case in range(60):
        mask, (options, structure) = random_mask(rng), random_structure(rng)
        seeds, border = rng.random(mask.shape) < 0.003, int(case % 3 == 0)
        within = ctx.volume(mask)
        got = applied(ctx, seeds, name="propagate", inputs=[within], boundary_value=border, **options)
        within.destroy()
        want = ndimage.binary_propagation(seeds, structure, mask, border_value=border)
        np.testing.assert_array_equal(got, want, f"case {case}")


def test_a_path_that_winds_through_all_slabs_is_one_object(ctx):
    path = np.zeros((41, 3, 67), "uint8")
    path[:, 1, ::2] = path[0, 1, 1::4] = path[-1, 1, 3::4] = 1
    labels, count = labelled(ctx, path)
    assert count == 1
    np.testing.assert_array_equal(labels, path)


def test_only_along_some_axes(ctx):
    mask = random_mask(np.random.default_rng(SEED), (20, 11, 37))
    square = np.zeros((3, 3, 3), bool)
    square[1] = True
    labels = applied(ctx, mask, text="label:26:xy")
    np.testing.assert_array_equal(labels, ndimage.label(mask, square)[0])
    filled = applied(ctx, mask, text="fill-holes:xy")
    np.testing.assert_array_equal(filled, [ndimage.binary_fill_holes(plane) for plane in mask])


@pytest.mark.parametrize("connectivity", [6, 26])
def test_extreme_masks(ctx, connectivity):
    structure = ndimage.generate_binary_structure(3, 1 if connectivity == 6 else 3)
    chequerboard = (np.indices((21, 8, 65)).sum(0) % 2 == 0).astype("uint8")
    for mask in chequerboard, chequerboard * 0, chequerboard | 1:
        labels, _ = labelled(ctx, mask, connectivity=connectivity)
        np.testing.assert_array_equal(labels, ndimage.label(mask, structure)[0])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_only_zeros_are_background(dtype):
    if dtype == "float64":
        skip_without_double()
    row = [-0.0, np.nan, 0, np.finfo(dtype).smallest_subnormal, 0, -np.inf, 0]
    values = np.array([[row * 6]], dtype)
    with Context() as context:
        np.testing.assert_array_equal(labelled(context, values)[0], ndimage.label(values != 0)[0])


@pytest.mark.parametrize("storage", ["IMAGE", "BUFFER"])
def test_in_place(ctx, storage):
    mask = random_mask(np.random.default_rng(SEED), (30, 9, 37))
    for text, want in ("label", ndimage.label(mask)[0]), ("fill-holes", ndimage.binary_fill_holes(mask)):
        volume = ctx.volume(mask.astype("float32"), storage=CONSTANTS[f"STORAGE_{storage}"])
        np.testing.assert_array_equal(ctx.apply(volume, volume, text=text).read(), want)
        volume.destroy()


def test_a_whole_volume_stays_on_the_device_within_two_more_volumes():
    mask = np.random.default_rng(SEED).random((64, 64, 64)) < 0.3
    with Context() as context:
        volume = context.volume(mask)
        held, sent = context.counts["device_bytes"], context.counts["uploaded_bytes"]
        context.apply(volume, text="label")
        assert context.counts["device_bytes"] - held <= 2 * 4 * mask.size
        assert context.counts["uploaded_bytes"] == sent
        assert context.counts["downloaded_bytes"] == 8


def test_more_labels_than_the_type_holds_are_refused(ctx):
    dots = np.zeros((32, 8, 64), "uint8")
    dots[::2, ::2, 0:8:2] = 1
    out = ctx.empty(dots.shape, "uint8")
    with pytest.raises(Error, match="256 labels, and uint8 holds 255"):
        ctx.apply(dots, out, text="label")
    assert not out.read().any()
    dots[0, 0, 0] = 0
    assert ctx.apply(dots, out, text="label").read().max() == 255
    out.destroy()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "label:8"}, "must be 6, 18 or 26; in a 2D image"),
        ({"text": "label:"}, r"write label\[:6\|18\|26\]"),
        ({"name": "label", "footprint": np.ones(5, "uint8"), "size": (5, 1, 1)}, "1 or 3 places"),
        ({"name": "label", "footprint": np.uint8([1, 1, 0]), "size": (3, 1, 1)}, "symmetric"),
        ({"name": "fill-holes", "footprint": np.uint8([1, 0, 1]), "size": (3, 1, 1)}, "centre"),
        ({"name": "propagate"}, "1 further input"),
        ({"text": "label", "progress": PROGRESS(lambda *_: 1)}, "cancelled"),
    ],
)
def test_refusals(options, message):
    with Context() as context, pytest.raises(Error, match=message):
        context.apply(np.ones((2, 3, 4), "uint8"), **options)


def test_two_slices_that_do_not_fit_are_refused_with_the_need():
    with Context(max_memory=60_000) as context, pytest.raises(Error, match="needs at least .* KiB"):
        context.apply(np.ones((4, 64, 64), "uint8"), text="label")


def test_cancelling_changes_nothing():
    mask = random_mask(np.random.default_rng(SEED), (30, 9, 37)).astype("uint8")
    with Context(max_memory=30_000) as context:
        volume, totals = context.volume(mask), []

        def cancel_later(_user, done, total):
            totals.append(total)
            return done >= len(cancelled)

        cancelled = []
        while True:
            try:
                context.apply(volume, volume, text="fill-holes", progress=PROGRESS(cancel_later))
                break
            except Error as error:
                cancelled.append(type(error))
                np.testing.assert_array_equal(volume.read(), mask)
        assert totals[0] > 2
        assert cancelled == [CancelledError] * (totals[0] // 2 + 1)
        np.testing.assert_array_equal(volume.read(), ndimage.binary_fill_holes(mask))


@slow
@pytest.mark.parametrize("dtype", ["uint32", "float32"])
def test_volumes_that_cannot_move_leave_room_for_slabs(dtype):
    mask = random_mask(np.random.default_rng(SEED), (30, 9, 32))
    for max_memory in range(56_000, 100_000, 4000):
        with Context(max_memory=max_memory, keep_whole=1) as context:
            out = context.apply(mask, context.empty(mask.shape, dtype), text="label")
            np.testing.assert_array_equal(out.read(), ndimage.label(mask)[0])
