"""Starts real ranks with $VOXSLAB_TEST_MPIRUN.

Each rank of voxslab-mpi works in a folder of its own, as on machines that share no disk.
"""

import gzip
import json
import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, MPI_ENVIRONMENT, TOOL, slow

MPIRUN = os.environ.get("VOXSLAB_TEST_MPIRUN", "mpirun")
LIBRARY = BUILD / "tests" / "mpi" / "test_library"
MPI_TOOL = TOOL.with_name("voxslab-mpi")
RULES = ["reflect", "nearest", "mirror", "wrap", "constant:0.25"]
SIZE = (9, 6, 11)
# Each volume gets another boundary rule, so that one program serves them all.
MIX = """
#define MIX(u) u = 0.4f * u + 0.3f * u(1,0,-2) + 0.2f * u(0,-1,1) + 0.1f * u(-1,1,2) + vxs_pos.z
stencil mix(inout float a, inout float b, inout float c, inout float d, inout float e)
{ MIX(a); MIX(b); MIX(c); MIX(d); MIX(e); }
"""
BLUR = "stencil blur(inout float u) { u = 0.5f * u + 0.3f * u(0,0,-1) + 0.2f * u(1,0,1); }"
RUN = "run blur.cl --in u=u.npy --steps 4 --fuse 1"

# Ranks that compile at the same time share the cache.
pytestmark = pytest.mark.usefixtures("with_one_cache")


def npy(size=SIZE, code="f", last=0.5):
    rng = random.Random(1)
    values = [rng.randrange(1024) / 1024 for _ in range(size[0] * size[1] * size[2] - 1)] + [last]
    kind = f"<f{struct.calcsize(code)}"
    header = f"{{'descr': '{kind}', 'fortran_order': False, 'shape': {size[::-1]}}}".ljust(117)
    return (
        b"\x93NUMPY\1\0\x76\0"
        + f"{header}\n".encode()
        + struct.pack(f"<{len(values)}{code}", *values)
    )


def prepare(ranks, files=None):
    """Makes a folder for each rank, and one for plain voxslab."""
    if "VOXSLAB_TEST_NO_FILES" in os.environ:
        pytest.skip("built without files")
    files = {"mix.cl": MIX.encode(), "blur.cl": BLUR.encode(), "u.npy": npy()} | (files or {})
    for folder in os.listdir():
        shutil.rmtree(folder)
    for folder in ["plain", *map(str, range(ranks))]:
        os.mkdir(folder)
        for name, content in files.items():
            Path(folder, name).write_bytes(content)


def start(command, folder=".", **environment):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    env = os.environ | MPI_ENVIRONMENT | environment
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes) as process:
        try:
            out, err = process.communicate(timeout=180)
        except subprocess.TimeoutExpired:
            process.terminate()  # mpirun then ends its ranks.
            raise AssertionError(f"{command} hangs") from None
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def on_ranks(line, odd=None, extra="", wrapper=()):
    """The rank `odd` gets the options `extra`, and is started by `wrapper`."""
    command = []
    for rank in range(len(os.listdir()) - 1):
        own = [*wrapper, MPI_TOOL, *f"{line} {extra}".split()]
        command += [":", "-n", "1", "-wdir", os.path.abspath(str(rank))]
        command += own if rank == odd else [MPI_TOOL, *line.split()]
    return start([MPIRUN, *command[1:]])


def contents(folder):
    return {p.name: p.read_bytes() for p in Path(folder).iterdir() if p.is_file()}


def same_as_plain(line, extra=""):
    before = contents("plain")
    plain = start([TOOL, *f"{line} --json".split()], "plain")
    shared = on_ranks(f"{line} {extra} --json")
    assert plain.returncode == shared.returncode == 0, plain.stderr + shared.stderr
    assert plain.stderr == shared.stderr, shared.stderr
    wanted, got = contents("plain"), contents("0")
    assert wanted.keys() == got.keys() and len(wanted) > len(before), got.keys()
    assert wanted == got, [name for name in wanted if wanted[name] != got[name]]
    assert contents("1") == before
    alone, report = json.loads(plain.stdout), json.loads(shared.stdout)
    assert (alone["ranks"], report["ranks"]) == (1, len(os.listdir()) - 1)
    assert alone.get("watch") == report.get("watch")
    return report


def fails(line, status, cause, **oddity):
    done = on_ranks(f"{line} --json", **oddity)
    message = json.loads(done.stdout)["error"]
    assert done.returncode == status and cause in message, (done.returncode, message)
    assert done.stderr.count("voxslab: ") == 1 and f": {message}\n" in done.stderr, done.stderr
    assert message.count("rank ") <= 1, message
    assert not [name for name in contents("0") if "out" in name and "_0" not in name]
    return message


def library(ranks, *words, **environment):
    done = start([MPIRUN, "-n", str(ranks), LIBRARY, *words], **environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def every_rule(steps):
    options = [
        f"--in {name}=u.npy --boundary {name}={rule} --out {name}={name}.npy"
        for name, rule in zip("abcde", RULES, strict=True)
    ]
    return f"run mix.cl --steps {steps} --fuse 1 {' '.join(options)}"


@slow
def test_every_boundary_rule_with_uneven_shares():
    prepare(3)
    same_as_plain(every_rule(5))


@slow
def test_more_ranks_than_slices():
    prepare(4, {"u.npy": npy((9, 6, 3))})
    same_as_plain(every_rule(3) + " --watch d")


@slow
def test_series_pictures_and_reductions():
    prepare(3, {"u.npy.gz": gzip.compress(npy())})
    outputs = "--out u=a.nii.gz --out u=b.png --out u=c.vti"
    report = same_as_plain(f"run blur.cl --in u=u.npy.gz --steps 5 --every 2 --watch u {outputs}")
    assert [sample["step"] for sample in report["watch"]] == [0, 2, 4, 5]
    assert {"a_000004.nii.gz", "b_000002.png", "c.pvd"} <= contents("0").keys()


@slow
def test_each_rank_moves_only_its_share():
    prepare(4, {"u.npy": npy((32, 32, 64))})
    report = same_as_plain("run blur.cl --in u=u.npy --fuse 1 --out u=out.npy")
    share = 4 * 32 * 32 * 16
    assert share <= report["uploaded_bytes"] < 1.5 * share, report
    assert report["bytes"] < 3 * share, report


@slow
def test_ranks_that_stream():
    prepare(2, {"u.npy": npy((32, 32, 64))})
    report = same_as_plain(f"{RUN} --out u=out.npy", "--max-memory 128K")
    assert report["placement"] == "streamed"


@slow
def test_text_is_printed_once_with_another_ranks_warning():
    prepare(3, {"u.npy": npy(code="d", last=0.1)})
    done = on_ranks(f"{RUN} --every 9 --out u=out.npy --watch u")
    assert done.returncode == 0, done.stderr
    assert [done.stdout.count(word) for word in ("ranks ", "speed ", "step 0 ")] == [1, 1, 1]
    every, rounding = done.stderr.splitlines()
    assert "--every 9" in every and "rank 2: u.npy: some of its float64" in rounding, done.stderr


def test_wrong_usage():
    prepare(2)
    assert "rank" not in fails(f"{RUN} --colour-of-money", 2, "--colour-of-money")
    assert fails(RUN, 2, "--steps", odd=1, extra="--steps many").startswith("rank 1: ")
    assert fails(RUN, 2, "no scalar 'x'", odd=1, extra="--set x=1").startswith("rank 1: ")
    fails("stat u.npy", 2, "only the command run")
    fails(RUN, 1, "not asked to run", odd=1, extra="--help")


def test_one_rank_cannot_start():
    prepare(3)
    fails(RUN, 1, "rank 2: no device matches", odd=2, extra="--device abacus")
    fails(RUN, 1, "rank 1: ", odd=1, extra="--max-memory 100")
    Path("1/u.npy").write_bytes(npy((9, 6, 12)))
    fails(RUN, 1, "the ranks differ")
    os.remove("1/u.npy")
    fails(RUN, 1, "rank 1: u.npy")
    Path("2/blur.cl").write_text(BLUR.replace("0.5f", "missing"))
    fails("run blur.cl --size 8", 1, "blur.cl:1")


@slow
def test_one_rank_has_a_damaged_input():
    packed = gzip.compress(npy())
    prepare(3, {"u.npy.gz": packed})
    Path("1/u.npy.gz").write_bytes(packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:])
    fails("run blur.cl --in u=u.npy.gz --fuse 1 --out u=out.npy", 1, "rank 1: u.npy.gz")


@slow
def test_outputs_that_cannot_be_written():
    prepare(3)
    fails(f"{RUN} --out u=nowhere/out.npy", 1, "nowhere/out.npy")
    for member in "out_000002.npy", "out_000002.png":
        os.mkdir(f"0/{member}")
        fails(f"{RUN} --every 1 --out u=out{member[-4:]}", 1, f"rank 0: {member}")


@slow
def test_the_disk_fills_in_the_middle_of_a_file():
    prepare(2)
    Path("0/noise.cl").write_text(
        "stencil init(out float u) { uint h = (vxs_pos.x + 256 * vxs_pos.y + 65536 * vxs_pos.z)"
        " * 0x9E3779B1u; h = (h ^ h >> 15) * 0x85EBCA6Bu; u = as_float(h >> 2); }"
    )
    shutil.copy("0/noise.cl", "1")
    # Only a compressed file can fail late, since its size is unknown at the start. The limit leaves
    # room for MPI's own files of 4 MiB.
    limit = ["bash", "-c", 'ulimit -f 8192 && exec "$@"', "bash"]
    line = "run noise.cl --size 256x256x192 --out u=out.raw.gz --out u=out.npy --out u=small.png"
    message = fails(line, 1, "rank 0: out.raw.gz: cannot write", odd=0, wrapper=limit)
    assert "out.npy: cannot write" in message
    assert sorted(set(contents("0")) - set(contents("1"))) == ["small.png"]


def assert_resumed_like_plain(steps):
    line = f"run blur.cl --steps {steps} --fuse 1"
    plain = start([TOOL, *f"{line} --in u=u.npy --out u=out.npy".split()], "plain")
    resumed = on_ranks(f"{line} --checkpoint ../plain/saved --resume --out u=out.npy --json")
    assert plain.returncode == resumed.returncode == 0, plain.stderr + resumed.stderr
    assert contents("0")["out.npy"] == contents("plain")["out.npy"]
    return json.loads(resumed.stdout)["first_step"]


def test_resuming_on_another_number_of_ranks():
    prepare(3)
    line = f"{RUN} --checkpoint ../plain/saved --resume"
    assert start([TOOL, *f"{line} --steps 2".split()], "plain").returncode == 0
    assert assert_resumed_like_plain(5) == 2
    shutil.rmtree("2")
    assert assert_resumed_like_plain(9) == 5
    os.remove("0/out.npy")
    shutil.copytree("plain/saved", "0/own")
    fails(f"{RUN} --steps 12 --checkpoint own --resume", 1, "not the same on all ranks")


@slow
def test_ranks_converge_at_the_same_step_and_resume():
    source = """
    #pragma voxslab until total < 0.1f * first
    stencil init(in float u, sum float first) { first = u; }
    stencil fade(inout float u, sum float total) { total = u = 0.4f * u + 0.3f * u(0,0,-1); }
    output stencil share(in float u, out float v, float total) { v = u / total; }
    """
    prepare(3, {"fade.cl": source.encode()})
    line = "run fade.cl --in u=u.npy --no-tune --watch total --out v=v.npy"
    whole = same_as_plain(line)
    assert (whole["steps"], whole["converged"]) == (7, True)
    os.remove("0/v.npy")
    line += " --checkpoint ../plain/saved"
    fails(f"{line} --steps 3", 1, "not converged")
    assert contents("0")["v.npy"] != contents("plain")["v.npy"]
    resumed = json.loads(on_ranks(f"{line} --resume --steps 99 --json").stdout)
    assert (resumed["first_step"], resumed["steps"], resumed["scalars"]) == (3, 7, whole["scalars"])
    assert contents("0")["v.npy"] == contents("plain")["v.npy"]


@slow
def test_a_signal_to_one_rank_saves_all():
    prepare(3)
    script = (
        "(for _ in $(seq 1500); do [ -e ../plain/saved/voxslab-checkpoint.txt ] && break; "
        'sleep 0.1; done; kill $$) & exec "$@"'
    )
    line = f"{RUN} --steps 4000000000 --checkpoint ../plain/saved --checkpoint-every 0.1s"
    message = fails(line, 143, "stopped by SIGTERM", odd=1, wrapper=["bash", "-c", script, "bash"])
    step = int(message.split("after step ")[1].split()[0])
    assert assert_resumed_like_plain(step + 3) == step


def test_library_on_two_subcommunicators():
    library(5, "groups")


@slow
def test_library_in_a_session():
    if "no sessions" in library(2, "session"):
        pytest.skip("this MPI has no sessions")


@slow
def test_library_refuses_together():
    library(2, "refusals")


@slow
def test_library_deals_out_devices(tmp_path, monkeypatch):
    driver = Path("/etc/OpenCL/vendors/pocl.icd")
    if not driver.exists():
        pytest.skip("PoCL, which provides the three devices, is not installed")
    shutil.copy(driver, tmp_path)
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    # CUDA's loader takes only a folder, with a slash at its end.
    pocl = {"OCL_ICD_VENDORS": f"{tmp_path}/", "POCL_DEVICES": "pthread pthread pthread"}
    cases = ["/0/1", "CPU/0/1", "portable/0/1", "2/2/2", "2, 0/2/0", "2=1,1=1,0=1/20/1"]
    library(2, "devices", *cases, VOXSLAB_DEVICE="", **pocl)
    library(4, "devices", "cpu/0/1/2/0", "/2/1/2/1", VOXSLAB_DEVICE="2,1", **pocl)


@slow
def test_library_sends_more_than_2_gib():
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 6 << 30:
        pytest.skip("too little memory")
    library(2, "long")
