"""What convert, filter and run keep of a file's metadata, as nibabel and Teem read it."""

import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import report, slow, voxslab
from numpy.testing import assert_allclose, assert_array_equal

nibabel = pytest.importorskip("nibabel")
Extension = nibabel.nifti1.Nifti1Extension

UNU = shutil.which("teem-unu") or shutil.which("unu")
VECTORS = np.arange(72, dtype="f4").reshape(4, 3, 2, 1, 3)
SCALARS = np.arange(24, dtype="f4").reshape(4, 3, 2)
GRID = "space directions: none (1,0,0) (0,2,0) (0,0,3)\nspace origin: (4,5,6)\n"
SEGMENTS = [
    "Segment0_Name:=Leber, größte # 100%\\n",
    "Segment0_LabelValue:=1",
    "Segment10_Extent:=0 3 0 2 0 1",
    "Segmentation_MasterRepresentation:=Binary labelmap",
    "patient:=a:=b",
]
GRADIENTS = [
    "measurement frame: (0,1,0) (1,0,0) (0,0,1)",
    "modality:=DWMRI",
    "DWMRI_b-value:=1000",
    "DWMRI_gradient_0001:=1 0 0",
]


def nifti(path, values, extensions=(), kind=nibabel.Nifti1Image, order="<", **fields):
    image = kind(values, np.eye(4), kind.header_class(endianness=order))
    image.set_data_dtype(values.dtype)
    for name, value in fields.items():
        image.header[name] = value
    image.header.extensions.extend(Extension(*extension) for extension in extensions)
    nibabel.save(image, path)


def nrrd(path, lines, kind="list", channels=1, space="LPS", sample="uchar"):
    header = (
        f"NRRD0005\ntype: {sample}\nencoding: ascii\ndimension: 4\nsizes: {channels} 4 3 2\n"
        f"kinds: {kind} space space space\nspace: {space}\n{GRID}"
    )
    text = header + "".join(f"{line}\n" for line in lines) + "\n" + "1 0 " * 12 * channels + "\n"
    Path(path).write_text(text, encoding="utf-8")


def header(path):
    """The lines of a NRRD header, which Teem must accept."""
    if UNU:
        subprocess.run([UNU, "cksum", path], check=True, capture_output=True)
    return Path(path).read_bytes().split(b"\n\n")[0].decode().splitlines()


def warnings(line, *words):
    return "\n".join(text for text in voxslab(line, *words).stderr.splitlines() if "warn" in text)


def extensions(path):
    # From nibabel 5.3 on, get_content() raises an error for an unknown code.
    return [
        (e.get_code(), e.content if hasattr(e, "content") else e.get_content())
        for e in nibabel.load(path).header.extensions
    ]


# NIfTI


FIELDS = {
    "intent_code": 4,
    "intent_p1": 3,
    "intent_p2": 17.5,
    "intent_name": b"sixteen letters!",
    "descrip": "TE=30\t100%\nµ".encode(),
    "aux_file": b"colours.lut",
    "cal_min": -1,
    "cal_max": 9,
    "dim_info": 57,
    "slice_code": 3,
    "slice_start": 1,
    "slice_end": 2,
    "slice_duration": 0.25,
}
EXTENSIONS = [(6, b"a comment"), (4, b"<AFNI/>"), (40, bytes(range(256)))]


@pytest.mark.parametrize(
    ("name", "kind", "order", "flags"),
    [
        ("a.nii", nibabel.Nifti1Image, "<", ""),
        ("a.nii.gz", nibabel.Nifti1Image, ">", "--wide"),
        ("a.nii", nibabel.Nifti2Image, ">", ""),
        ("a.hdr", nibabel.Nifti1Pair, "<", ""),
    ],
)
def test_nifti_keeps_its_fields_and_extensions(name, kind, order, flags):
    nifti(name, SCALARS, EXTENSIONS, kind, order, **FIELDS)
    assert warnings(f"convert {name} o.nii.gz {flags}") == ""
    image = nibabel.load("o.nii.gz")
    assert {field: image.header[field] for field in FIELDS} == FIELDS
    assert extensions("o.nii.gz") == EXTENSIONS
    assert_array_equal(image.dataobj, SCALARS)


def test_nifti_drops_what_is_no_longer_true():
    nifti("a.nii", SCALARS, EXTENSIONS, **FIELDS)
    assert warnings("convert a.nii o.nii --slice 1").endswith(
        "no longer be true: the slice timing, the extension 4 (AFNI), the extension 40"
    )
    out = nibabel.load("o.nii").header
    assert (out["intent_code"], out["slice_code"], out["cal_max"]) == (4, 0, 9)
    assert extensions("o.nii") == EXTENSIONS[:1]

    assert warnings("filter a.nii o.nii expr:v*2").endswith(
        "no longer be true: the intent 4 (a statistic), the extension 4 (AFNI)"
    )
    out = nibabel.load("o.nii").header
    assert (out["intent_code"], out["intent_p1"], out["intent_name"]) == (0, 0, b"")
    assert (out["slice_code"], out["cal_max"], out["descrip"]) == (3, 0, FIELDS["descrip"])


def test_a_damaged_extension_is_named_and_left_out():
    nifti("a.nii", SCALARS, EXTENSIONS[:2])
    damaged = bytearray(Path("a.nii").read_bytes())
    damaged[352 + 32] = 200
    Path("a.nii").write_bytes(damaged)
    assert warnings("stat a.nii") == ""
    assert "extensions that are damaged" in warnings("convert a.nii o.nii")
    assert extensions("o.nii") == EXTENSIONS[:1]


@pytest.mark.parametrize(
    ("intent", "sample"), [(1006, "f4"), (0, "f4"), (1007, "u1"), (2003, "u1")]
)
def test_channels_keep_their_intent(intent, sample):
    nifti("a.nii", VECTORS.astype(sample), intent_code=intent)
    assert warnings("convert a.nii o.nii.gz") == ""
    image = nibabel.load("o.nii.gz")
    assert image.header["intent_code"] == intent
    assert_array_equal(image.dataobj, VECTORS)


def test_a_warp_is_a_warning_elsewhere():
    nifti("disp.nii", VECTORS, intent_code=1006)
    for out in ["o.nrrd", "o.npy", "o.vti"]:
        said = warnings(f"convert disp.nii {out}")
        assert "cannot hold: the intent 1006 (displacement vectors in RAS)" in said
        assert "expr:'c<2?-v:v' converts them" in said
    assert "converts them" not in warnings("filter disp.nii o.npy expr:c<2?-v:v")
    assert_array_equal(np.load("o.npy")[0, 0, 0], [0, -1, 2])
    assert warnings("filter disp.nii o.nii expr:c<2?-v:v") == ""
    assert nibabel.load("o.nii").header["intent_code"] == 1006
    assert "no longer be true: the intent 1006" in warnings("convert disp.nii o.nii --channel 1")
    assert nibabel.load("o.nii").header["intent_code"] == 0


def test_vectors_in_ras_stay_so_or_are_a_warning():
    nrrd("a.nrrd", [], "vector", 3, "RAS", "float")
    assert "its vectors are not in LPS" in warnings("convert a.nrrd o.nii")
    assert warnings("convert a.nrrd o.nrrd") == ""
    assert "space: right-anterior-superior" in header("o.nrrd")


def test_tensors_name_their_order_in_the_other_format():
    nifti("a.nii", np.ones((4, 3, 2, 1, 6), "f4"), intent_code=1005, intent_p1=3)
    assert "stay in NIfTI's order" in warnings("convert a.nii o.nrrd")
    nrrd("a.nrrd", [], "3D-symmetric-matrix", 6)
    assert "stay in NRRD's order" in warnings("convert a.nrrd o.nii")
    assert warnings("convert a.nrrd o.nrrd") == ""
    assert "kinds: 3D-symmetric-matrix domain domain domain" in header("o.nrrd")


def test_ordinary_files_change_format_quietly():
    nifti(
        "a.nii", VECTORS, intent_code=1007, descrip=b"FSL\n6", cal_max=9, dim_info=57, slice_end=1
    )
    assert warnings("convert a.nii o.nrrd") == ""
    assert "content: FSL 6" in header("o.nrrd")
    assert warnings("convert o.nrrd o.nii") == ""
    assert nibabel.load("o.nii").header["descrip"] == b"FSL 6"
    nrrd(
        "a.nrrd",
        ["ITK_InputFilterName:=x", "measurement frame: (1,0,0) (0,1,0) (0,0,1)"],
        "vector",
        3,
    )
    assert warnings("convert a.nrrd o.nii") == ""


@pytest.mark.parametrize(("kind", "datatype"), [("RGB-color", 128), ("vector", 2), ("list", 2)])
def test_only_colours_become_colours(kind, datatype):
    nrrd("a.nrrd", [], kind, 3)
    voxslab("convert a.nrrd o.nii")
    assert nibabel.load("o.nii").header["datatype"] == datatype
    voxslab("convert o.nii o.nrrd")
    assert ("kinds: RGB-color domain domain domain" in header("o.nrrd")) == (datatype == 128)


# NRRD


@pytest.mark.parametrize("out", ["o.nrrd", "o.nhdr"])
def test_nrrd_keeps_its_keys_and_fields(out):
    lines = [
        *SEGMENTS,
        "content: a # b",
        "sample units: HU",
        "old min: -1",
        "old max: 1",
        'labels: "layer" "x" "" "z \\"up\\""',
        "centers: ??? cell cell node",
        "thicknesses: nan nan nan 2.5",
    ]
    nrrd("a.nrrd", lines, channels=3)
    assert warnings(f"convert a.nrrd {out} --channels 3") == ""
    assert {*lines, "kinds: list domain domain domain"} <= set(header(out))
    assert "old min" in warnings(f"convert a.nrrd {out} --type int16")
    assert "old min: -1" not in header(out)


@pytest.mark.parametrize(
    ("command", "kept", "named"),
    [
        ("convert a.nrrd o.nrrd --slice 1", [0, 1, 3, 4], "true: the segments' extents"),
        ("filter a.nrrd o.nrrd crop:1:,:,:", [0, 1, 3, 4], "true: the segments' extents"),
        ("filter a.nrrd o.nrrd maximum:3", [0, 1, 3, 4], "true: the segments' extents"),
        ("filter a.nrrd o.nrrd gaussian:0.4,0,0", [4], "true: the segment names"),
    ],
)
def test_segments_stay_while_the_labels_do(command, kept, named):
    nrrd("a.nrrd", SEGMENTS)
    assert named in warnings(command)
    assert [line for line in header("o.nrrd") if ":=" in line] == [SEGMENTS[i] for i in kept]


def test_itks_copy_of_a_nifti_header_goes_quietly():
    place, others = ["dim[1]:=4", "srow_x:=-1 0 0 -4"], ["bitpix:=8", "sform_code:=1"]
    nrrd("in.nrrd", place + others)
    assert warnings("convert in.nrrd out.nii") == ""
    voxslab("convert in.nrrd out.nrrd")
    assert header("out.nrrd")[-4:] == place + others
    assert warnings("convert in.nrrd out.nrrd --slice 1") == ""
    assert [line for line in header("out.nrrd") if ":=" in line] == others


def test_another_format_names_the_keys():
    nrrd("a.nrrd", SEGMENTS + [f"k{i}:=1" for i in range(9)])
    assert warnings("convert a.nrrd o.nii").endswith(
        "cannot hold: the segment names (Segment keys), the segments' extents, "
        "the key 'patient', the key 'k0', the key 'k1', the key 'k2', and more"
    )


@pytest.mark.parametrize(
    ("flags", "pick"), [("--channels 7", "--channel 1"), ("--channels 1", "--frame 1")]
)
@pytest.mark.parametrize(
    "space", ["left-posterior-superior", "right-anterior-superior", "left-anterior-superior"]
)
def test_gradients_stay_in_their_space(space, flags, pick):
    nrrd("a.nrrd", GRADIENTS, channels=7, space=space)
    assert warnings(f"convert a.nrrd o.nrrd {flags}") == ""
    lines = header("o.nrrd")
    assert {"NRRD0005", f"space: {space}", "space origin: (4,5,6)", *GRADIENTS} <= set(lines)
    assert report("stat o.nrrd")["direction"] == report("stat a.nrrd")["direction"]
    said = warnings(f"convert a.nrrd o.nii {flags}")
    assert "the diffusion gradients" in said
    assert "the measurement frame" in said
    assert "true: the diffusion gradients" in warnings(f"convert a.nrrd o.nrrd {flags} {pick}")
    assert not any("DWMRI" in line for line in header("o.nrrd"))


def test_a_sequence_keeps_its_index_on_the_new_axis():
    nrrd("a.nrrd", ["axis 0 index type:=text", "axis 0 index values:=in out"], channels=2)
    assert warnings("convert a.nrrd o.nrrd") == ""
    keys = [line for line in header("o.nrrd") if ":=" in line]
    assert keys == ["axis 3 index type:=text", "axis 3 index values:=in out"]


def test_layers_and_frames_read_back():
    Path("a.nrrd").write_text(
        "NRRD0004\ntype: uchar\nencoding: ascii\ndimension: 3\nsizes: 2 1 3\n"
        "kinds: list space time\n\n1 2 3 4 5 6\n"
    )
    voxslab("convert a.nrrd o.nrrd")
    stat = report("stat o.nrrd")
    assert (stat["channels"], stat["frames"]) == (2, 3)


# Jobs


@slow
def test_a_run_keeps_the_intent_also_when_resumed():
    Path("k.cl").write_text(
        "stencil k(in float3 a, in float t, out float3 b, inout float s) { b = a + t; s += 1.0f; }"
    )
    nifti("disp.nii", VECTORS, EXTENSIONS[2:], intent_code=1006)
    nifti("t.nii", SCALARS, intent_code=3, intent_p1=12)
    run = "run k.cl --in a=disp.nii --in t=t.nii --in s=t.nii --checkpoint saved"
    for flags in ["--steps 1", "--steps 2 --resume"]:
        said = warnings(f"{run} {flags} --out b=b.nii --out t=t2.nii --out s=s.nii")
        dropped = "s.nii: drops metadata that may no longer be true: the intent 3 (a statistic)"
        assert said.endswith(dropped)
        assert len(said.splitlines()) == 1
        codes = [nibabel.load(f"{name}.nii").header["intent_code"] for name in ["b", "t2", "s"]]
        assert codes == [1006, 3, 0]
        assert extensions("b.nii") == EXTENSIONS[2:]
        Path("b.nii").unlink()


def test_every_output_is_tried():
    Path("k.cl").write_text("stencil k(out float u) { u = 1.0f; }")
    run = "run k.cl --size 128x128x128 --out u=a.npy --out u=b.nii.gz --out u=c.nrrd --out u=d.png"
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (7 << 20, usual[1]))
    try:
        said = voxslab(run, status=1).stderr
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "a.npy: cannot write" in said
    assert "c.nrrd: cannot write" in said
    assert sorted(path.name for path in Path().iterdir()) == ["b.nii.gz", "d.png", "k.cl"]
    assert report("stat b.nii.gz")["mean"] == 1


# Spacing, and masks


@pytest.mark.parametrize("qform_code", [0, 1])
def test_the_sform_gives_the_spacing(qform_code):
    image = nibabel.Nifti1Image(SCALARS, None)
    image.header.set_qform(np.diag([2, 2, 2, 1]), qform_code)
    image.header.set_sform(np.eye(4), 2)
    image.header.set_xyzt_units("mm")
    nibabel.save(image, "pd.nii")
    stat = report("stat pd.nii")
    assert stat["spacing"] == [1, 1, 1]
    assert "the spacing is the sform's" in stat["assumptions"][0]["text"]
    for out in ["o.nii", "o.nrrd"]:
        voxslab(f"convert pd.nii {out}")
        assert report(f"stat {out}")["spacing"] == [1, 1, 1]
    out = nibabel.load("o.nii").header
    assert out["qform_code"] == qform_code
    assert_allclose(out.get_zooms(), 1 + qform_code)
    voxslab("filter pd.nii mm.npy maximum:3mm")
    voxslab("filter pd.nii voxels.npy maximum:3")
    assert_array_equal(np.load("mm.npy"), np.load("voxels.npy"))


def test_other_disagreements_are_assumptions():
    image = nibabel.Nifti1Image(SCALARS, np.diag([0.7, 0.7, 3.3, 1]))
    image.header.set_qform(image.affine, 1)
    nibabel.save(image, "a.nii")
    assert report("stat a.nii")["assumptions"] == []
    image.header.set_qform(np.diag([-0.7, 0.7, 3.3, 1]), 1)
    nibabel.save(image, "a.nii")
    assert "the qform differs" in report("stat a.nii")["assumptions"][0]["text"]

    nrrd("a.nrrd", ["spacings: nan 1 2 3"])
    assert report("stat a.nrrd")["assumptions"] == []
    nrrd("a.nrrd", ["spacings: nan 5 5 5"])
    stat = report("stat a.nrrd")
    assert stat["spacing"] == [1, 2, 3]
    assert "its spacings differ" in stat["assumptions"][0]["text"]


@pytest.mark.parametrize("sample", ["u1", "f4"])
@pytest.mark.parametrize("out", ["o.nii", "o.nrrd", "o.vti", "o.tif"])
def test_bool_is_a_mask_in_every_format(out, sample):
    np.save("a.npy", np.array([0, 5, 1, 200, 0, 7], sample))
    voxslab(f"convert a.npy {out} --type bool --encoding raw")
    assert bytes([0, 1, 1, 1, 0, 1]) in Path(out).read_bytes()
