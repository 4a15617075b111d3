#!/usr/bin/env python3
"""Checks a page's table of functions against a run of SciPy's tests: table.py RECORDS PAGE

With --update it rewrites the table instead.
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LEAST_PASSES = 4000
SECTION = re.compile(r"(?s)(?<=<!-- From `tools/dev scipy --update`. -->\n).*")
HEADER = "| Function | Pass | Refused | Differ | What was refused |\n|---|--:|--:|--:|---|"


def gist(message: str) -> str:
    """The first clause of a refusal, which names the argument."""
    if message.startswith("voxslab.ndimage has no"):
        return "left out"
    return re.sub(r"\d+ axes", "over three axes", re.split(r"[,;:]", message)[0])


def lines(records: list[dict[str, Any]]) -> Iterator[str]:
    total = Counter(record["outcome"] for record in records)
    yield (
        f"Of the {len(records):,} tests that call a function, {total['passed']:,} pass, "
        f"{total['refused']:,} end in `NotImplementedError`, and {total['listed']:,} differ.\n"
    )
    by_function = defaultdict(list)
    for record in records:
        for function in record["functions"]:
            by_function[function].append(record)
    yield HEADER
    for function, own in sorted(by_function.items()):
        counts = Counter(record["outcome"] for record in own)
        cells = [str(counts[outcome] or "") for outcome in ("passed", "refused", "listed")]
        refused = sorted({gist(record["reason"]) for record in own if record["outcome"] == "refused"})
        yield f"| `{function}` | {' | '.join(cells)} | {'; '.join(refused)} |"


def main(records_file: str, page_file: str, *options: str) -> str | None:
    records = json.loads(Path(records_file).read_text("utf-8"))
    if sum(record["outcome"] == "passed" for record in records) < LEAST_PASSES:
        return f"fewer than {LEAST_PASSES} tests pass"
    page = Path(page_file).read_text("utf-8")
    current = SECTION.sub(lambda _: "\n".join(["", *lines(records), ""]), page, count=1)
    if "--update" in options:
        Path(page_file).write_text(current, "utf-8")
    elif current != page:
        return f"the table in {page_file} is out of date; run tools/dev scipy --update"
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
