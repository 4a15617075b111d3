"""Pragmas, the flags that override them, and volumes of other sizes."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import report, slow, voxslab
from numpy.testing import assert_array_equal

SHIFT = """
stencil init(out float u) { u = vxs_pos.x + 1; }
stencil shift(inout float u) { u = u(1,0,0) + 10 * u(-1,0,0); }
stencil unused(inout float spare) { spare = 0; }
"""
LEVELS = """#pragma voxslab size coarse = /2
stencil pick(in float fine, out float coarse)
{ coarse = vxs_at(fine, 2 * vxs_pos); }
stencil gather(in float coarse, inout float total) { total += coarse; }
"""

pytestmark = pytest.mark.usefixtures("with_one_cache")


def write(*pragmas):
    Path("p.cl").write_text("".join(f"#pragma voxslab {line}\n" for line in pragmas) + SHIFT)


def volumes(line, key="size"):
    return {volume["name"]: volume[key] for volume in report(line)["volumes"]}


def test_flags_override_pragmas_and_a_checkpoint_keeps_them():
    write(
        "size 3x1",
        "kernel shift",
        "boundary u = constant:5 / constant:7, reflect, reflect",
        "boundary wrap",
        "store spare=uint8",
    )

    def result(flags):
        voxslab(f"run p.cl --fuse 1 --out u=u.npy {flags}")
        return np.load("u.npy").ravel().tolist()

    assert result("--checkpoint own") == [52, 13, 27]
    assert "\nfaces constant 4014" in Path("own/voxslab-checkpoint.txt").read_text()
    assert result("--checkpoint own --resume --steps 2") == [63, 547, 137]
    assert result("--boundary constant:2 --checkpoint other") == [22, 13, 22]
    assert Path("other/voxslab-checkpoint.txt").read_text().startswith("voxslab-checkpoint 1")
    assert result("--checkpoint other --resume --steps 2") == [33, 242, 132]
    assert result("--boundary u=constant:1 --boundary wrap --size 2x1") == [12, 11]
    changed = "run p.cl --checkpoint own --resume --boundary u=constant:5/odd,reflect,reflect"
    assert "for 'u' differs" in voxslab(changed, status=2).stderr


def test_macros_give_sizes_and_constants():
    write("size NX x 1", "kernel shift", "boundary constant:COLD")
    Path("p.cl").write_text("#define NX (2)\n#define COLD (-1.5f)\n" + Path("p.cl").read_text())
    voxslab("run p.cl --fuse 1 --out u=u.npy")
    assert np.load("u.npy").tolist() == [[[-13, 8.5]]]


def test_stored_types_and_sequences():
    write("store float16", "store spare=uint8", "kernel shift, unused")
    assert volumes("info --fit 4 p.cl", "type") == {"u": "float16", "spare": "uint8"}
    assert volumes("info --fit 4 p.cl --store int16", "type") == {"u": "int16", "spare": "int16"}
    renamed = "info --fit 4 p.cl --kernel init,(shift(u=v),shift)*2"
    assert volumes(renamed, "type") == {"u": "float16", "v": "float16"}


@pytest.mark.parametrize(
    ("pragma", "message"),
    [
        ("boundary u=edge", "not 'edge'"),
        ("boundary v=wrap", "no volume 'v'"),
        ("store real", "not 'real'"),
        ("size 4 4", "not '4 4'"),
        ("size /2", "not '/2'"),
        ("size u=/0", "not '0'"),
        ("kernel shove", "shove"),
        ("kernel (shift, unused", "shift"),
        ("kernel (init, shift)*2", "init runs once"),
        ("until rr < 1", "rr"),
    ],
)
def test_a_faulty_pragma_is_the_programs_fault(pragma, message):
    write("size 4", pragma)
    error = voxslab("run p.cl", status=1).stderr
    assert "p.cl:2" in error
    assert message in error


@slow
def test_volumes_that_stencils_pair_share_a_size():
    Path("l.cl").write_text(LEVELS)
    half, third = [3, 2, 1], [2, 4, 1]
    assert volumes("info --fit 5x4 l.cl") == {"fine": [5, 4, 1], "coarse": half, "total": half}
    assert volumes("info --fit 5x4 l.cl --size total=/3x1")["coarse"] == third
    assert volumes("info --fit 5x4 l.cl --size total=7")["coarse"] == [7, 7, 7]
    error = voxslab("run l.cl --size 8 --size total=2 --size coarse=3", status=2).stderr
    assert "--size total=2 is 2x2x2, and --size coarse=3 is 3x3x3" in error
    assert "the size is unknown" in voxslab("run l.cl --size total=2", status=2).stderr
    assert "no volume 'w'" in voxslab("run l.cl --size 8 --size w=2", status=2).stderr
    Path("l.cl").write_text(LEVELS.replace("coarse = vxs_at", "coarse = fine + vxs_at"))
    error = voxslab("run l.cl --size 8", status=1).stderr
    assert "l.cl:1" in error
    assert "pair the voxels of 'coarse' and 'fine'" in error


@slow
def test_a_coarse_volume_has_its_own_files():
    Path("l.cl").write_text(LEVELS)
    fine = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    header = "NRRD0004\ntype: float\ndimension: 3\nsizes: 5 4 3\nspacings: 2 2 2\n"
    Path("fine.nrrd").write_bytes(
        f"{header}endian: little\nencoding: raw\n\n".encode() + fine.astype("<f4").tobytes()
    )
    np.save("start.npy", np.ones((2, 2, 3), np.float32))
    run = "run l.cl --in fine=fine.nrrd --checkpoint saved --resume"
    assert "sizes disagree" in voxslab(f"{run} --in total=fine.nrrd", status=1).stderr
    voxslab(f"{run} --in total=start.npy")
    assert "saved has 3x2x2" in voxslab(f"{run} --size total=4", status=2).stderr
    voxslab(f"{run} --steps 2 --out total=total.npy --out total=total.nrrd")
    assert_array_equal(np.load("total.npy"), 1 + 2 * fine[::2, ::2, ::2])
    assert not json.loads(voxslab("stat total.nrrd --json").stdout)["has_spacing"]


@slow
def test_a_table_comes_from_a_file():
    Path("t.cl").write_text("stencil copy(out int u, constant int *t) { u = t[vxs_pos.x]; }")
    values = np.array([[1, -2, 3], [2**24 + 1, 5, 6]])
    np.save("fortran.npy", np.asfortranarray(values, np.float64))
    Path("t.csv").write_text("# Lags\r\n1, -2,3 # 4\r\n16777217 5\t6\n", encoding="utf-8-sig")
    run = "run t.cl --size 6x1 --out u=u.npy"
    for flags in ["--in t=fortran.npy", "--in t=t.csv --checkpoint saved"]:
        voxslab(f"{run} {flags}")
        assert_array_equal(np.load("u.npy").ravel(), values.ravel())
    resume = f"{run} --in t=t.csv --checkpoint saved --resume --steps 2"
    Path("t.csv").write_text("1,2,3,4,5,6")
    assert "--in t differs" in voxslab(resume, status=2).stderr
    Path("t.csv").unlink()
    assert "t.csv does not exist, so table 't' stays" in voxslab(resume).stderr
    assert_array_equal(np.load("u.npy").ravel(), values.ravel())

    np.save("point.npy", [0, 0, 0])
    name = "t_000001.npy"
    np.save(name, values)
    for flags in [f"--out u={name}", "--out u=t.npy --every 1", f"--probe u=point.npy:{name}"]:
        error = voxslab(f"{run} --in t={name} {flags}", status=2).stderr
        assert f"would overwrite {name}" in error
    assert "give it one" in voxslab(f"{run} --in t=fortran.npy --set t=1,2", status=2).stderr

    np.save("fraction.npy", [1, 2.5])
    np.save("long.npy", np.zeros(1 << 25, np.int8))
    Path("gap.csv").write_text("1,,2")
    Path("sheet.csv").write_bytes(b"1\r\n2\r\n3;4\r\n")
    Path("empty.txt").write_text("\n")
    for name, message in [
        ("fraction.npy", "value 1 does not fit"),
        ("long.npy", "use a volume"),
        ("gap.csv", "'' is not an int"),
        ("sheet.csv", "line 3: '3;4' is not an int"),
        ("empty.txt", "no numbers"),
        ("none.npy", "none.npy"),
    ]:
        error = voxslab(f"{run} --in t={name}", status=1).stderr
        assert name in error
        assert message in error
