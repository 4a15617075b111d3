#!/usr/bin/env python3
"""Checks the order of the folders, what the libraries export, and what the core links.

Usage: check_structure.py BUILD_FOLDER, from the project's root, on a system with ELF files.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Every folder of C files. Each includes and calls only those before it, so there is no cycle.
ORDER = [
    "lib/support",
    "lib/plan",
    "lib/lang/preprocess",
    "lib/lang/analyse",
    "lib/lang/emit",
    "lib/device",
    "lib/runtime/memory",
    "lib/runtime/context",
    "lib/runtime/volume",
    "lib/runtime/exchange",
    "lib/runtime/transfer",
    "lib/runtime/program",
    "lib/runtime/kernel",
    "lib/runtime/points",
    "lib/runtime/launch",
    "lib/runtime/planner",
    "lib/runtime/exec",
    "lib/runtime",
    "lib/ops/core",
    "lib/ops/reductions",
    "lib/ops/filters",
    "lib/ops/geometry",
    "lib/ops/objects",
    "lib/ops/render",
    "lib/ops",
    "lib/ops/chain",
    "lib/io/bytes",
    "lib/io/samples",
    "lib/io/formats/common",
    "lib/io/formats/nifti",
    "lib/io/formats/nrrd",
    "lib/io/formats/tiff",
    "lib/io/formats",
    "lib/io/picture",
    "lib/io",
    "lib/job/setup",
    "lib/job/output",
    "lib/job/checkpoint",
    "lib/job",
    "lib/gl",
    "lib/mpi",
    "tools/voxslab/cli",
    "tools/voxslab/selftest",
    "tools/voxslab/bench",
    "tools/voxslab/commands",
    "tools/voxslab",
]

# Any other folder of lib/ is an add-on. Like the tool, it has only lib/support and public headers.
CORE = {"support", "plan", "lang", "device", "runtime", "ops"}
WITHOUT_OPENCL = {"support", "plan", "lang"}
CORE_MAY_LINK = re.compile(r"(libc|libm|libdl|libpthread|ld-.*)\.so(\.\d+)*")

# Standard C without its signals, locales, threads and clocks; and the libraries that we use.
PORTABLE_HEADER = re.compile(
    r"(assert|ctype|errno|fenv|float|inttypes|limits|math|setjmp|std\w+|string"
    r"|zlib|png|tiffio|expat|mpi|(voxslab|CL|OpenCL|epoxy|vulkan|isa-l)/\w+)\.h"
)

# What -Wpedantic lets pass and MSVC lacks; and calls that would not take UTF-8 on Windows.
UNPORTABLE = re.compile(
    r"\b(__attribute__|__builtin_\w+|__extension__|__asm__|ssize_t|max_align_t|_Complex|M_PI\w*"
    r"|aligned_alloc|(?:fopen|remove|rename|tmpfile)(?=\())|\[static\b"
)
COMMENT_OR_LITERAL = re.compile(r"""//.*|(?s:/\*.*?\*/)|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""")
MAY_BE_UNPORTABLE = ["lib/support/os_posix*.c", "lib/support/error.h"]

LIB = Path("lib")
TOOL = Path("tools/voxslab")
HEADERS = Path("include/voxslab")


def addons() -> list[str]:
    return sorted(p.name for p in LIB.iterdir() if p.is_dir() and p.name not in CORE)


def part_of(path: Path) -> str:
    """The name of its top folder: "plan" for lib/plan/grid.c, and "voxslab" for the tool."""
    return path.parts[1]


def comes_later(used: Path, user: Path) -> bool:
    folders = str(used.parent), str(user.parent)
    return set(folders) <= set(ORDER) and ORDER.index(folders[0]) > ORDER.index(folders[1])


def find_header(name: str, includer: Path) -> Path | None:
    for folder in includer.parent, TOOL, LIB:
        if (folder / name).is_file():
            return (folder / name).resolve().relative_to(Path.cwd().resolve())
    return None


def private_header_fault(source: Path, header: Path) -> str | None:
    parts = {part_of(source), part_of(header)}
    if len(parts) > 1 and part_of(header) != "support" and not parts <= CORE:
        return "which is private to another library"
    return "whose folder comes later" if comes_later(header, source) else None


def public_header_fault(source: Path, name: str) -> str | None:
    own, stem = part_of(source), Path(name).stem
    if not PORTABLE_HEADER.fullmatch(name) and not source.match("lib/support/os_*.[ch]"):
        return "but only lib/support/os_*.c may include the operating system's headers"
    if own in WITHOUT_OPENCL and re.match(r"(Open)?CL/|voxslab/opencl\.h", name):
        return f"but lib/{own} works without OpenCL"
    if own in CORE and name.startswith("voxslab/") and stem in addons():
        return "but the core knows no add-on"
    return None


def source_faults(source: Path) -> Iterator[str]:
    if str(source.parent) not in ORDER:
        yield f"{source} is in a folder that ORDER in {Path(__file__).name} does not list"
    text = source.read_text(encoding="utf-8")
    for bracket, name in re.findall(r'(?m)^\s*#\s*include\s*(["<])([^">]+)', text):
        if header := find_header(name, source):
            fault = private_header_fault(source, header)
        else:
            fault = public_header_fault(source, name) if bracket == "<" else None
        if fault:
            yield f"{source} includes {name}, {fault}"
    if not any(source.match(pattern) for pattern in MAY_BE_UNPORTABLE):
        for word in UNPORTABLE.finditer(COMMENT_OR_LITERAL.sub("", text)):
            yield f"{source} uses {word[0]}, which does not carry over to Windows or MSVC"
    if source.is_relative_to(LIB) and part_of(source) != "device":
        for name in re.findall(r"\b(cl[A-Z]\w+)\(", text):
            yield f"{source} calls {name}, but only lib/device calls OpenCL"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def symbols(*arguments: str | Path) -> set[str]:
    listing = output("nm", "--defined-only", "--extern-only", *arguments)
    return set(re.findall(r"(?m)^[0-9a-f]+ \w (\S+)$", listing))


def objects(build: Path) -> Iterator[tuple[Path, Path]]:
    """Each C file of the libraries and the tool, with its object file."""
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        source = (build / entry["file"]).resolve()
        for root in LIB, TOOL:
            if source.is_relative_to(root.resolve()) and Path(entry["output"]).is_relative_to(root):
                yield root / source.relative_to(root.resolve()), build / entry["output"]


def call_faults(build: Path) -> Iterator[str]:
    """Checks the order of folders by the object files, since a public call needs no private header.
    """
    sources = {str(file): source for source, file in objects(build)}
    listing = output("nm", "--extern-only", "--portability", "--print-file-name", *sources)
    rows = re.findall(r"(?m)^(.+): (\S+) (\w)\b", listing)
    definers = {name: sources[file] for file, name, kind in rows if kind != "U"}
    for file, name, _ in rows:
        if name in definers and comes_later(definers[name], sources[file]):
            yield f"{sources[file]} uses {name} of {definers[name]}, whose folder comes later"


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


def dll_faults(headers: list[Path]) -> Iterator[str]:
    """The core's DLL exports only the functions of the headers that Meson is told of."""
    listed = re.findall(r"core_headers = \[([^]]*)", (LIB / "meson.build").read_text("utf-8"))[0]
    for header in headers:
        if f"'{header.stem}'" not in listed:
            yield f"lib/meson.build lacks '{header.stem}' in core_headers, so no DLL exports it"


def link_faults(core: Path) -> Iterator[str]:
    for name in re.findall(r"\(NEEDED\).*\[(.*)\]", output("readelf", "--dynamic", core)):
        if not CORE_MAY_LINK.fullmatch(name):
            yield f"{core} links {name}, which is not part of the C runtime"


def tool_faults(tool: Path) -> Iterator[str]:
    needed = output("readelf", "--dynamic", tool)
    if re.search(r"\(NEEDED\).*mpi", needed):
        yield f"{tool} links MPI, which only voxslab-mpi may"
    if re.search(r"\(NEEDED\).*OpenCL", needed):
        yield f"{tool} links the ICD loader, so it cannot start without one"


def faults(build: Path) -> Iterator[str]:
    for source in sorted([*LIB.rglob("*.[ch]"), *TOOL.rglob("*.[ch]")]):
        yield from source_faults(source)
    yield from call_faults(build)
    core = build / "lib/libvoxslab.so"
    yield from link_faults(core)
    yield from tool_faults(build / "tools/voxslab/voxslab")
    core_headers = [h for h in HEADERS.glob("*.h") if h.stem not in addons()]
    yield from export_faults(core, core_headers)
    yield from dll_faults(core_headers)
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
