"""The watershed against scikit-image, and its ties against the stated rule."""

import heapq

import numpy as np
import pytest
from calls import CONSTANTS, PROGRESS, Context
from harness import SEED, skip_without_double
from scipy import ndimage
from skimage.segmentation import watershed
from voxslab import Error

CONNECTIVITIES = {1: 6, 2: 18, 3: 26}


@pytest.fixture(scope="module")
def ctx():
    with Context() as context:
        yield context


def flooded(ctx, image, *inputs, rank=1):
    volumes = [ctx.volume(array) for array in inputs]
    result = ctx.apply(image, name="watershed", inputs=volumes, connectivity=CONNECTIVITIES[rank])
    labels = result.read()
    for volume in result, *volumes:
        volume.destroy()
    return labels


def random_case(rng, side):
    """A landscape without ties, seeds, a mask, and the rank of the neighbourhood."""
    shape = [rng.choice([1, rng.integers(2, side)], p=[0.15, 0.85]) for _ in range(3)]
    field = ndimage.gaussian_filter(rng.random(shape), rng.choice([0, 0.7, 2]))
    seeds = (rng.random(shape) < rng.choice([0.002, 0.03])) * rng.integers(1, 100, shape)
    mask = rng.random(shape) >= rng.choice([0, 0.3, 0.6])
    return field.ravel().argsort().argsort().reshape(shape), seeds, mask, rng.integers(1, 4)


def flood_by_the_rule(image, seeds, mask, rank):
    """The reference. Voxels are flooded in the order of their (level, steps across a plateau), then
    of those of the four voxels upstream, then of their position."""
    image, labels, mask = (np.pad(array, 1) for array in (image, seeds * mask, mask))
    offsets = np.argwhere(ndimage.generate_binary_structure(3, rank)) - 1
    queue = sorted((((image[at], 0),) * 5, at) for at in zip(*labels.nonzero()))
    while queue:
        history, at = heapq.heappop(queue)
        level, steps = history[0]
        for near in map(tuple, at + offsets):
            if mask[near] and not labels[near]:
                labels[near] = labels[at]
                turn = (image[near], 1) if image[near] > level else (level, steps + 1)
                heapq.heappush(queue, ((turn, *history[:4]), near))
    return labels[1:-1, 1:-1, 1:-1]


@pytest.mark.parametrize("dtype", ["float32", "int16", "uint32", "float64", "int64"])
def test_without_ties_it_is_scikit_images(ctx, dtype):
    if dtype.endswith("64"):
        skip_without_double()
    rng = np.random.default_rng(SEED)
    for case in range(30):
        order, seeds, mask, rank = random_case(rng, 32)
        image = order if dtype == "uint32" else order - order.size // 2
        image = image * 123_456_789 if dtype.endswith("64") else image
        inputs = [seeds.astype("uint8"), mask][: 1 + (not mask.all())]
        got = flooded(ctx, image.astype(dtype), *inputs, rank=rank)
        assert got.dtype == "uint32"
        np.testing.assert_array_equal(got, watershed(order, seeds, rank, mask=mask), f"case {case}")


@pytest.mark.parametrize("limits", [{}, {"max_group": 16, "max_memory": 300_000}])
def test_ties_follow_the_rule(limits):
    rng = np.random.default_rng(SEED)
    with Context(**limits) as context:
        for case in range(40):
            order, seeds, mask, rank = random_case(rng, 18)
            image = (order * rng.choice([1, 2, 4, 30]) // order.size).astype("uint8")
            got = flooded(context, image, seeds.astype("uint16"), mask, rank=rank)
            np.testing.assert_array_equal(got, flood_by_the_rule(image, seeds, mask, rank), f"{case}")


def test_touching_balls_part_at_their_neck(ctx):
    z, y, x = np.indices((21, 21, 37)) - 10
    mask = (x**2 + y**2 + z**2 <= 81) | ((x - 15) ** 2 + y**2 + z**2 <= 81)
    seeds = np.zeros(mask.shape, "uint8")
    seeds[10, 10, 10], seeds[10, 10, 25] = 1, 2
    depth = -ndimage.distance_transform_edt(mask).astype("float32")
    np.testing.assert_array_equal(flooded(ctx, depth, seeds, mask), mask * (1 + (x > 7)))


def winding_path(rows):
    path = np.zeros((1, rows, 100), "uint8")
    path[0, ::2] = path[0, 1::4, -1] = path[0, 3::4, 0] = 1
    return path


def test_launches_do_not_grow_with_the_longest_path(ctx):
    launches = []
    for path in winding_path(101), winding_path(1001):
        seeds = np.zeros_like(path)
        seeds[0, 0, 0], seeds[0, -1, -1] = 1, 2
        before = ctx.counts["launches"]
        labels = flooded(ctx, 0 * path, seeds, path)
        launches.append(ctx.counts["launches"] - before)
        np.testing.assert_array_equal(labels > 0, path)
        assert [ndimage.label(labels == label)[1] for label in (1, 2)] == [1, 1]
        assert np.bincount(labels.ravel())[1:].min() > 1024
    assert launches[1] < launches[0] + 20


def test_a_pit_too_long_to_search_is_flooded_from_its_pass(ctx):
    path = winding_path(101)
    image = np.random.default_rng(SEED).permutation(path.size).reshape(path.shape).astype("int32")
    seeds = np.zeros_like(path)
    seeds[0, 0, 0], seeds[0, -1, -1] = 1, 2
    image[0, 0, 3], image[0, -1, -5] = 20_001, 20_000
    np.testing.assert_array_equal(flooded(ctx, image, seeds, path), watershed(image, seeds, mask=path))
    # Walls in place of the mask drain into parts of the pit that the search has not reached.
    image, seeds, path = (np.pad(a, ((1, 1), (0, 0), (0, 0))) for a in (image, seeds, path))
    image[path == 0] = 30_000 + np.random.default_rng(SEED).permutation((path == 0).sum())
    np.testing.assert_array_equal(flooded(ctx, image, seeds), watershed(image, seeds))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_nans_flood_last_and_zeros_are_equal(ctx, dtype):
    seeds = np.uint8([[[1, 0, 0, 0, 0, 0, 2]]])
    for row, want in [
        ([0, -np.nan, 1, 1, np.inf, -np.inf, 0], [1, 1, 2, 2, 2, 2, 2]),
        ([-0.0, -0.0, -0.0, -0.0, -0.0, 0, 0], [1, 1, 1, 1, 2, 2, 2]),
        ([np.nan] * 7, [1, 1, 1, 1, 2, 2, 2]),
    ]:
        assert flooded(ctx, np.array([[row]], dtype), seeds).ravel().tolist() == want


@pytest.mark.parametrize(
    ("dtype", "good", "bad"),
    [
        ("int8", [1, 127], [-1]),
        ("uint32", [1, 2**32 - 1], []),
        ("int64", [3, 2**32 - 1], [-1, 2**32]),
        ("float16", [1, 2047], [1.5, np.inf, np.nan, 6e-8]),
        ("float32", [3, 2**32 - 256], [-1, 0.5, 2**32, np.nan]),
        ("float64", [1, 2**32 - 1], [-2, 1 + 2**-52, 2**31 + 0.5, 2**32, np.inf]),
    ],
)
def test_seeds_are_whole_numbers(ctx, dtype, good, bad):
    if dtype.endswith("64"):
        skip_without_double()
    image, seeds = np.zeros((2, 3, 4), "uint8"), -np.zeros((2, 3, 4), dtype)
    seeds[0, 0, 0], seeds[1, 2, 3] = good
    assert np.unique(flooded(ctx, image, seeds)).tolist() == good
    for seeds[1, 0, 2] in bad:
        with pytest.raises(Error, match="seed at 2,0,1 is not a label"):
            flooded(ctx, image, seeds)


@pytest.mark.parametrize("storage", ["IMAGE", "BUFFER"])
@pytest.mark.parametrize("target", range(3))
def test_the_result_may_be_any_input(ctx, storage, target):
    rng = np.random.default_rng(SEED)
    image = rng.permutation(9 * 10 * 37).reshape(9, 10, 37)
    arrays = image, np.where(image % 101 == 0, image, 0), image % 7 > 0
    kind = CONSTANTS[f"STORAGE_{storage}"]
    volumes = [ctx.volume(array.astype("uint32"), storage=kind) for array in arrays]
    ctx.apply(volumes[0], volumes[target], text="watershed:s:m", inputs=volumes[:0:-1], input_names=["m", "s"])
    np.testing.assert_array_equal(volumes[target].read(), watershed(*arrays[:2], mask=arrays[2]))


@pytest.mark.parametrize(
    ("options", "shapes", "message"),
    [
        ({"text": "watershed"}, [], r"write watershed:SEEDS\[:MASK\]"),
        ({"text": "watershed:a:"}, [], "write watershed"),
        ({"text": "watershed:a"}, [], "no volume is called 'a'"),
        ({"name": "watershed"}, [], "1 further input"),
        ({"name": "watershed"}, [(2, 3, 4)] * 3, "not 3 further inputs"),
        ({"name": "watershed"}, [(2, 3, 5)], "is 5x3x2"),
        ({"name": "watershed"}, [(2, 3, 4), (2, 3, 4, 2)], "mask must have one channel"),
        ({"name": "watershed", "connectivity": 8}, [(2, 3, 4)], "6, 18 or 26"),
        ({"name": "watershed"}, [(2, 3, 4)], "result of uint8, seeds are whole numbers from 1 to 255"),
        ({"name": "watershed", "progress": PROGRESS(lambda *_: 1)}, [(2, 3, 4)], "cancelled"),
    ],
)
def test_refusals_change_nothing(ctx, options, shapes, message):
    out = ctx.volume(np.full((2, 3, 4), 7, "uint8"))
    inputs = [ctx.volume(np.full(shape, 256, "uint16")) for shape in shapes]
    with pytest.raises(Error, match=message):
        ctx.apply(np.zeros((2, 3, 4), "uint8"), out, inputs=inputs, **options)
    assert (out.read() == 7).all()


@pytest.mark.parametrize("limits", [{"max_memory": 300_000}, {"max_alloc": 100_000}])
def test_what_does_not_fit_is_refused_with_the_need_and_the_limit(limits):
    zeros = np.zeros((32, 32, 32), "uint8")
    with Context(**limits) as context, pytest.raises(Error, match="at least .* KiB.* KiB"):
        flooded(context, zeros, zeros)
