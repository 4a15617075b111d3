"""Checks TIFF against tifffile, both ways."""

import itertools
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import report, slow, voxslab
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


def write_in_order(a, axes, **form):
    """Stores `a`, whose axes are in the order TZYXC, in the order `axes`."""
    ours = [name for name in "TZYXC" if name in axes]
    stored = a.transpose([ours.index(name) for name in axes])
    form = {"photometric": "minisblack"} | form
    tifffile.imwrite("in.tif", stored, metadata={"axes": "".join(axes)}, **form)


def test_we_read_axes_in_any_order():
    a = noise((2, 6, 8, 5, 3))
    for axes in itertools.permutations("TZYXC"):
        write_in_order(a, axes)
        expect_volume(a)
    forms = [
        {},
        {"truncate": True},
        {"compression": "zlib", "tile": (16, 16)},
        {"planarconfig": "contig"},
        {"planarconfig": "separate"},
    ]
    for axes, form in itertools.product(itertools.permutations("ZYX"), forms):
        for volume in [noise((10, 8, 5)), noise((3, 3, 3))]:
            write_in_order(volume, axes, **form)
            expect_volume(volume)
    for axes, form in itertools.product(["TZYXC", "YXTCZ", "CZXTY", "XCYZT"], forms[3:]):
        write_in_order(a, axes, **form)
        expect_volume(a)


@slow
def test_we_sort_a_large_volume_through_a_scratch_file():
    a = noise((2, 70, 260, 250))  # A frame exceeds the 16 MiB that are sorted at a time.
    a = a.astype("u4") * 65537
    for axes in ["TYXZ", "XZYT"]:
        write_in_order(a, axes)
        expect_volume(a[..., None])
    expect_volume(a[1], "--frame", "1")


def test_a_nameless_axis_within_the_pages_is_z():
    a = noise((8, 5, 10))
    tifffile.imwrite("in.tif", a, metadata={"axes": "YXQ"})
    expect_volume(np.moveaxis(a, -1, 0))
    assert "8 rows of 5 columns of 10 slices" in voxslab("stat in.tif").stdout


def test_pages_joins_appended_stacks():
    a = noise((15, 6, 7))
    for form in [{}, {"truncate": True}]:
        with tifffile.TiffWriter("in.tif") as file:
            for part in np.split(a, 3):
                file.write(part, **form)
        expect_volume(a, "--pages", "slices")
        expect_volume(a[5:10], "--pages", "slices", "--series", "1")
        assert "--pages joins" in voxslab("stat in.tif").stderr


def test_a_lone_slice_is_read_and_a_cut_stack_is_not():
    a = noise((5, 6, 7), "u1")
    for text in ["ImageJ=1.53t\nimages=50\nslices=50", '{"shape": [50, 6, 7]}']:
        for form in [{}, {"compression": "zlib"}]:
            tifffile.imwrite("in.tif", a[0], description=text, metadata=None, **form)
            expect_volume(a[:1])
            assert "calls for 50 pages, and it has one" in voxslab("stat in.tif").stderr
    for form in [{"imagej": True}, {"imagej": True, "truncate": True}, {"truncate": True}]:
        tifffile.imwrite("in.tif", a, metadata={"axes": "ZYX"}, **form)
        whole = Path("in.tif").read_bytes()
        start = whole.index(a.tobytes())
        # Cut after exactly one page (42 bytes), a truncated ImageJ file is a valid single slice.
        for kept in [41, 43, 84, 209] + [42] * (len(form) == 1):
            Path("in.tif").write_bytes(whole[: start + kept])
            assert "cut off" in voxslab("stat in.tif", status=1).stderr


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
    advice = "; --pages reads the existing pages as slices, frames or channels\n"
    assert advice in voxslab("stat in.tif", status=1).stderr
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


@pytest.mark.parametrize(
    ("names", "warning"),
    [
        (["out_-0", "out_-1", "out_-2"], ""),
        ([f"s1.{z}" for z in range(1, 30, 2)], "skips 14 slices"),
    ],
)
def test_a_dash_or_point_may_only_separate_the_count(names, warning):
    a = noise((len(names), 6, 7))
    os.mkdir("slices")
    for name, image in zip(names, a):
        tifffile.imwrite(f"slices/{name}.tif", image)
    expect_volume(a, path="slices")
    said = voxslab("stat slices").stderr
    assert warning in said if warning else said == ""


def test_a_pixel_of_thousands_of_micrometres_is_a_warning():
    form = {"imagej": True, "resolution": (2, 2), "resolutionunit": "CENTIMETER"}
    tifffile.imwrite("in.tif", noise((6, 7)), metadata={"unit": "um"}, **form)
    assert "a pixel is taken as 5000 um wide" in voxslab("stat in.tif").stderr


def test_we_read_metamorph_stacks():
    a = noise((5, 6, 7))
    planes = (33629, 5, 5, [1, 1] * 5)
    tifffile.imwrite("in.tif", a[0], metadata=None, extratags=[planes])
    with open("in.tif", "ab") as file:
        file.write(a[1:].tobytes())
    expect_volume(a)


def test_we_read_metamorphs_calibration():
    a = noise((5, 6, 7))
    places = [0, 0, 0]
    for _ in range(2):  # The settings point into the file, so the first try finds out where.
        values = struct.pack("<5I", 1, 4, 1, 8, 3) + b"um\0"
        settings = [3, 1, 4, places[0], 5, places[1], 6, places[2]]
        tags = [(33628, 4, 8, settings), (33629, 5, 15, [3, 2, 1, 0, 1, 0] * 5)]
        tifffile.imwrite("in.tif", a[0], metadata=None, extratags=tags)
        data = Path("in.tif").read_bytes() + a[1:].tobytes()
        places = [len(data), len(data) + 8, len(data) + 16]
    # MetaMorph counts records, not numbers.
    for tag, kind, count, records in [(33628, 4, 8, 4), (33629, 5, 15, 5)]:
        entry = struct.pack("<HH", tag, kind)
        data = data.replace(entry + struct.pack("<I", count), entry + struct.pack("<I", records))
    Path("in.tif").write_bytes(data + values)
    with tifffile.TiffFile("in.tif") as file:
        assert file.stk_metadata["YCalibration"] == 0.125 and file.series[0].axes == "ZYX"
    expect_volume(a)
    facts = report("stat in.tif")
    assert (facts["spacing"], facts["unit"]) == ([0.25, 0.125, 1.5], "um")


def write_lsm(pages, size, scan_type, positions=0):
    """`size` is x, y, z, channels and time. Each page is followed by its thumbnail."""
    info = bytearray(512)
    struct.pack_into("<7I", info, 0, 0x0400494C, len(info), *size)
    struct.pack_into("<3d", info, 40, 2e-7, 2e-7, 1.5e-6)
    struct.pack_into("<H", info, 88, scan_type)
    struct.pack_into("<d", info, 112, 2.5)
    struct.pack_into("<I", info, 264, positions)
    form = {"photometric": "minisblack", "planarconfig": "separate", "metadata": None}
    with tifffile.TiffWriter("in.tif") as file:
        for i, page in enumerate(pages):
            file.write(page, extratags=[(34412, 1, len(info), bytes(info))] * (i == 0), **form)
            file.write(page[:, :2, :2], subfiletype=1, **form)


def test_we_read_zeiss_lsm():
    a = noise((2, 2, 3, 3, 12, 16), "u1")  # The first axis is the position, then come TZCYX.
    write_lsm(a.reshape(-1, 3, 12, 16), (16, 12, 3, 3, 2), 6, positions=2)
    for position in range(2):
        expect_volume(np.moveaxis(a[position], 2, -1), "--series", str(position))
    assert "first of its 2 images" in voxslab("stat in.tif").stderr
    facts = report("stat in.tif")
    assert (facts["spacing"], facts["unit"], facts["time_step"]) == ([0.2, 0.2, 1.5], "um", 2.5)

    scans = a[0, :, 0]  # Scans of the xz plane over time.
    write_lsm(scans, (16, 1, 12, 3, 2), 4)
    expect_volume(np.moveaxis(scans, 1, -1)[:, :, None])

    write_lsm(a[0, 0], (16, 12, 5, 3, 1), 0)
    expect_volume(np.moveaxis(a[0, :1], 2, -1)[0])
    assert "calls for 5 pages, and it has 3" in voxslab("stat in.tif").stderr

    os.truncate("in.tif", 2**32)
    assert "bfconvert" in voxslab("stat in.tif", status=1).stderr


def lzw(data):
    """An LZW encoder for data so short that every code has 9 bits."""
    table, codes, word = {bytes([i]): i for i in range(256)}, [256], b""
    for byte in (bytes([value]) for value in data):
        if word + byte not in table:
            codes.append(table[word])
            table[word + byte], word = len(table) + 2, b""
        word += byte
    bits = np.array([*codes, table[word], 257])[:, None] >> np.arange(8, -1, -1) & 1
    return np.packbits(bits).tobytes()


def test_we_read_lsm_whose_byte_counts_are_not_the_compressed_sizes():
    a = noise((3, 3, 12, 16), "u1")  # LZW makes noise larger, and the constant last page smaller.
    a[-1] = 7
    write_lsm(a, (16, 12, 3, 3, 1), 0)
    data = bytearray(Path("in.tif").read_bytes())
    with tifffile.TiffFile("in.tif", is_lsm=False) as file:
        for page, planes in zip(file.pages[::2], a):
            struct.pack_into("<H", data, page.tags["Compression"].valueoffset, 5)
            for i, plane in enumerate(planes):
                struct.pack_into("<I", data, page.tags[273].valueoffset + 4 * i, len(data))
                data += lzw(plane.tobytes())
    Path("in.tif").write_bytes(data)
    expect_volume(np.moveaxis(a, 1, -1))
    for lost, cause in [(5, "is damaged"), (40, "cut off")]:
        Path("in.tif").write_bytes(data[:-lost])
        assert cause in voxslab("stat in.tif", status=1).stderr


def test_we_read_fluoview():
    a = noise((2, 5, 6, 7))
    header = bytearray(1500)
    axes = [(b"X", 7, 0.25), (b"Y", 6, 0.25), (b"Z", 5, -2), (b"Ch", 2, 1)]
    for i, (name, length, step) in enumerate(axes):
        struct.pack_into("<16sidd64s", header, 284 + 100 * i, name, length, 0, step, b"\xb5m")
    tags = [(34361, 1, len(header), bytes(header), True), (34362, 12, 8, [0] * 8)]
    tifffile.imwrite("in.tif", a, metadata=None, extratags=tags)
    assert_array_equal(tifffile.imread("in.tif"), a)
    expect_volume(np.moveaxis(a, 0, -1))
    facts = report("stat in.tif")
    assert (facts["spacing"], facts["unit"]) == ([0.25, 0.25, 2], "um")


def test_a_warning_names_the_metadata_that_is_dropped():
    names = {"Channel": {"Name": ["DAPI", "GFP"]}}
    display = {"Ranges": (0, 9, 0, 9), "LUTs": [np.zeros((3, 256), "u1")] * 2}
    cases = [
        ({"ome": True}, {}, None),
        ({"ome": True}, names, "the channel names"),
        ({"ome": True}, {"Plane": {"DeltaT": [0.5] * 10}}, "the planes' positions and times"),
        ({"imagej": True}, display | {"vunit": "Gray Value"}, None),
        ({"imagej": True}, {"vunit": "HU"}, "the unit of the values"),
        ({"imagej": True}, display | {"Labels": ["a"] * 10}, "the slice labels"),
        ({"imagej": True, "byteorder": ">"}, {"Info": "objective = 40x"}, "ImageJ's Info text"),
    ]
    for form, metadata, named in cases:
        tifffile.imwrite("in.tif", noise((5, 2, 6, 7)), metadata={"axes": "ZCYX"} | metadata, **form)
        warning = (
            f"voxslab: warning: out.tif: drops metadata that the format cannot hold: {named}\n"
        )
        assert voxslab("convert in.tif out.tif").stderr == (warning if named else "")
        assert voxslab("stat in.tif").stderr == ""
    write_lsm(noise((3, 2, 12, 16)), (16, 12, 3, 2, 1), 0)
    assert "the microscope's settings" in voxslab("convert in.tif out.nrrd").stderr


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
