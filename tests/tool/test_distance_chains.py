"""Distances and the watershed in `voxslab filter`, whole and from file to file."""

import os

import numpy as np
import pytest
from harness import SEED, report, slow, voxslab

ndimage = pytest.importorskip("scipy.ndimage")
segmentation = pytest.importorskip("skimage.segmentation")


def save_nrrd(name, mask, spacings):
    sizes = " ".join(map(str, mask.shape[::-1]))
    header = f"NRRD0004\ntype: uint8\ndimension: {mask.ndim}\nsizes: {sizes}\nspacings: {spacings}\n"
    with open(name, "wb") as file:
        file.write(f"{header}encoding: raw\n\n".encode() + mask.astype("uint8").tobytes())


@slow
def test_distances_are_in_the_files_spacing_under_any_limit():
    mask = np.random.default_rng(SEED).random((90, 50, 30)) > 0.001
    save_nrrd("in.nrrd", mask, "0.5 0.7 2.5")
    voxslab("filter in.nrrd whole.npy distance")
    want = ndimage.distance_transform_edt(mask, (2.5, 0.7, 0.5))
    np.testing.assert_allclose(np.load("whole.npy"), want, rtol=1e-6)
    assert report("filter in.nrrd out.npy distance --max-memory 128K")["bytes"] <= 128 << 10
    np.testing.assert_array_equal(np.load("out.npy"), np.load("whole.npy"))
    assert sorted(os.listdir()) == ["in.nrrd", "out.npy", "whole.npy"]


def test_an_image_has_two_spacings():
    mask = np.random.default_rng(SEED).random((50, 30)) > 0.02
    save_nrrd("in.nrrd", mask, "3 3")
    voxslab("filter in.nrrd out.npy distance")
    np.testing.assert_allclose(np.load("out.npy")[0], 3 * ndimage.distance_transform_edt(mask), 1e-6)


@pytest.mark.parametrize("limit", ["", "--max-memory 128K"])
def test_no_zero_is_warned_of(limit):
    np.save("in.npy", np.ones((90, 50, 30), "uint8"))
    assert "no voxel is zero" in voxslab(f"filter in.npy out.npy distance {limit}").stderr
    assert (np.load("out.npy") == np.inf).all()


@slow
def test_the_watershed_takes_named_volumes():
    image = np.random.default_rng(SEED).permutation(30 * 20 * 25).reshape(30, 20, 25)
    seeds = np.where(image % 301 == 0, image, 0)
    np.save("in.npy", image.astype("uint16"))
    np.save("seeds.npy", seeds.astype("uint16"))
    np.save("mask.npy", image % 5 > 0)
    line = "filter in.npy out.npy --in seeds=seeds.npy --in mask=mask.npy watershed:seeds:mask"
    assert "needs at least" in voxslab(f"{line} --max-memory 128K", status=None).stderr
    assert not os.path.exists("out.npy")
    voxslab(line)
    assert np.load("out.npy").dtype == "uint32"
    want = segmentation.watershed(image, seeds, mask=image % 5 > 0)
    np.testing.assert_array_equal(np.load("out.npy"), want)
