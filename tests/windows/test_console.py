"""The tool on a console, which Wine draws on a terminal of ours."""

import ctypes
import os
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from harness import TOOL, report, voxslab
from wine import ENDLESS, JOB, contents, copy_job

# The last byte of STATUS_CONTROL_C_EXIT, unless Wine's server gets to kill the process first.
INTERRUPTED = 0x3A, -signal.SIGKILL
FUTEX_CALL = "202"  # On x86-64.


class Console:
    def __init__(self, terminal, program):
        self.terminal, self.program, self.received = terminal, program, b""

    def read(self):
        """False once the console is closed."""
        assert select.select([self.terminal], [], [], 300)[0], self.received
        with suppress(OSError):
            self.received += (more := os.read(self.terminal, 4096))
            return bool(more)
        return False

    def text(self):
        """Without Wine's commands for the cursor, which it also sends in place of spaces."""
        text = re.sub(
            r"\x1b\[(\d+)C", lambda m: " " * int(m[1]), self.received.decode(errors="replace")
        )
        return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", text)

    def wait_for(self, pattern):
        while not re.search(pattern, self.text()):
            assert self.read(), self.received

    def press_ctrl_c(self):
        """Wine makes the event out of SIGINT. Its handler crashes on a thread of PoCL's, and
        deadlocks if it interrupts malloc(). So the main thread gets the signal, while it waits."""
        pid, is_sent = self.program.pid, False
        while not is_sent and self.program.poll() is None:
            os.kill(pid, signal.SIGSTOP)
            state = os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if state.si_code != os.CLD_STOPPED:
                return
            if is_sent := Path(f"/proc/{pid}/syscall").read_text().split()[0] == FUTEX_CALL:
                ctypes.CDLL(None).tgkill(pid, pid, signal.SIGINT)
            os.kill(pid, signal.SIGCONT)
            time.sleep(0.005)

    def status(self):
        while self.read():
            pass
        return self.program.wait()


@contextmanager
def on_console(line, columns=200):
    terminal, inside = os.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    with subprocess.Popen(
        ["setsid", "--ctty", "wine", TOOL, *line.split()],
        stdin=inside,
        stdout=inside,
        stderr=inside,
    ) as program:
        os.close(inside)
        try:
            yield Console(terminal, program)
        finally:
            program.kill()
            os.close(terminal)


def test_ctrl_c_saves_a_checkpoint():
    copy_job()
    with on_console(JOB + ENDLESS + "--checkpoint saved") as console:
        console.wait_for(r"step +[1-9]")
        console.press_ctrl_c()
        assert console.status() == 130, console.received
    step = int(re.search(r"stopped by Ctrl-C after step (\d+)", console.text())[1])
    resumed = report(f"run mix.cl --checkpoint saved --resume --steps {step + 3} --out u=u.npy")
    assert resumed["first_step"] == step
    voxslab(JOB + f"--steps {step + 3} --out u=want.npy")
    assert Path("u.npy").read_bytes() == Path("want.npy").read_bytes()


def test_a_second_ctrl_c_ends_at_once():
    copy_job()
    with on_console(
        JOB + ENDLESS + "--kernel mix*1000000000 --checkpoint saved --watch u"
    ) as console:
        console.wait_for(r"step +0")
        for _ in range(100):
            console.press_ctrl_c()
            time.sleep(0.3)
            if console.program.poll() is not None:
                break
        assert console.program.poll() in INTERRUPTED
        console.status()
    assert "stopped by" not in console.text()
    assert not list(Path("saved").glob("step-*"))


def test_ctrl_c_without_a_checkpoint_leaves_the_old_output():
    copy_job()
    Path("u.npy").write_text("old")
    before = contents(".")
    with on_console(JOB + ENDLESS + "--out u=u.npy") as console:
        console.wait_for(r"step +[1-9]")
        console.press_ctrl_c()
        assert console.status() in INTERRUPTED
    assert contents(".") == before


def test_only_a_console_gets_a_bar_and_it_fits():
    copy_job()
    assert "%" not in voxslab(JOB + "--steps 50").stderr
    for columns in 50, 70:
        with on_console(JOB + "--steps 50", columns) as console:
            assert console.status() == 0
        bar = re.search(r"\[\.+\] +0% +step +0 of 50", console.text())[0]
        assert columns - 20 < len(bar) < columns


# Wine passes escape sequences on, but counts them as text. So the console has room to spare.
def test_the_bar_is_erased():
    copy_job()
    with on_console(JOB + "--steps 50") as console:
        assert console.status() == 0
    assert b"\r\x1b[K" in console.received.rpartition(b" of 50")[2].partition(b"\n")[0]


def test_foreign_letters_arrive_whole():
    np.save("скан.npy", np.ones(2))
    for line, status in ("convert скан.npy größe.nii", 0), ("stat größe.npy", 1):
        with on_console(line) as console:
            assert console.status() == status
        assert "größe.n" in console.text()
