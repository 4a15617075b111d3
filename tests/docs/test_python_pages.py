"""The Python blocks of the README and of the Python pages run in order, and their assertions hold."""

import sys
from pathlib import Path

import pytest
from harness import ROOT, run
from markdown_pages import code_blocks

PAGES = [ROOT / "README.md", ROOT / "docs/start/python.md"]
PAGES += sorted(ROOT.glob("docs/reference/python/*.md"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page):
    script = ""
    for block in code_blocks(page.read_text("utf-8")):
        if block.language == "python":  # On the page's own lines, for the traceback.
            script += "\n" * (block.line - script.count("\n")) + block.text
    assert script, "the page has no code"
    Path("examples").symlink_to(ROOT / "examples")
    Path("page.py").write_text(script, "utf-8")
    run(sys.executable, "page.py")
