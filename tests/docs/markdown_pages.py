"""Reads Markdown pages."""

import re
from dataclasses import dataclass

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
