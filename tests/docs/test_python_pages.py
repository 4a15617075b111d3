"""The Python blocks of the Python reference run in order, and their assertions hold."""

import pytest
from harness import ROOT, slow_except
from markdown_pages import code_blocks
from page_reader import Reader

PAGES = sorted(ROOT.glob("docs/reference/python/*.md"))


@pytest.mark.parametrize(
    "page",
    slow_except(PAGES, lambda page: page.name == "README.md"),
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_page(page, tmp_path):
    blocks = [block for block in code_blocks(page.read_text("utf-8")) if block.language == "python"]
    assert blocks, "the page has no code"
    with Reader(tmp_path) as reader:
        for block in blocks:
            reader.follow(block)
