"""Checks every relative link and anchor in the Markdown files."""

import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from harness import ROOT
from markdown_pages import prose

# Inline links and pictures, definitions of references, and HTML.
LINK = re.compile(
    r"\]\(\s*<?([^\s)>]+)|^ *\[[^]\n]+\]: +<?([^\s>]+)|\b(?:src|href)=\"(.+?)\"", re.MULTILINE
)


def pages():
    for folder, folders, files in os.walk(ROOT):
        folders[:] = [name for name in folders if not re.match(r"\.|build|out$|shared$", name)]
        yield from (Path(folder, name) for name in files if name.endswith(".md"))


def anchors(page):
    """As GitHub makes them from headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ +(.*?) *$", prose(page.read_text("utf-8")), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading).lower()
        name = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def resolves(page, link):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = (page.parent / unquote(parts.path)).resolve() if parts.path else page
    if not target.exists() or not target.is_relative_to(ROOT):
        return False
    return not parts.fragment or (target.suffix == ".md" and parts.fragment in anchors(target))


@pytest.mark.parametrize("page", sorted(pages()), ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page.read_text("utf-8")))
    broken = [link for link in map("".join, LINK.findall(text)) if not resolves(page, link)]
    assert not broken, f"{page} has broken links: {broken}"
