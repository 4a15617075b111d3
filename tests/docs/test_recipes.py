"""Runs the recipes as they are written, and does the same jobs with SciPy and its relatives."""

import os
import re
from pathlib import Path

import nibabel
import nibabel.processing
import numpy as np
import pytest
import tifffile
from harness import ROOT, TOOL, voxslab
from markdown_pages import code_blocks
from page_reader import Reader
from PIL import Image
from scipy import ndimage
from skimage import filters, morphology, segmentation

VOLUMES = Path(os.environ.get("VOXSLAB_TEST_VOLUMES", "absent"))
TEMPLATES = Path("/usr/share/mricron/templates")
PAGE = (ROOT / "docs/recipes/README.md").read_text("utf-8")


def follow(table, *files):
    """Runs the block that writes this table, and returns the table's columns."""
    for path in files:
        if not path.exists():
            pytest.skip(f"{path.name} is missing; see VOXSLAB_TEST_VOLUMES and mricron-data")
        Path(path.name).symlink_to(path.resolve())
    (block,) = (block for block in code_blocks(PAGE) if table in block.text)
    reader = Reader(Path.cwd())
    reader.shell(f'export PATH="{TOOL.parent}:$PATH"')
    reader.follow(block)
    return np.atleast_1d(np.genfromtxt(table, None, delimiter=",", names=True, encoding="utf-8"))


def check_table(table, labels, image):
    numbers, counts = np.unique(labels[labels > 0], return_counts=True)
    np.testing.assert_array_equal(table["label"], numbers)
    np.testing.assert_array_equal(table["count"], counts)
    np.testing.assert_allclose(table["mean"], ndimage.mean(image, labels, numbers), 1e-9)


def test_nuclei():
    table = follow("nuclei.csv", VOLUMES / "tiff" / "img3d.tif")
    stack, labels = tifffile.imread("img3d.tif"), tifffile.imread("nuclei.tif")
    check_table(table, labels, stack)

    smooth = ndimage.gaussian_filter(stack.astype("f4"), 1)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1)
    peaks = (depth == ndimage.maximum_filter(depth, footprint=morphology.ball(4))) & (depth > 0)
    want = segmentation.watershed(-depth, ndimage.label(peaks, np.ones((3, 3, 3)))[0], mask=mask)
    want[np.bincount(want.ravel())[want] < 20] = 0
    assert len(table) == len(np.unique(want)) - 1 == int(re.search(r"nucleus, (\d+) here", PAGE)[1])
    assert (labels != want).sum() < 0.001 * mask.sum()  # Ties may fall otherwise.
    assert len(table) > ndimage.label(labels)[1] + 5, "nuclei that touch were split"


def test_atlas():
    files = TEMPLATES / "aal.nii.gz", TEMPLATES / "aal.nii.txt", VOLUMES / "nifti/anatomical.nii"
    table = follow("regions.csv", *files)
    scan = nibabel.load("anatomical.nii")
    want = nibabel.processing.resample_from_to(nibabel.load("aal.nii.gz"), scan, order=0)
    np.testing.assert_array_equal(nibabel.load("regions.nii.gz").dataobj, want.dataobj)
    check_table(table, np.asarray(want.dataobj), scan.get_fdata())
    names = dict(line.split()[:2] for line in files[1].read_text().splitlines() if line.strip())
    assert list(table["name"]) == [names[str(label)] for label in table["label"]]


def test_lungs():
    table = follow("lungs.csv", VOLUMES / "nrrd" / "CTChest4.nrrd")
    voxslab("convert CTChest4.nrrd ct.npy")
    ct = np.load("ct.npy")
    air = ndimage.label(ct < -400)[0]
    sizes = np.bincount(air.ravel())
    sizes[0] = sizes[air[:, [0, -1]]] = sizes[air[:, :, [0, -1]]] = 0
    check_table(table, air * (air == sizes.argmax()), ct)
    assert table["volume"] == pytest.approx(sizes.max() * 3.046875**2 * 10 / 1e6, 1e-5)
    shown = Image.open(ROOT / "docs" / "images" / "lungs.png")
    np.testing.assert_array_equal(Image.open("lungs.png").convert("RGB"), shown.convert("RGB"))
