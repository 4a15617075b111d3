"""Arrays of every layout reach the device, and on a CPU contiguous ones are not copied."""

import numpy as np
import pytest
import voxslab as vx
from harness import skip_without_double, slow
from scipy import ndimage
from voxslab import ndimage as ndi

VALUES = np.random.default_rng(0).integers(0, 100, (40, 30, 30))
ADD_NEXT = "stencil add_next(inout float u) { u += u(0,0,1); }"


def unaligned(array):
    memory = np.empty(array.nbytes + 1, "uint8")[1:].view(array.dtype).reshape(array.shape)
    memory[...] = array
    return memory


LAYOUTS = {
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "fortran": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::2, ::-3],
    "broadcast": lambda a: np.broadcast_to(a[:1, :, :1], a.shape),
    "read-only": lambda a: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape),
    "unaligned": unaligned,
}


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float16", "float32"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_read_and_written(layout, dtype):
    array = LAYOUTS[layout](VALUES.astype(dtype))
    np.testing.assert_array_equal(np.asarray(vx.asvolume(array)), array)
    want = ndimage.minimum_filter(array.astype("float32"), 2)
    np.testing.assert_array_equal(ndi.minimum_filter(array, 2), want)
    if array.flags.writeable:
        assert ndi.minimum_filter(array, 2, output=array) is array
        np.testing.assert_array_equal(array, want)


def test_long_doubles_warn_only_if_they_are_rounded():
    skip_without_double()
    if np.finfo(np.longdouble).nmant <= 52:
        pytest.skip("the host has no type longer than double")
    assert np.asarray(vx.asvolume(np.longdouble([1, 2]))).tolist() == [1, 2]
    with pytest.warns(vx.VoxslabWarning, match="rounded to float64"):
        vx.asvolume(np.longdouble([1, 2]) / 3)


def test_a_cpu_copies_no_contiguous_array():
    with vx.Context() as context:
        if context.device.type != "cpu" or "Portable" not in context.device.platform:
            pytest.skip("the device may have memory of its own")
        array = VALUES.astype("float32")
        ndi.minimum_filter(array, 2)
        ndi.minimum_filter(vx.asvolume(array), 2, output=np.empty_like(array))
        vx.Program(ADD_NEXT).run({"u": array})
    assert context.counts["downloaded_bytes"] == 0
    assert context.counts["uploaded_bytes"] < array[0].nbytes  # Tables alone.


@slow
@pytest.mark.parametrize("arrays_that_fit", [1.1, 2.8])
def test_work_that_does_not_fit_beside_its_arrays_is_streamed(arrays_that_fit):
    array = VALUES.astype("float32")
    want = ndimage.minimum_filter(array, 3)
    with vx.Context(max_memory=int(arrays_that_fit * array.nbytes)):
        np.testing.assert_array_equal(ndi.minimum_filter(array, 3), want)
        np.testing.assert_array_equal(ndi.minimum_filter(vx.asvolume(array), 3), want)
        vx.Program(ADD_NEXT).run({"u": array})
    np.testing.assert_array_equal(array, VALUES + VALUES[[*range(1, 40), 39]])


@pytest.mark.parametrize(
    "call",
    [
        lambda out: ndi.median_filter(VALUES, 3, output=out),
        lambda out: ndi.binary_erosion(VALUES, output=out),
        lambda out: ndi.label(VALUES, output=out),
        lambda out: ndi.shift(VALUES, 1, output=out),
        lambda out: ndi.distance_transform_edt(VALUES, distances=out),
    ],
)
def test_another_librarys_array_is_not_taken_for_its_dtype(call):
    zarr = pytest.importorskip("zarr")
    with pytest.raises(NotImplementedError, match="(output|distances) must be a NumPy array"):
        call(zarr.zeros(VALUES.shape))
