"""Random programs must give the model's bits, however they are scheduled, stored and placed.

To search beyond the default seeds, set $VOXSLAB_TEST_SEED to the first and $VOXSLAB_TEST_PROGRAMS to
their number. Each program runs in two ways, which change from seed to seed; $VOXSLAB_TEST_WAYS asks
for more, up to 18. With $VOXSLAB_TEST_MPIRUN it also runs on two ranks. A failure shows the program
and the command, and leaves their files in the folder that it names. `-k compounds` picks the programs
that are made so that their stencils share a pass.
"""

import json
import math
import os
from pathlib import Path

import draws
import numpy as np
import pytest
from generator import FEATURES, STORED_TYPES, CompoundProgram, Program
from harness import MPI_ENVIRONMENT, SEED, TOOL, default_device, run, skip_without_double, slow
from model import real_type
from writing import write

# Short programs, which compile quickly, that together have every feature and stored type.
DEFAULT_SEEDS = [79, 99, 182, 183, 323, 325, 331, 332, 351, 357, 364, 395]
COMPOUND_SEEDS = [1970]  # It has an array, a small volume, random numbers and tiled images.
IS_SEARCH = "VOXSLAB_TEST_SEED" in os.environ or "VOXSLAB_TEST_PROGRAMS" in os.environ
PROGRAMS = int(os.environ.get("VOXSLAB_TEST_PROGRAMS", "12"))
MPIRUN = os.environ.get("VOXSLAB_TEST_MPIRUN")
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
    for seed in range(SEED, SEED + PROGRAMS) if IS_SEARCH else DEFAULT_SEEDS:
        for i in range(WAYS):
            # Neither choice may depend on seed % 3 alone, which decides whether the volume is tall.
            schedule = (2 * (seed + seed // 3) + i) % 6
            storage = STORAGES[(seed // 2 + i + i // 6) % 3]
            marks = () if IS_SEARCH or (seed, i) == (DEFAULT_SEEDS[0], 0) else slow
            yield pytest.param(seed, list(SCHEDULES)[schedule], storage, marks=marks)


def tile_side(volume):
    nx, ny, _ = volume.size
    channels, planes = (1, volume.channels) if volume.is_array else (volume.channels, 1)
    texels = math.ceil(nx * (4 if channels == 3 else channels) / 4)
    return max(ny * planes, texels * (2 if np.dtype(volume.stored).itemsize == 8 else 1))


def storage_options(storage, program):
    if storage == "buffer":
        return "--storage buffer"
    if not default_device()["max_image_width"]:
        pytest.skip("the device has no images")
    side = max(tile_side(v) * math.ceil(math.sqrt(v.size[2])) for v in program.volumes)
    return "--storage image" + (f" --max-image {side}" if storage == "tiled" else "")


def bits(values):
    """Devices differ in which NaN they make."""
    values = np.where(np.isnan(values), np.nan, values) if values.dtype.kind == "f" else values
    return values.view(f"u{values.itemsize}")


def compare(name, want):
    path = Path(f"{name}_out.npy")
    got = np.load(path).reshape(want.shape)
    assert got.dtype == want.dtype, name
    wrong = np.argwhere(bits(got) != bits(want))
    if len(wrong):
        first = tuple(wrong[0])
        pytest.fail(
            f"{name} differs in {len(wrong)} of {got.size} values, first at"
            f" {first}: {got[first]!r}, not {want[first]!r}"
        )
    path.unlink()


def check(program, command, tool=(TOOL,), **environment):
    print(*tool, command)
    done = run(*tool, *command.split(), "--json", status=program.status, **environment)
    result = json.loads(done.stdout)
    assert result.get("steps") == program.taken, done.stderr
    assert result["converged"] == (program.until and program.status == 0)
    for scalar in program.computed:
        want = [v if math.isfinite(v) else None for v in program.outcome[scalar].tolist()]
        assert result["scalars"][scalar.name] == (want if scalar.channels > 1 else want[0]), scalar
    for volume in program.volumes:
        is_widened = volume.element == "float" and volume.stored in WRITTEN_AS_FLOAT32
        compare(volume.name, program.outcome[volume].astype("f4" if is_widened else volume.stored))
    for n, probe in enumerate(program.probes):
        compare(f"probe{n}", program.outcome[probe])
    return result


def command_for(program, options, storage):
    command = f"{write(program)} {options} {storage_options(storage, program)}"
    source = Path("program.cl").read_text()
    has_wide_points = any(
        real_type(each.volume) == np.float64 for each in program.sources + program.probes
    )
    if "double" in source or "float64" in source + command or has_wide_points:
        skip_without_double()
    print(f"Size {program.size}, in {Path.cwd()}\n{source}")
    return command


def check_split(program, command, whole):
    # The placement is that of the steps, which do not use what an output stencil writes.
    one_copy = [volume["bytes"] for volume in whole["volumes"] if volume["name"] != "shown"]
    split = check(program, f"{command} --max-alloc {max(one_copy) * 2 // 5}")
    assert split["placement"] == "split"
    return sum(one_copy)


@pytest.mark.parametrize("seed, schedule, storage", list(cases()))
def test_equals_the_model(seed, schedule, storage):
    program = Program(seed)
    command = command_for(program, SCHEDULES[schedule], storage)
    whole = check(program, command)
    assert whole["placement"] == "whole"

    # One of a seed's two ways is fused. The slower checks are divided between the two.
    is_fused = "--fuse" in command
    if is_fused:
        saved = f"{command} --checkpoint saved"
        run(TOOL, *saved.split(), "--steps", str(program.steps // 2), status=None)
        resumed = check(program, f"{saved} --resume")
        assert program.until or resumed["first_step"] == program.steps // 2

    index = default_device()["index"]
    shared = check(program, f"{command} --device {index}=2,{index}=1")
    has_levels = "levels" in program.features
    assert len(shared["devices"]) == (1 if has_levels else min(2, program.size[2]))
    if not program.is_tall:
        return
    one_copy = check_split(program, command, whole)
    streamed = check(program, f"{command} --max-memory {one_copy * 9 // 10}")
    assert streamed["placement"] == "streamed"
    if MPIRUN and not is_fused:
        tool = MPIRUN, "-n", "2", TOOL.with_name("voxslab-mpi")
        assert check(program, command, tool, **MPI_ENVIRONMENT)["ranks"] == 2


@slow
@pytest.mark.parametrize("seed", range(SEED, SEED + PROGRAMS) if IS_SEARCH else COMPOUND_SEEDS)
@pytest.mark.parametrize("schedule", ["vector", "rows"])
def test_compounds_equal_the_model(schedule, seed, monkeypatch):
    if seed % 2:  # Small tiles, so that there are several.
        monkeypatch.setenv("POCL_MAX_WORK_GROUP_SIZE", "32")
    program = CompoundProgram(seed)
    command = command_for(program, f"--schedule {schedule} --fuse 2", STORAGES[seed // 3 % 3])
    whole = check(program, command)
    # Each of these stencils runs once in a row, so only a compound fuses it.
    is_fused = any(stage["schedule"] == "fused" for stage in whole["stages"])
    if IS_SEARCH and not is_fused:
        pytest.skip("its stencils ran apart")
    assert is_fused
    if IS_SEARCH and program.is_tall:
        check_split(program, command, whole)


def test_the_default_seeds_have_every_feature():
    programs = [Program(seed) for seed in DEFAULT_SEEDS]
    assert set().union(*(program.features for program in programs)) == FEATURES
    cut = [program for program in programs if program.is_tall]
    assert set().union(*(program.features for program in cut)) == FEATURES - {"levels"}
    assert {v.stored for program in programs for v in program.volumes} == set(STORED_TYPES)


def test_the_models_philox_gives_the_published_answers():
    """Those of kat_vectors in Random123: the counter, the key and the result."""
    for line in [
        "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
    ]:
        words = [int(word, 16) for word in line.split()]
        assert np.concatenate(draws.philox(words[:4], words[4:6])).tolist() == words[6:]


def test_the_models_normal_numbers_are_box_and_mullers():
    words = draws.words(1, "name", 0, 0, (np.arange(100000), 0, 0), 0)
    radius = np.sqrt(-2 * np.log(((words[1] >> 1) + 0.5) / 2**31))
    exact = radius * np.sin(np.pi * words[2].view("i4") / 2**32)
    np.testing.assert_allclose(draws.normal(words), exact, atol=2e-5)
