"""A Volume against NumPy. Most cases share the programs for small integers and floats."""

import copy
import operator
import pickle

import numpy as np
import pytest
import voxslab as vx
from harness import slow
from voxslab._arithmetic import FUNCTIONS, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SHAPE = (4, 5, 6)
APPROXIMATE = {"divide", "power", "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "hypot"}
APPROXIMATE.add("floor_divide")  # OpenCL's division is inexact, which only huge quotients show.


def values(dtype, shape=SHAPE, seed=0):
    """Random values, half of which are at the limits of the type."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind == "f":
        usual = (20 * rng.normal(size=shape)).astype(dtype)
        edges = [0, -0.0, 1, -1, 0.1, 2.5, np.nan, np.inf, -np.inf, np.finfo(dtype).max]
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        usual = rng.integers(low, high, shape, dtype)
        edges = [0, 1, 2, 8, 32, 64, max(low, -1), low, high, high - 1]
    return np.where(rng.random(shape) < 0.5, rng.choice(np.array(edges, dtype), shape), usual)


def assert_same(volume, expected, ulps=0):
    assert isinstance(volume, vx.Volume)
    assert (volume.shape, volume.dtype) == (expected.shape, expected.dtype)
    if ulps and expected.dtype.kind == "f":
        info = np.finfo(expected.dtype)
        np.testing.assert_allclose(np.asarray(volume), expected, ulps * info.eps, info.tiny)
    else:
        np.testing.assert_array_equal(np.asarray(volume), expected)


def downloaded():
    return vx.current_context().counts["downloaded_bytes"]


@pytest.mark.parametrize("name", sorted(FUNCTIONS))
def test_functions_have_numpys_values_types_and_errors(name):
    ufunc = getattr(np, name)
    pairs = ["? ?", "u1 u1", "i1 i1", "u1 i2", "u2 u2", "i4 i4", "i8 i8", "f2 u1", "f4 f4", "f4 i2"]
    for pair in pairs:
        arrays = [values(dtype, seed=i) for i, dtype in enumerate(pair.split())][: ufunc.nin]
        if name == "power":
            arrays[1][arrays[1] < 0] = 0
        try:
            expected = ufunc(*arrays)
        except TypeError:
            with pytest.raises(TypeError):
                ufunc(*map(vx.asvolume, arrays))
            continue
        if expected.dtype != np.float64 or vx.current_context().device.has_float64:
            assert_same(ufunc(*map(vx.asvolume, arrays)), expected, 16 * (name in APPROXIMATE))


@pytest.mark.parametrize("compare", ["lt", "le", "gt", "ge", "eq", "ne"])
def test_comparisons_with_scalars_are_exact(compare):
    compare = getattr(operator, compare)
    for dtype in ("u1", "i2", "i8"):
        array = values(dtype)
        for level in (1, -1, 500, 2**63 - 2, 2**70):
            assert_same(compare(vx.asvolume(array), level), compare(array.astype(object), level))
    array = values("u2")
    for level in (2.0, 2 - 1e-12, 2 + 1e-12, 1e300, np.nan):
        assert_same(compare(vx.asvolume(array), level), compare(array, level))
        assert_same(compare(level, vx.asvolume(array)), compare(level, array))


def test_operators_take_scalars_and_arrays_on_either_side():
    a, b = values("u2"), values("u2", seed=1)
    v, before = vx.asvolume(a), downloaded()
    results = [v * 2, 7 - v, b - v, v // 3 % 5, ~(v > 500) | (v < b), v**2, v - b[0], v + b[:, :1]]
    assert downloaded() == before
    wanted = [a * 2, 7 - a, b - a, a // 3 % 5, ~(a > 500) | (a < b), a**2, a - b[0], a + b[:, :1]]
    for result, expected in zip(results, wanted):
        assert_same(result, expected)
    assert_same(v[0, 0] - v[:, :, :1], a[0, 0] - a[:, :, :1])
    assert_same(np.where(v > 9, v, 3), np.where(a > 9, a, 3))
    assert_same(np.clip(v, 2, 900), np.clip(a, 2, 900))
    assert_same(vx.asvolume(values("i8")) + (2**62 + 1), values("i8") + (2**62 + 1))


def test_a_change_in_place_spares_the_array_and_keeps_the_type():
    a = values("u1")
    v = same = vx.asvolume(a)
    v += v
    v -= values("u2")
    assert v is same
    assert_same(v, (a + a - values("u2")).astype("u1"))
    np.testing.assert_array_equal(a, values("u1"))
    with pytest.raises(TypeError, match="[Cc]ast"):
        v += 0.5
    with pytest.raises(ValueError, match="broadcast"):
        v += np.zeros((2, *SHAPE), "u1")
    with pytest.raises(ValueError, match="negative"):
        vx.asvolume(values("i2")) ** -1


def test_a_large_volume_gets_a_program_of_its_own():
    a = values("u1", (32, 256, 256))
    v = vx.asvolume(a)
    v -= 9
    assert_same(v, a - 9)


def test_astype_truncates_and_wraps():
    reals = np.array([-300.7, -1.5, -0.9, 0.4, 2.9, 255.5, 256, 70000.2], "f4")
    for dtype in ("u1", "i1", "u2", "i4"):
        assert_same(vx.asvolume(reals).astype(dtype), reals.astype("i8").astype(dtype))
    for source, target in [("f4", "?"), ("f4", "f2"), ("i4", "u1"), ("i8", "f4"), ("u2", "f4")]:
        assert_same(vx.asvolume(values(source)).astype(target), values(source).astype(target))
    assert_same(vx.asvolume(np.array([-1, 300]), "u1"), np.array([255, 44], "u1"))


def test_functions_without_a_device_form_fetch():
    a = values("i2")
    v = vx.asvolume(a)
    for function in (np.tanh, np.sort, np.unique, np.add.reduce, lambda x: x.sum(axis=1)):
        assert type(function(v)) is np.ndarray
        np.testing.assert_array_equal(function(v), function(a))
    assert np.gcd(v, 6, out=v) is v
    np.add.at(v, (0, 0, 0), 100)
    expected = np.gcd(a, 6)
    expected[0, 0, 0] += 100
    assert_same(v, expected)
    assert isinstance(v + np.ma.masked_less(a, 0), np.ma.MaskedArray)


def test_any_function_may_have_a_volume_as_its_out():
    a = np.arange(120, dtype="f4").reshape(SHAPE)
    for source in (a, vx.asvolume(a)):
        for function in (np.mean, np.median, np.std, np.max):
            out = vx.zeros(SHAPE[1:])
            assert function(source, axis=0, out=out) is out
            assert_same(out, function(a, axis=0))
        assert_same(np.cumsum(source, 0, out=vx.zeros(SHAPE)), np.cumsum(a, 0))
    assert_same(vx.asvolume(a).mean(0, out=out), a.mean(0))
    with pytest.raises(NotImplementedError, match="`out` of this reduction"):
        a.mean(0, out=out)


def test_methods_without_a_device_form_fetch():
    a = values("i2")
    v = vx.asvolume(a)
    assert (v.argmax(), v.tolist(), v[:1, :1, :1].item()) == (a.argmax(), a.tolist(), a[0, 0, 0])
    np.testing.assert_array_equal(v.reshape(-1, 2), a.reshape(-1, 2))
    with pytest.raises(ValueError, match="read-only"):
        v.ravel()[0] = 1


@pytest.mark.parametrize("dtype", ["?", "u2", "i2", "i8", "f4"])
def test_reductions(dtype):
    a = np.linspace(-5, 9, 120, dtype="f4").reshape(SHAPE) if dtype == "f4" else values(dtype)
    v = vx.asvolume(a)
    for name in ("min", "max", "sum", "any", "all", "mean", *(("std", "var") * (dtype != "i8"))):
        result, expected = getattr(np, name)(v), getattr(np, name)(a)
        assert type(result) is type(expected)
        assert result == (pytest.approx(expected, 1e-6) if result.dtype.kind == "f" else expected)


def test_a_nan_spreads_through_reductions():
    a = values("f4")
    v = vx.asvolume(a)
    assert all(np.isnan(x) for x in (v.min(), v.max(), v.sum(), v.mean(), v.std()))
    assert_same(v.max(axis=0), a.max(axis=0))
    assert_same(v.min(axis=(1, -1), keepdims=True), a.min(axis=(1, -1), keepdims=True))
    assert_same(v.all(axis=1), a.all(axis=1))


KEYS = [
    *(1, -1, ..., np.s_[1:3], np.s_[::-1, 2], np.s_[..., 4:0:-1], np.s_[:, None, 1, 1:]),
    *(np.s_[1:99, -2:, 3], np.s_[2, 3], np.s_[:, 1:2, ::-1]),
]


def test_slices_and_transposes():
    a = values("i2")
    v, before = vx.asvolume(a), downloaded()
    keys = [*KEYS, np.s_[::2, ::-3, 1::4], np.s_[:: 10**30]]
    parts = [v[key] for key in keys]
    assert downloaded() == before
    for part, key in zip(parts, keys):
        assert_same(part, a[key])
    assert_same(v.T, a.T)
    assert_same(np.moveaxis(v, 0, 2), np.moveaxis(a, 0, 2))
    before = downloaded()
    assert v[1, -2, 3] == a[1, -2, 3] and type(v[1, -2, 3]) is np.int16
    assert downloaded() - before <= 4
    assert v[2:2].shape == (0, 5, 6)
    assert [list(row) for row in v[0]] == a[0].tolist()


@pytest.mark.parametrize("key", [*KEYS, (1, 2, 3)], ids=str)
def test_assignment(key):
    a = values("i2")
    new = np.asarray(values("i2", np.shape(a[key]), seed=1))
    for value in (7.9, new, new[..., :1] if new.ndim else new):
        for given in (value, vx.asvolume(value, "i2")):
            v, expected = vx.asvolume(a), a.copy()
            v[key], expected[key] = given, value
            assert_same(v, expected)
    np.testing.assert_array_equal(a, values("i2"))


def test_assignment_by_mask_and_from_itself():
    a = values("i2")
    v = vx.asvolume(a, copy=True)
    for x in (a, v):
        x[x < 0] = 5
        x[np.array([True, False, False, True])] = -2
        x[1:3, 2] += 1
        x[::-1] = x
    assert_same(v, a)


def test_what_would_be_lost_or_is_unsupported_is_refused():
    a = values("i2")
    v = vx.asvolume(a)
    for error, words, attempt in [
        (vx.InvalidError, "is a copy", lambda: operator.setitem(v[0], 1, 5)),
        (vx.InvalidError, "is a copy", lambda: np.add(a[0], 1, out=v[0])),
        (vx.InvalidError, "is a copy", lambda: [operator.iadd(plane, 1) for plane in v]),
        (TypeError, "asvolume", lambda: vx.Volume(a)),
        (IndexError, "out of bounds", lambda: v[4]),
        (IndexError, "only integers", lambda: v[0.5]),
        (IndexError, "mask", lambda: operator.setitem(v, a[0] > 0, 1)),
        (NotImplementedError, "mask", lambda: v[v > 0]),
        (NotImplementedError, "array", lambda: v[[0, 1]]),
        (NotImplementedError, "three axes|channels", lambda: v[None]),
        (NotImplementedError, "steps", lambda: operator.setitem(v, np.s_[::2], 1)),
        (NotImplementedError, "components", lambda: vx.zeros((2, 2, 2, 9)) + 1),
        (ValueError, "broadcast", lambda: operator.setitem(v, 0, a)),
        (ValueError, "ambiguous", lambda: bool(v)),
        (ValueError, "3 channels", lambda: vx.asvolume(a, channels=3)),
        (ValueError, "storage must be one of", lambda: vx.zeros(3, storage="tape")),
        (ValueError, "contexts", lambda: v + vx.zeros(SHAPE, context=vx.Context())),
    ]:
        with pytest.raises(error, match=words):
            attempt()
    assert_same(v, a)


@slow
def test_channels():
    a = values("u1", (5, 6, 3))
    v = vx.asvolume(a, channels=3, copy=True)
    gains = np.array([1, 2, 3], "u1")
    assert_same(v * gains - v[..., 1, None], a * gains - a[..., 1, None])
    assert_same(v[1:, :, ::-1], a[1:, :, ::-1])
    assert (v[1, 2, 2], v.sum(), v.max()) == (a[1, 2, 2], a.sum(), a.max())
    for x in (a, v):
        x[..., 0] = x[..., 2]
    assert_same(v, a)


def test_images():
    a = values("u2")
    try:
        v = vx.asvolume(a, storage="image")
    except vx.UnsupportedError:
        pytest.skip("the device has no images")
    v += 1000
    assert_same(v, a + 1000)


@pytest.mark.parametrize("limit", [{"max_alloc": 20_000}, {"max_memory": 60_000}], ids=str)
def test_volumes_that_are_split_or_streamed(limit):
    a, b = values("i2", (40, 30, 32)), values("i2", (40, 30, 32), seed=1)
    with vx.Context(**limit):
        v = vx.asvolume(a, copy=True)
    v -= b
    assert_same(np.where(v > 0, v, b), np.where(a - b > 0, a - b, b))
    assert v.sum() == (a - b).sum()


def test_the_operation_checks_what_python_never_gets_wrong():
    v = vx.asvolume(values("i2"))
    for name, dtype, words in [
        ("tan", "f4", "no function 'tan'"),
        ("sqrt", "i2", "does not take int16"),
        ("negative", "u2", "does not hold the int16"),
        ("add", "i2", "further input"),
    ]:
        with pytest.raises(vx.Error, match=words):
            evaluate(name, [v], dtype, v)


def test_geometry_follows_results_and_stays_through_assignment():
    v = vx.asvolume(values("i2"))
    v.geometry = vx.Geometry((3, 2, 1), "mm")
    assert (values("i2") * v > 2**40).geometry == v.astype("f4").geometry == v.geometry
    assert v[::2, :, ::-3].geometry.spacing == (6, 2, 3)
    assert v[:, 0].geometry.spacing == (2, 3, 1)
    v[...] = v[::-1, :, :1]
    assert v.geometry == vx.Geometry((3, 2, 1), "mm")


def test_copies_pickles_and_moves():
    a = values("u2")
    v = vx.asvolume(a)
    v.geometry = vx.Geometry(2, "um")
    context = vx.Context()
    moved = vx.asvolume(v, context=context)
    assert vx.asvolume(v) is v and moved.context is context
    for other in (v.copy(), copy.deepcopy(v), pickle.loads(pickle.dumps(v)), moved):
        assert_same(other, a)
        assert other.geometry == v.geometry
        other[0] = a[1]
        assert_same(v, a)
    assert (len(v), v.nbytes) == (4, a.nbytes)
    assert "(4, 5, 6) of uint16" in repr(v)


def test_a_notebook_shows_slices_and_fetches_only_those():
    v = vx.asvolume(values("u2", (64, 64, 64)))
    before = downloaded()
    cubic = v._repr_png_()
    assert cubic.startswith(b"\x89PNG") and downloaded() - before < v.nbytes / 4
    v.geometry = vx.Geometry(affine=np.diag([3, 1, 1, 1]))
    assert v._repr_png_() not in (None, cubic)
    assert vx.zeros(5)._repr_png_() is None
