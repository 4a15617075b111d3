"""The README, the tutorials and the recipes do what they say. Then the recipes that compute a
result are compared with the same jobs in SciPy and its relatives."""

import os
import re
import shutil
from functools import cache
from pathlib import Path

import nibabel
import nibabel.processing
import numpy as np
import pytest
import tifffile
from harness import ROOT, skip_on_an_interpreter, skip_without_double, slow, slow_except, voxslab
from markdown_pages import code_blocks, prose
from page_reader import Reader
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology, segmentation

RECIPES = ROOT / "docs/recipes"
VOLUMES = Path(os.environ.get("VOXSLAB_TEST_VOLUMES", "absent")).resolve()
TEMPLATES = Path("/usr/share/mricron/templates")

# `tools/dev package`, `wheel` and `windows` try the ways of installing.
NOT_RUN = {ROOT / "docs/start/install.md", ROOT / "docs/start/windows.md", RECIPES / "README.md"}
PAGES = sorted({ROOT / "README.md", *ROOT.glob("docs/start/*.md"), *RECIPES.glob("*.md")} - NOT_RUN)

# The public files that a page gets if its code names them.
SAMPLES = [
    TEMPLATES / "ch2.nii.gz",
    TEMPLATES / "aal.nii.gz",
    TEMPLATES / "aal.nii.txt",
    VOLUMES / "tiff/img3d.tif",
    VOLUMES / "nifti/anatomical.nii",
    VOLUMES / "nrrd/CTChest4.nrrd",
]

# The README's reader has a scan.
README_SCAN = f"voxslab filter {SAMPLES[0]} head.nii.gz crop:74:106,92:124,74:106"


@pytest.fixture(scope="module", name="follow")
def page_follower(tmp_path_factory):
    """Follows a page, once only, and returns the folder with its files. A page that says "starts
    from [...](OTHER.md)" first gets a copy of that page's files."""
    skip_on_an_interpreter()

    @cache
    def follow(page):
        text = page.read_text("utf-8")
        blocks = code_blocks(text)
        assert blocks, "the page has no code"
        stray = re.search(r"(\n\n(    |\t)|```|~~~|<pre).*", prose(text))
        assert not stray, f"this code is not in a plain fence: {stray[0]}"
        preparation = README_SCAN if page == ROOT / "README.md" else ""
        code = preparation + "".join(block.text for block in blocks)
        if re.search(r"\bdouble \w", code):
            skip_without_double()

        folder = tmp_path_factory.mktemp(page.stem)
        if earlier := re.search(r"starts\s+from\s+\[[^]]+\]\(([\w-]+\.md)\)", text):
            for path in follow(page.parent / earlier[1]).glob("*.*"):
                shutil.copy(path, folder, follow_symlinks=False)
        for path in (path for path in SAMPLES if path.name in code):
            if not path.exists():
                pytest.skip(f"{path.name} is missing; see VOXSLAB_TEST_VOLUMES and mricron-data")
            (folder / path.name).symlink_to(path)

        with Reader(folder) as reader:
            reader.shell(preparation)
            for block in blocks:
                print(f"{page}:{block.line}")
                reader.follow(block)
        assert not reader.unused, f"no command uses {reader.unused}"
        return folder

    return follow


@pytest.mark.parametrize(
    "page",
    slow_except(PAGES, lambda page: page.name == "tool.md"),
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_page(follow, page):
    follow(page)


def test_index_lists_every_recipe():
    index = (RECIPES / "README.md").read_text("utf-8")
    linked = {*re.findall(r"\]\(([\w-]+\.md)", index), "README.md"}
    assert linked == {page.name for page in RECIPES.glob("*.md")}


def read_table(name):
    return np.atleast_1d(np.genfromtxt(name, None, delimiter=",", names=True, encoding="utf-8"))


def read_volume(name):
    voxslab(f"convert {name} converted.npy")
    return np.load("converted.npy")


def check_table(table, labels, image):
    numbers, counts = np.unique(labels[labels > 0], return_counts=True)
    np.testing.assert_array_equal(table["label"], numbers)
    np.testing.assert_array_equal(table["count"], counts)
    np.testing.assert_allclose(table["mean"], ndimage.mean(image, labels, numbers), 1e-9)


@slow
def test_nuclei(follow):
    os.chdir(follow(RECIPES / "nuclei.md"))
    table, page = read_table("nuclei.csv"), (RECIPES / "nuclei.md").read_text("utf-8")
    stack, labels = tifffile.imread("img3d.tif"), tifffile.imread("nuclei.tif")
    check_table(table, labels, stack)

    smooth = ndimage.gaussian_filter(stack.astype("f4"), 1)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1)
    peaks = (depth == ndimage.maximum_filter(depth, footprint=morphology.ball(4))) & (depth > 0)
    want = segmentation.watershed(-depth, ndimage.label(peaks, np.ones((3, 3, 3)))[0], mask=mask)
    want[np.bincount(want.ravel())[want] < 20] = 0
    assert len(table) == len(np.unique(want)) - 1 == int(re.search(r"nucleus, (\d+) here", page)[1])
    assert (labels != want).sum() < 0.001 * mask.sum()  # Ties may fall otherwise.
    assert len(table) > ndimage.label(labels)[1] + 5, "nuclei that touch were split"


@slow
def test_atlas(follow):
    os.chdir(follow(RECIPES / "atlas.md"))
    table = read_table("regions.csv")
    scan = nibabel.load("anatomical.nii")
    want = nibabel.processing.resample_from_to(nibabel.load("aal.nii.gz"), scan, order=0)
    np.testing.assert_array_equal(nibabel.load("regions.nii.gz").dataobj, want.dataobj)
    check_table(table, np.asarray(want.dataobj), scan.get_fdata())
    lines = Path("aal.nii.txt").read_text().splitlines()
    names = dict(line.split()[:2] for line in lines if line.strip())
    assert list(table["name"]) == [names[str(label)] for label in table["label"]]


@slow
def test_lungs(follow):
    os.chdir(follow(RECIPES / "lungs.md"))
    table, ct = read_table("lungs.csv"), read_volume("CTChest4.nrrd")
    air = ndimage.label(ct < -400)[0]
    sizes = np.bincount(air.ravel())
    sizes[0] = sizes[air[:, [0, -1]]] = sizes[air[:, :, [0, -1]]] = 0
    check_table(table, air * (air == sizes.argmax()), ct)
    assert table["volume"] == pytest.approx(sizes.max() * 3.046875**2 * 10 / 1e6, 1e-5)
    shown = Image.open(ROOT / "docs" / "images" / "lungs.png")
    np.testing.assert_array_equal(Image.open("lungs.png").convert("RGB"), shown.convert("RGB"))


def heat_inflow(k, hot, cold):
    """The function from temperatures to each voxel's net inflow, with the x faces held."""
    k = np.pad(k, 1, "edge")
    conductances = [2 / (1 / k + 1 / np.roll(k, -1, axis)) for axis in range(3)]

    def inflow(temperature):
        padded = np.pad(temperature, 1, "edge")
        padded[..., 0], padded[..., -1] = hot, cold
        flows = (g * (np.roll(padded, -1, axis) - padded) for axis, g in enumerate(conductances))
        return sum(f - np.roll(f, 1, axis) for axis, f in enumerate(flows))[1:-1, 1:-1, 1:-1]

    return inflow


@slow
def test_heat(follow):
    os.chdir(follow(RECIPES / "heat.md"))
    is_grain = read_volume("material.nrrd") == 1
    inflow = heat_inflow(np.where(is_grain, 3, 0.6), 100, 20)
    rate = 1e-5 / np.where(is_grain, 2e6, 4.2e6) / 10e-6**2
    want = np.full(is_grain.shape, 20.0)
    for _ in range(1000):
        want += rate * inflow(want)
    np.testing.assert_allclose(read_volume("T.nrrd"), want, atol=1e-3)


@slow
def test_steady_state(follow):
    os.chdir(follow(RECIPES / "steady-state.md"))
    k, temperature = np.where(read_volume("material.nrrd"), 3, 0.6), read_volume("steady.nrrd")
    assert abs(heat_inflow(k, 1, 0)(temperature)).max() < 1e-10
    # The page sums the flow into the hot face. As much must leave through the cold one.
    effective = (k * temperature)[..., -1].mean() * (k.shape[2] + 1)
    shown = re.search(r"effective = ([\d.]+\d)", (RECIPES / "steady-state.md").read_text("utf-8"))
    assert effective == pytest.approx(float(shown[1]), abs=1e-5)
