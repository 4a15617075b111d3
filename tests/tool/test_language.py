"""What the tool makes of programs as people write and save them."""

import os
import pty
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import TOOL, report, slow, voxslab

GROW = '#include "gain.h"\nstencil grow(inout float u)\n{\n    u += GAIN;\n}\n'
GAIN = "#define GAIN \\\n    3.0f // größer\n"
SAVE = "run grow.cl --size 2 --checkpoint saved"


def write(files):
    for name, text in files.items():
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


@slow
def test_slips_are_shown_with_a_cold_and_a_warm_cache():
    write(
        {
            "slips.cl": "#define ODD (vxs_step & 1)\n"
            "stencil sweep(inout float u)\n"
            "{\n"
            "    u *= 0,5;\n"
            "    u += 0.25 * (1 + ODD);\n"
            "}\n"
        }
    )
    cache = {"VOXSLAB_CACHE_DIR": str(Path("cache").resolve())}
    for _ in range(2):
        done = voxslab("run slips.cl --size 2 --kernel sweep*100 --out u=u.npy", **cache)
        comma, literal, step = done.stderr.splitlines()
        assert "warning: slips.cl:4: '0,5' is two numbers" in comma
        assert "warning: slips.cl:5: 0.25 is a double" in literal
        assert "warning: slips.cl:2: vxs_step stands still during the 100 runs of 'sweep'" in step
        assert (np.load("u.npy") == 0.25).all()
    assert "vxs_step" not in voxslab("run slips.cl --size 2 --steps 2").stderr


def test_a_compile_error_ends_in_hints_for_its_lines():
    write({"a.cl": "stencil k(inout float u)\n{\n    u *= 0.1;\n    u = max(u, 0);\n}\n"})
    message = voxslab("run a.cl --size 2", status=1).stderr
    assert "a.cl does not compile" in message
    assert message.splitlines()[-1].startswith("hint: a.cl:4: max() gets int")
    assert message.count("hint:") == 1


def test_a_volume_that_is_only_read_and_never_given_values_gets_a_warning():
    write(
        {
            "a.cl": "stencil k(inout float u, in float c, in float d) { u += c + d; }\n"
            "stencil init(out float d) { d = 1; }\n"
            "output stencil unused(in float e, out float f) { f = e; }"
        }
    )
    np.save("c.npy", np.ones((2, 2, 2), np.float32))
    assert voxslab("run a.cl --size 2 --steps 0").stderr == (
        "voxslab: warning: 'c' is only read and was given no values, so it is zero everywhere; "
        "load it with --in\n"
    )
    assert voxslab("run a.cl --in c=c.npy --steps 0").stderr == ""


@slow
def test_a_step_past_the_table_fails_when_checked():
    write({"a.cl": "stencil pulse(inout float u, constant float *w)\n{\n    u += w[vxs_step];\n}"})
    line = "run a.cl --size 5 --set w=1,2,3,4 --checked --out u=u.npy --steps"
    message = voxslab(line, "5", status=1).stderr
    assert "a.cl:3: 'pulse' read table 'w' at index 4, and its length is 4" in message
    assert not Path("u.npy").exists()
    voxslab(line, "4")
    assert (np.load("u.npy") == 10).all()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("latin-1"),
        lambda text: text.rstrip().encode(),
        lambda text: text.encode() + b"\x1a",
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").encode(),
    ],
    ids=["notepad", "old_mac", "no_final_newline", "ctrl_z", "web_page"],
)
def test_files_are_read_however_they_were_saved(save):
    write({"GRÖSSE.CL": save(GROW), "gain.h": save(GAIN)})
    assert voxslab("run GRÖSSE.CL --size 2 --out u=u.npy").stderr == ""
    assert (np.load("u.npy") == 3).all()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_header_in_utf_16_is_named(encoding):
    write({"grow.cl": GROW, "gain.h": GAIN.encode(encoding)})
    message = voxslab("run grow.cl --size 2", status=1).stderr
    assert "gain.h:1: " in message
    assert "UTF-16" in message


@slow
@pytest.mark.parametrize(
    ("include", "header"),
    [
        ('#define HEADER "gain.h"\n#include HEADER\n', GAIN),
        ('#define HEADER "gain.h"\n#include HEADER\n', ""),
        ('// Old line ends.\r#/**/include \\\r"gain.h"\r', GAIN),
    ],
    ids=["macro", "empty", "spliced"],
)
def test_resuming_notices_any_header_that_was_read(include, header):
    write({"grow.cl": include + "stencil grow(inout float u) { u += 1; }", "gain.h": header})
    voxslab(f"{SAVE} --steps 1")
    voxslab(f"{SAVE} --steps 2 --resume")
    write({"gain.h": "#define GAIN 4.0f\n"})
    message = voxslab(f"{SAVE} --steps 3 --resume", status=2).stderr
    assert "grow.cl, or a file that it includes, differs" in message


def set_source_checksum(texts):
    manifest = Path("saved/voxslab-checkpoint.txt")
    source = f"source {zlib.crc32(''.join(texts).encode()):08x}\n"
    lines = manifest.read_text().splitlines(keepends=True)[:-1]
    assert source not in lines
    text = "".join(source if line.startswith("source ") else line for line in lines)
    manifest.write_text(f"{text}checksum {zlib.crc32(text.encode()):08x}\n")


def with_cr_lf(files):
    return {name: text.replace("\n", "\r\n") for name, text in files.items()}


@pytest.mark.parametrize("checked_out", [dict, with_cr_lf])
def test_the_first_release_summed_other_files_and_still_resumes(checked_out):
    files = {"grow.cl": GROW + '// #include "old.h"\n', "gain.h": GAIN, "old.h": "old"}
    write(files)
    voxslab(f"{SAVE} --steps 1")
    set_source_checksum(files.values())
    write(checked_out(files))
    assert "differs" not in voxslab(f"{SAVE} --steps 2 --resume --out u=u.npy").stderr
    assert (np.load("u.npy") == 6).all()


def test_resuming_ignores_line_ends():
    unix = {"grow.cl": GROW, "gain.h": GAIN}
    windows = with_cr_lf(unix)
    mixed = windows | {"gain.h": GAIN}
    write(unix)
    voxslab(f"{SAVE} --steps 1")
    write(with_cr_lf({str(path): path.read_text() for path in Path("saved").glob("*.txt")}))
    for step, files in enumerate([windows, mixed, unix], 2):
        write(files)
        voxslab(f"{SAVE} --steps {step} --resume")
    # Earlier versions took the checksum of the raw bytes, line ends included.
    for step, (summed, files) in enumerate([(windows, unix), (mixed, mixed)], 5):
        set_source_checksum(summed.values())
        write(files)
        voxslab(f"{SAVE} --steps {step} --resume --out u=u.npy")
    assert (np.load("u.npy") == 18).all()
    write({"gain.h": GAIN + "\r\n"})
    assert "differs" in voxslab(f"{SAVE} --steps 7 --resume", status=2).stderr


def on_a_terminal(line):
    """What the tool writes to stderr, if that is a terminal."""
    ours, theirs = pty.openpty()
    command = [TOOL, *line.split()]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment, check=True)
    os.write(theirs, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    return shown.decode()


@pytest.mark.parametrize("line", ["run grow.cl --size 2", "filter u.npy v.npy laplace"])
def test_compiling_is_shown_and_timed(line):
    write({"grow.cl": GROW, "gain.h": GAIN})
    np.save("u.npy", np.zeros((5, 5, 5), np.float32))
    shown = on_a_terminal(line)
    assert shown.count("compiling ...\r\033[K") == shown.count("compiling") > 0
    assert "compiling" not in voxslab(line).stderr
    assert report(line)["compile_seconds"] > 0
