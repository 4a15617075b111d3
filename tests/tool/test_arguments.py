"""Flags as people type them, and what the tool says of inputs that may surprise."""

import re
from pathlib import Path

import numpy as np
import pytest
from harness import report, slow, voxslab
from numpy.testing import assert_allclose, assert_array_equal

COUNT = "stencil count(inout float u, int n = 1) { u += n; }"
PAIR = "stencil pair(in float a, in float b, out float d) { d = a - b; }"
RUN_PAIR = "run pair.cl --in a=a.nii --in b=b.nii --out d=d.nii"
VALUES = np.arange(6 * 5 * 4, dtype="f4").reshape(6, 5, 4)


@pytest.fixture(autouse=True)
def programs(in_an_empty_folder):
    Path("count.cl").write_text(COUNT)
    Path("pair.cl").write_text(PAIR)


@pytest.mark.parametrize(
    "text",
    [
        "2M",
        "2MB",
        "2mb",
        "2 MiB",
        "2Mi",
        "2048kB",
        "2097152",
        "2097152B",
        "0.001953125gb",
        "2.048e3K",
        "2.0001M",
    ],
)
def test_byte_counts(text):
    def fits(size):
        line = f"info --fit {size} --storage buffer --channels 1 --keep-whole --max-alloc"
        return report(line, text, status=None)["fits"]

    assert fits("128x64x64") and not fits("128x64x65")


@pytest.mark.parametrize("text", ["2MBB", "2Mb/s", "MB", "1.5", "-2M", "2i", "2e99", "17000000.5T"])
def test_what_is_no_byte_count(text):
    assert "takes a count above 0" in voxslab("info --max-alloc", text, status=2).stderr


@slow
def test_names_in_any_case_and_powers_of_ten():
    line = "run count.cl --size 8x1 --steps 1e3 --set n=2.5e1 --out u=u.npy --type Float64"
    voxslab(f"{line} --boundary Reflect,WRAP,Constant:1 --store FLOAT32 --storage Buffer")
    assert_array_equal(np.load("u.npy"), np.full((1, 1, 8), 25000, "f8"), strict=True)


@pytest.mark.parametrize("text", ["1.5", "1e-3", "1.2345e3", "1.00000000000000000001", "5e9", "1e"])
def test_what_is_no_whole_number(text):
    assert "whole number" in voxslab("run count.cl --size 8x1 --steps", text, status=2).stderr
    assert "whole number" in voxslab(f"run count.cl --size 8x1 --set n={text}", status=2).stderr


@pytest.mark.parametrize("text, saves", [("1e1", 3), ("2 hours", 1), ("90SEC", 1), ("10m", 1)])
def test_intervals(text, saves):
    line = "run count.cl --size 8x1 --steps 30 --checkpoint saved --checkpoint-every"
    assert report(line, text)["checkpoints"] == saves


def test_american_spelling():
    np.save("a.npy", VALUES)
    voxslab("view a.npy a.png --colours grey")
    voxslab("view a.npy b.png --colors Gray")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_a_refusal_gives_the_assumption():
    np.save("czyx.npy", np.zeros((2, 5, 6, 7), "u1"))
    header = "NRRD0004\ntype: uint8\ndimension: 4\nsizes: 7 6 5 2\nencoding: raw\n"
    Path("dwi.nrrd").write_text(f"{header}kinds: list domain domain domain\n\n" + "a" * 420)
    for name in "czyx.npy", "dwi.nrrd":
        (assumed,) = report(f"stat {name}")["assumptions"]
        for line in f"filter {name} o.npy laplace", f"view {name} o.png":
            error = report(line, status=1)["error"]
            assert f"{assumed['text']}; --channels 1 changes that" in error


@slow
def test_a_guess_that_may_surprise_is_a_warning():
    tifffile = pytest.importorskip("tifffile")
    stack = np.zeros((3, 6, 7), "u1")
    tifffile.imwrite("three.tif", stack, photometric="rgb", planarconfig="separate", metadata=None)
    tifffile.imwrite("pages.tif", stack, photometric="minisblack", metadata=None)
    tifffile.imwrite("rgb.tif", np.zeros((5, 6, 7, 3), "u1"), photometric="rgb", metadata=None)
    if "built without libtiff" in voxslab("stat pages.tif", status=None).stderr:
        pytest.skip("this build does not read TIFF")
    np.save("photo.npy", np.zeros((20, 30, 3), "u1"))
    for line in "convert {} o.nrrd", "filter {} o.npy crop:0:1":
        assert "taken as channels; --pages" in voxslab(line.format("three.tif")).stderr
        assert voxslab(line.format("three.tif --pages slices")).stderr == ""
        assert voxslab(line.format("pages.tif")).stderr == ""
        assert voxslab(line.format("rgb.tif")).stderr == ""
        assert "--channels N changes that" in voxslab(line.format("photo.npy")).stderr


def save_scan(path, values, affine, unit="mm"):
    nib = pytest.importorskip("nibabel")
    image = nib.Nifti1Image(values, np.array(affine, float))
    image.header.set_xyzt_units(unit)
    nib.save(image, path)


def follow_the_advice(warning):
    voxslab(f"filter b.nii b.nii {re.search(r'affine:[^ ]+$', warning).group()} --boundary nearest")
    assert voxslab(RUN_PAIR).stderr == ""
    return pytest.importorskip("nibabel").load("d.nii").get_fdata()


@slow
def test_inputs_of_opposite_handedness():
    save_scan("a.nii", VALUES, np.diag([2, 2, 2, 1]))
    save_scan("b.nii", VALUES[::-1], [[-2, 0, 0, 10], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
    warning = voxslab(RUN_PAIR).stderr
    assert "b.nii: its geometry differs: it is LAS, and a.nii is RAS" in warning
    assert warning.endswith("affine:-1,0,0,5,0,1,0,0,0,0,1,0:nearest\n")
    assert_array_equal(follow_the_advice(warning), 0)


@slow
def test_inputs_with_other_origins():
    save_scan("a.nii", VALUES, np.diag([2, 2, 2, 1]))
    save_scan("b.nii", VALUES + 10, [[2, 0, 0, 1], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
    warning = voxslab(RUN_PAIR).stderr
    assert "lies up to 0.5 voxels from a.nii, by its transform" in warning
    assert_allclose(follow_the_advice(warning)[1:], 0)


def test_inputs_with_other_spacings():
    for name, spacing in ("a", 1), ("b", 2):
        header = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 6 5 4\nspacings: 1 1 {spacing}\n"
        Path(f"{name}.nrrd").write_text(f"{header}encoding: raw\n\n" + "a" * 120)
    warning = voxslab(RUN_PAIR.replace(".nii", ".nrrd")).stderr
    assert "lies up to 1.5 voxels from a.nrrd, by its spacing" in warning


def test_inputs_that_agree_get_no_warning():
    turned = np.array([[0.6, -0.8, 0, 101.3], [0.8, 0.6, 0, -77.7], [0, 0, 1.1, 3], [0, 0, 0, 1]])
    save_scan("a.nii", VALUES, turned)
    save_scan("b.nii", VALUES, np.diag([1000, 1000, 1000, 1]) @ turned, "micron")
    np.save("b.npy", np.zeros((4, 5, 6), "f4"))
    assert voxslab(RUN_PAIR).stderr == ""
    assert voxslab(RUN_PAIR.replace("b.nii", "b.npy")).stderr == ""
    # A file without a unit may be in millimetres, or in the other file's unit.
    for scale in 1, 1000:
        save_scan("a.nii", VALUES, np.diag([scale, scale, scale, 1]) @ turned, "unknown")
        assert voxslab(RUN_PAIR).stderr == ""
