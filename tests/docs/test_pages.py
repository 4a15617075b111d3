"""The README and the tutorial do what they say."""

import re
from pathlib import Path

import pytest
from harness import ROOT
from markdown_pages import code_blocks, prose
from page_reader import TOOL, Reader

SCAN = Path("/usr/share/mricron/templates/ch2.nii.gz")

# The tutorial starts from nothing. The README's reader has the program, and a small scan.
PREPARATION = {
    "README.md": f"""export PATH="$PWD/{Path(TOOL).parent}:$PATH"
        voxslab filter {SCAN} head.nii.gz crop:74:106,92:124,74:106""",
    "docs/start/tool.md": "",
}


@pytest.mark.parametrize("name", PREPARATION)
def test_page(name, tmp_path):
    page = (ROOT / name).read_text("utf-8")
    blocks = code_blocks(page)
    assert blocks, "the page has no code"
    stray = re.search(r"(\n\n(    |\t)|```|~~~|<pre).*", prose(page))
    assert not stray, f"this code is not in a plain fence: {stray[0]}"
    if not SCAN.exists():
        pytest.skip("mricron-data is not installed")
    reader = Reader(tmp_path)
    reader.shell(PREPARATION[name])
    for block in blocks:
        print(f"{name}:{block.line}")
        reader.follow(block)
    assert not reader.unused, f"no command uses {reader.unused}"
