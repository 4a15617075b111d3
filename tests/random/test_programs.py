"""Random programs must give the model's bits, however they are scheduled, stored and placed.

$VOXSLAB_TEST_SEED is the first seed, and $VOXSLAB_TEST_PROGRAMS their number. Each program runs in
two ways, which change from seed to seed; $VOXSLAB_TEST_WAYS asks for more, up to 18. A failure
shows the program and the command, and leaves their files in the folder that it names.
"""

import math
import os
from pathlib import Path

import numpy as np
import pytest
from generator import Program
from harness import SEED, default_device, report, skip_without_double
from model import evolve

PROGRAMS = int(os.environ.get("VOXSLAB_TEST_PROGRAMS", "12"))
WAYS = int(os.environ.get("VOXSLAB_TEST_WAYS", "2"))

SCHEDULES = {
    "direct": "--schedule direct",
    "fused": "--fuse 3",
    "vector": "--schedule vector",
    "fused_vector": "--schedule vector --fuse 2",
    "rows": "--schedule rows",
    "deeply_fused": "--fuse 8",
}
STORAGES = ["buffer", "image", "tiled"]
WRITTEN_AS_FLOAT32 = ["float16", "uint8", "uint16", "int16"]


def cases():
    for seed in range(SEED, SEED + PROGRAMS):
        for i in range(WAYS):
            # Neither follows seed % 3, which decides whether the volume is tall.
            schedule = (2 * (seed + seed // 3) + i) % 6
            yield seed, list(SCHEDULES)[schedule], STORAGES[(seed // 2 + i + i // 6) % 3]


def texels_across(volume, nx):
    values = nx * (4 if volume.channels == 3 else volume.channels)
    return math.ceil(values / 4) * (2 if np.dtype(volume.stored).itemsize == 8 else 1)


def storage_options(storage, program):
    if storage == "buffer":
        return "--storage buffer"
    if not default_device()["max_image_width"]:
        pytest.skip("the device has no images")
    nx, ny, nz = program.size
    side = max(ny, *(texels_across(v, nx) for v in program.volumes)) * math.ceil(math.sqrt(nz))
    return "--storage image" + (f" --max-image {side}" if storage == "tiled" else "")


def bits(values):
    """Devices differ in which NaN they make."""
    values = np.where(np.isnan(values), np.nan, values) if values.dtype.kind == "f" else values
    return values.view(f"u{values.itemsize}")


def check(command, want):
    print(f"voxslab {command}")
    result = report(command)
    for volume, values in want.items():
        got = np.load(f"{volume.name}_out.npy").reshape(values.shape)
        is_widened = volume.element == "float" and volume.stored in WRITTEN_AS_FLOAT32
        assert got.dtype == ("float32" if is_widened else volume.stored), volume.name
        values = values.astype(got.dtype)
        wrong = np.argwhere(bits(got) != bits(values))
        if len(wrong):
            first = tuple(wrong[0])
            pytest.fail(
                f"{volume.name} differs in {len(wrong)} of {got.size} values, first at"
                f" [z, y, x, channel] = {first}: {got[first]!r}, not {values[first]!r}"
            )
    return result


@pytest.mark.parametrize("seed, schedule, storage", list(cases()))
def test_equals_the_model(seed, schedule, storage):
    program = Program(seed)
    if any(v.element == "double" or v.stored == "float64" for v in program.volumes):
        skip_without_double()
    print(f"Seed {seed}, size {program.size}, in {Path.cwd()}\n{program.source()}")
    Path("program.cl").write_text(program.source())
    command = f"run program.cl {program.options()}"
    for volume, values in program.start.items():
        name = volume.name
        np.save(name, values if volume.channels > 1 else values[..., 0])
        command += f" --in {name}={name}.npy --out {name}={name}_out.npy"
    command += f" {SCHEDULES[schedule]} {storage_options(storage, program)}"
    want = evolve(program.sequence, program.start, program.steps)

    whole = check(command, want)
    assert whole["placement"] == "whole"
    index = default_device()["index"]
    shared = check(f"{command} --device {index}=2,{index}=1", want)
    assert len(shared["devices"]) == min(2, program.size[2])
    if program.is_tall:
        one_copy = [volume["bytes"] for volume in whole["volumes"]]
        split = check(f"{command} --max-alloc {max(one_copy) * 2 // 5}", want)
        assert split["placement"] == "split"
        streamed = check(f"{command} --max-memory {sum(one_copy) * 9 // 10}", want)
        assert streamed["placement"] == "streamed"
