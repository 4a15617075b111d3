"""Computed scalars, conditions, output stencils and array volumes in a run and its checkpoints."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import report, slow, voxslab
from numpy.testing import assert_array_equal

# u starts as 0 to 3 and is halved in each step, so every value is exact.
HALVE = """#pragma voxslab size 4x1
#pragma voxslab until total < 0.01f * first
stencil init(out float u, sum float first) { u = first = vxs_pos.x; }
stencil halve(inout float u, sum float total, float by = 0.5f) { u *= by; total = u; }
once tick(inout float time, float dt = 2) { time += dt; }
output stencil scale(in float u, out float v, float by, float time) { v = u / by + time + vxs_step; }
output stencil measure(in float v, max float peak) { peak = v; }
"""
RUN = "run h.cl --no-tune"


@pytest.fixture(autouse=True)
def program(in_an_empty_folder, with_one_cache):
    Path("h.cl").write_text(HALVE)


def u_at(step):
    return np.arange(4).reshape(1, 1, 4) / 2**step


def v_at(step):
    return 2 * u_at(step) + 3 * step


def scalars_at(step):
    return {"first": 6, "total": 6 / 2**step, "time": 2 * step, "peak": v_at(step).max()}


def test_a_run_stops_at_the_first_step_that_meets_the_condition():
    done = report(f"{RUN} --out u=u.npy --out v=v.npy --every 3 --watch total --watch peak")
    assert (done["steps"], done["converged"], done["scalars"]) == (7, True, scalars_at(7))
    assert_array_equal(np.load("u.npy"), u_at(7))
    for name, step in [("v", 7), ("v_000003", 3), ("v_000006", 6)]:
        assert_array_equal(np.load(f"{name}.npy"), v_at(step))
    seen = [(line["name"], line["step"], line["value"]) for line in done["watch"]]
    assert seen == [("peak", 0, 6)] + [
        (name, step, scalars_at(step)[name]) for step in (3, 6, 7) for name in ("total", "peak")
    ]
    text = voxslab(f"{RUN} --every 3 --out u=u.npy").stdout
    for part in ["met after step 7", "total = 0.046875", "7 steps in", "a series of 2"]:
        assert part in text


@slow
def test_the_limit_comes_first():
    done = voxslab(f"{RUN} --steps 3 --out u=u.npy --json", status=1)
    result = json.loads(done.stdout)
    assert (result["steps"], result["converged"], result["scalars"]) == (3, False, scalars_at(3))
    assert "--steps raises" in result["error"]
    assert result["error"] in done.stderr
    assert_array_equal(np.load("u.npy"), u_at(3))
    assert report(f"{RUN} --steps 7")["converged"]
    assert report(f"{RUN} --steps 0")["scalars"]["total"] is None
    result = report(f"{RUN} --until none --set time=5")
    assert (result["steps"], result["converged"], result["scalars"]["time"]) == (1, None, 7)


@slow
def test_printouts_thin_out_under_a_condition():
    done = report(f"{RUN} --until time>=450 --watch time")
    steps = [*range(10), *range(10, 100, 10), 100, 200, 225]
    assert [line["step"] for line in done["watch"]] == steps


@slow
def test_a_checkpoint_keeps_scalars_and_convergence():
    run = f"{RUN} --checkpoint saved --resume --set time=0 --out v=v.npy"
    voxslab(f"{run} --steps 2", status=1)
    assert [path.name for path in Path("saved").glob("*/*")] == ["0-u.npy"]
    for first_step in [2, 7]:
        done = report(f"{run} --steps 100")
        assert (done["first_step"], done["steps"], done["converged"]) == (first_step, 7, True)
        assert done["scalars"] == scalars_at(7)
        assert_array_equal(np.load("v.npy"), v_at(7))
    assert report(f"{run} --until time>=450 --steps 300")["steps"] == 225
    done = report(run)
    assert (done["steps"], done["converged"], done["scalars"]["time"]) == (225, True, 450)

    Path("h.cl").write_text(HALVE + "output stencil later(in float u, out float w) { w = u + 1; }")
    voxslab(f"{run} --allow-changes --out w=w.npy")
    assert_array_equal(np.load("w.npy"), np.ones((1, 1, 4)))


def test_a_nan_ends_the_run_and_spares_the_checkpoint():
    run = f"{RUN} --checkpoint saved --resume --checkpoint-every 1"
    voxslab(f"{run} --steps 2", status=1)
    manifest = Path("saved/voxslab-checkpoint.txt").read_text()
    done = voxslab(f"{run} --steps 9 --set by=nan --allow-changes --out u=u.npy --json", status=1)
    result = json.loads(done.stdout)
    assert "NaN" in result["error"]
    assert (result["steps"], result["converged"], result["finite"]) == (3, False, False)
    assert result["scalars"]["total"] is None
    assert np.isnan(np.load("u.npy")).all()
    assert Path("saved/voxslab-checkpoint.txt").read_text() == manifest


@slow
def test_a_nan_from_init_ends_the_run():
    Path("h.cl").write_text(HALVE.replace("u = first = vxs_pos.x;", "u = 1; first = NAN;"))
    assert "'first' of the condition is NaN" in voxslab(RUN, status=1).stderr


def test_a_result_that_needs_a_step_is_not_saved_before_one():
    Path("h.cl").write_text(HALVE + "output stencil o(float total, out float w) { w = total; }")
    error = voxslab(f"{RUN} --steps 0 --out w=w.npy --out u=u.npy", status=1).stderr
    assert "'total' has no value before a step" in error
    assert "w.npy: not written" in error
    assert not Path("w.npy").exists()
    assert_array_equal(np.load("u.npy"), u_at(0))


@slow
def test_resuming_names_the_scalars_that_it_loses_or_lacks():
    run = f"{RUN} --until none --checkpoint saved --resume --allow-changes"
    voxslab(f"{run} --steps 1")
    needs_init = HALVE.replace("first", "dt").replace("dt = 2", "dt")
    Path("h.cl").write_text(needs_init)
    assert "init does not run again" in voxslab(f"{run} --steps 2", status=2).stderr
    Path("h.cl").write_text(HALVE.replace("time", "clock"))
    assert "does not compute 'time'" in voxslab(f"{run} --steps 2").stderr


@slow
def test_a_streamed_run_has_the_same_results():
    def results(flags):
        done = report(f"{RUN} --size 4x512x64 --storage buffer --out v=v.npy --every 4 {flags}")
        files = [Path(name).read_bytes() for name in ["v.npy", "v_000004.npy"]]
        return done["placement"], (done["steps"], done["scalars"], files)

    whole, streamed = results(""), results("--max-memory 400K")
    assert (whole[0], streamed[0]) == ("whole", "streamed")
    assert whole[1] == streamed[1]


@slow
def test_the_report_has_the_placement_of_the_steps():
    Path("p.cl").write_text(
        "stencil add(inout float a, in float b, in float c) { a += a(0,0,1) + b + c + 1; }\n"
        "output stencil show(in float a, out float v) { v = a; }\n"
    )
    done = report("run p.cl --size 32 --steps 3 --fuse 1 --max-memory 400K --out v=v.npy")
    assert done["placement"] == "streamed"
    assert_array_equal(np.load("v.npy"), 7)


@slow
def test_an_output_once_function_sees_the_totals_of_output_stencils():
    Path("h.cl").write_text(HALVE + "output once twice(float peak, out float d) { d = 2 * peak; }")
    done = report(RUN)
    assert done["scalars"]["d"] == 2 * v_at(done["steps"]).max()


@slow
def test_an_output_stencil_runs_only_for_its_results():
    Path("h.cl").write_text(HALVE.rsplit("output", 1)[0])

    def runs(flags):
        return {row["name"]: row["runs"] for row in report(f"{RUN} --profile {flags}")["profile"]}

    assert "h:scale" not in runs("--out u=u.npy --every 1")
    assert runs("--out v=v.npy --every 7 --watch v")["h:scale"] == 2


@slow
@pytest.mark.parametrize(
    ("addition", "flags", "status", "message"),
    [
        ("output stencil o(inout float u) { u = 0; }", "", 1, "h.cl:8: output stencil 'o' writes"),
        ("output stencil o(in float u, sum float time) { time = u; }", "", 1, "'time', which"),
        ("output stencil o(inout float w) { w += 1; }", "", 1, "declare it out"),
        (
            "once o(float total, out float a) { a = total; }",
            "--kernel o,halve",
            2,
            "h.cl:8: 'total'",
        ),
        ("once o(float lost, out float a) { a = lost; }", "", 2, "h.cl:8: no value"),
        ("", "--kernel halve,scale", 2, "'scale' is an output stencil"),
        ("", "--kernel tick", 2, "give another --until"),
        ("", "--until peak>1", 2, "only an output stencil computes 'peak'"),
        ("", "--until totl>first", 2, '"totl>first" must be'),
        ("once o(float e, out float a) { a = e; }", "--set e=1 --until 1e-9", 2, "none of these"),
        ("", "--out total=t.npy", 2, "computed scalar, which --watch shows"),
        ("", "--watch totl", 2, "it computes first, total, time, peak"),
    ],
)
def test_mistakes_are_refused(addition, flags, status, message):
    Path("h.cl").write_text(HALVE + addition)
    assert message in voxslab(f"{RUN} {flags}", status=status).stderr


@slow
def test_an_array_volume_and_the_seed_are_saved():
    Path("a.cl").write_text(
        "stencil turn(inout float f[5], inout float noise) {\n"
        "    for (int i = 0; i < 5; i++) f[i] = f[i](1,0,0) + i;\n"
        "    noise += vxs_random(0);\n"
        "}\n"
    )
    f = np.arange(120, dtype=np.float32).reshape(2, 3, 4, 5)
    np.save("f.npy", f)
    run = "run a.cl --in f=f.npy --boundary wrap --fuse 1 --out f=g.npy --out noise=n.npy"

    def noise(flags):
        assert "warning" not in voxslab(f"{run} {flags}").stderr
        return np.load("n.npy")

    whole = noise("--steps 3 --seed 7")
    assert (noise("--steps 3") != whole).all()
    noise("--steps 1 --seed 7 --checkpoint saved")
    assert_array_equal(noise("--steps 3 --checkpoint saved --resume"), whole)
    assert_array_equal(np.load("g.npy"), np.roll(f, -3, axis=2) + 3 * np.arange(5))
    f.tofile("f.raw")
    headerless = f"{run.replace('f.npy', 'f.raw')} --size 4x3x2 --raw-type float32"
    voxslab(headerless)
    assert_array_equal(np.load("g.npy"), np.roll(f, -1, axis=2) + np.arange(5))
    error = voxslab(f"{run} --seed 0 --checkpoint saved --resume", status=2).stderr
    assert "--seed 0 (it was 7)" in error
    assert "has no picture" in voxslab(f"{run} --steps 4e9 --out f=f.png", status=2).stderr
