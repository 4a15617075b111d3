#!/usr/bin/env python3
"""Checks the layers of lib/, what the libraries export, and what the core links.

Usage: check_structure.py BUILD_FOLDER, from the project's root, on a system with ELF files.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include those before it. Any other folder of lib/ is an add-on, which includes none.
LAYERS = ["support", "plan", "lang", "device", "runtime", "ops"]
WITHOUT_OPENCL = {"support", "plan", "lang"}
CORE_MAY_LINK = re.compile(r"(libOpenCL|libc|libm|libpthread|ld-.*)\.so(\.\d+)*")

LIB = Path("lib")
HEADERS = Path("include/voxslab")


def addons() -> list[str]:
    return sorted(p.name for p in LIB.iterdir() if p.is_dir() and p.name not in LAYERS)


def folder_of(name: str, includer: Path) -> str | None:
    """The folder of lib/ that an included file, or the add-on's header that it is, belongs to."""
    if name.startswith("voxslab/"):
        return Path(name).stem if Path(name).stem in addons() else None
    for path in (includer.parent / name).resolve(), (LIB / name).resolve():
        if path.is_file() and path.is_relative_to(LIB.resolve()):
            return path.relative_to(LIB.resolve()).parts[0]
    return None


def layering_faults(source: Path) -> Iterator[str]:
    own = source.relative_to(LIB).parts[0]
    allowed = LAYERS[: LAYERS.index(own) + 1] if own in LAYERS else [own]
    text = source.read_text(encoding="utf-8")
    for name in re.findall(r'(?m)^\s*#\s*include\s*["<]([^">]+)', text):
        if folder_of(name, source) not in (None, *allowed):
            yield f"{source} includes {name}, but may use only lib/{{{','.join(allowed)}}}"
        if own in WITHOUT_OPENCL and re.match(r"(Open)?CL/|voxslab/opencl\.h", name):
            yield f"{source} includes {name}, but lib/{own} works without OpenCL"
    if own != "device":
        for name in re.findall(r"\b(cl[A-Z]\w+)\(", text):
            yield f"{source} calls {name}, but only lib/device calls OpenCL"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(*arguments: str | Path) -> set[str]:
    listing = output("nm", "--defined-only", "--extern-only", *arguments)
    return set(re.findall(r"(?m)^[0-9a-f]+ \w (\S+)$", listing))


def export_faults(library: Path, headers: list[Path]) -> Iterator[str]:
    text = "".join(header.read_text(encoding="utf-8") for header in headers)
    declared = set(re.findall(r"(?m)^VXS_API\b[^(;]*?(\w+)\(", text))
    exported = symbols("--dynamic", library)
    for name in sorted(exported - declared):
        yield f"{library} exports {name}, which its headers do not declare"
    for name in sorted(declared - exported):
        yield f"{library} does not export {name}, which its headers declare"
    # An archive hides nothing, so its inner names could clash with a user's.
    archive = library.with_suffix(".a")
    for name in sorted(symbols(archive)):
        if not name.startswith("vxs_"):
            yield f"{archive} defines {name}, which lacks the prefix vxs_"


def link_faults(core: Path) -> Iterator[str]:
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", output("readelf", "--dynamic", core)):
        if not CORE_MAY_LINK.fullmatch(name):
            yield f"{core} links {name}, which is neither the ICD loader nor the C runtime"


def tool_faults(tool: Path) -> Iterator[str]:
    if re.search(r"\(NEEDED\).*mpi", output("readelf", "--dynamic", tool)):
        yield f"{tool} links MPI, which only voxslab-mpi may"


def faults(build: Path) -> Iterator[str]:
    for source in sorted(LIB.glob("*/**/*.[ch]")):
        yield from layering_faults(source)
    core = build / "lib/libvoxslab.so"
    yield from link_faults(core)
    yield from tool_faults(build / "tools/voxslab/voxslab")
    yield from export_faults(core, [h for h in HEADERS.glob("*.h") if h.stem not in addons()])
    for name in addons():
        library = build / f"lib/libvoxslab-{name}.so"
        if library.exists():
            yield from export_faults(library, [HEADERS / f"{name}.h"])
        else:
            print(f"The add-on {name} is not built, so its exports are not checked")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
