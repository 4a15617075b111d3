#!/usr/bin/env python3
"""Turns .cl files into C strings: embed.py OUT.c OUT.h PREFIX FILE.cl...

Each file becomes `const char PREFIX<stem>[]`. In Meson:

    custom_target(input: files, output: ['x.c', 'x.h'],
                  command: [embed_cl, '@OUTPUT0@', '@OUTPUT1@', 'prefix_', '@INPUT@'])
"""

import sys
from pathlib import Path

BYTES_A_LINE = 24


def definition(name: str, content: bytes) -> str:
    # Not a string literal, whose length C11 lets a compiler limit to 4095.
    values = [f"'\\x{byte:02x}'" for byte in content + b"\0"]
    lines = (",".join(values[i : i + BYTES_A_LINE]) for i in range(0, len(values), BYTES_A_LINE))
    return f"const char {name}[] = {{\n" + ",\n".join(lines) + "};\n"


def main(source: str, header: str, prefix: str, *inputs: str) -> None:
    # As text, since a checkout on Windows may end its lines with CR LF.
    files = {prefix + Path(path).stem: Path(path).read_text("utf-8").encode() for path in inputs}
    declarations = "".join(f"extern const char {name}[];\n" for name in files)
    definitions = "".join(definition(name, content) for name, content in files.items())
    Path(header).write_text("#pragma once\n" + declarations)
    Path(source).write_text(declarations + definitions)


if __name__ == "__main__":
    main(*sys.argv[1:])
