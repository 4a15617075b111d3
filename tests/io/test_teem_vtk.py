"""Checks NRRD against Teem, and .vti and .pvd against VTK."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import TOOL
from numpy.testing import assert_allclose, assert_array_equal

nibabel = pytest.importorskip("nibabel")

try:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLImageDataReader
except ImportError:
    vtkXMLImageDataReader = None

UNU = shutil.which("teem-unu") or shutil.which("unu")
TYPES = {
    "signed char": "i1",
    "unsigned char": "u1",
    "short": "i2",
    "unsigned short": "u2",
    "int": "i4",
    "unsigned int": "u4",
    "long long int": "i8",
    "unsigned long long int": "u8",
    "float": "f4",
    "double": "f8",
}
RAS = np.array([[0, -2, 0.25, 10], [1.5, 0, 0, -20], [0.5, 0, 4, 30], [0, 0, 0, 1]])
LPS = np.diag([-1, -1, 1, 1]) @ RAS
rng = np.random.default_rng(1)

needs_teem = pytest.mark.skipif(not UNU, reason="Teem is not installed")
needs_vtk = pytest.mark.skipif(not vtkXMLImageDataReader, reason="VTK is not installed")


@pytest.fixture(autouse=True)
def with_a_subfolder(tmp_path):
    (tmp_path / "sub").mkdir()


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == status, (command, done.stderr)
    return done.stderr if status else done.stdout


def voxslab(*arguments, status=0):
    return run(TOOL, *arguments, status=status)


def noise(dtype, shape):
    if dtype[0] == "f":
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def save_scan(path):
    """Returns the values as [frame, z, y, x, channel]."""
    values = noise("i2", (3, 4, 5, 6, 2))
    image = nibabel.Nifti1Image(values.transpose(3, 2, 1, 0, 4), RAS)
    image.header.set_xyzt_units("mm", "sec")
    image.header["pixdim"][4] = 2.5
    image.header["toffset"] = 1
    image.to_filename(path)
    return values


def save_with_unit(path, unit):
    quoted = ' "' + unit.replace('"', '\\"') + '"'
    header = "NRRD0004\ntype: uchar\nencoding: raw\ndimension: 3\nsizes: 1 1 1\n"
    Path(path).write_bytes(f"{header}spacings: 0.5 2 3\nunits:{quoted * 3}\n\n7".encode())


def teem_load(path):
    """The fields and values that Teem finds, as it writes them again."""
    saved = run(UNU, "save", "-f", "nrrd", "-e", "raw", "-en", "little", "-i", path, "-o", "-")
    header, data = saved.split(b"\n\n", 1)
    fields = dict(re.findall(r"^(\w[^:\n]*):[ =](.*)$", header.decode(), re.MULTILINE))
    shape = [int(size) for size in reversed(fields["sizes"].split())]
    return fields, np.frombuffer(data, "<" + TYPES[fields["type"]]).reshape(shape)


def assert_same(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (got.dtype, got.shape)
    assert_array_equal(got, want)


@needs_teem
def test_teem_reads_every_type_and_encoding():
    for i, dtype in enumerate(TYPES.values()):
        values = noise(dtype, (3, 4, 5))
        np.save("in.npy", values)
        for j, encoding in enumerate(["raw", "compressed", "text"]):
            path = ["out.nrrd", "sub/out 1.nhdr"][(i + j) % 2]
            voxslab("convert", "in.npy", path, "--encoding", encoding)
            assert_same(teem_load(path)[1], values)


@needs_teem
def test_teem_reads_our_geometry():
    values = save_scan("scan.nii")
    voxslab("convert", "scan.nii", "out.nrrd")
    fields, got = teem_load("out.nrrd")
    assert_same(got, values)
    vectors = re.findall(r"\((.*?)\)", fields["space directions"] + fields["space origin"])
    assert_allclose(np.array([v.split(",") for v in vectors], float).T, LPS[:3], atol=1e-12)
    assert fields["space"] == "left-posterior-superior"
    assert fields["space units"] == '"mm" "mm" "mm"'
    assert fields["kinds"] == "vector domain domain domain list"
    assert fields["axis 4 index values"] == "1 3.5 6"
    assert fields["units"].endswith('"s"')


@needs_teem
def test_teem_reads_an_odd_unit():
    save_with_unit("in.nrrd", 'a"b\\c')
    voxslab("convert", "in.nrrd", "out.nrrd")
    # Teem 1.12 writes an axis's unit only if it has a label.
    run(UNU, "axinfo", "-a", "0", "-l", "x", "-i", "out.nrrd", "-o", "out.nrrd")
    fields = dict(re.findall(r"^(\w+): (.*)$", Path("out.nrrd").read_text(), re.MULTILINE))
    assert fields["spacings"] == "0.5 2 3"
    assert fields["units"].startswith('"a\\"b\\c" ')


def teem_make(values, name, *options):
    values.tofile("values.raw")
    sizes = [str(size) for size in reversed(values.shape)]
    source = ["-i", "values.raw", "-t", name, "-s", *sizes, "-e", "raw", "-en", sys.byteorder]
    run(UNU, "make", *source, *options, "-o", "made.nrrd")


@needs_teem
def test_teem_writes_every_type_and_encoding():
    for i, (name, dtype) in enumerate(TYPES.items()):
        # Teem's text has too few digits for any float.
        values = (
            noise(dtype, (3, 4, 5)) if dtype[0] != "f" else noise("i1", (3, 4, 5)).astype(dtype) / 8
        )
        teem_make(values, name)
        for j, encoding in enumerate(["raw", "gzip", "hex", "ascii"]):
            path = ["in.nrrd", "sub/in.nhdr"][(i + j) % 2]
            order = "big" if (i // 2 + j) % 2 and encoding != "ascii" else sys.byteorder
            run(
                UNU,
                "save",
                "-f",
                "nrrd",
                "-e",
                encoding,
                "-en",
                order,
                "-i",
                "made.nrrd",
                "-o",
                path,
            )
            voxslab("convert", path, "out.npy")
            assert_same(np.load("out.npy"), values)


@needs_teem
def test_teem_writes_geometry_and_any_order_of_axes():
    values = noise("i2", (3, 4, 5, 6, 2))
    vectors = ["({},{},{})".format(*column) for column in LPS[:3].T]
    space = ["-spc", "LPS", "-dirs", " ".join(["none", *vectors[:3], "none"]), "-orig", vectors[3]]
    teem_make(values, "short", *space, "-k", "2-vector", "space", "space", "space", "time")
    for order in ["01234", "12340", "40123", "12034"]:
        run(UNU, "permute", "-p", *order, "-i", "made.nrrd", "-o", "in.nrrd")
        voxslab("convert", "in.nrrd", "out.nii")
        image = nibabel.load("out.nii")
        assert_same(np.asarray(image.dataobj).transpose(3, 2, 1, 0, 4), values)
        assert_allclose(image.affine, RAS, atol=1e-6)


def vtk_open(path):
    reader = vtkXMLImageDataReader()
    reader.SetFileName(path)
    reader.Update()
    assert reader.GetErrorCode() == 0
    return reader.GetOutput()


def vtk_values(image):
    """As [z, y, x, channel]."""
    values = vtk_to_numpy(image.GetPointData().GetScalars())
    return values.reshape(*reversed(image.GetDimensions()), -1)


@needs_vtk
def test_vtk_reads_every_type():
    for channels, dtype in enumerate(TYPES.values(), 1):
        values = noise(dtype, (3, 4, 5, channels))
        np.save("in.npy", values)
        voxslab("convert", "in.npy", "out.vti")
        assert_same(vtk_values(vtk_open("out.vti")), values)


@needs_vtk
def test_vtk_reads_our_geometry_and_frames():
    values = save_scan("scan.nii")
    voxslab("convert", "scan.nii", "out.vti")
    image = vtk_open("out.vti")
    for index in [(0, 0, 0), (5, 0, 0), (0, 4, 0), (1, 2, 3)]:
        point = [0.0] * 3
        image.TransformIndexToPhysicalPoint(index, point)
        assert_allclose(point, LPS[:3] @ [*index, 1], atol=1e-12)
    assert_allclose(image.GetSpacing(), np.linalg.norm(RAS[:3, :3], axis=0))
    assert_array_equal(vtk_to_numpy(image.GetFieldData().GetArray("frame_times")), [1, 3.5, 6])
    assert_same(vtk_values(image), values[0])
    for number, frame in enumerate(values):
        assert image.GetPointData().SetActiveScalars(f"frame_{number:04}") >= 0
        assert_same(vtk_values(image), frame)


@needs_vtk
def test_vtk_reads_an_odd_unit():
    unit = '</Array>&"\u00e9'
    save_with_unit("in.nrrd", unit)
    voxslab("convert", "in.nrrd", "out.vti")
    image = vtk_open("out.vti")
    assert image.GetFieldData().GetAbstractArray("unit").GetValue(0) == unit
    assert image.GetSpacing() == (0.5, 2, 3)


@needs_vtk
def test_vtk_reads_a_series():
    Path("count.cl").write_text("stencil count(inout float u) { u += 1.0f; }\n")
    series = ["run", "count.cl", "--size", "4x3x2", "--steps", "7", "--every", "2", "--out"]
    stem = "sub/<a&\"b'\t\u00e9>"
    voxslab(*series, f"u={stem}.vti")
    members = ElementTree.parse(f"{stem}.pvd").findall("Collection/DataSet")
    assert [member.get("timestep") for member in members] == ["2", "4", "6"]
    for member in members:
        values = vtk_values(vtk_open("sub/" + member.get("file")))
        assert_same(values, np.full((2, 3, 4, 1), int(member.get("timestep")), "f4"))
    assert not list(Path("sub").glob(".voxslab*"))

    # A failure leaves a list of the snapshots that were written.
    os.mkdir("cut_000004.vti")
    voxslab(*series, "u=cut.vti", status=1)
    members = ElementTree.parse("cut.pvd").findall("Collection/DataSet")
    assert [member.get("file") for member in members] == ["cut_000002.vti"]

    os.mkdir("taken.pvd")
    assert b"taken.pvd" in voxslab(*series, "u=taken.vti", status=1)
    assert b"UTF-8" in voxslab(*series, b"u=taken\xff.vti", status=2)
    assert not list(Path().glob("taken*.vti"))
