"""Runs commands on a described device, and reads back the programs that they built."""

import hashlib
import os
import re
import shlex
import sys
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import compilers
from compilers import CompileError, Kernel

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parents[1]
BUILD = Path(os.environ.get("VOXSLAB_BUILD", ROOT / "build")).resolve()
SHIPPED = sorted(path.stem for path in (FOLDER / "devices").glob("*.txt"))


class Device:
    """`name` is that of a shipped description, or a path."""

    def __init__(self, name: str, compiles: bool = True) -> None:
        self.path = FOLDER / "devices" / f"{name}.txt" if name in SHIPPED else Path(name).resolve()
        if not self.path.is_file():
            sys.exit(f"'{name}' is neither a file nor one of the devices {', '.join(SHIPPED)}")
        self.name = self.path.stem
        self.text = re.sub(r"#.*", "", self.path.read_text("latin-1"))
        self.has_float64 = "cl_khr_fp64" in self.value("CL_DEVICE_EXTENSIONS")
        self.compiler = self.value("compiler").split() if compiles else []
        self.version = self.find_version() if self.compiler else "no compiler"
        # Reports are kept for as long as the compiler and the way of calling it stay the same.
        key = f"{self.compiler}{self.version}".encode() + Path(compilers.__file__).read_bytes()
        self.store = BUILD / "vendors" / "programs" / hashlib.sha256(key).hexdigest()[:16]
        self.store.mkdir(parents=True, exist_ok=True)

    def value(self, name: str) -> str:
        return " ".join(re.findall(rf"(?m)^\s*{name}\s*=(.*)", self.text))

    def find_version(self) -> str:
        if len(self.compiler) != 2 or self.compiler[0] not in compilers.COMPILERS:
            sys.exit(f"{self.path}: the compiler is clang or ocloc, followed by an architecture")
        try:
            return compilers.version_of(self.compiler[0])
        except (OSError, CompileError) as error:
            sys.exit(f"the compiler for {self.name} does not start: {error}")

    def environment(self, journal: Path) -> dict[str, str]:
        """An environment in which this is the only device. The cache is off, so every program is
        built.
        """
        hidden = {"OCL_ICD_FILENAMES", "OPENCL_LAYERS"}
        hidden |= {"VOXSLAB_DEVICE", "VOXSLAB_PLATFORMS", "VOXSLAB_COMPILER"}
        result = {name: value for name, value in os.environ.items() if name not in hidden}
        result |= {
            "OCL_ICD_VENDORS": f"{BUILD}/tools/vendors/",  # The folder of described.icd.
            "VOXSLAB_CACHE_DIR": "off",
            "VOXSLAB_DESCRIPTION": str(self.path),
            "VOXSLAB_PROGRAMS": str(self.store),
            "VOXSLAB_JOURNAL": str(journal),
            "PATH": f"{BUILD / 'tools/voxslab'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(
                filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")])
            ),
        }
        if self.compiler:
            command = [sys.executable, "-IS", compilers.__file__, *self.compiler]
            result["VOXSLAB_COMPILER"] = shlex.join(command)
        return result


@cache
def first_lines() -> dict[Path, str]:
    """The first line of each file of cl/: a comment that identifies the file within a program."""
    files = sorted((ROOT / "cl").rglob("*.cl"))
    return {file: file.read_text("latin-1").partition("\n")[0] for file in files}


@dataclass
class Program:
    path: Path
    launched: set[str] = field(default_factory=set)
    kernels: list[Kernel] = field(default_factory=list)
    error: str = ""

    def __post_init__(self) -> None:
        try:
            self.kernels = compilers.read_report(self.path)
        except CompileError as error:
            self.error = str(error) or "the compiler gave no message"
        except FileNotFoundError:
            pass  # There is no compiler, or it crashed and so failed the command.

    @cached_property
    def text(self) -> str:
        return self.path.read_text("latin-1")

    @cached_property
    def stencils(self) -> list[str]:
        return re.findall(r"/\* (\w+) \*/ vxs_body", self.text)

    @cached_property
    def templates(self) -> list[Path]:
        """The templates that the program holds, in order. Files of stencils lose their comments, so
        none is listed.
        """
        places = {file: self.text.find(line) for file, line in first_lines().items()}
        return sorted((file for file in places if places[file] >= 0), key=places.__getitem__)

    @property
    def name(self) -> str:
        """The program's stencils, or its last template. Just the prelude means the check of a
        user's file.
        """
        last = self.templates[-1].stem if self.templates else "program"
        return "+".join(self.stencils) or {"prelude": "file"}.get(last, last)

    def label(self, kernel: str) -> str:
        return self.name if kernel == "vxs_main" else kernel


def read_journal(device: Device, journal: Path) -> dict[str, list[Program]]:
    """The programs in the order of their builds, under each line "case NAME", or else under ""."""
    cases: dict[str, dict[str, Program]] = {}
    case = ""
    for line in journal.read_text("utf-8").splitlines() if journal.exists() else []:
        event, _, rest = line.partition(" ")
        if event == "case":
            case = rest
            cases[case] = {}
            continue
        digest, _, kernel = rest.partition(" ")
        programs = cases.setdefault(case, {})
        if digest not in programs:
            programs[digest] = Program(device.store / f"{digest}.cl")
        if kernel:
            programs[digest].launched.add(kernel)
    return {case: list(programs.values()) for case, programs in cases.items()}


def usage_of(kernel: Kernel) -> str:
    text = f"{kernel.registers} registers at SIMD{kernel.simd}"
    text += f", {kernel.local_bytes} bytes of local memory" if kernel.local_bytes else ""
    text += f", {kernel.array_bytes} bytes of private arrays" if kernel.array_bytes else ""
    return text + (f", and it spills {kernel.spilled} registers" if kernel.spilled else "")
