#!/usr/bin/env python3
"""Compiles a program with a vendor's compiler, and reports what each of its kernels uses.

Usage: compilers.py clang|ocloc ARCHITECTURE PROGRAM.cl. The driver calls this, and reads the
report, PROGRAM.txt: "built" and a line for each kernel, or "failed" and the compiler's messages.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

OPTIONS_MARK = "// Build options: "
INTEL_MAX_GROUP = 1024


class Kernel(NamedTuple):
    """driver/programs.c reads the fields up to `simd`, and gives them as the real driver would."""

    name: str
    max_group: int
    required_x: int
    required_y: int
    required_z: int
    local_bytes: int
    private_bytes: int  # CL_KERNEL_PRIVATE_MEM_SIZE
    spill_bytes: int  # CL_KERNEL_SPILL_MEM_SIZE_INTEL
    simd: int
    registers: int  # On Intel's GPUs: those that a thread is given, whatever it uses.
    spilled: int  # Registers that went to memory.
    array_bytes: int  # A work-item's private arrays that stay in memory.


class CompileError(Exception):
    """A failed compilation, with the compiler's messages."""


def output_of(*command: str | Path, folder: str | None = None) -> str:
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=folder,
        check=False,
    )
    if done.returncode < 0:  # It may have been interrupted, so this is not kept as a report.
        sys.exit(f"{done.stdout}{command[0]} ended with signal {-done.returncode}")
    if done.returncode != 0:
        raise CompileError(done.stdout)
    return done.stdout


# Both compilers describe their kernels in YAML, of which a few patterns read enough.
def number(text: str, key: str, default: int | None = None) -> int:
    if found := re.search(rf"\b{key}: +(\d+)", text):
        return int(found[1])
    if default is None:
        sys.exit(f"the compiler does not report {key} in:\n{text}")
    return default


def required_group(text: str, key: str) -> tuple[int, int, int]:
    found = re.search(rf"\b{key}:\D+(\d+)\D+(\d+)\D+(\d+)", text)
    return (int(found[1]), int(found[2]), int(found[3])) if found else (0, 0, 0)


def clang_command() -> list[str]:
    libraries = os.environ.get("VOXSLAB_ROCM_LIBS")
    return ["clang-15", *([f"--rocm-device-lib-path={libraries}"] if libraries else [])]


def amd_kernel(text: str) -> Kernel:
    # Scalar registers spill into vector registers, and gfx90a's vector registers first into its
    # accumulators. Only what reaches memory counts.
    private = number(text, "private_segment_fixed_size")
    spilled = min(number(text, "vgpr_spill_count"), private // 4)
    return Kernel(
        re.findall(r"(?m)^    \.name: +(\w+)", text)[0],
        number(text, "max_flat_workgroup_size"),
        *required_group(text, "reqd_workgroup_size"),
        local_bytes=number(text, "group_segment_fixed_size"),
        private_bytes=private,
        spill_bytes=0,
        simd=number(text, "wavefront_size"),
        registers=number(text, "vgpr_count"),
        spilled=spilled,
        array_bytes=max(private - 4 * spilled - 4, 0),  # One word is the compiler's own.
    )


def with_clang(architecture: str, program: Path, options: str) -> list[Kernel]:
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={architecture}", "-O3", "-S", "-o", "out.s"]
    with tempfile.TemporaryDirectory() as folder:
        output_of(*clang_command(), "-x", "cl", *options.split(), *target, program, folder=folder)
        assembly = Path(folder, "out.s").read_text("latin-1")
    # A built-in function that the device libraries lack would fail only in the linker.
    called = set(re.findall(r"(\w+)@(?:gotpc)?rel32", assembly))
    if missing := called - set(re.findall(r"(?m)^\s*\.type\s+(\w+),", assembly)):
        raise CompileError(f"undefined symbols: {' '.join(sorted(missing))}\n")
    metadata = assembly.partition("amdhsa.kernels:")[2].partition("\namdhsa.")[0]
    return [amd_kernel(text) for text in metadata.split("\n  - ")[1:]]


def intel_kernel(text: str, messages: str) -> Kernel:
    name, simd = text.split()[0], number(text, "simd_size")
    buffers = text.partition("per_thread_memory_buffers:")[2].split("- type:")[1:]
    arrays = sum(number(part, "size") for part in buffers if "private_space" in part)
    scratch = sum(number(part, "size") for part in buffers if "private_space" not in part)
    warning = re.search(rf"kernel {name} +compiled .* spilled around (\d+)", messages)
    return Kernel(
        name,
        INTEL_MAX_GROUP,
        *required_group(text, "required_work_group_size"),
        local_bytes=number(text, "slm_size", 0),
        # The driver reports this and the next for a whole hardware thread.
        private_bytes=arrays * simd,
        spill_bytes=scratch,
        simd=simd,
        registers=number(text, "grf_count"),
        spilled=int(warning[1]) if warning else scratch // 32,
        array_bytes=arrays,
    )


def with_ocloc(architecture: str, program: Path, options: str) -> list[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        words = ["-device", architecture, "-options", options, "--format", "zebin"]
        messages = output_of("ocloc", "compile", "-file", program, *words, folder=folder)
        binary = next(Path(folder).glob("*.bin")).read_bytes().decode("latin-1")
    metadata = re.search(r"(?s)\nkernels:(.*?)\n\S", binary)  # In the section .ze_info.
    texts = metadata[1].split("\n  - name:")[1:] if metadata else []
    return [intel_kernel(text, messages) for text in texts if "Intel_Symbol_Table" not in text]


COMPILERS = {"clang": with_clang, "ocloc": with_ocloc}


def version_of(compiler: str) -> str:
    if compiler == "clang":
        return output_of(*clang_command(), "--version").splitlines()[0]
    with tempfile.TemporaryDirectory() as folder:
        output_of("ocloc", "query", "OCL_DRIVER_VERSION", folder=folder)
        return "ocloc " + Path(folder, "OCL_DRIVER_VERSION").read_text("utf-8").strip("\0\n")


def read_report(program: Path) -> list[Kernel]:
    """Raises CompileError if the program did not compile."""
    outcome, _, rest = program.with_suffix(".txt").read_text("utf-8").partition("\n")
    if outcome != "built":
        raise CompileError(rest)
    rows = [line.split() for line in rest.splitlines()]
    return [Kernel(name, *map(int, numbers)) for name, *numbers in rows]


def main(compiler: str, architecture: str, path: str) -> None:
    program = Path(path).resolve()
    options = program.read_text("latin-1").rpartition(OPTIONS_MARK)[2].strip()
    try:
        kernels = COMPILERS[compiler](architecture, program, options)
        report = "built\n" + "".join(" ".join(map(str, kernel)) + "\n" for kernel in kernels)
    except CompileError as error:
        report = f"failed\n{error}"
    partial = program.with_suffix(f".{os.getpid()}")  # Another process may be reading.
    partial.write_text(report, "utf-8")
    partial.replace(program.with_suffix(".txt"))


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in COMPILERS:
        sys.exit(__doc__)
    main(*sys.argv[1:])
