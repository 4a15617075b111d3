"""Reads Markdown pages, and reports cases as TAP."""

import re
import traceback
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^( *)(`{3,}|~{3,})([^\n]*)\n(.*?)^ *\2 *$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    line: int
    language: str
    text: str


def code_blocks(page):
    return [
        Block(
            page.count("\n", 0, match.start()) + 1,
            match[3].strip(),
            re.sub(f"(?m)^{match[1]}", "", match[4]),
        )
        for match in FENCED.finditer(page)
    ]


def prose(page):
    return FENCED.sub("", page)


class Skip(Exception):
    pass


def report(cases):
    """Calls each (name, function), and returns the exit status."""
    print(f"1..{len(cases)}")
    failures = 0
    for number, (name, case) in enumerate(cases, 1):
        try:
            case()
            print(f"ok {number} - {name}", flush=True)
        except Skip as reason:
            print(f"ok {number} - {name} # SKIP {reason}", flush=True)
        except AssertionError:
            failures += 1
            traceback.print_exc()
            print(f"not ok {number} - {name}", flush=True)
    return 1 if failures else 0
