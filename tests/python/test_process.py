"""The package as a guest in a process: signals, threads, collection, forks and exit."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import voxslab as vx
from harness import slow
from voxslab import _errors, _library, _progress
from voxslab._operations import apply

SOURCE = "stencil count(inout float u) { u += 1; }"
COUNT = vx.Program(SOURCE)
PRELUDE = f"""
import os, signal, sys, threading
import numpy as np
import voxslab as vx
count, u = vx.Program({SOURCE!r}), np.zeros((2, 3, 4), np.float32)
FOR_EVER = 4_000_000_000
"""


def zeros():
    return np.zeros((2, 3, 4), np.float32)


def start(code, **environment):
    command = [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(code)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=os.environ | environment, **pipes)


def finish(child):
    try:
        out, err = child.communicate(timeout=120)  # Only against a hang.
    finally:
        child.kill()
    assert (child.returncode, err) == (0, "")
    return out


def test_importing_loads_nothing_and_no_driver_names_a_package(tmp_path):
    code = """
    assert vx._library.library.cache_info().currsize == 0
    try:
        count.run({"u": u})
    except vx.NotFoundError as error:
        print(error)
    """
    nothing = {"OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": ""}
    assert "pocl-opencl-icd" in finish(start(code, **nothing))


def test_without_a_loader_it_imports_and_a_device_names_a_package(no_loader):
    code = """
    print(vx._library.function("version")())
    try:
        vx.devices()
    except vx.NotFoundError as error:
        print(error)
    """
    assert "ocl-icd-libopencl1" in finish(start(code, **no_loader))


def test_each_status_has_an_exception_that_pickles():
    assert set(_errors.ERRORS) == set(_library.constants("ERR").values())
    for kind in _errors.ERRORS.values():
        copy = pickle.loads(pickle.dumps(kind("a.cl:7: wrong")))
        assert (type(copy), str(copy)) == (kind, "a.cl:7: wrong")
    assert pickle.loads(pickle.dumps(vx.CompileError("a.cl:7: wrong"))).line == 7


def test_a_wrong_option_is_named():
    with pytest.raises(TypeError, match="max_memory must be an integer"):
        vx.Context(max_memory=1e9)
    with pytest.raises(vx.InvalidError, match="max_memory cannot be -1"):
        vx.Context(max_memory=-1)
    with pytest.raises(TypeError, match="no option 'memory'"):
        vx.Context(memory=1)


@slow
def test_real_signals_stop_one_run_after_another():
    child = start("""
    def run(expected):
        told = []
        def tell(task, done, total):
            if done and not told:
                told.append(print("running"))
        u[...] = 0
        try:
            with vx.progress(tell):
                count.run({"u": u}, FOR_EVER)
        except expected as error:
            assert u.min() == u.max() > 0
            assert expected is not KeyboardInterrupt or u.max() == min(error.result.steps, 2**24)

    def own(*_):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise TimeoutError

    signal.signal(signal.SIGINT, signal.default_int_handler)
    run(KeyboardInterrupt)
    run(KeyboardInterrupt)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    signal.signal(signal.SIGINT, own)
    run(TimeoutError)
    assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))
    run(SystemExit)
    print("done")
    """)
    try:
        for number in (signal.SIGINT, signal.SIGINT, signal.SIGINT, signal.SIGTERM):
            if child.stdout.readline() == "running\n":
                child.send_signal(number)
    finally:
        assert finish(child) == "done\n"


def test_a_fork_works_before_first_use_and_is_refused_after_it():
    code = """
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    def in_child(work):
        if not (pid := os.fork()):
            work()
            sys.exit(0)
        assert os.waitpid(pid, 0)[1] == 0

    def refused():
        for use in (lambda: count.run({"u": u}), lambda: np.asarray(volume), vx.devices):
            try:
                use()
            except vx.ForkError:
                print("refused")

    in_child(lambda: print(count.run({"u": u}).steps))
    volume = vx.asvolume(u)
    count.run({"u": volume})
    in_child(refused)
    print(np.asarray(volume).max())
    """
    assert finish(start(code)).split() == ["1", "refused", "refused", "refused", "1.0"]


def test_exit_is_quiet_with_daemon_threads_at_work():
    code = """
    import atexit
    atexit.register(lambda: print(vx.Context().device.index >= 0))
    running = threading.Event()
    def work():
        with vx.progress(lambda task, done, total: done and running.set()):
            count.run({"u": u.copy()}, FOR_EVER)
    cycle = [vx.asvolume(u)]
    cycle.append(cycle)
    for _ in range(3):
        threading.Thread(target=work, daemon=True).start()
    running.wait()
    """
    assert finish(start(code)) == "True\n"


def test_a_call_releases_the_gil(tmp_path):
    """The library waits for a pipe, which only Python code on another thread fills."""
    os.mkfifo(tmp_path / "pipe")
    code = f"""
    pipe = {str(tmp_path / "pipe")!r}
    def fill():
        with open(pipe, "w") as file:  # It returns once the library has opened the other end.
            file.write(count.source)
    threading.Thread(target=fill).start()
    context = vx.current_context()
    with context._call() as call:
        call("context_load", context, pipe)
        print(len(call.infos("context_function", context)))
    """
    assert finish(start(code)) == "1\n"


def test_many_threads_share_a_context():
    def work(steps):
        u = vx.asvolume(zeros()) if steps % 2 else zeros()
        COUNT.run({"u": u}, steps)
        return np.asarray(u).mean()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, [1, 2] * 40)) == [1, 2] * 40


def test_volumes_are_freed_in_cycles_on_threads_and_within_callbacks():
    context = vx.Context()
    empty = context.counts["device_bytes"]
    cycles = [[vx.zeros((9, 9, 9), context=context)] for _ in range(3)]
    for cycle in cycles:
        cycle.append(cycle)
    del cycle

    def drop():
        del cycles[-1:]
        gc.collect()

    def drop_here_and_there(*_):
        drop()
        thread = threading.Thread(target=drop)
        thread.start()
        thread.join()

    with context, vx.progress(drop_here_and_there):
        COUNT.run({"u": zeros()})
    assert not cycles
    assert context.counts["device_bytes"] == empty
    last = vx.zeros((2,), context=context)
    del context
    gc.collect()
    assert np.asarray(last).tolist() == [0, 0]


def test_a_callback_cannot_use_the_package():
    with pytest.raises(vx.InvalidError, match="callback"), vx.progress(lambda *_: vx.zeros((1,))):
        COUNT.run({"u": zeros()})


def test_the_bar_appears_only_after_a_delay(monkeypatch, capsys):
    for delay, is_shown in ((1e9, False), (0, True)):
        monkeypatch.setattr(_progress.Bar, "DELAY", delay)
        with vx.progress():
            COUNT.run({"u": zeros()}, 2)
        assert capsys.readouterr().err.endswith("100%\n") == is_shown


@pytest.fixture(scope="module")
def cutting():
    return vx.Context(max_launch_us=1)  # No launch is that short, so all are as thin as can be.


def compute_units(context):
    """A launch has work for every compute unit, so a larger device needs more voxels for a pass to
    be cut into several launches."""
    with context._call() as call:
        return call.info("context_device", context).compute_units


def stop_within_a_pass(task, done, total):
    if done and total >= 1000:
        raise KeyboardInterrupt


@slow
@pytest.mark.parametrize(
    ("name", "flat", "options"),
    [
        ("median", False, {"size": (5, 5, 5)}),
        ("median", True, {"size": (13, 11, 1)}),  # Too many taps for a sorting network.
        ("affine", False, {"method": 3, "matrix": [0.9, 0, 0, 0, 0, 1, 0.1, 0, 0, 0, 1, 0]}),
    ],
)
def test_a_single_pass_reports_and_can_be_stopped(cutting, name, flat, options):
    rows = 130 * compute_units(cutting)
    shape = (3 * rows, 120) if flat else (3, rows, 120)
    source = np.random.default_rng(1).random(shape, np.float32)
    want, got, shares = np.empty_like(source), np.empty_like(source), []
    with vx.Context(max_launch_us=2**32 - 1):
        apply(name, source, want, **options)
    with cutting:
        volume, out = vx.asvolume(source), vx.zeros(shape)
        with pytest.raises(KeyboardInterrupt), vx.progress(stop_within_a_pass):
            apply(name, volume, out, **options)
        with pytest.raises(vx.Error, match="undefined"):
            np.asarray(out)
        with vx.progress(lambda task, done, total: shares.append(done / total)):
            apply(name, volume, out, **options)
        apply(name, source, got, **options)
    assert shares == sorted(shares)
    assert len(set(shares)) > 3
    np.testing.assert_array_equal(out, want)
    np.testing.assert_array_equal(got, want)


def test_stopping_within_a_pass_keeps_an_input_that_is_the_output(cutting):
    source = np.random.default_rng(2).random((200, 99, 99), np.float32)
    with cutting:
        volume = vx.asvolume(source)
        with pytest.raises(KeyboardInterrupt), vx.progress(stop_within_a_pass):
            apply("median", volume, volume, size=(5, 5, 5))
    np.testing.assert_array_equal(volume, source)


def test_a_chain_is_asked_within_its_passes_and_can_be_repeated(cutting):
    shape = (max(200, 8 * compute_units(cutting)), 99, 99)
    source = np.random.default_rng(3).random(shape, np.float32)
    want, calls = np.empty_like(source), []

    def stop_later(task, done, total):
        calls.append(done)
        # So many reports of one position come from inside a pass, not from the chain.
        if 2 * done >= total and calls.count(done) == 8:
            raise KeyboardInterrupt

    with cutting:
        with pytest.raises(KeyboardInterrupt), vx.progress(stop_later):
            vx.filter(source, "median:5")
        apply("median", source, want, size=(5, 5, 5))
        np.testing.assert_array_equal(vx.filter(source, "median:5"), want)
