"""`voxslab filter` finds the right level, and says when a value or a length does not survive."""

import re
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import (
    report,
    skip_on_an_interpreter,
    skip_without_double,
    slow,
    voxslab,
)


def save_nifti(values, *patches):
    """Writes in.nii, and then each (format, offset, field...) into its header."""
    np.save("in.npy", values)
    voxslab("convert in.npy in.nii")
    data = bytearray(Path("in.nii").read_bytes())
    for form, offset, *fields in patches:
        struct.pack_into(form, data, offset, *fields)
    Path("in.nii").write_bytes(data)


def exact_otsu(values):
    """Otsu's threshold, computed on the distinct values and not on a histogram."""
    levels, counts = np.unique(values, return_counts=True)
    below, moment = np.cumsum(counts)[:-1], np.cumsum(counts * levels.astype(float))
    above = values.size - below
    gap = moment[:-1] / below - (moment[-1] - moment[:-1]) / above
    return levels[np.argmax(below * above * gap**2)]


def two_classes(outlier, scale=1, side=128):
    """A quarter of the voxels lie from 170 to 230, and the rest from 100 to 120."""
    skip_on_an_interpreter()  # An outlier needs a million voxels beside it.
    rng = np.random.default_rng(1)
    values = rng.integers(100, 121, (64, side, side))
    values[20:36] = rng.integers(170, 231, (16, side, side))
    values *= scale
    values[50, 3, 4] = outlier
    return values


def otsu_level(arguments):
    return report(f"filter {arguments}")["stages"][-1]["level"][0]


@slow
@pytest.mark.parametrize("limit", ["", "--max-memory 4M"])
@pytest.mark.parametrize("dtype, scale, outlier", [("uint16", 1, 65535), ("int32", 10, 700000)])
def test_otsu_has_a_bin_for_each_integer(dtype, scale, outlier, limit):
    values = two_classes(outlier, scale, 256).astype(dtype)
    np.save("in.npy", values)
    level = otsu_level(f"in.npy out.npy threshold:otsu {limit}")
    assert level == exact_otsu(values) == 120 * scale
    assert np.load("out.npy").sum() == 1048577


def test_otsu_groups_integers_past_a_million():
    values = two_classes(-(10**9), 10**5).astype("int32")
    np.save("in.npy", values)
    assert 0 <= otsu_level("in.npy out.npy threshold:otsu") - 120 * 10**5 < 1000
    assert np.array_equal(np.load("out.npy"), values > exact_otsu(values))


@pytest.mark.parametrize("limit", ["", "--max-memory 1M"])
@pytest.mark.parametrize("outlier", [30000, -30000])
def test_an_outlier_does_not_decide_the_level_of_reals(outlier, limit):
    values = two_classes(outlier)
    save_nifti(values.astype("int16"), ("<2f", 112, 0.25, -7))  # The slope and the intercept.
    assert 23 <= otsu_level(f"in.nii out.npy threshold:otsu {limit}") < 23.25
    assert np.array_equal(np.load("out.npy"), values > 120)


@pytest.mark.parametrize("limit", ["", "--max-memory 1M"])
@pytest.mark.parametrize("outlier, side", [(1e6, "above"), (-1e6, "below"), (30000, None)])
def test_a_level_that_only_parts_an_outlier_is_a_warning(outlier, side, limit):
    np.save("in.npy", two_classes(outlier).astype("float32"))
    warnings = voxslab(f"filter in.npy out.npy threshold:otsu {limit}").stderr
    assert re.findall(r"only 1 of the values (\w+) it", warnings) == [side] * bool(side)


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


def warnings(line):
    """The tool's own warnings, without those that some drivers print."""
    return re.findall("^voxslab: warning: (.*)", voxslab(line).stderr, re.MULTILINE)


def clipped(subject, values, dtype):
    """The warning for storing these values."""
    whole, limits = np.rint(values), np.iinfo(dtype)
    count = np.count_nonzero(~((whole >= limits.min) & (whole <= limits.max)))
    return f"{subject}: {count} values do not fit {dtype}, and were clipped (NaN to 0)"


def laplace(values):
    padded = np.pad(values, 1, "symmetric")
    around = sum(np.roll(padded, shift, axis) for shift in (-1, 1) for axis in range(3))
    return around[1:-1, 1:-1, 1:-1] - 6 * values


@slow
@pytest.mark.parametrize("limit", ["", "--max-memory 24K"])
def test_each_conversion_counts_its_own_losses_once(limit):
    values = np.random.default_rng(1).uniform(-50, 300, (2, 90, 9, 14, 1)).astype("float32")
    values[1, 7, 2, 3:9, 0] = [np.nan, np.inf, -0.5, -0.51, 255.49, 255.5]
    np.save("in.npy", values)
    stored = np.nan_to_num(values).clip(0, 255).round()[..., 0]
    first = np.array([laplace(frame) for frame in stored])
    second = np.array([laplace(frame) for frame in first.clip(0, 255)])
    later = [clipped("laplace", first, "uint8"), clipped("laplace", second, "uint8")]
    for subject, words in ("type:uint8", "type:uint8"), ("the input", "--store uint8"):
        got = warnings(f"filter in.npy out.npy {words} laplace laplace crop:1: {limit}")
        assert got == [clipped(subject, values, "uint8"), *later]
        assert np.array_equal(np.load("out.npy")[..., 0], second.clip(0, 255)[..., 1:])


ROUNDED, INFINITE = "values were rounded to", "values do not fit float16, and became infinite"
ONE_ROUNDED, ONE_INFINITE = "1 value was rounded to", "1 value does not fit float16, and became"
LABELS = np.array([0, 2**24, 2**24 + 1, 2**24 + 2, -(2**31), 576073733, 2**31 - 1], "int32")
REALS = np.array([0.1, 65519, 65520, -7e4, np.inf, np.nan], "float32")


@slow
@pytest.mark.parametrize(
    "values, words, want",
    [
        (LABELS, "expr:v", [f"expr:v: 3 {ROUNDED} float32"]),
        (LABELS, "type:uint32", ["type:uint32: 1 value does not fit uint32, and was clipped"]),
        (LABELS.astype("int64"), "expr:v", [f"the input: 3 {ROUNDED} float32"]),
        (np.int64([2**31, -(2**31), -(2**31) - 1]), "type:int32", ["2 values do not fit int32"]),
        (np.uint16([2048, 2049, 65535]), "type:float16", [ONE_INFINITE, f"{ONE_ROUNDED} float16"]),
        (np.int32([2049, 70000]), "crop:: --store float16", [ONE_INFINITE, ONE_ROUNDED]),
        (REALS, "type:float16", [f"type:float16: 2 {INFINITE}"]),
        (REALS, "expr:v*2 --store float16", [f"the input: 2 {INFINITE}", f"v*2: {ONE_INFINITE}"]),
        (np.uint8([1]), "fill:300 --store uint8", ["fill:300: 300 does not fit uint8"]),
        (
            np.uint8([1]),
            "minimum:1 --store uint8 --boundary constant:-1",
            ["value -1 does not fit"],
        ),
        # No warning for exact results, or for fractions rounded to a type that was asked for.
        (LABELS, "crop:1: threshold:5 type:uint8", []),
        (np.int32([-(2**24), 2**24, 2**30]), "expr:v", []),
        (np.float32([-0.5, 0.3, 255.4]), "type:uint8", []),
        (np.uint8([1]), "fill:300", []),
    ],
)
def test_values_that_do_not_survive_are_reported(values, words, want):
    np.save("in.npy", values)
    got = warnings(f"filter in.npy out.npy {words}")
    assert len(got) == len(want) and all(part in line for part, line in zip(want, got)), got


@slow
def test_doubles_have_limits_too():
    skip_without_double()
    np.save("in.npy", np.int64([2**53, 2**53 + 1, 2**62, -(2**63)]))
    assert warnings("filter in.npy out.npy type:float64 expr:v*3e22 type:float32") == [
        "type:float64: 1 value was rounded to float64",
        "type:float32: 2 values do not fit float32, and became infinite",
    ]


@pytest.mark.parametrize("operation, repeats", [("zoom:2,1,1:nearest", 2), ("crop::", 1)])
def test_labels_survive_in_a_named_type(operation, repeats):
    labels = np.int32([[[0, 16777217, 576073732, 576073733]]])
    save_nifti(labels)
    assert not warnings(f"filter in.nii out.nii {operation} --type int32")
    assert Path("out.nii").read_bytes()[352:] == labels.repeat(repeats).tobytes()


def test_types_that_hold_their_values_are_not_searched():
    np.save("in.npy", np.ones((3, 4, 5), "uint8"))
    chain = "type:float32 threshold:0 type:uint8"
    profile = report(f"filter in.npy out.npy {chain} --profile")["profile"]
    assert [kernel["name"][8:] for kernel in profile] == ["copy", "threshold"]


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_a_job_says_what_its_input_loses(dtype):
    values = np.array([-1, 0, 65535, 65536, 70000], dtype)
    np.save("in.npy", values)
    Path("s.cl").write_text("stencil s(inout float u) { u += 1; }")
    got = warnings("run s.cl --in u=in.npy --store u=uint16 --steps 0")
    assert got == [clipped("in.npy", values, "uint16")]


def save_with_spacing(x, y, z):
    """The spacing is in millimetres."""
    save_nifti(
        np.ones((2, 3, 4), "float32"), ("<3f", 80, x, y, z), ("B", 123, 2), ("<2h", 252, 0, 0)
    )


def plan_of(text):
    """The warnings for an operation on in.nii, up to the point where it needs a device."""
    lines = voxslab("filter in.nii out.nii --device absent", text, status=1).stderr.splitlines()
    assert "absent" in "".join(lines)
    return "".join(line for line in lines if "warning: " in line)


@slow
@pytest.mark.parametrize("name", ["minimum", "maximum", "median", "uniform"])
def test_a_length_that_gives_a_poor_box_is_reported(name):
    save_with_spacing(1, 1, 5)
    assert f"{name}:2mm: the box is 2x2x1 voxels, and an even side is off" in plan_of(f"{name}:2mm")
    assert "3x3x4 voxels" in plan_of(f"{name}:0.3,0.3,2cm")
    assert "changes nothing" in plan_of(f"{name}:3um")
    for size in "3mm", "2", "1", "3mm,3mm,2":
        assert plan_of(f"{name}:{size}") == ""


def test_a_sigma_without_effect_is_reported():
    save_with_spacing(1, 1, 5)
    assert "at most 0.002 voxels" in plan_of("gaussian:2um")
    assert plan_of("gaussian:0.5mm") == plan_of("gaussian:0") == ""


def test_operations_are_read_as_people_write_them():
    save_with_spacing(0.5, 1, 2)
    sigmas = ["0.1cm,0,0", "1000microns,0,0", "1x0x0MM", "2X0X0", "1Millimetre,0,0", "1e3µm,0,0"]
    chain = [f"Gaussian:{sigma}" for sigma in sigmas] + ["gaussian:0x0x0", "MEDIAN:3x1x1"]
    chain += ["zoom:2x1x1:Nearest", "threshold:Otsu", "type:Float32"]
    stages = report("filter in.nii out.nii", *chain)["stages"]
    assert [stage["sigma"] for stage in stages[:7]] == [[2, 0, 0]] * 6 + [[0, 0, 0]]
    assert stages[7]["box"] == [3, 1, 1] and stages[8]["size"] == [8, 3, 2]
    assert [stage["name"] for stage in stages[7:]] == ["median", "zoom", "threshold", "type"]


@pytest.mark.parametrize(
    "text",
    [
        "expr:2*(v-0,5)",
        "expr:v*0,5",
        "expr:max((v-0,5),0)",
        "expr:max(v>1?0,5:1,0)",
        "expr:(float)(v-0,5)",
        "expr:pow(v,0,5)",
        "gaussian:1,5",
        "gaussian:1,5mm",
        "gaussian:1,5,1,5,2",
        "zoom:1,5",
        "threshold:0,5",
        "box:1:2=0,5",
        "sphere:1,1,1:2,5",
    ],
)
def test_a_decimal_comma_is_named(text):
    np.save("in.npy", np.ones((2, 3, 4), "float32"))
    assert "decimals take a point" in voxslab("filter in.npy out.npy", text, status=2).stderr


def test_two_thresholds_lead_to_an_expression():
    np.save("in.npy", np.float32([10, 50, 100]))
    refusal = voxslab("filter in.npy out.npy threshold:40,90", status=2).stderr
    assert "'expr:(v>40)+(v>90)' makes three classes" in refusal


def test_a_short_list_without_a_comma_gets_no_such_hint():
    np.save("in.npy", np.ones((2, 3, 4), "float32"))
    refusal = voxslab("filter in.npy out.npy median:3x3", status=2).stderr
    assert refusal.endswith("the file has 3 axes, so give one number or x,y,z\n")


def test_commas_between_arguments_stay():
    np.save("in.npy", np.float32([-1, 3, 9]))
    assert not warnings("filter in.npy out.npy expr:clamp(v>0?max((v),0):(2),0,5)")
    assert np.load("out.npy").ravel().tolist() == [2, 3, 5]
    assert "decimals take a point" in warnings("filter in.npy out.npy gaussian:0,5")[0]
