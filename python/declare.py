#!/usr/bin/env python3
"""Lists the declarations of C headers as JSON: declare.py OUTPUT VERSION HEADER...

A type is a name with a star for each pointer, such as "vxs_volume**". A signature is a list of
types, whose first is that of the result. A field is a name, a type or a signature, and its lengths.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def type_of(declaration: str) -> str:
    name: str = re.findall(r"\w+", declaration)[0]
    return name + "*" * len(re.findall(r"[*\[]", declaration))


def signature(result: str, parameters: str) -> list[str]:
    return [type_of(result), *(type_of(p) for p in parameters.split(",") if p != "void")]


def fields(body: str, callbacks: dict[str, list[str]]) -> Iterator[list[Any]]:
    for line in body.split(";")[:-1]:
        if callback := re.search(r"(\w+) \(\*(\w+)\)\((.*)\)", line):
            yield [callback[2], signature(callback[1], callback[3]), []]
            continue
        base, declarators = line.split(maxsplit=1)
        for stars, name, lengths in re.findall(r"([* ]*)(\w+)((?:\[\d+\])*)", declarators):
            kind = callbacks.get(base, base + "*" * stars.count("*"))
            yield [name, kind, [int(length) for length in re.findall(r"\d+", lengths)]]


def constant(name: str, expression: str) -> int:
    if not (parts := re.fullmatch(r"(0|[1-9]\d*)(?: ?<< ?([1-9]\d*))?", expression)):
        sys.exit(f"VXS_{name} must be a decimal number or N << M, and not '{expression}'")
    return int(parts[1]) << int(parts[2] or 0)


def constants(text: str) -> dict[str, int]:
    return {
        name: constant(name, expression.strip())
        for body in re.findall(r"\benum\b[\w ]*{(.*?)}", text)
        for name, expression in re.findall(r"VXS_(\w+) ?=?([^,]*)", body)
    }


def declarations(headers: str) -> dict[str, Any]:
    text = re.sub(r"(?s:/\*.*?\*/)|(?m:^#(.*\\\n)*.*)|\b(const|struct)\b", "", headers)
    text = " ".join(text.split())
    callbacks = {
        name: signature(result, parameters)
        for result, name, parameters in re.findall(r"typedef (\w+) \(\*(\w+)\)\((.*?)\)", text)
    }
    return {
        "constants": constants(text),
        "structs": {
            name: list(fields(body, callbacks))
            for name, body in re.findall(r"typedef vxs_(\w+) {(.*?)}", text)
        },
        "functions": {
            name: signature(result, parameters)
            for result, name, parameters in re.findall(r"VXS_API (.+?)vxs_(\w+)\((.*?)\)", text)
        },
    }


if __name__ == "__main__":
    found = declarations("".join(Path(path).read_text("utf-8") for path in sys.argv[3:]))
    Path(sys.argv[1]).write_text(json.dumps(found | {"version": sys.argv[2]}), "utf-8")
