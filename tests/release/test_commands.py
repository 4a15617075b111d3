"""Holds the tool to what release 0.1.0 did: exit status, JSON and the bits of every file.

To record a new case of commands.py, build that release (commit f79938f) in FOLDER, and run

    VOXSLAB_TEST_RECORD=1 VOXSLAB_TEST_BUILD=FOLDER pytest tests/release -k CASE

Never record from a later build: a difference is a fault of that build.
"""

import gzip
import hashlib
import json
import os
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from commands import CLOSE, EXACT
from harness import default_device, report, slow_except
from inputs import write_inputs

EXPECTED = Path(__file__).with_name("expected.jsonl")
RECORDING = "VOXSLAB_TEST_RECORD" in os.environ

# Keys that must be there, with values that depend on the device, the clock or the planner.
UNPINNED = re.compile(
    r"device|.*seconds?|.*bytes|layout|image_.*|slabs|halo|schedule|fuse|legs|reason|error|text"
    r"|notes|launches"
)
# Lists of which only the first member's keys are pinned.
KEYS_ONLY = {"devices", "profile"}


def keys_of(value):
    return {key: keys_of(v) for key, v in value.items()} if isinstance(value, dict) else "*"


def pinned(value, key=""):
    """A report with "*" for each value that may differ."""
    if UNPINNED.fullmatch(key):
        return "*"
    if key in KEYS_ONLY:
        return [keys_of(member) for member in value[:1]] if value else "*"
    if key == "chunks":
        return value > 0
    if isinstance(value, dict):
        return {name: pinned(member, name) for name, member in value.items()}
    return [pinned(member) for member in value] if isinstance(value, list) else value


def assert_covers(got, want, tolerance, where):
    """`got` may have more keys than `want`."""
    if want == "*":
        return
    if isinstance(want, dict):
        for key in want:
            assert key in got, f"{where} lacks the key {key}"
            assert_covers(got[key], want[key], tolerance, f"{where}: {key}")
    elif isinstance(want, list):
        assert len(got) == len(want), f"{where}: {got}, not {want}"
        for got_member, want_member in zip(got, want):
            assert_covers(got_member, want_member, tolerance, where)
    else:
        is_computed = isinstance(got, float) or isinstance(want, float)
        assert got == (pytest.approx(want, rel=tolerance) if is_computed else want), where


def png_samples(data):
    """Undoes the compression and the row filters, which are libpng's choice."""
    width, height, depth, colours = struct.unpack(">IIBB", data[16:26])
    packed, at = b"", 8
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + length] if kind == b"IDAT" else b""
        at += length + 12
    step = {0: 1, 2: 3, 6: 4}[colours] * depth // 8
    rows = [bytearray(step * (width + 1))]
    for line in np.frombuffer(zlib.decompress(packed), "u1").reshape(height, -1).tolist():
        above, row = rows[-1], bytearray([0] * step + line[1:])
        for i in range(step, len(row)):
            a, b, c = row[i - step], above[i], above[i - step]
            if line[0] == 4:
                guess = min(a, b, c, key=lambda v, near=a + b - c: abs(near - v))
            else:
                guess = (0, a, b, (a + b) // 2)[line[0]]
            row[i] = (row[i] + guess) & 255
        rows.append(row)
    return np.array(rows, "u1")[1:, step:]


def describe(path, is_exact):
    """A file's digest, and for an inexact one some figures that rounding hardly moves."""
    data = path.read_bytes()
    if path.suffix == ".gz":
        data = gzip.decompress(data)
    elif path.suffix == ".png":
        values = png_samples(data)
        data = values.tobytes()
    facts = {"digest": hashlib.sha256(data).hexdigest()[:16]}
    if not is_exact:
        values = values if path.suffix == ".png" else np.load(path)
        parts = np.array_split(values.astype(float).ravel(), 8)
        ramps = [np.linspace(0, 1, part.size) for part in parts]
        figures = [np.abs(part).mean() for part in parts]
        figures += [(part * ramp).mean() for part, ramp in zip(parts, ramps)]
        facts |= {"shape": list(values.shape), "figures": [float(f"{f:.7g}") for f in figures]}
    return facts


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def observe(lines, is_exact):
    write_inputs()
    inputs = files()
    reports = []
    for line in lines:
        status, command = re.fullmatch(r"(?:(\d+): )?(.*)", line).groups("0")
        before = files()
        reports.append(pinned(report(command, status=int(status))))
        assert status == "0" or files() == before, f"{command} failed, and changed a file"
    written = sorted(name for name, data in files().items() if data != inputs.get(name))
    return {"reports": reports, "files": {name: describe(Path(name), is_exact) for name in written}}


def device():
    return "{name}, {driver_version}".format(**default_device())


def recorded():
    return {case["name"]: case for case in map(json.loads, EXPECTED.read_text().splitlines())}


# These compile few programs between them.
QUICK = re.compile(
    r"run-(heat|init-alone|scalar|series|not-finite|checkpoint|resume)|convert-.*|stat|info.*"
    r"|filter-(gaussian|laplace)|refused-(usage|operations)"
)


@pytest.mark.parametrize("name", slow_except([*EXACT, *CLOSE], QUICK.fullmatch))
def test_as_released(name):
    is_exact, lines = name in EXACT, (EXACT | CLOSE)[name]
    got = {"name": name} | observe(lines, is_exact) | ({} if is_exact else {"device": device()})
    if RECORDING:
        cases = recorded() | {name: got}
        EXPECTED.write_text("".join(json.dumps(cases[key]) + "\n" for key in sorted(cases)))
    want = recorded()[name]

    for line, got_report, want_report in zip(lines, got["reports"], want["reports"], strict=True):
        assert_covers(got_report, want_report, 1e-6 if is_exact else 1e-3, line)
    assert list(got["files"]) == list(want["files"])
    for path, facts in want["files"].items():
        if got.get("device") == want.get("device"):
            assert got["files"][path]["digest"] == facts["digest"], path
        else:
            assert got["files"][path]["shape"] == facts["shape"], path
            allowed = 0.25 if path.endswith(".png") else 1e-4 * max(facts["figures"])
            assert got["files"][path]["figures"] == pytest.approx(facts["figures"], abs=allowed)
