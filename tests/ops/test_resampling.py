"""Splines against scipy.ndimage, and grids against nibabel, whole and in boxes."""

import itertools

import calls
import numpy as np
import pytest
from harness import SEED, skip_without_double, slow, voxslab
from scipy import ndimage as ndi
from voxslab import Error

nib = pytest.importorskip("nibabel")
processing = pytest.importorskip("nibabel.processing")

K = calls.CONSTANTS
MODES = {
    "reflect": "REFLECT",
    "nearest": "NEAREST",
    "mirror": "MIRROR",
    "grid-wrap": "WRAP",
    "grid-constant": "CONSTANT",
    "wrap": "WRAP",
    "constant": "CONSTANT",
}
TOLERANCE = {"float32": 1e-5, "float64": 1e-11}
RULE = pytest.mark.parametrize("mode", MODES)


@pytest.fixture(scope="module")
def ctx():
    with calls.Context() as context:
        yield context


@pytest.fixture(scope="module")
def tiny():
    with calls.Context(max_memory=900_000, max_alloc=250_000) as context:
        yield context


@pytest.fixture
def rng(request):
    return np.random.default_rng([SEED, *request.node.name.encode()])


@pytest.fixture(params=TOLERANCE)
def real(request):
    if request.param == "float64":
        skip_without_double()
    return request.param


def options(order, mode, cval=0.0, prefilter=True):
    """SciPy's arguments as fields of vxs_op_desc."""
    return {
        "method": order if order > 1 else 1 - order,
        "boundary": np.full(3, K[f"BOUNDARY_{MODES[mode]}"], np.uint32),
        "boundary_value": cval,
        "sampling": K["SAMPLE_BETWEEN_CENTRES"] * (mode in ("wrap", "constant"))
        + K["SAMPLE_NO_PREFILTER"] * (not prefilter),
    }


def apply(context, array, places=(), storage=0, **op):
    """`places` are in SciPy's order."""
    source = context.volume(array, storage=storage)
    inputs = [context.volume(axis) for axis in places[::-1]]
    result = context.apply(source, inputs=inputs, **op)
    values = result.read()
    for volume in source, result, *inputs:
        volume.destroy()
    return values


def random_shape(rng, mode):
    # SciPy starts its prefilter for `reflect` inexactly, which shows on short axes.
    lengths = [1, 19, 20, 23] if mode == "reflect" else [1, 2, 3, 5, 9, 17]
    return tuple(rng.choice(lengths, 3))


def random_matrix(rng, shape, out, scale=1.0):
    """A random rotation about the volumes' centres, as SciPy's matrix and as ours."""
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0] * scale
    offset = (np.array(shape) - 1) / 2 - axes @ (np.array(out) - 1) / 2 + rng.normal(size=3)
    matrix = np.column_stack([axes, offset])
    return matrix, matrix[::-1, [2, 1, 0, 3]]


def assert_close(got, want, tolerance=1e-5, what=""):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance, err_msg=str(what))


@RULE
def test_affine_and_zoom(ctx, rng, mode, real):
    for order, prefilter in [*itertools.product(range(6), [True, True, False])]:
        shape, out = random_shape(rng, mode), tuple(rng.integers(2, 12, 3))
        array, cval = rng.random(shape).astype(real), 0.25
        given = {"order": order, "mode": mode, "cval": cval, "prefilter": prefilter}
        ours = options(**given) | {"size": out[::-1]}
        if order < 2:  # Else these would compile stencils, which have tests of their own.
            ours["sampling"] |= K["SAMPLE_NO_PREFILTER"]
        matrix, turned = random_matrix(rng, shape, out, rng.choice([0.3, 1, 9]))
        want = ndi.affine_transform(array, matrix, output_shape=out, output=float, **given)
        got = apply(ctx, array, name="affine", matrix=turned, **ours)
        assert_close(got, want, TOLERANCE[real], (shape, given))

        # SciPy's own last place may round to beyond the face.
        given["mode"] = "mirror" if mode in ("wrap", "constant") else mode
        if order > 0:
            want = ndi.zoom(array, np.divide(out, shape), output=float, **given)
            assert_close(apply(ctx, array, name="zoom", **ours), want, TOLERANCE[real], given)


@RULE
def test_given_places(ctx, rng, mode, real):
    for order, axes in itertools.product(range(6), [1, 2, 3]):
        array = rng.random(random_shape(rng, mode)[:axes]).astype(real)
        places = rng.uniform(-30, 50, (axes, 3, 4, 50)).astype(real)
        places[:, 0] = rng.random((axes, 4, 50)) * (np.reshape(array.shape, (-1, 1, 1)) - 1)
        places[:, 1] = np.round(places[:, 1]) / 2  # Ties, and the faces themselves.
        want = ndi.map_coordinates(array, places, float, order, mode, -2)
        volume = array.reshape((1,) * (3 - axes) + array.shape)
        got = apply(ctx, volume, places, name="sample", **options(order, mode, -2))
        assert_close(got, want, TOLERANCE[real], (order, array.shape))


@RULE
def test_spline_filter(ctx, rng, mode, real):
    for order, axes in itertools.product(range(2, 6), [0, 1, 2, 4, 5]):
        want = array = rng.random(random_shape(rng, mode.replace("nearest", "reflect")))
        for axis in range(3):
            if (axes or 7) >> axis & 1:
                want = ndi.spline_filter1d(want, order, 2 - axis, mode=mode)
        ours = options(order, mode) | {"axes": axes}
        got = apply(ctx, array.astype(real), name="spline-filter", **ours)
        assert_close(got, want, TOLERANCE[real] * abs(want).max(), (order, axes))


@slow
@RULE
def test_boxes_give_the_same_bits(ctx, tiny, rng, mode):
    shape, out = (70, 61, 67), (45, 50, 41)
    array = rng.random(shape, np.float32)
    places = rng.uniform(-20, 90, (3, 1, 9, 300)).astype(np.float32)
    for order, prefilter in (0, False), (2, True), (5, False):
        ours = options(order, mode, 3, prefilter)
        matrix = random_matrix(rng, shape, out, 1.5)[1]
        for op in (
            {"name": "affine", "matrix": matrix, "size": out[::-1]},
            {"name": "sample", "places": places},
        ):
            assert np.array_equal(apply(tiny, array, **op, **ours), apply(ctx, array, **op, **ours))


@slow
def test_channels_images_and_in_place(ctx, rng):
    array = rng.random((9, 10, 11, 3), np.float32)
    matrix, turned = random_matrix(rng, array.shape[:3], array.shape[:3])
    for order, storage in (3, "BUFFER"), (1, "BUFFER"), (3, "IMAGE"):
        want = [ndi.affine_transform(array[..., c], matrix, order=order) for c in range(3)]
        volume = ctx.volume(array, storage=K[f"STORAGE_{storage}"])
        ctx.apply(volume, volume, name="affine", matrix=turned, **options(order, "constant"))
        assert_close(volume.read(), np.stack(want, -1))


def test_halves_round_away_on_request(ctx):
    array = np.array([[[-3, -2, 2, 3]]], np.float32)
    ours = options(1, "nearest") | {"sampling": K["SAMPLE_ROUND_AWAY"]}
    got = ctx.apply(array, ctx.empty((1, 1, 7), np.int16), name="zoom", **ours).read()
    assert got.ravel().tolist() == [-3, -3, -2, 0, 2, 3, 3]


def test_long_axes_keep_their_places(ctx, rng):
    array = rng.random((1, 1, 1_000_003), np.float32)
    want = ndi.zoom(array[0, 0], 700_001 / array.size, mode="mirror")
    assert_close(apply(ctx, array, name="zoom", size=(700_001, 1, 1), method=3)[0, 0], want)


def geometry(affine):
    return calls.describe("geometry", affine=affine[:3], affine_space=1)


def random_affine(rng, shape, shear=0.0):
    axes = np.linalg.qr(rng.normal(size=(3, 3)))[0] + shear * rng.normal(size=(3, 3))
    axes *= rng.uniform(0.7, 2, 3)
    origin = rng.normal(size=3) + 50 - axes @ np.array(shape) / 2
    return nib.affines.from_matvec(axes, origin).astype(np.float32).astype(float)


def reoriented(image, code):
    """Reorients as nibabel 5.5 does, which starts with the least oblique axis. Sorting the axes
    first makes version 5.0 agree."""
    o, axes = nib.orientations, image.affine[:3, :3]
    left, _, right = np.linalg.svd(axes / np.linalg.norm(axes, axis=0))
    order = np.argsort(-abs(left @ right).max(0), kind="stable")
    now = o.io_orientation(image.affine[:, [*order, 3]])[np.argsort(order)]
    return image.as_reoriented(o.ornt_transform(now, o.axcodes2ornt(code)))


def test_every_orientation_in_every_width(ctx, rng):
    codes = [c for p in itertools.permutations(["RL", "AP", "SI"]) for c in itertools.product(*p)]
    types = ["uint8", "int16", "float16", "uint32", "int64"]
    for code, dtype in zip(codes, itertools.cycle(types)):
        array = rng.integers(0, 256, (4, 5, 6 * np.dtype(dtype).itemsize), np.uint8).view(dtype)
        affine = random_affine(rng, (6, 5, 4), shear=0.3)
        order = nib.Nifti1Image(np.arange(120, dtype=np.int32).reshape(4, 5, 6).T, affine)
        want = array.ravel()[np.asarray(reoriented(order, code).dataobj).T]
        got = apply(ctx, array, text="reorient:" + "".join(code), geometry=geometry(affine))
        assert (got.shape, got.dtype, got.tobytes()) == (want.shape, want.dtype, want.tobytes())


def test_a_grid_given_directly(ctx, rng):
    image = nib.Nifti1Image(rng.random((12, 9, 10), np.float32), random_affine(rng, (12, 9, 10)))
    grid = (8, 13, 7), random_affine(rng, (8, 13, 7))
    fields = {"geometry": geometry(image.affine), "grid": geometry(grid[1]), "size": grid[0]}
    got = apply(ctx, np.asarray(image.dataobj).T, name="like", **fields)
    assert_close(got.T, processing.resample_from_to(image, grid, 1).get_fdata())


def test_zoom_ignores_the_start_that_affine_takes(ctx, rng):
    array = rng.random((2, 3, 4), np.float32)
    odd = np.full(3, K["BOUNDARY_ODD"], np.uint32)  # Only the stencil has this rule.
    op = {"name": "zoom", "size": (7, 5, 3), "boundary": odd}
    got = apply(ctx, array, **op, **{"from": (1, 0, 0)})
    np.testing.assert_array_equal(got, apply(ctx, array, **op))


def test_refusals_change_nothing(ctx):
    array = np.ones((2, 3, 4), np.float32)
    volume, other = ctx.volume(array), ctx.volume(array[:1])
    cancel = calls.PROGRESS(lambda *_: 1)
    for op, words in [
        ({"name": "zoom", "method": 6}, "interpolation 6"),
        ({"name": "zoom", "sampling": 16}, "VXS_SAMPLE_"),
        ({"name": "zoom", "method": 3, "boundary": np.full(3, 5, np.uint32)}, "is odd"),
        ({"name": "zoom", "method": 3, "progress": cancel}, "cancelled"),
        ({"name": "sample"}, "x, y and z"),
        ({"name": "sample", "inputs": [volume, volume]}, "there are 2"),
        ({"name": "sample", "inputs": [volume, volume, other]}, "4x3x1"),
        ({"name": "spline-filter", "axes": 8}, "axes"),
        ({"name": "resample", "spacing": (1, -1, 1)}, "spacing in y"),
        ({"name": "like"}, "grid is NULL"),
        ({"text": "like:atlas.nii"}, "read_grid"),
        ({"name": "reorient", "orientation": "RLS"}, "'RLS'"),
        ({"text": "reorient:RAS"}, "no transform"),
        ({"text": "reorient:RAS", "geometry": geometry(np.ones((4, 4)))}, "one plane"),
    ]:
        with pytest.raises(Error, match=words):
            ctx.apply(volume, volume, **op)
    assert np.array_equal(volume.read(), array)


# The tool -----------------------------------------------------------------------------------------


def save(path, array, affine, unit="mm"):
    image = nib.Nifti1Image(array, affine)
    image.header.set_xyzt_units(unit)
    image.to_filename(path)
    return nib.load(path)


def filtered(words, source="in.nii"):
    voxslab(f"filter {source} out.nii {words}")
    return nib.load("out.nii", mmap=False)


@pytest.fixture
def scan(rng):
    shape = (21, 24, 19)
    return save("in.nii", rng.random(shape, np.float32), random_affine(rng, shape))


@pytest.mark.parametrize(("method", "order"), [(":nearest", 0), ("", 1), (":cubic", 3)])
def test_like(rng, scan, method, order):
    grid = save("a:b.nii", np.zeros((17, 20, 23), np.uint8), random_affine(rng, (17, 20, 23), 0.1))
    want = processing.resample_from_to(scan, grid, order).get_fdata()
    assert 0.1 < np.mean(want == 0) < 0.9
    got = filtered(f"like:a:b.nii{method}")
    assert_close(got.get_fdata(), want)
    assert np.array_equal(got.affine, grid.affine)


def test_like_converts_units(scan):
    save(
        "um.nii",
        np.zeros(scan.shape, np.uint8),
        np.diag([1e3, 1e3, 1e3, 1]) @ scan.affine,
        "micron",
    )
    got, inside = filtered("like:um.nii"), (slice(1, -1),) * 3
    assert_close(got.get_fdata()[inside], scan.get_fdata()[inside], 1e-4)
    assert got.header.get_xyzt_units()[0] == "micron"
    assert_close(filtered("like:in.nii:cubic").get_fdata(), scan.get_fdata())


def test_like_without_transforms(rng):
    images = [nib.Nifti1Image(rng.random(s, np.float32), None) for s in [(9, 8, 7), (12, 9, 3)]]
    for image, name, zooms in zip(images, ["in.nii", "grid.nii"], [(1, 1, 2), (0.5, 1.25, 3)]):
        image.header.set_zooms(zooms)
        image.to_filename(name)
    want = processing.resample_from_to(nib.load("in.nii"), nib.load("grid.nii"), 1)
    assert_close(filtered("like:grid.nii").get_fdata(), want.get_fdata())


def test_resample(scan):
    got = filtered("resample:500um,1.25mm,3mm:cubic")
    assert got.header.get_zooms() == (0.5, 1.25, 3)
    assert got.shape == tuple(
        np.round(np.multiply(scan.shape, scan.header.get_zooms()) / (0.5, 1.25, 3))
    )
    middles = [i.affine @ [*(np.array(i.shape) - 1) / 2, 1] for i in (scan, got)]
    assert_close(*middles, 1e-4)
    want = processing.resample_from_to(scan, got, 3, "reflect")
    assert_close(got.get_fdata(), want.get_fdata(), 1e-4)  # The header rounds the transform.


def test_resample_a_picture_without_spacing(rng):
    np.save("in.npy", array := rng.random((5, 6), np.float32))
    voxslab("filter in.npy out.npy resample:0.5:nearest")
    assert np.array_equal(np.load("out.npy").squeeze(), array.repeat(2, 0).repeat(2, 1))


def test_reorient_and_spacing(scan):
    got, want = filtered("reorient:slp"), reoriented(scan, "SLP")
    assert np.array_equal(got.get_fdata(), want.get_fdata())
    assert_close(got.affine, want.affine, 1e-4)

    got = filtered("spacing:500,250,2000um")
    assert got.header.get_zooms() == (0.5, 0.25, 2)
    assert_close(got.affine, scan.affine * [*np.divide((0.5, 0.25, 2), scan.header.get_zooms()), 1])
    assert np.array_equal(got.get_fdata(), scan.get_fdata())


@slow
@pytest.mark.parametrize(
    "words",
    [
        "like:grid.nii:cubic",
        "reorient:SAR",
        "resample:1.3",
        "zoom:0.9:cubic --boundary wrap",
        "affine:0,0,1,0,0,1,0,0.5,1,0,0,0:cubic",
    ],
)
def test_files_past_memory(rng, words):
    shape = (90, 100, 80)
    save("in.nii", rng.random(shape, np.float32), np.eye(4))
    save("grid.nii", np.zeros(shape, np.uint8), random_affine(rng, shape))
    whole = filtered(words).get_fdata()
    assert whole.any()
    assert np.array_equal(filtered(f"{words} --max-memory 1500K").get_fdata(), whole)


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        ("in.nii out.nii like:none.nii", 1, "none.nii"),
        ("in.nii out.nii like:in.npy", 2, "the grid has no transform"),
        ("in.npy out.npy crop:0:2 like:in.npy", 2, "no transform or spacing"),
        ("in.npy out.npy resample:1mm", 2, "no spacing in x"),
        ("in.nii out.nii resample:0", 2, "above 0"),
        ("in.nii out.nii resample:1e-9", 2, "the limit is"),
        ("in.nii out.nii resample:1:quick", 2, "METHOD is"),
        ("in.nii out.nii reorient:RAP", 2, "one each of"),
        ("in.nii out.nii spacing:1,2", 2, "x,y,z"),
    ],
)
def test_bad_texts(scan, words, status, reason):
    np.save("in.npy", scan.get_fdata())
    assert reason in voxslab(f"filter {words}", status=status).stderr
