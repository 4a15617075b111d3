"""--source and --probe: their files, their refusals, and their part in a checkpoint.

tests/solvers/test_points.c checks the arithmetic on every storage and placement.
"""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import report, slow, voxslab
from numpy.testing import assert_allclose, assert_array_equal

ndimage = pytest.importorskip("scipy.ndimage")

SHAPE = (6, 4, 5)
RUN = "run decay.cl --size 5x4x6 --storage buffer"
BOTH = "--source u=shot.npy:signal.npy --probe u=line.npy:trace.npy"
SHOT = np.array([[1.25, 2, 3.5], [4, 3, 5]])
LINE = np.array([[1, 2, 3], [1.5, 1.75, 3.25], [4, 3, 4.5]])
SIGNAL = np.arange(1, 9).reshape(4, 2)


@pytest.fixture(autouse=True)
def files():
    Path("decay.cl").write_text("stencil decay(inout float u) { u *= 0.5f; }")
    for name, values in ("shot", SHOT), ("line", LINE), ("signal", SIGNAL):
        np.save(name, values)


def model(steps, sources=((SHOT, SIGNAL),), line=LINE):
    """The volume and the trace."""
    u, trace = np.zeros(SHAPE), []
    for step in range(steps):
        u *= 0.5
        for points, signal in sources:
            for point, value in zip(points, signal[step] if step < len(signal) else 0 * signal[0]):
                hats = np.maximum(1 - abs(np.indices(SHAPE).T - point[::-1]), 0)
                u += value * hats.prod(axis=-1).T
        trace.append(ndimage.map_coordinates(u, line.T[::-1], order=1))
    return u, np.array(trace)


def test_a_trace_has_a_row_for_each_step():
    voxslab(f"{RUN} {BOTH} --steps 6 --every 4 --out u=u.npy")
    u, trace = model(6)
    assert np.load("trace.npy").dtype == np.float32
    assert_array_equal(np.load("trace.npy"), trace)
    assert_array_equal(np.load("u.npy"), u)


def test_any_type_and_order_and_the_short_shapes_of_one_point():
    np.save("shot.npy", np.asfortranarray(SHOT, ">f2"))
    np.save("signal.npy", np.asfortranarray(SIGNAL, "u1"))
    np.save("one.npy", np.array([4, 3, 5], "i2"))
    np.save("a:b.npy", [0.5, -2.0])
    voxslab(f"{RUN} {BOTH} --source u=one.npy:a:b.npy --probe u=one.npy:c:d.npy --steps 1")
    sources = (SHOT, SIGNAL), (SHOT[1:], np.array([[0.5]]))
    assert_array_equal(np.load("trace.npy"), model(1, sources)[1], strict=False)
    assert np.load("trace.npy").shape == (1, 3)
    assert np.load("c:d.npy").tolist() == [[2.5]]


@slow
def test_channels_are_a_last_axis():
    Path("decay.cl").write_text("stencil decay(inout float2 u) { u *= 0.5f; }")
    voxslab(f"{RUN} {BOTH} --steps 5", status=1)
    np.save("signal.npy", np.stack([SIGNAL, -3 * SIGNAL], axis=-1))
    voxslab(f"{RUN} {BOTH} --steps 5")
    assert_allclose(np.load("trace.npy"), model(5)[1][..., None] * (1, -3), rtol=1e-6)


@slow
def test_a_trace_ends_where_the_condition_holds():
    Path("decay.cl").write_text("stencil decay(inout float u, sum float s) { s = u *= 0.5f; }")
    steps = report(f"{RUN} {BOTH}", "--until", "s > 0 && s < 1")["steps"]
    assert steps == 9
    assert_array_equal(np.load("trace.npy"), model(steps)[1])


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("line", [[0, 0, 0], [0, 3.001, 0]], "line.npy: the point in row 1, (0, 3.001, 0), is out"),
        ("shot", [[0, 0, -1], [0, 0, 0]], "shot.npy: the point in row 0, (0, 0, -1), is outside"),
        ("line", [np.nan, 0, 0], "line.npy: the point in row 0"),
        ("line", np.zeros((3, 4)), "line.npy: has the shape (3, 4), and points need (N, 3)"),
        ("line", np.zeros((0, 3)), "line.npy: is empty"),
        ("signal", SIGNAL.T, "signal.npy: has the shape (2, 4), and a signal"),
        ("signal", [1, 2], "of shot.npy needs (steps, 2)"),
    ],
)
def test_a_wrong_file_is_refused(name, values, message):
    np.save(name, values)
    assert message in voxslab(f"{RUN} {BOTH} --out u=u.npy", status=1).stderr
    assert not Path("trace.npy").exists() and not Path("u.npy").exists()


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--probe u=line.npy", 2, "NAME=POINTS:OUT"),
        ("--source u=shot.npy:", 2, "NAME=POINTS:SIGNAL"),
        ("--probe v=line.npy:trace.npy", 2, "'v'"),
        ("--probe u=line.npy:trace.npy --steps 0", 2, "--steps is 0"),
        ("--probe u=line.npy:line.npy", 2, "would overwrite line.npy"),
        (f"{BOTH} --probe u=shot.npy:./signal.npy", 2, "would overwrite signal.npy"),
        (f"{BOTH} --out u=trace.npy", 2, "would overwrite trace.npy"),
        ("--probe u=line.npy:u_000002.npy --out u=u.npy --every 2 --steps 2", 2, "overwrite"),
        (f"{BOTH} --out u=signal.npy", 2, "the output of 'u' would overwrite signal.npy"),
        (f"{BOTH} --out u=line.npy", 2, "the output of 'u' would overwrite line.npy"),
        ("--probe u=line.npy:missing/trace.npy", 1, "missing/trace.npy"),
    ],
)
def test_a_wrong_request_is_refused(options, status, message):
    before = sorted(os.listdir())
    assert message in voxslab(f"{RUN} {options}", status=status).stderr
    assert sorted(os.listdir()) == before


def test_a_resumed_run_writes_the_whole_trace():
    voxslab(f"{RUN} {BOTH} --checkpoint saved --steps 1")
    voxslab(f"{RUN} {BOTH} --checkpoint saved --resume --steps 2")
    assert_array_equal(np.load("trace.npy"), model(2)[1])
    os.remove("trace.npy")
    os.remove("signal.npy")
    voxslab(f"{RUN} --checkpoint saved --resume --steps 5 --checkpoint-every 2")
    assert not Path("trace.npy").exists()
    voxslab(f"{RUN} --checkpoint saved --resume --steps 7 --probe u=line.npy:trace.npy")
    assert_array_equal(np.load("trace.npy"), model(7)[1])
    assert len(list(Path("saved").glob("*/*"))) == 5


def test_a_resumed_run_notices_other_points_and_signals():
    voxslab(f"{RUN} {BOTH} --checkpoint saved --steps 2")
    resume = f"{RUN} --checkpoint saved --resume --steps 4"
    np.save("other.npy", SIGNAL * [[1], [1], [5], [5]])
    np.save("moved.npy", LINE[:2])
    for options, message in [
        ("--source u=shot.npy:other.npy", "the source shot.npy:other.npy differs"),
        ("--source u=moved.npy:signal.npy", "the source moved.npy:signal.npy differs"),
        (f"{BOTH} --source u=shot.npy:other.npy", "adding the source"),
        ("--probe u=moved.npy:new.npy", "a probe of 'u' at moved.npy differs"),
    ]:
        assert message in voxslab(f"{resume} {options}", status=2).stderr
    voxslab(f"{resume} --source u=shot.npy:other.npy --probe u=moved.npy:new.npy --allow-changes")
    trace = model(4, [(SHOT, np.load("other.npy"))], LINE[:2])[1]
    trace[:2] = np.nan
    assert_array_equal(np.load("new.npy"), trace)


def test_a_damaged_trace_is_noticed():
    voxslab(f"{RUN} {BOTH} --checkpoint saved --steps 2")
    (path,) = Path("saved").glob("*/*trace.npy")
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert "damaged" in voxslab(f"{RUN} --checkpoint saved --resume --steps 3", status=1).stderr
