"""Projections saved as data, against NumPy."""

import numpy as np
import pytest
from harness import SEED, report, slow, voxslab
from numpy.testing import assert_allclose, assert_array_equal

nibabel = pytest.importorskip("nibabel")


@slow
@pytest.mark.parametrize("axis", "xz")
@pytest.mark.parametrize("kind, dtype", [("maximum", "u4"), ("mean", "f4")])
def test_values_are_numpys_whole_and_in_chunks(axis, kind, dtype):
    rng = np.random.default_rng(SEED)
    values = rng.integers(0, 2**32, (rng.integers(50, 70), *rng.integers(20, 32, 2))).astype(dtype)
    if dtype == "f4":
        values[rng.random(values.shape) < 0.1] = np.nan
    np.save("a.npy", values)
    voxslab(f"filter a.npy whole.npy project:{axis}:{kind}")
    assert report(f"filter a.npy parts.npy project:{axis}:{kind} --max-memory 64K")["chunks"] > 0
    got, along = np.load("whole.npy"), "zyx".index(axis)
    assert got.dtype == dtype
    assert_array_equal(np.load("parts.npy"), got)
    if kind == "maximum":
        assert_array_equal(got, values.max(along, keepdims=True))
    else:
        assert_allclose(got, np.nanmean(values.astype("f8"), along, keepdims=True), rtol=1e-6)


@slow
def test_frames_and_neighbouring_steps_in_chunks():
    values = np.random.default_rng(SEED).integers(0, 2**32, (24, 30, 60, 2), "u4")
    nibabel.save(nibabel.Nifti1Image(values, np.eye(4)), "a.nii")
    voxslab("filter a.nii b.nii crop:1:,0:,2:50 project:z project:y --max-memory 64K")
    got = np.asarray(nibabel.load("b.nii").dataobj)
    assert_array_equal(got, values[1:, :, 2:50].max((1, 2), keepdims=True))


@pytest.mark.parametrize("axis", range(3))
def test_a_voxel_spans_its_line(axis):
    values = np.random.default_rng(SEED).integers(-1000, 1000, (5, 6, 7), "i2")
    affine = np.array([[0, -2, 0, 9], [1.5, 0, 0.5, -4], [0, 0, 3, 1], [0, 0, 0, 1]])
    nibabel.save(nibabel.Nifti1Image(values, affine), "a.nii")
    voxslab(f"filter a.nii b.nii project:{'xyz'[axis]} --type same")
    got = nibabel.load("b.nii")
    assert got.get_data_dtype() == "i2"
    assert_array_equal(got.dataobj, values.max(axis, keepdims=True))
    step = np.eye(4)
    step[axis, axis], step[axis, 3] = values.shape[axis], (values.shape[axis] - 1) / 2
    assert_allclose(got.affine, affine @ step, atol=1e-5)


@pytest.mark.parametrize(
    "text, reason", [("w", "x, y or z"), ("x:sum", ":mean"), ("z", "has no axis z")]
)
def test_refusals(text, reason):
    np.save("a.npy", np.zeros((4, 5), "f4"))
    assert reason in voxslab(f"filter a.npy b.npy project:{text}", status=2).stderr
