"""Outputs, the cache and checkpoints: what a run leaves, and who can use it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import TOOL, report, run, voxslab
from wine import CHECKPOINT, JOB, contents, copy_job, on_c, on_linux


def test_a_failure_leaves_the_old_output(far):
    np.save("a.npy", np.random.default_rng(1).random((64, 64, 64), "f4"))
    voxslab("convert a.npy a.nii.gz")
    Path("cut.nii.gz").write_bytes(Path("a.nii.gz").read_bytes()[:-100000])
    (far / "out.npy").write_text("old")
    assert "cut off" in voxslab("convert cut.nii.gz", on_c(far / "out.npy"), status=1).stderr
    assert contents(far) == {"out.npy": b"old"}
    voxslab("convert a.nii.gz", on_c(far / "out.npy"))
    assert list(contents(far)) == ["out.npy"]
    assert np.array_equal(np.load(far / "out.npy"), np.load("a.npy"))


def test_an_output_may_replace_its_input(far):
    np.save(far / "a.npy", np.arange(8, dtype="u1"))
    voxslab("convert --type float32", on_c(far / "a.npy"), on_c(far / "a.npy"))
    assert list(contents(far)) == ["a.npy"]
    assert np.load(far / "a.npy").tobytes() == np.arange(8, dtype="f4").tobytes()


def test_a_second_run_uses_the_same_cache_entries(far):
    copy_job()
    entries = []
    for _ in range(2):
        assert "cache" not in voxslab(JOB, VOXSLAB_CACHE_DIR=on_c(far / "é" / "ü")).stderr
        entries.append(sorted(contents(far / "é" / "ü")))
    assert entries[0] == entries[1]
    assert {Path(name).suffix for name in entries[0]} == {".vxs"}


# Wine sets this variable when it starts, so a shell has to change it.
def test_the_cache_is_in_local_app_data(far):
    copy_job()
    Path("run.bat").write_text(f'@set LOCALAPPDATA=%FAR%\n@"%TOOL%" {JOB}\n', newline="\r\n")
    run("cmd.exe", "/c", "run.bat", FAR=on_c(far), TOOL=f"Z:{TOOL}", VOXSLAB_CACHE_DIR="")
    assert {str(Path(name).parent) for name in contents(far)} == {"voxslab"}


@pytest.mark.parametrize("first, second", [(on_linux, report), (report, on_linux)])
def test_a_checkpoint_moves_between_the_systems(first, second):
    copy_job()
    first(JOB + "--steps 5 --checkpoint saved")
    Path("input.nrrd").unlink()
    assert second("run mix.cl --checkpoint saved --resume --steps 9")["first_step"] == 5
    assert first("run mix.cl --checkpoint saved --resume --steps 12 --out u=u.raw")["steps"] == 12
    assert Path("u.raw").read_bytes() == (CHECKPOINT / "step-12.raw").read_bytes()


def test_a_checkpoint_of_the_first_release_resumes(far):
    shutil.copytree(CHECKPOINT, far, dirs_exist_ok=True)
    words = on_c(far / "mix.cl"), "--checkpoint", on_c(far / "saved"), "--out", "u=u.raw"
    assert report("run --resume --steps 12", *words)["first_step"] == 5
    assert Path("u.raw").read_bytes() == (CHECKPOINT / "step-12.raw").read_bytes()
