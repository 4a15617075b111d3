"""Named volumes and global operations in `voxslab filter`, whole and from file to file."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import SEED, TOOL, default_device, report, run, slow, voxslab

ndimage = pytest.importorskip("scipy.ndimage")

rng = np.random.default_rng(SEED)
SHAPE = (int(rng.integers(150, 200)), int(rng.integers(9, 14)), int(rng.integers(17, 30)))
TINY = "--max-memory 96K"


def save(name, array):
    np.save(name, array)
    return array


def noise(name, shape=SHAPE):
    return save(name, rng.integers(0, 100, shape).astype(np.float32))


def label(a):
    return ndimage.label(a)[0]


def widest(a, mode="reflect"):
    return ndimage.maximum_filter(a, (5, 1, 1), mode=mode)


def refusal(words, status=2):
    message = voxslab(f"filter a.npy out.npy {words}", status=status).stderr
    assert not Path("out.npy").exists()
    return message


# Each case has a chain, NumPy's result from the files a and b, and the number of "legs" that the
# chain takes under a tiny limit. They share a few programs, since an expression's program does not
# depend on the volumes' names.
CHAINS = [
    ("expr:v-b", lambda a, b: a - b, 1),
    ("as:k maximum:1,1,5 expr:v-k", lambda a, b: widest(a) - a, 1),
    ("expr:v-b maximum:1,1,5 expr:v-b", lambda a, b: widest(a - b) - b, 1),
    (
        "expr:v-b as:k maximum:1,1,5 expr:v-k maximum:1,1,5 --boundary wrap",
        lambda a, b: widest(widest(a - b, "wrap") - (a - b), "wrap"),
        1,
    ),
    ("as:k maximum:1,1,5 expr:v-k crop::,:,40:90", lambda a, b: (widest(a) - a)[40:90], 1),
    ("threshold:70 label", lambda a, b: label(a > 70), 3),
    ("label", lambda a, b: label(a), 3),
    ("threshold:30 fill-holes label", lambda a, b: label(ndimage.binary_fill_holes(a > 30)), 4),
    ("as:k threshold:70 label expr:v-k expr:v-b", lambda a, b: label(a > 70) - a - b, 4),
    ("threshold:70 as:k label as:m expr:v-k expr:v-m", lambda a, b: -1.0 * (a > 70), 3),
]


@slow
@pytest.mark.parametrize(("words", "expect", "legs"), CHAINS, ids=[row[0] for row in CHAINS])
def test_a_chain_gives_the_same_whole_and_in_legs(words, expect, legs):
    want = expect(noise("a.npy"), noise("b.npy"))
    for limit, want_legs in ("", 1), (TINY, legs):
        done = report(f"filter a.npy out.npy --in b=b.npy {words} {limit}")
        assert (done["legs"], done["chunks"] > 0) == (want_legs, bool(limit))
        assert not limit or done["bytes"] <= 96 << 10
        names = [word.split(":")[0] for word in words.split(" --")[0].split()]
        assert [stage["name"] for stage in done["stages"]] == names
        np.testing.assert_array_equal(np.load("out.npy"), want)
    assert sorted(os.listdir()) == ["a.npy", "b.npy", "out.npy"]


def test_names_outlast_a_change_of_size():
    noise("a.npy"), noise("b.npy")
    words = "expr:v-b as:k zoom:1,1,2:nearest zoom:1,1,0.5:nearest expr:v-b expr:v-k --in b=b.npy"
    voxslab(f"filter a.npy whole.npy {words}")
    assert report(f"filter a.npy out.npy {words} {TINY}")["legs"] == 2
    np.testing.assert_array_equal(np.load("whole.npy"), -np.load("b.npy"))
    np.testing.assert_array_equal(np.load("out.npy"), -np.load("b.npy"))


@pytest.mark.parametrize("limit", ["", TINY])
def test_frames_of_a_further_input(limit):
    a, b, c = noise("a.npy", (3, *SHAPE)), noise("b.npy", (3, *SHAPE)), noise("c.npy")
    voxslab("convert c.npy c.nii.gz")
    words = f"--in b=b.npy --in m=c.nii.gz expr:v-b expr:v-m --channels 1 {limit}"
    voxslab(f"filter a.npy out.npy {words}")
    np.testing.assert_array_equal(np.load("out.npy")[..., 0], a - b - c)
    voxslab(f"filter a.npy out.npy {words} --frame 2")
    np.testing.assert_array_equal(np.load("out.npy"), a[2] - b[2] - c)


def test_a_mask_serves_every_channel():
    a, b, mask = (
        noise("a.npy", (4, 5, 6, 3)),
        noise("b.npy", (4, 5, 6, 3)),
        noise("m.npy", (4, 5, 6)),
    )
    voxslab("filter a.npy out.npy --channels 3 --in b=b.npy --in m=m.npy expr:(v-b)*m")
    np.testing.assert_array_equal(np.load("out.npy"), (a - b) * mask[..., None])
    assert (
        "'k' has 3 channels, and the volume 1"
        in voxslab("filter a.npy out.npy --channels 3 as:k channel:0 expr:k", status=2).stderr
    )


def test_refusals():
    noise("a.npy"), noise("small.npy", (3, 4, 5)), noise("series.npy", (2, *SHAPE))
    for words, message in [
        ("as:2k laplace", "write as:NAME"),
        ("as: laplace", "write as:NAME"),
        ("as:pi laplace", "'pi' has its own meaning"),
        ("as:k laplace as:k", "already a volume called 'k'"),
        ("--in k=a.npy as:k", "already a volume called 'k'"),
        ("--in v=a.npy laplace", "--in v=a.npy: 'v' has its own meaning"),
        ("--in a-b=a.npy laplace", "'a-b' is not a valid name"),
        ("--in a.npy laplace", "--in takes NAME=PATH"),
        ("as:k expr:q as:q", "'q' is unknown; there are v, k, x"),
        ("as:k crop:0:2 expr:v-k", "but 'k' is"),
        ("--in k=small.npy expr:v-k", "like:small.npy"),
    ]:
        assert message in refusal(words)
    assert "has 1 frame and series.npy has 2" in refusal("--in k=series.npy expr:k --channels 1", 1)
    assert "missing.npy" in refusal("--in k=missing.npy expr:k", 1)
    assert "it needs at least" in refusal("label --max-memory 3K", 1)


def test_the_output_does_not_replace_a_further_input():
    noise("a.npy")
    b = noise("b.npy")
    done = voxslab("filter a.npy ./b.npy --in b=b.npy expr:v-b", status=2)
    assert "would replace this input" in done.stderr
    np.testing.assert_array_equal(np.load("b.npy"), b)


def test_unused_names_are_reported():
    a = noise("a.npy")
    warnings = voxslab("filter a.npy out.npy --in f=a.npy as:e1 expr:v*2f*1e1").stderr
    assert "a.npy: no operation uses 'f'" in warnings
    assert "as:e1: no operation uses 'e1'" in warnings
    np.testing.assert_array_equal(np.load("out.npy"), a * 20)


def test_grids_must_agree():
    nibabel = pytest.importorskip("nibabel")
    values = rng.random((5, 6, 7), np.float32)

    def difference(diagonal, shift, status):
        nibabel.save(nibabel.Nifti1Image(values, np.diag([2, 2, 2, 1])), "a.nii")
        affine = nibabel.affines.from_matvec(np.diag(diagonal), [shift, 0, 0])
        nibabel.save(nibabel.Nifti1Image(values, affine), "b.nii")
        return voxslab("filter a.nii out.nii --in b=b.nii expr:v-b", status=status).stderr

    assert "transforms differ, by up to 1.5 voxels; like:b.nii" in difference([2.0, 2, 2], 3, 2)
    assert "orientations differ: RAS and LAS" in difference([-2.0, 2, 2], 0, 2)
    assert difference([2.0, 2, 2.0001], 0.001, 0) == ""
    assert not nibabel.load("out.nii").get_fdata().any()


@pytest.mark.parametrize("limit", ["", TINY])
def test_more_labels_than_a_fixed_type_holds_are_refused(limit):
    save("a.npy", (rng.random(SHAPE) < 0.2).astype(np.uint8))
    for words in "type:uint8 label", "label --store uint8":
        refusal = voxslab(f"filter a.npy out.npy {words} {limit}", status=1).stderr
        assert "labels, and uint8 holds 255" in refusal
        assert not Path("out.npy").exists()


@pytest.mark.parametrize("limit", ["", TINY])
def test_what_a_fixed_type_clips_of_a_global_result_is_counted(limit):
    mask = save("a.npy", (rng.random(SHAPE) < 0.9).astype(np.uint8))
    want = ndimage.distance_transform_edt(mask, 200)
    warning = voxslab(f"filter a.npy out.npy spacing:200 type:uint8 distance {limit}").stderr
    assert f"distance: {(want > 255).sum()} values do not fit uint8" in warning
    np.testing.assert_array_equal(np.load("out.npy"), np.minimum(want, 255))


def test_labels_are_written_as_uint32_in_every_format():
    want = label(save("a.npy", (rng.random(SHAPE) < 0.2).astype(np.uint8)))
    for extension in "npy", "nii", "nii.gz", "nrrd", "tif":
        voxslab(f"filter a.npy labels.{extension} label")
        if "built without libtiff" in voxslab(f"stat labels.{extension}", status=None).stderr:
            continue
        voxslab(f"convert labels.{extension} back.npy")
        assert np.load("back.npy").dtype == np.uint32
        np.testing.assert_array_equal(np.load("back.npy"), want)
    voxslab("filter a.npy labels.raw label")
    np.testing.assert_array_equal(np.fromfile("labels.raw", "<u4"), want.ravel())
    voxslab("filter a.npy labels.vti label")
    assert b'type="UInt32"' in Path("labels.vti").read_bytes()
    for words, dtype in ("label --store uint16", np.uint32), ("fill-holes", np.float32):
        voxslab(f"filter a.npy out.npy {words}")
        assert np.load("out.npy").dtype == dtype


PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@slow
@pytest.mark.skipif(sys.platform != "linux", reason="the unit of ru_maxrss is Linux's")
def test_host_memory_does_not_grow_with_the_file():
    if b"libasan" in subprocess.run(["ldd", TOOL], capture_output=True, check=False).stdout:
        pytest.skip("the sanitizer keeps freed memory")
    if default_device()["type"] != "cpu":
        pytest.skip("a GPU's driver keeps host memory of its own")
    period = np.zeros((8, 256, 256), np.float32)
    period[:7] = rng.random((1, 256, 256)) < 0.05
    count = ndimage.label(period)[1]

    def peak_bytes(periods):
        save("a.npy", np.tile(period, (periods, 1, 1)))
        steps = "as:k distance label expr:v-k expr:v-b"
        words = f"filter a.npy out.npy --in b=a.npy {steps} --max-memory 8M"
        return 1024 * int(run(sys.executable, "-c", PEAK, TOOL, *words.split()).stdout)

    peak_bytes(8)  # Compiling takes memory too.
    small, large = peak_bytes(24), peak_bytes(80)  # A shorter run may not fill all its buffers.
    assert large - small < 16 << 20  # Each volume has grown by 112 MiB.
    assert np.load("out.npy", mmap_mode="r")[-2].max() == 80 * count - 2


def test_one_slice_counts_as_3d_unless_axes_are_given():
    ring = np.zeros((1, 7, 7), "uint8")
    ring[0, 2:5, 2:5] = 1
    ring[0, 3, 3] = 0
    save("ring.npy", ring)
    warnings = voxslab("filter ring.npy out.npy fill-holes label clear-border").stderr
    assert "write fill-holes:xy" in warnings
    assert "write clear-border:xy" in warnings
    assert not np.load("out.npy").any()
    assert not voxslab("filter ring.npy out.npy fill-holes:xy label clear-border:xy").stderr
    assert np.load("out.npy").sum() == 9


def test_a_mask_is_a_condition():
    a, mask = save("a.npy", rng.random(SHAPE, "f4")), save("m.npy", rng.random(SHAPE) < 0.5)
    voxslab("filter a.npy out.npy --in m=m.npy expr:m?v:v-1?2:3")
    np.testing.assert_array_equal(np.load("out.npy"), np.where(mask, a, 2))
