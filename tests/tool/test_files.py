"""Checks the tool's files against NumPy and nibabel."""

import json
import os
import resource
import struct
import zlib
from pathlib import Path

import harness
import numpy as np
import pytest
from harness import slow
from numpy.testing import assert_allclose, assert_array_equal

nib = pytest.importorskip("nibabel")

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
QFORM = np.array([[0, -1.8, 3.2, 10], [-2, 0, 0, 20], [0, 2.4, 2.4, -30], [0, 0, 0, 1]])
SFORM = np.array([[2, 0.5, 0, -7], [0, 3, 0, -8], [0.25, 0, 4, -9], [0, 0, 0, 1]])
rng = np.random.default_rng(1)


def voxslab(line, status=0):
    """`stat` and `convert` get no OpenCL driver."""
    no_driver = {"OCL_ICD_VENDORS": os.getcwd(), "OCL_ICD_FILENAMES": ""}
    environment = no_driver if line.startswith(("stat", "convert")) else {}
    return harness.voxslab(line, status=status, **environment)


def stat(line):
    return json.loads(voxslab(f"stat {line} --json").stdout)


def refused(line, status, cause):
    before = sorted(os.listdir())
    message = voxslab(line, status).stderr
    assert cause in message and message.count("\n") == 1, message
    assert sorted(os.listdir()) == before


def any_bits(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(rng.bytes(size), dtype).reshape(shape)


def save_scan(path, array, kind=nib.Nifti1Image, order="<"):
    header = kind.header_class(endianness=order)
    header.set_data_dtype(array.dtype)
    image = kind(array, None, header)
    image.set_sform(SFORM, 4)
    image.set_qform(QFORM, 1)
    image.header.set_xyzt_units("micron", "msec")
    image.header["pixdim"][4] = 2.5
    nib.save(image, path)


def voxels(path):
    return np.asanyarray(nib.load(path).dataobj)


def check_geometry(path, kind=nib.Nifti1Image, shift=(0, 0, 0)):
    image = nib.load(path)
    header = image.header
    moved = nib.affines.from_matvec(np.eye(3), shift)
    assert type(image) is kind
    assert (header["qform_code"], header["sform_code"]) == (1, 4)
    assert_allclose(header.get_qform(), QFORM @ moved, atol=1e-5)
    assert_allclose(header.get_sform(), SFORM @ moved, atol=1e-6)
    assert_allclose(header["pixdim"][1:5], [2, 3, 4, 2.5], rtol=1e-6)
    assert header.get_xyzt_units() == ("micron", "msec")


def test_every_type_keeps_its_bits():
    for i, name in enumerate(TYPES * 2):
        array = any_bits((2, 3, 4, 5, 2), name)
        np.save("a.npy", array.astype(array.dtype.newbyteorder("<>"[i // len(TYPES)])))
        path = "b.nii.gz" if i % 2 else "b.nii"
        voxslab(f"convert a.npy {path}" + " --wide" * (i % 3 == 0))
        got = voxels(path).transpose(3, 2, 1, 0, 4)
        assert got.dtype == array.dtype and got.tobytes() == array.tobytes()
        voxslab(f"convert {path} c.npy")
        assert np.load("c.npy").dtype == array.dtype
        assert np.load("c.npy").tobytes() == array.tobytes()


def test_both_versions_and_pairs_keep_their_geometry():
    array = any_bits((5, 4, 3, 2), "i2")
    for order in "<>":
        for path, kind, result in [
            ("a.nii", nib.Nifti1Image, nib.Nifti1Image),
            ("b.nii.gz", nib.Nifti2Image, nib.Nifti2Image),
            ("c.hdr", nib.Nifti1Pair, nib.Nifti1Image),
            ("d.img.gz", nib.Nifti2Pair, nib.Nifti2Image),
        ]:
            save_scan(path, array, kind, order)
            assert voxslab(f"convert {path} out.nii").stderr == ""
            assert_array_equal(voxels("out.nii"), array)
            check_geometry("out.nii", result)


def test_analyze_is_read_with_its_scaling():
    nib.save(nib.Spm2AnalyzeImage(rng.random((5, 4, 3)), np.diag([2, 3, 4, 1]), dtype="i2"), "a.img")
    facts = stat("a.hdr")
    assert (facts["spacing"], facts["origin"], facts["type"]) == ([2, 3, 4], None, "int16")
    assert_allclose(facts["mean"], voxels("a.img").mean(), rtol=1e-6)
    assert "Analyze" in facts["assumptions"][0]["text"]


def test_a_long_axis_becomes_nifti2():
    np.save("a.npy", any_bits((1, 2, 32768), "u1"))
    voxslab("convert a.npy b.nii")
    assert type(nib.load("b.nii")) is nib.Nifti2Image
    assert_array_equal(voxels("b.nii").T, np.load("a.npy"))


def test_colours():
    for names in "RGB", "RGBA":
        array = any_bits((2, 3, 4, len(names)), "u1")
        np.save("a.npy", array)
        voxslab("convert a.npy b.nii")
        for channel, name in enumerate(names):
            assert_array_equal(voxels("b.nii")[name].T, array[..., channel])


def test_scaled_values_stay_equal():
    nib.save(nib.Nifti1Image(rng.random((5, 4, 3)) * 100 + 3, np.eye(4), dtype="i2"), "a.nii")
    want = nib.load("a.nii").get_fdata()
    voxslab("convert a.nii b.nii.gz")
    assert nib.load("b.nii.gz").get_data_dtype() == "i2"
    assert_array_equal(nib.load("b.nii.gz").get_fdata(), want)
    assert "as float32" in voxslab("convert a.nii c.npy").stderr
    assert_array_equal(np.load("c.npy").T, want.astype("f4"))
    assert "rounded" in voxslab("convert a.nii d.nii --type uint8").stderr
    assert_array_equal(voxels("d.nii"), np.rint(want))


def test_gzip_is_one_member():
    for size in 1, (1 << 20) - 352, (1 << 20) - 351, 12 << 20:
        array = any_bits((size,), "u1").copy()
        array[size // 3 : size // 2] = 0
        np.save("a.npy", array)
        voxslab("convert a.npy b.nii.gz")
        stream = zlib.decompressobj(31)
        assert stream.decompress(Path("b.nii.gz").read_bytes())[-size:] == array.tobytes()
        assert stream.eof and not stream.unused_data


def test_a_frame_channel_or_slice_is_picked():
    array = any_bits((5, 4, 3, 2, 6), "i4")
    save_scan("a.nii.gz", array)
    voxslab("convert a.nii.gz b.nii --frame 1 --channel 5")
    assert_array_equal(voxels("b.nii"), array[..., 1, 5])
    assert nib.load("b.nii").header["toffset"] == 2.5
    voxslab("convert a.nii.gz c.nii --slice 2")
    assert_array_equal(voxels("c.nii"), array[:, :, 2:])
    check_geometry("c.nii", shift=(0, 0, 2))
    assert stat("a.nii.gz --frame 1 --channel 4")["max"] == array[..., 1, 4].max()
    refused("convert a.nii.gz d.nii --frame 2", 1, "frames 0 to 1")
    refused("convert a.nii.gz d.nii --channel 6", 1, "channels 0 to 5")
    refused("convert a.nii.gz d.nii --slice 3", 1, "slices 0 to 2")
    refused("convert a.nii.gz d.png", 1, "voxslab view")
    refused("stat a.nii.gz --series 1", 1, "no series")


def test_stat_and_convert_keep_64_bit_integers():
    for dtype, low, high in [("i8", -(2**63), 2**53 + 1), ("u8", 2**53 + 1, 2**64 - 1)]:
        np.save("a.npy", np.array([low + 1, high, low, high - 1], dtype))
        voxslab("convert a.npy b.nrrd")
        facts = stat("b.nrrd")
        assert (facts["min"], facts["max"]) == (low, high)


def test_stat():
    array = rng.random((200, 190, 185, 1), "f4") + 1000
    array[3, 4, 5] = np.nan
    save_scan("a.nii", array)
    facts = stat("a.nii")
    assert (facts["size"], facts["channels"], facts["frames"]) == ([200, 190, 185], 1, 1)
    assert (facts["type"], facts["unit"], facts["nans"]) == ("float32", "um", 1)
    assert (facts["min"], facts["max"]) == (np.nanmin(array), np.nanmax(array))
    assert_allclose(facts["mean"], np.nanmean(array, dtype="f8"), rtol=1e-12)
    assert (facts["origin"], facts["orientation"]) == ([-7, -8, -9], "RAS")
    assert_allclose(facts["direction"], (SFORM[:3, :3] / nib.affines.voxel_sizes(SFORM)).T)

    save_scan("c.nii", np.float32([[[np.inf, -np.inf]]]))
    text = voxslab("stat c.nii").stdout
    assert " orientation RAS\n" in text and "mean nan\n" in text

    np.save("b.npy", np.full((4, 5, 3), np.nan))
    facts = stat("b.npy")
    assert (facts["min"], facts["mean"], facts["has_spacing"]) == (None, None, False)
    assert "--channels N changes that" in voxslab("stat b.npy").stdout
    assert stat("b.npy --channels 3")["assumptions"] == []


def test_losses_are_told():
    save_scan("a.nii", any_bits((5, 4, 3, 2), "i2"))
    told = voxslab("convert a.nii b.npy").stderr
    assert all(part in told for part in ("spacing", "unit", "origin", "direction", "time step"))


def test_headerless_files():
    array = any_bits((2, 3, 4, 5, 2), "i2")
    Path("a.bin").write_bytes(b"header!" + array.astype(">i2").tobytes())
    flags = "--size 5x4x3 --raw-type int16 --channels 2 --raw-frames 2"
    voxslab(f"convert a.bin b.raw {flags} --raw-endian big --raw-offset 7")
    assert Path("b.raw").read_bytes() == array.astype("<i2").tobytes()
    voxslab(f"convert b.raw c.raw.gz {flags}")
    voxslab(f"convert c.raw.gz d.npy {flags}")
    assert_array_equal(np.load("d.npy"), array)
    refused("stat b.raw", 1, "--size and --raw-type")
    refused("stat b.raw --size 5x4x3", 2, "--raw-type")
    refused("stat b.raw --size 5x4x3 --raw-type int16", 1, "holds 480 bytes")
    refused("stat b.raw --size 5 --raw-type short", 2, "not a sample type")


def test_what_cannot_be_read_gets_fitting_advice():
    np.save("a.npy", np.zeros((2, 3), "u1"))
    for name in "a.png", "a.vti":
        voxslab(f"convert a.npy {name}")
        refused(f"stat {name}", 1, f"writes {name[1:]} files, but reads only .npy")
    Path("slices").mkdir()
    np.save("c.npy", np.zeros((2, 3), "u8"))
    voxslab("convert c.npy slices/z1.tif")
    whole = Path("slices/z1.tif").read_bytes()
    unsigned = struct.pack("=HHIH", 339, 3, 1, 1)  # The tag SampleFormat, where 6 is complex.
    Path("slices/z1.tif").write_bytes(whole.replace(unsigned, struct.pack("=HHIH", 339, 3, 1, 6)))
    assert "--raw-type" not in voxslab("stat slices", 1).stderr


def test_four_npy_axes_may_start_with_frames():
    array = any_bits((2, 3, 4, 5), "i2")
    for order in "CF":
        np.save("a.npy", np.asarray(array, order=order))
        found = stat("a.npy")
        assert found["channels"] == 5 and found["assumptions"][0]["flag"] == "--channels 1"
        voxslab("convert a.npy b.npy --channels 1")
        assert_array_equal(np.load("b.npy"), array[..., None])


def test_a_damaged_input_leaves_the_old_output():
    save_scan("a.nii.gz", any_bits((50, 40, 30, 3), "i2"))
    whole = Path("a.nii.gz").read_bytes()
    Path("out.npy").write_text("old")
    for damaged, cause in (whole[:-9], "cut off"), (whole[:-8] + bytes(8), "damaged"):
        Path("b.nii.gz").write_bytes(damaged)
        refused("stat b.nii.gz", 1, cause)
        assert cause in voxslab("convert b.nii.gz out.npy --frame 0", 1).stderr
        assert Path("out.npy").read_text() == "old"
    assert "error" in json.loads(voxslab("stat b.nii.gz --json", 1).stdout)
    refused("convert a.nii.gz missing/out.nii", 1, "its folder")


def test_a_full_disk_leaves_the_old_output():
    np.save("a.npy", any_bits((3, 1000, 1000), "u1"))
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for path in "b.npy", "b.nii.gz", "b.raw":
        Path(path).write_text("old")
        resource.setrlimit(resource.RLIMIT_FSIZE, (2999999, usual[1]))
        try:
            refused(f"convert a.npy {path}", 1, f"{path}: cannot write")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert Path(path).read_text() == "old"


@slow
def test_the_device_commands_take_the_same_files():
    array = any_bits((5, 4, 3, 2, 6), "i2")
    save_scan("a.nii.gz", array, nib.Nifti2Image)
    voxslab("filter a.nii.gz b.nii crop:1:5 --channel 5 --type int32")
    assert_array_equal(voxels("b.nii"), array[1:, ..., 5])
    check_geometry("b.nii", nib.Nifti2Image, shift=(1, 0, 0))
    refused("filter a.nii.gz c.nii laplace", 1, "--channel picks one")

    other = any_bits((3, 4, 5), "u1")
    other.tofile("v.raw")
    raw = "--size 5x4x3 --raw-type uint8"
    Path("add.cl").write_text("stencil add(in float v, inout float u) { u += v; }")
    inputs = f"--in u=a.nii.gz --in v=v.raw {raw} --frame 1"
    voxslab(f"run add.cl {inputs} --channel 2 --out u=c.nii")
    assert_array_equal(voxels("c.nii"), array[..., 1, 2].astype("f4") + other.T)
    check_geometry("c.nii", nib.Nifti2Image)
    refused(f"run add.cl {inputs}", 1, "--channel picks one")

    header = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 5 4 3\nencoding: raw\ndata file: v.raw\n"
    Path("v.nhdr").write_text(header + 'spacings: 1 2 4\nunits: "cm" "cm" "cm"\n')
    report = json.loads(voxslab("filter v.nhdr d.npy maximum:40mm --json").stdout)
    assert report["stages"][0]["box"] == [4, 2, 1]

    voxslab(f"filter v.raw d.npy crop:1:5 {raw}")
    assert_array_equal(np.load("d.npy"), other[..., 1:])
    assert json.loads(voxslab(f"view v.raw e.png {raw} --json").stdout)["size"] == [5, 4, 3]
