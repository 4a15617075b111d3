"""`voxslab filter` finds the right level, and says when a value or a length does not survive."""

import struct
from pathlib import Path

import numpy as np
import pytest
from harness import report, voxslab

LIMITS = ["", "--max-memory 1M"]


def save_nifti(values, *patches):
    """Writes in.nii, and then each (format, offset, field...) into its header."""
    np.save("in.npy", values)
    voxslab("convert in.npy in.nii")
    data = bytearray(Path("in.nii").read_bytes())
    for form, offset, *fields in patches:
        struct.pack_into(form, data, offset, *fields)
    Path("in.nii").write_bytes(data)


def exact_otsu(values):
    """The value above which the rest are best split off, with no bins."""
    levels, counts = np.unique(values, return_counts=True)
    below, moment = np.cumsum(counts)[:-1], np.cumsum(counts * levels.astype(float))
    above = values.size - below
    gap = moment[:-1] / below - (moment[-1] - moment[:-1]) / above
    return levels[np.argmax(below * above * gap**2)]


def two_classes(outlier, scale=1):
    """A quarter is from 170 to 230, and the rest from 100 to 120."""
    rng = np.random.default_rng(1)
    values = rng.integers(100, 121, (64, 128, 128))
    values[20:36] = rng.integers(170, 231, (16, 128, 128))
    values *= scale
    values[50, 3, 4] = outlier
    return values


def otsu_level(arguments):
    return report(f"filter {arguments}")["stages"][-1]["level"][0]


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize(
    "dtype, scale, outlier", [("uint16", 1, 30000), ("uint16", 1, 99), ("int32", 20, -500000)]
)
def test_otsu_has_a_bin_for_each_integer(dtype, scale, outlier, limit):
    values = two_classes(outlier, scale).astype(dtype)
    np.save("in.npy", values)
    level = otsu_level(f"in.npy out.npy threshold:otsu {limit}")
    assert level == exact_otsu(values) == 120 * scale
    assert np.array_equal(np.load("out.npy"), values > level)


def test_otsu_groups_integers_past_a_million():
    values = two_classes(-(10**9), 10**5).astype("int32")
    np.save("in.npy", values)
    assert 0 <= otsu_level("in.npy out.npy threshold:otsu") - 120 * 10**5 < 1000
    assert np.array_equal(np.load("out.npy"), values > exact_otsu(values))


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("outlier", [30000, -30000])
def test_an_outlier_does_not_decide_the_level_of_reals(outlier, limit):
    values = two_classes(outlier)
    save_nifti(values.astype("int16"), ("<2f", 112, 0.25, -7))  # The slope and the intercept.
    assert 23 <= otsu_level(f"in.nii out.npy threshold:otsu {limit}") < 23.25
    assert np.array_equal(np.load("out.npy"), values > 120)


def test_each_channel_has_its_own_bins():
    values = np.stack([two_classes(100), two_classes(30000)], axis=-1).astype("float32")
    np.save("in.npy", values)
    levels = report("filter in.npy out.npy threshold:otsu --max-memory 2M")["stages"][0]["level"]
    assert levels[0] == 100 + 130 * 39.5 / 256  # The centre of the bin of 120.
    assert 120 <= levels[1] < 120.5


def test_the_profile_includes_reductions():
    np.save("in.npy", np.arange(4096, dtype="uint16").reshape(16, 16, 16))
    profile = report("filter in.npy out.npy threshold:otsu --profile")["profile"]
    assert [(k["name"], k["launches"], k["runs"], k["voxels"], k["bytes"]) for k in profile] == [
        ("voxslab:sum", 1, 1, 4096, 8192),
        ("voxslab:histogram", 1, 1, 4096, 8192),
        ("voxslab:threshold", 1, 1, 4096, 24576),
    ]
    assert all(kernel["seconds"] > 0 for kernel in profile)
