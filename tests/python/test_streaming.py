"""vx.filter, from and to arrays, files and chunked stores."""

import os
import threading

import numpy as np
import pytest
import voxslab as vx
from harness import slow
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from voxslab import ndimage as ndi

dask_array, h5py, zarr = map(pytest.importorskip, ["dask.array", "h5py", "zarr"])

STACK = np.random.default_rng(0).integers(0, 1000, (200, 32, 48)).astype(np.uint16)
MEDIAN = ndimage.median_filter(STACK, 3)
SMALL = 512 << 10  # Less than STACK, and a fifth of what the whole of it takes on a device.


@pytest.fixture(scope="module", autouse=True)
def context():
    with vx.Context() as roomy:
        yield roomy


@pytest.fixture
def small(context):
    """Options under which STACK is cut. Only a CPU's volumes count as the host's memory."""
    with context if context.device.type == "cpu" else vx.Context(max_memory=SMALL // 4):
        yield {"max_memory": SMALL}


class Watched:
    """Wraps an array, and records which slices are read and the device memory in use then."""

    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.chunks = getattr(array, "chunks", None)
        self.context, self.spans, self.device_bytes = vx.current_context(), [], 0

    def note(self, key):
        slices = key[-1] if isinstance(key, tuple) else key
        self.spans.append((slices.start, slices.stop))
        self.device_bytes = max(self.device_bytes, self.context.counts["device_bytes"])

    def __getitem__(self, key):
        self.note(key)
        return self.array[key]

    def __setitem__(self, key, values):
        self.note(key)
        self.array[key] = values


@pytest.fixture(params=["zarr", "h5py", "memmap"])
def store(request, tmp_path):
    """Opens the array of a name, and creates it if it is given values."""
    with h5py.File(tmp_path / "stores.h5", "w") as file:

        def open_array(name, values=None):
            path, chunks = str(tmp_path / name), (16, 16, 16)
            if values is None:
                openers = {"zarr": zarr.open, "memmap": lambda p: np.lib.format.open_memmap(p)}
                return file[name] if request.param == "h5py" else openers[request.param](path)
            layout = {"shape": values.shape, "dtype": values.dtype}
            if request.param == "zarr":
                array = zarr.open(path, mode="w", chunks=chunks, **layout)
            elif request.param == "h5py":
                array = file.create_dataset(name, chunks=chunks, compression="gzip", **layout)
            else:
                array = np.lib.format.open_memmap(path, "w+", **layout)
            array[...] = values
            return array

        yield open_array


@pytest.mark.parametrize("operations", ["median:3", "threshold:800 label"])
def test_stores_stream_in_bounded_memory(store, small, operations):
    expected = ndimage.label(STACK > 800)[0] if "label" in operations else MEDIAN
    source, out = Watched(store("in", STACK)), Watched(store("out", np.zeros_like(expected)))
    assert vx.filter(source, operations, out, **small) is out
    assert_array_equal(out.array[...], expected)
    for watched in (source, out):
        starts, stops = np.transpose(watched.spans)
        assert_array_equal(starts, [0, *stops[:-1]])  # Each slice once.
        assert max(stops - starts) <= len(STACK) // 4
        assert 0 < watched.device_bytes <= SMALL // 2
        if watched.chunks:
            assert_array_equal(starts, range(0, len(STACK), 16))


def test_chunks_as_deep_as_the_volume_are_cut(small):
    source = Watched(zarr.array(STACK, chunks=(200, 8, 8)))
    assert_array_equal(vx.filter(source, "median:3", **small), MEDIAN)
    assert [stop - start for start, stop in source.spans] == [40] * 5


def test_a_store_may_be_its_own_result(store, small):
    store("a", STACK)
    vx.filter(store("a"), "median:3", store("a"), boundary="wrap", **small)
    assert_array_equal(store("a")[...], ndimage.median_filter(STACK, 3, mode="wrap"))


def test_overlapping_arrays(small):
    array = STACK.copy()
    vx.filter(array, "median:3", array[::-1], **small)
    assert_array_equal(array[::-1], MEDIAN)
    array = STACK.copy()
    vx.filter(Watched(array), "median:3", array[::-1], in_place=True, **small)
    assert_array_equal(array[::-1], MEDIAN)
    series = np.stack([STACK[:9], STACK[9:18]])
    with pytest.raises(vx.InvalidError, match="overlaps"):
        vx.filter(series, "median:3", series[::-1])
    expected = ndimage.median_filter(series, (1, 3, 3, 3))
    assert_array_equal(vx.filter(series, "median:3", series), expected)


def test_leading_axes_are_frames(tmp_path):
    series = STACK[:60].reshape(2, 3, 10, 32, 48)
    expected = ndimage.median_filter(series, (1, 1, 3, 3, 3))
    out = zarr.zeros(series.shape, chunks=(1, 1, 4, 32, 32), dtype="u2")
    vx.filter(zarr.array(series), "median:3", out)
    assert_array_equal(out[...], expected)
    one = vx.filter(series[:1, :1], "median:3", np.empty(series.shape[2:], ">f4"))
    assert_array_equal(one, expected[0, 0])

    path = tmp_path / "series.nii.gz"
    vx.filter(series[:1], "median:3", path)
    assert_array_equal(vx.filter(path, "type:uint16", np.empty_like(series[0])), expected[0])
    assert_array_equal(vx.filter(path, "type:uint16", frame=1), expected[0, 1])
    with pytest.raises(vx.InvalidError, match="3 frames"):
        vx.filter(path, "median:3")
    with pytest.raises(vx.InvalidError, match="one axis of frames"):
        vx.filter(series, "median:3", path)


def test_images_and_channels():
    image = STACK[0].T.astype(">u2")
    assert_array_equal(vx.filter(image, ["median:3"]), ndimage.median_filter(image, 3))
    colours = np.moveaxis(STACK[:3], 0, -1)
    expected = ndimage.median_filter(colours, (3, 3, 1))
    assert_array_equal(vx.filter(colours, "median:3", channels=3), expected, strict=True)


def test_files_keep_their_geometry_and_are_read_again(tmp_path, small):
    source, out = tmp_path / "in.nii.gz", tmp_path / "out.nii"
    vx.write(source, STACK, geometry=vx.Geometry(unit="mm", affine=np.diag([2, 1, 1, 1])))
    vx.filter(source, "median:3mm,3mm,6mm crop:0:48,0:32,5:200", out, boundary="wrap", **small)
    result = vx.read(out)
    assert_array_equal(result, ndimage.median_filter(STACK, 3, mode="wrap")[5:])
    assert_allclose(result.geometry.affine[:, 3], (10, 0, 0, 1))
    assert_array_equal(vx.filter(source, f"'like:{out}:nearest'"), STACK[5:])


def test_options_are_in_numpys_order(tmp_path):
    stack, weights = STACK[:8], np.arange(15.0).reshape(1, 3, 5)
    np.save(tmp_path / "w.npy", weights)
    result = vx.filter(stack, [f"correlate:{tmp_path / 'w.npy'}"])
    assert_array_equal(result, ndimage.correlate(stack, weights, np.float32), strict=True)
    rules = ("constant", "nearest", "wrap")
    options = {"spacing": (3, 1, 0.5), "unit": "um", "boundary": ("constant:7", *rules[1:])}
    expected = ndimage.gaussian_filter(stack, (0.5, 1.5, 3), output="f4", mode=rules, cval=7)
    assert_allclose(vx.filter(stack, "gaussian:1.5um", **options), expected, 1e-5)


@slow
def test_further_inputs_of_every_kind(tmp_path, small):
    mask = (STACK % 3 == 0).astype(np.uint8)
    np.save(tmp_path / "mask.npy", mask)
    for given in (mask, zarr.array(mask), vx.asvolume(mask), tmp_path / "mask.npy"):
        result = vx.filter(STACK, "'expr:m ? v : 0'", inputs={"m": given}, dtype="u2", **small)
        assert_array_equal(result, STACK * mask, strict=True)
    with pytest.raises(vx.InvalidError, match="different grids"):
        vx.filter(STACK, "expr:m*v", inputs={"m": mask[1:]})
    with pytest.raises(vx.InvalidError, match="frames"):
        vx.filter(STACK, "expr:m*v", inputs={"m": np.stack([mask, mask])})


def test_volumes_stay_on_the_device(context):
    volume = vx.filter(STACK, "type:uint16", vx.zeros(STACK.shape, "u2"))
    mask = vx.asvolume((STACK % 3 == 0).astype(np.uint8))
    volume.geometry = vx.Geometry(2, "mm")
    before = context.counts
    result = vx.filter(volume, "'expr:m ? v : 0'", inputs={"m": mask})
    assert vx.filter(volume, "median:3", volume) is volume
    for name in ("uploaded_bytes", "downloaded_bytes"):
        assert context.counts[name] - before[name] < STACK[0].nbytes
    assert_array_equal(result, STACK * (STACK % 3 == 0))
    assert_array_equal(volume, MEDIAN)
    assert result.geometry == volume.geometry == vx.Geometry(2, "mm")


def test_a_source_may_use_voxslab_itself(context, small):
    def median(block):
        with context:
            return ndi.median_filter(block, 3)

    lazy = dask_array.from_array(STACK, (50, 32, 48)).map_overlap(median, 1, boundary="none")
    assert_array_equal(vx.filter(lazy, "type:uint16", **small), MEDIAN)


def test_an_object_may_keep_what_it_is_given(small):
    kept = {}

    class Hoarder:
        def __setitem__(self, key, values):
            kept[key.start] = values

    vx.filter(STACK, "median:3", Hoarder(), **small)
    assert len(kept) > 1
    assert_array_equal(np.concatenate(list(kept.values())), MEDIAN)


@pytest.mark.parametrize("error", [KeyError("lost chunk"), KeyboardInterrupt()])
def test_an_exception_comes_out_as_itself(tmp_path, small, error):
    class Failing(Watched):
        def note(self, key):
            if key.stop > 100:
                raise error

    threads = threading.active_count()
    for source, out in ((Failing(STACK), tmp_path / "a.nii"), (STACK, Failing(STACK.copy()))):
        with pytest.raises(type(error)) as raised:
            vx.filter(source, "median:3", out, **small)
        assert raised.value is error
    assert not os.listdir(tmp_path) and threading.active_count() == threads


def test_progress_runs_through_all_frames():
    shares = []
    with vx.progress(lambda _task, done, total: shares.append(done / total)):
        vx.filter(STACK.reshape(4, 50, 32, 48), "median:3")
    assert shares == sorted(shares) and 0.25 in shares and shares[-1] == 1


SCALED = dask_array.from_array(STACK).map_blocks(lambda b: b / np.float32(2), dtype=STACK.dtype)


@pytest.mark.parametrize(
    ("arguments", "kind", "words"),
    [
        ({"operations": ""}, vx.InvalidError, "at least one"),
        ({"operations": "blur:2"}, vx.NotFoundError, "gaussian"),
        ({"operations": "expr:v+"}, vx.CompileError, "expr"),
        ({"operations": "correlate:absent.npy"}, vx.FileError, "absent.npy"),
        ({"source": STACK[:, :0]}, vx.InvalidError, "one voxel"),
        ({"source": STACK * 1j}, TypeError, "complex"),
        ({"out": np.empty((200, 48, 32))}, vx.InvalidError, r"\(200, 32, 48\)"),
        ({"out": np.empty_like(STACK), "dtype": "f4"}, vx.InvalidError, "holds uint16"),
        ({"out": np.broadcast_to(0, STACK.shape)}, vx.InvalidError, "read-only"),
        ({"out": 5}, TypeError, "out"),
        ({"out": np.float32}, TypeError, "dtype="),
        ({"operations": ndi.median_filter}, TypeError, "operations must be text"),
        ({"mode": "wrap"}, TypeError, "unexpected keyword argument 'mode'"),
        ({"source": zarr.group()}, TypeError, "Group is not an array"),
        ({"source": SCALED}, vx.InvalidError, "its slices hold float32"),
        ({"boundary": "bounce"}, vx.InvalidError, "reflect"),
        ({"boundary": "wrap:1"}, vx.InvalidError, "constant"),
        ({"operations": "gaussian:1mm", "spacing": 1}, vx.InvalidError, "pass unit="),
        ({"channels": 3}, vx.InvalidError, "3 channels"),
        ({"frame": 0}, TypeError, "frame"),
        ({"scratch": "/absent", "in_place": True}, vx.FileError, "/absent"),
    ],
)
def test_refusals_name_the_cause(small, arguments, kind, words):
    with pytest.raises(kind, match=words):
        vx.filter(**{"source": STACK, "operations": "median:3", **small, **arguments})
