"""Pictures for a report: labels, outlines, CT windows, scale bars and orientation letters."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from harness import SEED, report, slow, voxslab
from numpy.testing import assert_allclose, assert_array_equal

Image = pytest.importorskip("PIL.Image")
nibabel = pytest.importorskip("nibabel")
ndimage = pytest.importorskip("scipy.ndimage")
Rotation = pytest.importorskip("scipy.spatial.transform").Rotation

GAP, BACKGROUND = 8, 48
OPPOSITE = dict(zip("RLAPSI", "LRPAIS", strict=True))


def pixels(path):
    return np.asarray(Image.open(path)).astype(int)


def panel(path):
    return pixels(path)[GAP:-GAP, GAP:-GAP]


def save_nifti(path, zyx, affine, unit="mm"):
    image = nibabel.Nifti1Image(zyx.T, affine)
    image.header.set_xyzt_units(unit)
    nibabel.save(image, path)


def colours_of(labels):
    """The colour of each label, by way of a 2D picture."""
    np.save("row.npy", np.stack([labels, labels]))
    voxslab("view row.npy row.png --colours labels")
    row = panel("row.png")[0]
    return row[:: len(row) // len(labels)]


def marks(picture):
    """The boxes of all that is not background, the largest first."""
    boxes = ndimage.find_objects(ndimage.label(picture != BACKGROUND, np.ones((3, 3)))[0])
    return sorted(boxes, key=lambda box: -picture[box].size)


@pytest.mark.parametrize("first, dtype", [(1, "u1"), (2**24, "u4"), (2**32 - 200, "u4")])
def test_neighbouring_labels_differ_clearly(first, dtype):
    colours = colours_of(np.array([0, *range(first, first + 200)], dtype))
    assert_array_equal(colours[0], 0)
    assert colours[1:].max(axis=1).min() > 120
    for step in range(1, 32):
        least = np.linalg.norm(colours[step:] - colours[:-step], axis=1).min()
        assert least > (80 if step <= 2 else 20), step


def test_a_colour_depends_on_the_number_alone():
    want = colours_of(np.array([0, 3, 100, -2], "i2"))
    assert_array_equal(colours_of(np.array([-2, 100, np.nan, 3], "f4")), want[[3, 2, 0, 1]])


@slow
@pytest.mark.parametrize("options", ["--pixels 64", "--pixels 333", "--picture maximum"])
def test_labels_are_never_blended(options):
    numbers = np.array([0, 2**24, 2**24 + 1, 2**32 - 1], "u4")
    index = np.random.default_rng(SEED).choice(4, (3, 128, 128), p=[0.7, 0.1, 0.1, 0.1])
    np.save("a.npy", numbers[index])
    voxslab(f"view a.npy a.png --colours labels --axis z {options}")
    shown = index.max(axis=0) if "maximum" in options else index[1]
    side = len(panel("a.png"))
    nearest = (2 * np.arange(side) + 1) * 128 // (2 * side)
    assert_array_equal(panel("a.png"), colours_of(numbers)[shown[np.ix_(nearest, nearest)]])


@pytest.mark.parametrize("command, fill", [("view {} {}", 0), ("filter {} {} crop:0:", 0.4)])
def test_outlines_lie_inside_their_labels(command, fill):
    rng = np.random.default_rng(SEED)
    numbers = np.array([0, 1, 2**24, 2**24 + 1], "u4")
    index = rng.integers(0, 4, (5, 8, 8)).repeat(4, axis=1).repeat(4, axis=2)
    np.save("image.npy", rng.random(index.shape, "f4"))
    np.save("labels.npy", numbers[index])
    options = "--axis z --position 3"
    voxslab(f"view image.npy plain.png {options}")
    options += f" --labels labels.npy --label-fill {fill}"
    voxslab(f"{command.format('image.npy', 'a.png')} {options}")
    shown = index[3].repeat(16, axis=0).repeat(16, axis=1)
    is_outline = ndimage.maximum_filter(shown, 5) != ndimage.minimum_filter(shown, 5)
    opacity = (np.where(is_outline, 1, fill) * (shown > 0))[..., None]
    want = (1 - opacity) * panel("plain.png")[..., None] + opacity * colours_of(numbers)[shown]
    assert_allclose(panel("a.png"), want, atol=0.51)


@pytest.mark.parametrize(
    "name, level, width",
    [
        ("lung", -600, 1500),
        ("mediastinum", 50, 350),
        ("soft-tissue", 50, 400),
        ("liver", 30, 150),
        ("bone", 400, 1800),
        ("Brain", 40, 80),
        ("stroke", 40, 40),
    ],
)
def test_ct_windows(name, level, width):
    np.save("a.npy", np.array([[level - width, level], [level + width / 4, level + width]], "f4"))
    window = report(f"view a.npy a.png --window {name}")["window"]
    assert window == [level - width / 2, level + width / 2]
    assert_array_equal(panel("a.png")[::256, ::256], [[0, 128], [191, 255]])


@pytest.mark.parametrize(
    "spacing, unit, options, length, bar_unit, in_file_unit",
    [
        ((1, 1, 1), "mm", "", 10, "mm", 10),
        ((0.3, 0.7, 2), "micron", "--pixels 900x300", 10, "um", 10),
        ((0.004, 0.001, 0.001), "micron", "--axis z", 50, "nm", 0.05),
        ((0.01, 0.03, 0.01), "meter", "--axis z --picture mean", 200, "mm", 0.2),
    ],
)
def test_the_scale_bar_is_true(spacing, unit, options, length, bar_unit, in_file_unit):
    save_nifti("a.nii", np.zeros((20, 30, 40), "f4"), np.diag([*spacing, 1]), unit)
    told = report(f"view a.nii a.png --scale-bar {options}")
    assert (told["scale_bar"], told["scale_unit"]) == (length, bar_unit)
    picture = pixels("a.png")
    boxes = marks(picture)
    axial = max((box for box in boxes if not picture[box].any()), key=lambda box: box[1].start)
    bar = max((box for box in boxes if picture[box].min() > 200), key=lambda box: box[1].stop)
    assert bar[0].start > axial[0].stop
    pixels_a_unit = picture[axial].shape[1] / (40 * spacing[0])
    assert picture[bar].shape[1] == pytest.approx(in_file_unit * pixels_a_unit, abs=1.5)


def read_letter(picture):
    """Tells R, L, A, P, S and I apart by their shapes."""
    ink = picture > 140
    ink = ink[ndimage.find_objects(ink.astype(int))[0]]
    if (ndimage.binary_fill_holes(ink) != ink).any():
        return "A" if not ink[:3, :3].any() else "R" if ink[-3:, -3:].any() else "P"
    if ink[:, 1].all():
        return "L"
    return "I" if ink[:, ink.shape[1] // 2].all() else "S"


def check_letters(path, sides, count):
    """`sides` gives, for each grey value, the orientation letter that belongs beside it."""
    picture = pixels(path)
    boxes = marks(picture)
    assert len(boxes) == 5 * count
    centres = np.array([[(s.start + s.stop) / 2 for s in box] for box in boxes[count:]])
    for rows, columns in boxes[:count]:
        y, x = (rows.start + rows.stop) // 2, (columns.start + columns.stop) // 2
        for edge in [(y, columns.start), (y, columns.stop - 1), (rows.start, x), (rows.stop - 1, x)]:
            nearest = boxes[count + np.linalg.norm(centres - edge, axis=1).argmin()]
            assert read_letter(picture[nearest]) == sides[picture[edge]]


@slow
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_orientation_letters_are_nibabels(order):
    rng = np.random.default_rng([SEED, *order])
    for signs in itertools.product((1, -1), repeat=3):
        affine = np.eye(4)
        tilt = Rotation.from_rotvec(rng.uniform(-0.3, 0.3, 3)).as_matrix()
        affine[:3, :3] = tilt @ np.eye(3)[:, order] * signs * rng.uniform(1, 1.3, 3)
        xyz, sides = np.zeros((12, 13, 14), "u1"), {}
        for axis, code in enumerate(nibabel.aff2axcodes(affine)):
            for end, letter in ((0, OPPOSITE[code]), (-1, code)):
                grey = 100 + 20 * len(sides)
                np.moveaxis(xyz, axis, 0)[end] = grey
                sides[grey] = letter
        save_nifti("a.nii", xyz.T, affine)
        axis = rng.choice(["all", "all", "all", "x", "y", "z"])
        voxslab(f"view a.nii a.png --orientation --window 0,255 --axis {axis}")
        check_letters("a.png", sides, 3 if axis == "all" else 1)


def test_run_annotates_as_view_does():
    values = np.random.default_rng(SEED).normal(0, 300, (6, 7, 8)).astype("f4")
    save_nifti("a.nii", values, np.diag([-1, 2, 3, 1]), "unknown")
    Path("keep.cl").write_text("stencil keep(inout float u) { u = u; }")
    options = "--window bone --scale-bar --orientation"
    for command in ("view a.nii a.png", "run keep.cl --in u=a.nii --out u=b.png"):
        assert "takes it as mm" in voxslab(f"{command} {options}").stderr
    assert_array_equal(pixels("a.png"), pixels("b.png"))


@pytest.mark.parametrize(
    "arguments, status, reason",
    [
        ("a.nii --labels small.npy", 1, "like:"),
        ("a.nii --labels flipped.nii", 1, "like:"),
        ("a.nii --labels missing.nii", 1, "missing.nii"),
        ("a.nii --labels blended.npy", 1, "holds 0.5"),
        ("a.nii --labels colour.npy", 1, "several channels"),
        ("a.nii --label-fill 0.3", 2, "needs --labels"),
        ("a.nii --labels a.nii --label-fill 30", 2, "from 0 to 1"),
        ("a.nii --labels a.nii --picture raycast", 2, "ray-cast"),
        ("a.nii --scale-bar --picture raycast", 2, "ray-cast"),
        ("a.nii --colours labels --picture mean", 2, "mean of labels"),
        ("a.nii --colours labels --window lung", 2, "no window"),
        ("a.nii --window lungs", 2, "soft-tissue"),
        ("a.nii --orientation --pixels 64", 2, "need at least"),
        ("small.npy --scale-bar", 2, "spacing, which is unknown"),
        ("small.npy --orientation", 2, "need a transform"),
        ("line.npy --colours labels", 2, "graph"),
        ("vast.nii --scale-bar", 2, "500 km"),
    ],
)
def test_refusals(arguments, status, reason):
    zeros = np.zeros((4, 5, 6), "f4")
    save_nifti("a.nii", zeros, np.eye(4))
    save_nifti("flipped.nii", zeros, np.diag([-1, 1, 1, 1]))
    save_nifti("vast.nii", zeros, np.diag([1e20, 1, 1, 1]))
    np.save("small.npy", zeros[1:])
    np.save("line.npy", zeros[0, 0])
    np.save("blended.npy", zeros + 0.5)
    np.save("colour.npy", np.stack([zeros] * 3, axis=-1))
    source, options = arguments.split(" ", 1)
    assert reason in voxslab(f"view {source} a.png {options}", status=status).stderr
    assert not Path("a.png").exists()
