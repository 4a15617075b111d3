#!/usr/bin/env python3
"""Compares the libraries with each release in packaging/abi: check_abi.py BUILD [--record]

BUILD needs debug information. --record writes the record of the project's version instead.
"""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ROOT / "include"
RECORDS = ROOT / "packaging" / "abi"
LIBRARIES = ["libvoxslab", "libvoxslab-io", "libvoxslab-job", "libvoxslab-gl", "libvoxslab-mpi"]
# Structs that may grow, besides descriptors and the `_info` structs.
SIZED_BY_CALLER = {"vxs_label_row"}
OWNED_BY_LIBRARY = {"vxs_label_groups"}
ABIDW_OPTIONS = [
    "--exported-interfaces-only",
    "--drop-private-types",
    "--drop-undefined-syms",
    "--no-architecture",
    "--no-corpus-path",
    "--no-comp-dir-path",
    "--no-elf-needed",
    "--no-show-locs",
    "--no-parameter-names",
    "--type-id-style",
    "hash",
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def read_interface(build: Path, library: str) -> Element:
    file = build / "lib" / f"{library}.so"
    corpus = ElementTree.fromstring(
        output_of("abidw", *ABIDW_OPTIONS, "--headers-dir", HEADERS, file)
    )
    # abidiff would compare only the name of a function that has no signature here.
    exported = {symbol.attrib["name"] for symbol in corpus.iter("elf-symbol")}
    described = {function.get("elf-symbol-id") for function in corpus.iter("function-decl")}
    if missing := exported - described:
        sys.exit(f"{file} has no debug information for {min(missing)}")
    for unit in corpus.iter("abi-instr"):
        unit.set("path", unit.attrib["path"].rpartition("/lib/")[2])
    return corpus


def read_constants(scratch: Path) -> dict[str, int]:
    """Reads the enum constants by compiling them. abidiff misses anonymous enums that no function
    uses.
    """
    includes, prints = ["#include <stdio.h>"], []
    for header in sorted(HEADERS.glob("voxslab/*.h")):
        code = re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(), flags=re.DOTALL)
        for body in re.findall(r"\benum\b[\w\s]*\{(.*?)\}", code, flags=re.DOTALL):
            includes.append(f'#include "{header}"')
            for name in re.findall(r"(?:^|,)\s*(\w+)", body):
                prints.append(f'printf("{name} %lld\\n", (long long){name});')
    source, program = scratch / "constants.c", scratch / "constants"
    source.write_text("\n".join([*includes, "int main(void) {", *prints, "}"]))
    output_of("cc", "-I", HEADERS, source, "-o", program)
    return {name: int(value) for name, value in map(str.split, output_of(program).splitlines())}


def structs_of(corpus: Element) -> Iterator[tuple[str, Element]]:
    for struct in corpus.iter("class-decl"):
        if struct.attrib["name"].startswith("vxs_") and len(struct):
            yield struct.attrib["name"], struct


def fields_of(struct: Element) -> list[str]:
    return [field.attrib["name"] for field in struct.iterfind("data-member/var-decl")]


def drop_appended_fields(old: Element, new: Element) -> None:
    """Removes from `new` the fields that were appended as the ABI allows.

    abidiff has a rule for appended fields, but it would also hide other changes to the same struct.
    """
    recorded = dict(structs_of(old))
    for name, struct in structs_of(new):
        if name not in recorded:
            continue
        fields, size = fields_of(recorded[name]), recorded[name].attrib["size-in-bits"]
        if fields[0] == "struct_size" or name in SIZED_BY_CALLER:
            first_free = int(size)  # An older caller's padding may hold anything.
        elif name.endswith("_info") or name in OWNED_BY_LIBRARY:
            first_free = 0
        else:
            continue
        for member in struct.findall("data-member")[len(fields) :]:
            if int(member.attrib["layout-offset-in-bits"]) >= first_free:
                struct.remove(member)
                struct.set("size-in-bits", size)


def lost_fields(old: Element, new: Element) -> set[str]:
    """The fields that were removed or renamed. abidiff accepts a rename, but callers' code would
    break.
    """
    current = dict(structs_of(new))
    return {
        f"{name}.{field}"
        for name, struct in structs_of(old)
        for field in fields_of(struct)
        if name in current and field not in fields_of(current[name]) and field != "unused"
    }


def interface_faults(record: Path, new: Element, scratch: Path) -> Iterator[str]:
    old = ElementTree.fromstring(gzip.decompress(record.read_bytes()))
    for field in sorted(lost_fields(old, new)):
        yield f"{field} is gone"
    drop_appended_fields(old, new)
    files = [scratch / "old.xml", scratch / "new.xml"]
    for file, corpus in zip(files, [old, new]):
        file.write_bytes(ElementTree.tostring(corpus))
    command = ["abidiff", "--no-default-suppression", "--no-added-syms", *map(str, files)]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    if done.returncode:
        yield f"abidiff reports on {new.get('soname')}:\n{done.stdout}{done.stderr}"


def faults_against(release: Path, build: Path, scratch: Path) -> Iterator[str]:
    for library in LIBRARIES:
        record = release / f"{library}.xml.gz"
        if record.exists():  # Else the library came after that release.
            yield from interface_faults(record, read_interface(build, library), scratch)
    constants = read_constants(scratch)
    for name, value in json.loads((release / "constants.json").read_text()).items():
        if constants.get(name) != value:
            yield f"{name} was {value}, and is now {constants.get(name, 'gone')}"


def write_record(build: Path, scratch: Path) -> None:
    project = json.loads((build / "meson-info" / "intro-projectinfo.json").read_text())
    release = RECORDS / project["version"]
    release.mkdir(parents=True, exist_ok=True)
    for library in LIBRARIES:
        text = ElementTree.tostring(read_interface(build, library))
        (release / f"{library}.xml.gz").write_bytes(gzip.compress(text, mtime=0))
    constants = json.dumps(read_constants(scratch), indent=0, sort_keys=True)
    (release / "constants.json").write_text(constants + "\n")
    print(f"Recorded {release.relative_to(ROOT)}")


def check(build: Path, scratch: Path) -> int:
    releases = sorted(RECORDS.glob("[0-9]*"))
    if not releases:
        sys.exit(f"{RECORDS} has no record")
    faults = [
        f"Against {release.name}: {fault}"
        for release in releases
        for fault in faults_against(release, build, scratch)
    ]
    print("\n".join(faults) or f"Compatible with {', '.join(path.name for path in releases)}")
    return 1 if faults else 0


def main(arguments: list[str]) -> int:
    if not arguments or arguments[1:] not in ([], ["--record"]):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments[1:]:
            write_record(Path(arguments[0]), Path(scratch))
            return 0
        return check(Path(arguments[0]), Path(scratch))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
