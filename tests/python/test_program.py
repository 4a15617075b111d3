"""Program: your own stencils on arrays and Volumes."""

import pickle
import runpy
import warnings
from pathlib import Path

import numpy as np
import pytest
import voxslab as vx
from harness import slow
from voxslab import _program

# Whole numbers, so every comparison is exact. Each axis has a weight of its own.
SHIFT = vx.Program("""
stencil shift(inout float u, float gain = 1) { u = gain * (u(1,0,0) + 2 * u(0,1,0) - u(0,0,1)); }
""")
COUNT = vx.Program("""
#pragma voxslab size 4x3x2
stencil init(out float u) { u = 10; }
stencil count(inout float u, max float most) { u += 1; most = u; }
output stencil twice(in float u, out float doubled) { doubled = 2 * u; }
""")
ADD = vx.Program("stencil add(inout float u, in float c) { u += c; }")
SHAPE = (2, 3, 4)


def ramp(dtype=np.float32):
    return np.arange(24).reshape(SHAPE).astype(dtype)


def shifted(u, modes=("symmetric",) * 3):
    z, y, x = (
        np.pad(u, [(0, int(a == axis)) for a in range(3)], mode).take(range(1, n + 1), axis)
        for axis, (mode, n) in enumerate(zip(modes, u.shape))
    )
    return x + 2 * y - z


def traffic():
    counts = vx.current_context().counts
    return counts["uploaded_bytes"] + counts["downloaded_bytes"]


@pytest.mark.parametrize(
    "make",
    [
        ramp,
        lambda: ramp(">f4"),
        lambda: np.asfortranarray(ramp()),
        lambda: np.repeat(ramp(), 2, 2)[::-1, :, ::2],
        lambda: ramp(np.int16),
    ],
)
def test_an_array_is_updated_in_place(make):
    u = make()
    want = shifted(np.array(u, np.float32))
    assert SHIFT.run({"u": u}) == vx.Result(1, False, {}, {})
    np.testing.assert_array_equal(u, want)


def test_a_volume_stays_on_the_device_and_loses_the_boundary():
    original = ramp()
    u = vx.asvolume(original)
    SHIFT.run({"u": u}, boundary=("reflect", "wrap", "constant"))
    before = traffic()
    SHIFT.run({"u": u, "gain": 2})
    assert traffic() == before
    first = shifted(ramp(), modes=("symmetric", "wrap", "constant"))
    np.testing.assert_array_equal(u, 2 * shifted(first))
    np.testing.assert_array_equal(original, ramp())


def test_a_warm_run_neither_loads_nor_compiles_nor_copies(tmp_path):
    (tmp_path / "gain.h").write_text("#define GAIN 2\n")
    path = tmp_path / "my file.cl"
    path.write_text('#include "gain.h"\nstencil scale(inout float u) { u *= GAIN; }')
    program, u = vx.Program.load(path), ramp()
    program.run({"u": u})
    (tmp_path / "gain.h").unlink()
    before = vx.current_context().counts
    program.run({"u": u})
    after = vx.current_context().counts
    assert after["compilations"] == before["compilations"]
    if vx.current_context().device.type == "cpu":
        assert after["uploaded_bytes"] == before["uploaded_bytes"]
    np.testing.assert_array_equal(u, 4 * ramp())
    with pytest.raises(vx.CompileError, match="gain.h"):
        vx.Program.load(path).run({"u": u})


@slow
def test_made_volumes_outlive_the_run_and_can_go_on():
    result = COUNT.run(steps=2)
    assert (result.steps, result.scalars) == (2, {"most": 12})
    np.testing.assert_array_equal(result.volumes["doubled"], np.full(SHAPE, 24))
    assert COUNT.run(result.volumes, steps=3, init=False).scalars == {"most": 15}
    np.testing.assert_array_equal(result.volumes["doubled"], np.full(SHAPE, 30))


def test_a_made_volume_lies_where_a_given_one_does():
    u = vx.asvolume(ramp())
    u.geometry = vx.Geometry(spacing=(3, 2, 1))
    assert COUNT.run({"u": u}, init=False).volumes["doubled"].geometry == u.geometry


def test_init_wipes_an_argument_only_if_it_is_told_to():
    u = ramp()
    with pytest.raises(vx.InvalidError, match="wipe.*'u'.*init=False.*init=True"):
        COUNT.run({"u": u})
    np.testing.assert_array_equal(u, ramp())
    COUNT.run({"u": u}, steps=0, init=True)
    np.testing.assert_array_equal(u, np.full(SHAPE, 10))


def test_a_condition_stops_the_run_or_fails_with_its_result():
    result = COUNT.run(until="most > 14")
    assert (result.steps, result.converged) == (5, True)
    u = ramp(">f4")
    with pytest.raises(vx.DivergedError, match="; steps raises") as caught:
        COUNT.run({"u": u}, steps=2, until="most > 1000", init=False)
    result = caught.value.result
    assert (result.steps, result.converged, result.scalars) == (2, False, {"most": 25})
    np.testing.assert_array_equal(u, ramp() + 2)
    np.testing.assert_array_equal(result.volumes["doubled"], 2 * u)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_an_interrupt_leaves_a_whole_step_and_a_checkpoint_goes_on(tmp_path):
    def interrupt(task, done, total):
        if done >= 3:
            raise KeyboardInterrupt

    u, folder = ramp(">f4"), tmp_path / "saved"
    with pytest.raises(KeyboardInterrupt) as caught, vx.progress(interrupt):
        COUNT.run({"u": u}, steps=100, init=False, checkpoint=folder)
    assert 3 <= caught.value.result.steps < 100
    np.testing.assert_array_equal(u, ramp() + caught.value.result.steps)
    result = COUNT.run(steps=100, checkpoint=folder, resume=True)
    np.testing.assert_array_equal(result.volumes["u"], ramp() + 100)


@pytest.mark.parametrize("make", [np.asarray, vx.asvolume, lambda c: vx.asvolume(c).copy()])
def test_resuming_compares_what_is_only_read_and_never_writes_it(tmp_path, make):
    def run(c, steps, **options):
        u = np.zeros(SHAPE, np.float32)
        ADD.run({"u": u, "c": c}, steps, checkpoint=tmp_path / "saved", resume=True, **options)
        return u

    run(make(ramp()), 1)
    np.testing.assert_array_equal(run(make(ramp()), 2), 2 * ramp())
    values = ramp()
    values[-1, -1, -1] = 0
    other = make(values.copy())
    with pytest.raises(ValueError, match="the argument for 'c' differs from the checkpoint"):
        run(other, 3)
    with pytest.warns(vx.VoxslabWarning, match="'c' differs"):
        np.testing.assert_array_equal(run(other, 3, allow_changes=True), 2 * ramp() + values)
    np.testing.assert_array_equal(other, values)
    np.testing.assert_array_equal(run(other, 4), 2 * ramp() + 2 * values)


def test_a_result_that_is_not_finite_gets_a_warning():
    with pytest.warns(vx.VoxslabWarning, match="'u' is not finite after step 1.* watch={'u'"):
        SHIFT.run({"u": ramp(), "gain": np.nan}, check_finite=True)


def test_a_constant_of_the_headers_is_read_whole_or_refused():
    declare = runpy.run_path(str(Path(__file__).parents[2] / "python/declare.py"))["declarations"]
    assert declare("enum { VXS_A = 1 << 24, VXS_B = 7 };")["constants"] == {"A": 1 << 24, "B": 7}
    for text in "VXS_A = 2 * 3", "VXS_A = 0x10", "VXS_A":
        with pytest.raises(SystemExit, match="VXS_A must be"):
            declare(f"enum {{ {text} }};")


def test_files_and_watching(tmp_path):
    np.save(tmp_path / "u.npy", ramp())
    samples = []
    COUNT.run(
        {"u": tmp_path / "u.npy"},
        steps=4,
        init=False,
        outputs={"u": tmp_path / "out.npy"},
        every=2,
        watch={"most": samples.append},
    )
    assert [(s.name, s.step, s.value) for s in samples[-2:]] == [("most", 2, 25), ("most", 4, 27)]
    np.testing.assert_array_equal(np.load(tmp_path / "out_000002.npy"), ramp() + 2)

    u = ramp(">f4")
    with pytest.raises(ZeroDivisionError):
        COUNT.run({"u": u}, 99, init=False, watch={"most": lambda s: 1 / (s.step - 5)})
    np.testing.assert_array_equal(u, ramp() + 5)


def test_sources_and_probes(tmp_path):
    points, signal, trace = (tmp_path / f"{name}.npy" for name in ("points", "signal", "trace"))
    np.save(points, np.float32([[3, 2, 1]]))
    np.save(signal, np.float32([[100], [0]]))
    COUNT.run(steps=2, sources={"u": (points, signal)}, probes={"u": (points, trace)})
    assert np.load(trace).ravel().tolist() == [111, 112]


def test_channels_vectors_and_tables():
    program = vx.Program("""
    stencil mix(in float2 v, out float f[3], float2 by, constant float *table)
    { for (int i = 0; i < 3; i++) f[i] = table[i] * dot(v, by); }
    """)
    v = np.broadcast_to(np.float32([1, 2]), (3, 4, 2))
    f = program.run({"v": v, "by": (10, 1), "table": [1, 2, 3]}).volumes["f"]
    np.testing.assert_array_equal(f, np.broadcast_to([12, 24, 36], (3, 4, 3)))
    program.run({"v": v, "f": f, "by": np.ones(2), "table": np.ones(3, ">i2")})
    np.testing.assert_array_equal(f, np.full((3, 4, 3), 3))
    with pytest.raises(vx.InvalidError, match="'v' takes a last axis of 2"):
        program.run({"v": ramp()})
    with pytest.raises(vx.InvalidError, match="'v' and 'f' share memory"):
        program.run({"v": (both := ramp()[0])[:, :2], "f": both[:, :3]})


@pytest.mark.parametrize(
    ("arguments", "options", "kind", "words"),
    [
        ({}, {}, ValueError, "give shape, or an array"),
        ({"w": 1}, {}, ValueError, "no 'w'; it takes u, gain"),
        ({"u": ramp().tolist()}, {}, ValueError, "needs a writable array"),
        ({"u": np.broadcast_to(np.float32(0), SHAPE)}, {}, ValueError, "needs a writable array"),
        ({"u": ramp(complex)}, {}, TypeError, "real numbers"),
        ({"u": ramp()[:0]}, {}, ValueError, "'u' is a volume"),
        ({"gain": "2"}, {}, TypeError, "'gain' takes real numbers"),
        ({"gain": (1, 2)}, {}, ValueError, "'gain' takes 1 value"),
        ({"u": ramp()}, {"shape": (2, 3, 5)}, ValueError, r"u is \(2, 3, 4\), and shape is \(2,"),
        ({"u": ramp()}, {"shape": (4, 3, 2)}, ValueError, "one is the other reversed"),
        ({"u": ramp()}, {"sources": {"u": ("1,2,0", "a.npy")}}, OSError, "from a file of shape"),
        ({}, {"shape": (0, 3)}, ValueError, "positive lengths"),
        ({"u": ramp()}, {"boundary": "warp"}, ValueError, "^boundary"),
        ({"u": ramp()}, {"boundary": "wrap,odd,odd"}, ValueError, "each axis in the order z, y, x"),
        ({"u": ramp()}, {"boundary": ["wrap"] * 2}, ValueError, "2 rules, for 3 axes"),
        ({"u": ramp()}, {"steps": -1}, ValueError, "steps cannot be -1"),
        ({"u": ramp()}, {"sequence": "heat"}, ValueError, "'heat'; choose from shift$"),
        ({"u": ramp()}, {"sources": {"u": ramp()}}, TypeError, "two paths"),
        ({"u": ramp()}, {"watch": ["u"]}, TypeError, "watch must be a dict"),
    ],
)
def test_a_refusal_speaks_of_pythons_arguments(arguments, options, kind, words):
    with pytest.raises(kind, match=words):
        SHIFT.run(arguments, **options)


@pytest.mark.parametrize("fault", ["u = missing;", "u = u(1,0;"])
def test_a_compile_error_has_its_place(fault):
    program = vx.Program(f"stencil bad(inout float u)\n{{\n    {fault}\n}}", "dir/bad.cl")
    with pytest.raises(vx.CompileError) as caught:
        program.run({"u": ramp()})
    assert (caught.value.file, caught.value.line) == ("dir/bad.cl", 3)
    assert "program_" not in str(caught.value)


def test_a_warning_points_at_the_caller():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        SHIFT.run({"u": ramp()}, every=2)
    assert [(w.filename, str(w.message)[:7]) for w in caught] == [(__file__, "every 2")]
    with warnings.catch_warnings(), pytest.raises(vx.VoxslabWarning):
        warnings.simplefilter("error")
        SHIFT.run({"u": ramp()}, every=2)


def test_programs_pickle_and_make_room_for_each_other(monkeypatch):
    monkeypatch.setattr(_program, "MOST_LOADED", 1)
    with vx.Context() as context:
        for program in (SHIFT, COUNT, pickle.loads(pickle.dumps(SHIFT))):
            u = ramp()
            program.run({"u": u}, init=False)
            with context._call() as call:
                assert len({f.file for f in call.infos("context_function", context)}) == 1
    np.testing.assert_array_equal(u, shifted(ramp()))
