"""Each argument that takes a path, with a drive letter, backslashes, spaces and foreign letters."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import report, voxslab
from wine import CHECKPOINT, JOB, contents, copy_job, on_c, on_linux

VALUES = np.arange(60, dtype="f4").reshape(3, 4, 5)


def write_inputs(folder):
    copy_job(folder)
    np.save(folder / "ä.npy", VALUES)
    np.save(folder / "labels.npy", (VALUES // 20).astype("u1"))
    np.save(folder / "weights.npy", np.array([[[1, 2, 4]]], "f4"))
    np.save(folder / "points.npy", np.array([[1, 1.5, 2]]))
    np.save(folder / "signal.npy", np.array([[1], [2], [4]], "f4"))
    (folder / "names.txt").write_text("1 Öhrchen\r\n2 海馬\r\n", encoding="utf-8")
    (folder / "add.cl").write_text(
        "stencil add(inout float u, constant float *w) { u += w[2]; }\n", encoding="utf-8"
    )


# @ stands for the folder. Each line must do on Windows what it does on Linux.
@pytest.mark.parametrize(
    "lines",
    [
        [f"convert @ä.npy @ö.{kind}" for kind in ["nii.gz", "nhdr", "vti", "tif"]]
        + ["convert @ö.nhdr @ü.npy", "stat @ö.nii.gz"],
        ["view @ä.npy @ö.png --labels @labels.npy"],
        ["measure @labels.npy @ä.npy --names @names.txt --figure @ö.png"],
        [
            f"filter @input.nrrd @ö{i}.npy like:@input.nrrd{end}"
            for i, end in enumerate(["", ":nearest"])
        ],
        ["filter @ä.npy @ö.npy correlate:@weights.npy --in b=@ä.npy expr:v+b"],
        [
            "run @add.cl --in u=@ä.npy --in w=@weights.npy --steps 3 --every 2 --out u=@ö.vti "
            + "--source u=@points.npy:@signal.npy --probe u=@points.npy:@trace.npy",
            "info --fit 8 @add.cl --in w=@weights.npy",
        ],
        [
            JOB.replace("mix.cl", "@mix.cl").replace("input", "@input") + "--checkpoint @é",
            "run @mix.cl --checkpoint @é --resume --steps 3 --out u=@ö.npy",
        ],
    ],
    ids=["convert", "view", "measure", "like", "operands", "points", "checkpoint"],
)
def test_every_argument(far, lines):
    write_inputs(far)
    write_inputs(Path())
    for line in lines:
        got = report("", *(word.replace("@", on_c(far) + "\\") for word in line.split()))
        want = on_linux(line.replace("@", ""))
        for key in "size", "mean", "labels", "steps", "fits":
            assert got.get(key) == want.get(key)
    got, want = contents(far), contents(".")
    assert sorted(got) == sorted(want)
    for name in want:
        # The two builds compress differently, and a manifest has the paths as they were given.
        assert name.endswith((".gz", ".png", "checkpoint.txt")) or got[name] == want[name], name
    assert not Path("C:").exists()


def test_includes(far):
    copy_job(far)
    (far / "ñ b").mkdir()
    shutil.move(far / "weights.cl", far / "ñ b")
    source = (far / "mix.cl").read_text()
    copy_job()
    for include in "ñ b\\weights.cl", on_c(far / "ñ b" / "weights.cl"):
        text = source.replace("weights.cl", include).replace("\n", "\r\n")
        (far / "mix.cl").write_text(text, encoding="utf-8")
        voxslab(JOB.replace("mix.cl", "") + "--steps 12 --out u=u.raw", on_c(far / "mix.cl"))
        assert Path("u.raw").read_bytes() == (CHECKPOINT / "step-12.raw").read_bytes()
        Path("u.raw").unlink()


def test_forms_of_a_path(far):
    deep = far.joinpath(*["a long name " * 5 + "x"] * 5)
    deep.mkdir(parents=True)
    np.save(deep / "a.npy", VALUES)
    name = on_c(deep / "a.npy")
    assert len(name) > 260
    for form in name, name.replace("\\", "/"), name.upper(), "\\\\?\\" + name:
        assert report("stat", form)["max"] == 59
    voxslab("convert", name, on_c(deep / "b.npy"))
    assert np.array_equal(np.load(deep / "b.npy"), VALUES)


def test_messages_give_the_path_back(far):
    missing = on_c(far / "é.npy")
    assert f"{missing}: cannot open: No such file" in voxslab("stat", missing, status=1).stderr
    assert report("stat", missing, status=1)["error"].startswith(missing)
    (far / "é.cl").write_text("stencil f(out float u)\n{\n    u = typo;\n}\n")
    message = voxslab("run --size 2", on_c(far / "é.cl"), status=1).stderr
    assert f"{on_c(far / 'é.cl')}:3:" in message and "typo" in message
