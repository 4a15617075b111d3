"""Checks TIFF against tifffile, both ways."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import report, voxslab
from numpy.testing import assert_allclose, assert_array_equal

tifffile = pytest.importorskip("tifffile")

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
rng = np.random.default_rng(1)


def noise(shape, dtype="u2"):
    if dtype[0] == "f":
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def expect_volume(want, *flags, path="in.tif"):
    """`want` has the axes of a .npy file."""
    voxslab("convert", path, "out.npy", *flags)
    got = np.load("out.npy")
    assert got.dtype == want.dtype, (got.dtype, want.dtype)
    assert_array_equal(got, want)


def test_we_read_every_type():
    forms = [
        {},
        {"byteorder": ">", "bigtiff": True, "rowsperstrip": 2},
        {"byteorder": ">", "compression": "zlib", "tile": (16, 16)},
        {"truncate": True},
    ]
    for dtype in TYPES:
        a = noise((3, 17, 19), dtype)
        for form in forms:
            tifffile.imwrite("in.tif", a, photometric="minisblack", **form)
            expect_volume(a)
    a = noise((5, 7, 11))
    tifffile.imwrite("in.tif", a, byteorder=">", compression="zlib", predictor=True)
    expect_volume(a)
    tifffile.imwrite("in.tif", a > 30000)
    expect_volume(a > 30000)


def test_we_read_hyperstacks():
    a = noise((2, 5, 3, 6, 7))
    metadata = {"axes": "TZCYX", "spacing": 0.7, "unit": "um"}
    for form in [{}, {"truncate": True}, {"compression": "zlib"}, {"byteorder": ">"}]:
        tifffile.imwrite("in.tif", a, imagej=True, resolution=(4, 8), metadata=metadata, **form)
        expect_volume(np.moveaxis(a, 2, -1))
        facts = report("stat in.tif")
        assert_allclose(facts["spacing"], [0.25, 0.125, 0.7])
    rgb = noise((4, 6, 7, 3), "u1")
    tifffile.imwrite("in.tif", rgb, imagej=True, metadata={"axes": "ZYXS"})
    expect_volume(rgb)


def test_we_read_named_axes():
    a = noise((2, 5, 6, 7, 3))
    for axes in ["TZCYX", "TCZYX", "ZTCYX", "ZCTYX", "CZTYX", "CTZYX"]:
        stored = a.transpose(["TZYXC".index(name) for name in axes])
        for ome in [False, True]:
            metadata = {"axes": axes}
            tifffile.imwrite("in.tif", stored, ome=ome, photometric="minisblack", metadata=metadata)
            expect_volume(a)


def test_we_read_channels_last():
    for channels in [2, 3, 4]:
        a = noise((5, 6, 7, channels), "u1")
        tifffile.imwrite("in.tif", a)
        expect_volume(a)
    a = noise((5, 6, 7, 9))
    tifffile.imwrite("in.tif", a, metadata={"axes": "ZYXC"})
    expect_volume(a)


def test_we_read_three_planes_either_way():
    a = noise((3, 6, 7))
    tifffile.imwrite("in.tif", a, photometric="rgb", planarconfig="separate")
    expect_volume(np.moveaxis(a, 0, -1)[None])
    expect_volume(a, "--pages", "slices")


def test_a_refusal_names_the_flag_that_helps():
    tifffile.imwrite("in.tif", noise((2, 6, 7)), description="ImageJ=1\nimages=5\n", metadata=None)
    assert "; --pages reads those that there are\n" in voxslab("stat in.tif", status=1).stderr
    assert report("stat in.tif --pages slices")["size"] == [7, 6, 2]


def test_we_read_pyramids_and_series():
    a, b = noise((5, 32, 32)), noise((2, 6, 7), "f4")
    for ome in [False, True]:
        with tifffile.TiffWriter("in.tif", ome=ome) as file:
            file.write(a, subifds=1, tile=(16, 16), metadata={"axes": "ZYX"})
            file.write(a[:, ::2, ::2], subfiletype=1, tile=(16, 16))
            file.write(b, metadata={"axes": "ZYX"})
        expect_volume(a)
        expect_volume(b, "--series", "1")


def test_we_read_slices_saved_one_by_one():
    a = noise((11, 6, 7))
    os.mkdir("slices")
    with tifffile.TiffWriter("in.tif") as file:
        for z, image in enumerate(a):
            file.write(image)
            tifffile.imwrite(f"slices/{z}.tif", image)
    expect_volume(a)
    expect_volume(a, path="slices")


def test_we_read_metamorph_stacks():
    a = noise((5, 6, 7))
    planes = (33629, 5, 5, [1, 1] * 5)
    tifffile.imwrite("in.tif", a[0], metadata=None, extratags=[planes])
    with open("in.tif", "ab") as file:
        file.write(a[1:].tobytes())
    expect_volume(a)


def test_tifffile_reads_every_type():
    for dtype in TYPES:
        a = noise((2, 4, 5, 7, 3), dtype)
        np.save("in.npy", a)
        for flags in [[], ["--wide"], ["--encoding", "compressed"]]:
            voxslab("convert", "in.npy", "out.tif", *flags)
            with tifffile.TiffFile("out.tif") as file:
                assert file.is_imagej and file.is_bigtiff == ("--wide" in flags)
                assert file.series[0].axes == "TZCYX" and file.series[0].dtype == dtype
                assert_array_equal(file.asarray(), np.moveaxis(a, -1, 2))
                assert_array_equal(file.pages[-1].asarray(), a[-1, -1, :, :, -1])


def test_tifffile_reads_large_deflated_pages():
    a = noise((2, 1100, 1001))
    a[1] >>= 12
    np.save("in.npy", a)
    voxslab("convert", "in.npy", "out.tif", "--encoding", "compressed")
    assert_array_equal(tifffile.imread("out.tif"), a)
    assert os.path.getsize("out.tif") < 0.8 * a.nbytes


def test_tifffile_reads_our_geometry_and_no_free_text():
    metadata = {"axes": "TZYX", "spacing": 0.7, "unit": "micron", "finterval": 2, "xorigin": 3}
    private = {"Info": "/home/ann/cells", "note": "/home/ann"}
    a = noise((2, 3, 6, 7))
    tifffile.imwrite("in.tif", a, imagej=True, resolution=(4, (10, 3)), metadata=metadata | private)
    voxslab("convert", "in.tif", "out.tif")
    assert b"home" not in Path("out.tif").read_bytes().replace(b"\0", b"")
    with tifffile.TiffFile("out.tif") as file:
        assert file.series[0].axes == "TZYX"
        tags, found = file.pages[0].tags, file.imagej_metadata
        assert (tags["XResolution"].value, tags["YResolution"].value) == ((4, 1), (10, 3))
    assert [found[key] for key in ["spacing", "unit", "finterval", "xorigin"]] == [0.7, "um", 2, 3]
