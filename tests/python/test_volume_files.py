"""vx.read, vx.write, and the geometry that volumes carry."""

import os
import pickle

import numpy as np
import pytest
import voxslab as vx
from harness import voxslab
from numpy.testing import assert_allclose, assert_array_equal
from voxslab import ndimage as ndi

nibabel = pytest.importorskip("nibabel")

STACK = np.random.default_rng(0).integers(0, 1000, (6, 9, 14)).astype(np.uint16)
# In nibabel's order, x, y, z. It is oblique, and mirrors x.
AFFINE = np.array([[-0.4, -1.2, 0, 30], [-0.3, 1.6, 0, -20], [0, 0, 3, 5], [0, 0, 0, 1]])


def save_scan(path, values=STACK):
    image = nibabel.Nifti1Image(values.T, AFFINE)
    image.header.set_xyzt_units("mm", "sec")
    image.header["descrip"] = b"a phantom"
    nibabel.save(image, path)
    return path


@pytest.fixture
def scan(tmp_path):
    return vx.read(save_scan(tmp_path / "scan.nii.gz"))


def test_a_scan_is_read_in_numpys_order(scan):
    assert scan.dtype == np.uint16
    assert_array_equal(scan, STACK)
    assert_allclose(scan.geometry.spacing, (3, 2, 0.5), 1e-6)
    assert_allclose(scan.geometry.affine @ (5, 7, 11, 1), AFFINE @ (11, 7, 5, 1), 1e-6)
    assert (scan.geometry.unit, scan.geometry.affine_space) == ("mm", "aligned")


def test_a_result_is_written_where_its_source_lay(scan, tmp_path):
    vx.write(tmp_path / "out.nii", ndi.median_filter(scan, 3))
    image = nibabel.load(tmp_path / "out.nii")
    assert_array_equal(np.asarray(image.dataobj).T, ndi.median_filter(STACK, 3))
    assert_allclose(image.affine, AFFINE, atol=1e-6)
    assert image.header["descrip"] == b"a phantom"


def places(volume):
    """How far each voxel lies along one oblique direction, by the volume's geometry."""
    index = np.indices((1,) * (3 - volume.ndim) + volume.shape)
    row = (1, 3, 7, 0) @ volume.geometry.affine
    return (np.tensordot(row[:3], index, 1) + row[3]).reshape(volume.shape)


@pytest.mark.parametrize(
    "move",
    [
        lambda v: v[1:5, 2:, :-3],
        lambda v: v[::-2, 1::3, ::-1],
        lambda v: v[4],
        lambda v: v[:, 5],
        lambda v: v[1:, :, 9][None],
        lambda v: v[2, :, 3],
        lambda v: v.transpose(2, 0, 1),
        lambda v: np.zeros(v.shape, "f4") + v.copy() * 1,
        lambda v: ndi.zoom(v, (2, 0.5, 1.5), order=1),
        lambda v: ndi.zoom(v[:, 4], 0.5, order=1, mode="nearest", grid_mode=True),
        lambda v: ndi.rotate(v, 90, (0, 2), order=1),
        lambda v: ndi.affine_transform(v, [[0.5, 0], [0, 1], [1, 0.5]], 1, (4, 5), order=1),
    ],
)
def test_moved_voxels_keep_their_places(scan, tmp_path, move):
    ramp = vx.asvolume(places(scan).astype(np.float32))
    ramp.geometry = scan.geometry
    moved = move(ramp)
    assert_allclose(moved, places(moved), atol=1e-3)
    vx.write(tmp_path / "moved.nii", moved)
    back = vx.read(tmp_path / "moved.nii")
    assert_allclose(back, places(back), atol=1e-3)


def test_values_at_loose_places_have_no_geometry(scan):
    assert not ndi.map_coordinates(scan, np.indices(scan.shape), order=0).geometry


def test_a_geometry_does_not_change_scipys_values(scan):
    assert_array_equal(
        ndi.distance_transform_edt(scan > 50), ndi.distance_transform_edt(STACK > 50)
    )


def test_metadata_goes_once_it_is_no_longer_true(tmp_path):
    image = nibabel.Nifti1Image(STACK.T, AFFINE)
    image.header.set_intent("label")
    nibabel.save(image, tmp_path / "labels.nii")
    labels = vx.read(tmp_path / "labels.nii")
    vx.write(tmp_path / "kept.nii", ndi.median_filter(labels, 3))
    with pytest.warns(vx.VoxslabWarning, match="no longer be true"):
        vx.write(tmp_path / "lost.nii", ndi.median_filter(vx.filter(labels, "gaussian:1"), 3))
    assert nibabel.load(tmp_path / "kept.nii").header.get_intent()[0] == "label"
    assert nibabel.load(tmp_path / "lost.nii").header.get_intent()[0] == "none"


def test_a_geometry_is_a_value(scan):
    geometry = scan.geometry
    copy = pickle.loads(pickle.dumps(geometry))
    assert copy == geometry != vx.Geometry() and hash(copy) == hash(geometry)
    assert eval(repr(geometry), {"Geometry": vx.Geometry}) == geometry
    with pytest.raises(AttributeError, match="replace"):
        geometry.unit = "um"
    with pytest.raises(ValueError, match="read-only"):
        copy.affine[0, 0] = 1
    assert_allclose(geometry.replace(spacing=(6, 0, 0)).affine, geometry.affine * (2, 1, 1, 1))
    assert geometry.replace(affine=np.eye(4)).spacing == (1, 1, 1)
    assert vx.Geometry((2, 1)).spacing == (0, 2, 1)
    scan.geometry = None
    assert not scan.geometry


@pytest.mark.parametrize(
    "arguments",
    [
        {"spacing": (1, 2, 3, 4)},
        {"spacing": -1},
        {"affine": np.eye(3)},
        {"affine": np.ones((4, 4))},
        {"affine": np.eye(4), "affine_space": "outer"},
    ],
)
def test_a_wrong_geometry_is_refused(arguments):
    with pytest.raises(vx.InvalidError):
        vx.Geometry(**arguments)


@pytest.mark.parametrize("extension", ["nii", "nrrd", "tif"])
def test_an_array_is_written_with_a_geometry(tmp_path, extension):
    path, array = tmp_path / f"a.{extension}", STACK.astype(">i2")[::-1, :, ::2]
    vx.write(path, array, geometry=vx.Geometry((4, 0.5, 0.25), "um"))
    if "built without libtiff" in voxslab("stat", path, status=None).stderr:
        pytest.skip("built without libtiff")
    back = vx.read(path)
    assert_array_equal(back, array)
    assert (back.dtype, back.geometry.unit) == (np.int16, "um")
    assert_allclose(back.geometry.spacing, (4, 0.5, 0.25))


@pytest.mark.filterwarnings("ignore:.*taken as channels")
@pytest.mark.parametrize("shape", [(5,), (4, 5), (1, 4, 5), (3, 4, 5, 2), (3, 4, 5, 9)])
@pytest.mark.parametrize("dtype", ["?", "i1", "f2", "u8"])
def test_npy_keeps_shape_and_type(tmp_path, shape, dtype):
    array = np.resize(STACK, shape).astype(dtype)
    vx.write(tmp_path / "a.npy", array)
    vx.write(tmp_path / "b.npy", vx.read(tmp_path / "a.npy"))
    assert_array_equal(np.load(tmp_path / "b.npy"), array, strict=True)


def test_scaled_samples_are_read_as_reals(tmp_path):
    image = nibabel.Nifti1Image(STACK.T, AFFINE)
    image.header.set_slope_inter(0.5, -100)
    nibabel.save(image, tmp_path / "ct.nii")
    expected = (STACK * 0.5 - 100).astype(np.float32)
    assert_array_equal(np.asarray(vx.read(tmp_path / "ct.nii")), expected, strict=True)


def test_another_type_saturates_with_a_warning(tmp_path):
    with pytest.warns(vx.VoxslabWarning, match="uint8"):
        vx.write(tmp_path / "a.npy", STACK, dtype="u1")
    assert_array_equal(vx.read(tmp_path / "a.npy", dtype="f4"), np.minimum(STACK, 255))


def test_frames_are_never_dropped(tmp_path):
    series, path = np.stack([STACK, STACK + 1, STACK + 2]), tmp_path / "series.nii"
    vx.write(path, series, channels=1, geometry=vx.Geometry(1, time_step=2.5, time_unit="s"))
    with pytest.raises(vx.InvalidError, match="3 frames.*frame="):
        vx.read(path)
    for frame in (3, -1):
        with pytest.raises(vx.InvalidError, match="frame"):
            vx.read(path, frame=frame)
    last = vx.read(path, frame=2)
    assert_array_equal(last, series[2])
    assert last.geometry.time_origin == 5


def test_a_series_does_not_silently_become_channels(tmp_path):
    with pytest.warns(vx.VoxslabWarning, match="channels=1"):
        vx.write(tmp_path / "a.nii", np.zeros((2, 3, 4, 5), np.uint8))


def test_channels_are_claimed_and_picked(tmp_path):
    colours, path = np.resize(STACK, (20, 20, 3)), tmp_path / "colours.npy"
    np.save(path, colours)
    with pytest.warns(vx.VoxslabWarning, match="channels=N"):
        vx.read(path)
    assert_array_equal(vx.read(path, channels=3, channel=1), colours[..., 1])


def test_a_file_without_a_header(tmp_path):
    path = tmp_path / "dump.bin"
    path.write_bytes(b"head" + STACK[0].astype(">u2").tobytes())
    assert_array_equal(vx.read(path, raw_shape=(9, 14), raw_dtype=">u2", raw_offset=4), STACK[0])
    with pytest.raises(vx.InvalidError, match="raw_dtype"):
        vx.read(path, raw_shape=(9, 14))


def test_failures_leave_the_older_file(tmp_path, scan):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = tmp_path / "scan.nii.gz"
    before = path.read_bytes()
    for volume in (scan, STACK):
        with pytest.raises(KeyboardInterrupt), vx.progress(interrupt):
            vx.write(path, volume)
    with pytest.raises(KeyboardInterrupt), vx.progress(interrupt):
        vx.read(path)
    with pytest.raises(vx.InvalidError, match="encoding must be one of"):
        vx.write(path, scan, encoding="zip")
    with pytest.raises(TypeError, match="window"):
        vx.write(path, scan, window=(0, 1))
    with pytest.raises(TypeError, match="unexpected keyword argument 'spacing'"):
        vx.write(path, scan, spacing=1)
    with pytest.raises(TypeError, match="path first"):
        vx.write(scan, path)
    with pytest.raises(vx.InvalidError, match="one voxel"):
        vx.write(path, STACK[:, :0])
    assert os.listdir(tmp_path) == [path.name] and path.read_bytes() == before
    path.write_bytes(before[:-20])
    with pytest.raises(vx.FileError, match="scan.nii.gz"):
        vx.read(path)


def test_a_picture_shows_the_chosen_slice(tmp_path):
    array = np.zeros((8, 8, 8), np.float32)
    array[2] = 1

    def picture(volume, **options):
        vx.write(tmp_path / "a.png", volume, window=(0, 1), pixels=(64, 96), **options)
        return (tmp_path / "a.png").read_bytes()

    bright = picture(array, axis=0, position=2)
    assert bright[16:24] == (96).to_bytes(4, "big") + (64).to_bytes(4, "big")
    assert bright == picture(vx.asvolume(np.ones_like(array)), axis=0)
    assert bright == picture(array, axis=-3, position=(2, 5, 5))
    assert bright != picture(array, axis=0, position=3)
    with pytest.raises(vx.InvalidError, match="colours must be one of"):
        picture(array, colours="mauve")
    with pytest.raises(vx.InvalidError, match="geometry= gives"):
        picture(array, scale_bar=True)
