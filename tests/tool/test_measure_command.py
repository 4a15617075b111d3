"""`voxslab measure`, and the label filters in `voxslab filter`."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from harness import SEED, report, slow, voxslab
from scipy import ndimage

nibabel = pytest.importorskip("nibabel")

PLACES = "count,volume,centroid_x,centroid_y,centroid_z,min_x,min_y,min_z,max_x,max_y,max_z"
TINY = "--max-memory 40K --max-alloc 8K"


def save(path, array, spacing=(1, 1, 1), unit="mm"):
    image = nibabel.Nifti1Image(array.T, np.diag([*spacing, 1]))
    image.header.set_xyzt_units(unit)
    image.to_filename(path)


def rows_of(line):
    return list(csv.DictReader(io.StringIO(voxslab(line).stdout)))


def blobs(shape):
    field = ndimage.gaussian_filter(np.random.default_rng(SEED).random(shape), 1)
    return ndimage.label(field > np.quantile(field, 0.85))[0].astype("int16")


def test_csv_and_json_have_the_same_numbers_under_any_limits():
    labels = blobs((12, 30, 41))
    image = np.random.default_rng(SEED).normal(100, 5, labels.shape).astype("float32")
    save("labels.nii.gz", labels, (0.5, 2, 3), "micron")
    save("image.nii", image, (0.5, 2, 3), "micron")
    done = voxslab("measure labels.nii.gz image.nii")
    assert done.stdout.startswith(f"label,{PLACES},sum,mean,deviation,min,max\n")
    assert "um^3" in done.stderr
    assert voxslab(f"measure labels.nii.gz image.nii {TINY}").stdout == done.stdout
    table = report("measure labels.nii.gz image.nii")
    assert (table["unit"], table["spacing"]) == ("um", [0.5, 2, 3])
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [{key: float(cell) for key, cell in row.items()} for row in rows] == table["labels"]
    for row, box in zip(table["labels"], ndimage.find_objects(labels), strict=True):
        own = image[labels == row["label"]].astype(float)
        assert (row["count"], row["volume"]) == (own.size, 3 * own.size)
        assert (row["min"], row["max"]) == (own.min(), own.max())
        assert [row["mean"], row["deviation"]] == pytest.approx([own.mean(), own.std()])
        assert [slice(row[f"min_{a}"], row[f"max_{a}"] + 1) for a in "zyx"] == list(box)
        centroid = np.argwhere(labels == row["label"]).mean(0)
        assert [row[f"centroid_{a}"] for a in "zyx"] == pytest.approx(centroid)


def test_no_label_gives_only_the_header():
    np.save("none.npy", np.zeros((2, 3), "uint8"))
    assert voxslab("measure none.npy").stdout == f"label,{PLACES}\n"
    assert report("measure none.npy")["labels"] == []


def test_large_integers_and_what_is_no_number():
    np.save("labels.npy", np.uint32([[4294967295] * 3 + [576073733]]))
    np.save("long.npy", np.int64([[-(2**63), -(2**63), -1, 2**63 - 1]]))
    rows = rows_of("measure labels.npy long.npy")
    assert [[int(row[key]) for key in ("label", "sum", "min", "max")] for row in rows] == [
        [576073733, *[2**63 - 1] * 3],
        [4294967295, -(2**64) - 1, -(2**63), -1],
    ]
    np.save("real.npy", np.float32([[1, np.nan, 2, -np.inf]]))
    assert [row["mean"] for row in rows_of("measure labels.npy real.npy")] == ["-inf", "nan"]
    assert [row["mean"] for row in report("measure labels.npy real.npy")["labels"]] == [None, None]


def test_frames_channels_and_scaled_samples():
    labels = np.uint8([[[1, 1, 2]]])
    save("labels.nii", labels)
    series = nibabel.Nifti1Image(np.arange(9, dtype="int16").reshape(3, 1, 1, 3).T, np.eye(4))
    series.header.set_slope_inter(0.5, 10)
    series.to_filename("series.nii.gz")
    rows = rows_of("measure labels.nii series.nii.gz")
    assert [(row["frame"], row["sum"]) for row in rows[::2]] == [
        ("0", "20.5"),
        ("1", "23.5"),
        ("2", "26.5"),
    ]
    assert [row["sum"] for row in rows_of("measure labels.nii series.nii.gz --frame 2")] == [
        "26.5",
        "14",
    ]
    np.save("colours.npy", np.arange(9, dtype="uint8").reshape(1, 1, 3, 3))
    assert "--channel" in voxslab("measure labels.nii colours.npy", status=1).stderr
    assert [row["sum"] for row in rows_of("measure labels.nii colours.npy --channel 1")] == [
        "5",
        "7",
    ]


def test_refusals():
    labels = np.ones((2, 3, 4), "float32")
    save("a.nii", labels)
    save("wider.nii", labels, (2, 1, 1))
    save("fewer.nii", labels[:1])
    save("halves.nii", labels / 2)
    for line, cause in {
        "a.nii wider.nii": "voxslab filter a.nii OUT like:wider.nii:nearest",
        "a.nii fewer.nii": "like:",
        "halves.nii a.nii": "halves.nii: the value 0.5 at x=0",
        "a.nii --frame 1": "frames 0 to 0",
        "a.nii --names missing.txt": "missing.txt",
    }.items():
        done = voxslab(f"measure {line}", status=1)
        assert cause in done.stderr
        assert not done.stdout
    assert "file of labels" in voxslab("measure", status=2).stderr


def names_from(table):
    np.save("labels.npy", np.uint8([[1, 2, 3]]))
    Path("names.txt").write_bytes(table.encode())
    return [row["name"] for row in report("measure labels.npy --names names.txt")["labels"]]


@pytest.mark.parametrize(
    "table",
    [
        "1 Left lobe 2001\r\n2 Area 17 2002\r\n\r\n",
        "0\tUnclassified\r\n1\tLeft lobe\r\n2\tArea 17\r\n",
        "#No. Name R G B A\n\n1\tLeft lobe   0 1 2 0\n  2   Area 17\t3 4 5 0\n",
        '1 255 0 0 1 1 1 "Left lobe"\n2 0 9 0 1 1 1 "Area 17"',
        '\ufeff"Label","Name"\r\n"2","Area 17"\r\n"1","Left lobe"\r\n,\r\n',
        "My atlas;;\r;;\rRegion;Side;ID\rLeft lobe;L;1.0\rArea 17;;2\r;;3\r",
        "index\tabbreviation\tname\n1\tLL\tLeft lobe\n2\tA17\tArea 17\n",
        ",id,label\n0,1,Left lobe\n1,2,Area 17\n",
        "Nr,Label\n1, Left lobe\n2, Area 17\n",
    ],
)
def test_tables_of_names(table):
    assert names_from(table) == ["Left lobe", "Area 17", None]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"1,a\r\n2.5,b\r\n", "line 2 has '2.5'"),
        (b"id\tname\nn/a\ta\n2\tb\n", "line 2 has 'n/a'"),
        (b'1,a\n2,"b\n', "line 2 has a quote"),
        (b"1 a\n2 b\n1 c\n", "lines 1 and 3 give label 1 two names"),
        (b"left\nright\n", "no line has"),
        (b"1,a\n2,\xe9\n", "line 2 is not UTF-8"),
    ],
)
def test_faulty_tables_of_names(table, cause):
    np.save("labels.npy", np.uint8([[1]]))
    Path("names.txt").write_bytes(table)
    assert cause in voxslab("measure labels.npy --names names.txt", status=1).stderr


def test_names_stay_text_in_csv_and_exact_in_json():
    plain = ['a "b", c', "two\nlines", "Großhirn; links", "x=1"]
    formulas = ["=1+1", "+a", "-b", "@c", "\td", " =e"]
    names = plain + formulas
    np.save("labels.npy", np.arange(1, len(names) + 1, dtype="uint8"))
    with Path("names.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(enumerate(names, 1))
    rows = rows_of("measure labels.npy --names names.csv")
    assert [row["name"] for row in rows] == plain + ["'" + name for name in formulas]
    table = json.loads(voxslab("measure labels.npy --names names.csv --json").stdout)
    assert [row["name"] for row in table["labels"]] == names


def filtered(line):
    voxslab(f"filter {line} --type same")
    return np.load("out.npy")


@pytest.mark.parametrize("limits", ["", TINY])
def test_filters_from_file_to_file(limits):
    labels = blobs((40, 24, 30))
    save("labels.nii", labels, (0.1, 0.7, 2))
    counts = np.bincount(labels.ravel())
    size = int(np.median(counts))
    want = labels * (counts[labels] >= size)
    for text in f"{size * 0.14:.2f}mm3", f"{size * 0.14:.2f}e9um^3", f"{size * 0.14:.2f}e-3ml":
        assert (filtered(f"labels.nii out.npy min-size:{text} {limits}") == want).all()
    inner = np.setdiff1d(labels, [*labels[[0, -1]].flat, *labels[:, [0, -1]].flat])
    inner = np.setdiff1d(inner, labels[..., [0, -1]])
    want = labels * (labels == inner[counts[inner].argmax()])
    assert (filtered(f"labels.nii out.npy clear-border largest {limits}") == want).all()


def test_a_picture_has_four_faces_and_areas():
    labels = np.uint8([[1, 0, 0, 0, 0], [0, 2, 2, 3, 0], [0, 0, 0, 0, 4]])
    save("flat.nii", labels, (2, 3, 1))
    assert set(filtered("flat.nii out.npy clear-border").flat) == {0, 2, 3}
    assert set(filtered("flat.nii out.npy min-size:12mm2").flat) == {0, 2}


@pytest.mark.parametrize(
    ("own", "unit", "volume"),
    [("mm", "l", 24e-6), ("mm", "mL", 24e-3), ("micron", "mm3", 24e-9), ("meter", "litres", 24e3)],
)
def test_volumes_in_a_unit(own, unit, volume):
    save("a.nii", np.ones((2, 1, 2), "uint8"), (1, 2, 3), own)
    table = report(f"measure a.nii --volume-unit {unit}")
    assert table["volume_unit"] == unit
    assert table["labels"][0]["volume"] == pytest.approx(volume, 1e-12)


def test_an_area_is_of_one_slice_and_a_unit_needs_a_spacing():
    save("flat.nii", np.ones((1, 2, 2), "uint8"), (1, 2, 3))
    area = report("measure flat.nii --volume-unit cm2")["labels"][0]["volume"]
    assert area == pytest.approx(0.08)
    save("a.nii", np.ones((2, 2, 2), "uint8"))
    np.save("a.npy", np.ones((2, 2, 2), "uint8"))
    for words, reason in [
        ("a.nii --volume-unit mm2", "mm2 is an area, and there are 2 slices"),
        ("a.npy --volume-unit l", "l needs the spacing along x"),
    ]:
        refusal = voxslab(f"measure {words}", status=1)
        assert reason in refusal.stderr
        assert not refusal.stdout


def test_a_figure_is_what_view_draws():
    labels = np.arange(60, dtype="uint32").reshape(3, 4, 5) // 7
    save("labels.nii.gz", labels)
    save("image.nii.gz", labels * np.float32(0.5))
    for files, view in [
        ("labels.nii.gz image.nii.gz", "image.nii.gz --labels labels.nii.gz"),
        ("labels.nii.gz", "labels.nii.gz --colours labels"),
    ]:
        assert rows_of(f"measure {files} --figure a.png") == rows_of(f"measure {files}")
        voxslab(f"view {view} b.png")
        assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_a_figure_takes_the_spacing_that_only_the_labels_have():
    labels = np.arange(60, dtype="uint32").reshape(3, 4, 5) // 7
    np.save("labels.npy", labels)
    np.save("image.npy", (labels * 0.5).astype("f4"))
    for name in "labels", "image":
        voxslab(f"filter {name}.npy {name}.nrrd spacing:1,1,3um --type same")
    done = voxslab("measure labels.nrrd image.npy --figure a.png")
    assert "a voxel is 1 x 1 x 3 um\n" in done.stderr
    voxslab("view image.nrrd b.png --labels labels.nrrd")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_a_figure_of_a_series_has_the_labels_of_its_frame():
    labels = np.arange(120, dtype="uint32").reshape(2, 3, 4, 5) // 7
    save("labels.nii", labels)
    save("image.nii", labels * np.float32(0.5))
    for frame, flag in enumerate(["", "--frame 1"]):
        save("one.nii", labels[frame])
        done = voxslab(f"measure labels.nii image.nii --figure a.png {flag}")
        assert ("a.png shows only frame 0 of 2" in done.stderr) == (not flag)
        voxslab(f"view image.nii b.png --labels one.nii --frame {frame}")
        assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


def test_faulty_options_are_refused_in_their_own_words_before_any_drawing():
    save("a.nii", np.ones((2, 2, 2), "uint8"))
    for words, reason in [
        ("--volume-unit kg", "--volume-unit takes a unit such as l, ml, mm3 or um3, not 'kg'"),
        ("--label-fill 0.5", "an image under the labels"),
        ("a.nii --picture raycast", "--figure draws labels on slices"),
    ]:
        refusal = voxslab(f"measure a.nii {words} --figure refused.png", status=2)
        assert reason in refusal.stderr
        assert not refusal.stdout and not Path("refused.png").exists()


def test_a_slice_without_a_thickness_has_areas():
    np.save("a.npy", np.ones((2, 3), "uint8"))
    voxslab("filter a.npy a.tif spacing:0.5um,2 --type same")
    if "built without libtiff" in voxslab("stat a.tif", status=None).stderr:
        pytest.skip("this build does not read TIFF")
    done = voxslab("measure a.tif")
    assert "volume is in um^2; a voxel is 0.5 x 2 um\n" in done.stderr
    assert done.stdout.splitlines()[1].startswith("1,6,6,")


def test_the_report_counts_labels_in_full_and_says_of_which_frame():
    board = np.indices((1, 1500, 1500)).sum(0).astype("uint8") % 2
    save("a.nii", np.stack([0 * board, board]))
    assert "(labels 1125000 in the last frame)" in voxslab("filter a.nii b.nii label").stdout


@slow
def test_a_chain_warns_when_it_blends_its_labels():
    np.save("a.npy", blobs((6, 8, 9)))
    for steps, blends in [
        ("label zoom:2", True),
        ("label zoom:2:nearest", False),
        ("zoom:2", False),
    ]:
        assert ("blends" in voxslab(f"filter a.npy b.npy {steps}").stderr) == blends


@pytest.mark.parametrize("step", [1, 10**8])  # Counted on the device, and in the host's table.
def test_the_report_counts_the_labels_that_stay(step):
    np.save("a.npy", np.uint32([[[1, 0, 2, 2, 0, 4, 4, 5, 5, 6, 6, 6, 0, 8]]]) * step)
    for chain, counts in [
        ("clear-border:x min-size:3 min-size:4 largest", [4, 1, 0, 0]),
        ("largest:9 largest:3 largest", [6, 3, 1]),
    ]:
        stages = report(f"filter a.npy b.npy {chain}")["stages"]
        assert [stage["labels"] for stage in stages] == [[count] for count in counts]
