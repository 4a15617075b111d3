#!/usr/bin/env python3
"""Prints "N passed, N failed" for the cases in Meson's testlog.json: count_tests.py LOG

Meson's own totals count programs. C programs print TAP, and pytest ends with its own totals.
The exit status is 1 if a case failed or none passed.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

CASE = re.compile(r"^(not )?ok\b(.*)", re.MULTILINE)
PLAN = re.compile(r"^1\.\.(\d+)", re.MULTILINE)
SKIP = re.compile(r"#\s*SKIP", re.IGNORECASE)
PYTEST_TOTALS = re.compile(r"^=+ (.*) in [\d.]+s.* =+$", re.MULTILINE)
PYTEST_TOTAL = re.compile(r"(\d+) (passed|failed|skipped|error)")


def count_program(result: str, output: str) -> Counter[str]:
    cases = Counter(
        "failed" if negated else "skipped" if SKIP.search(text) else "passed"
        for negated, text in CASE.findall(output)
    )
    for totals in PYTEST_TOTALS.findall(output)[-1:]:
        for count, outcome in PYTEST_TOTAL.findall(totals):
            cases["failed" if outcome == "error" else outcome] += int(count)
    stopped_early = sum(cases.values()) < sum(map(int, PLAN.findall(output)))
    if result in ("OK", "SKIP") and not stopped_early:
        return cases or Counter(["passed" if result == "OK" else "skipped"])
    # A crash, a timeout or a sanitizer's report at exit has no line of its own.
    if stopped_early or not cases["failed"]:
        cases["failed"] += 1
    return cases


def main(log: Path) -> int:
    total: Counter[str] = Counter()
    for line in log.read_bytes().splitlines() if log.exists() else []:
        program = json.loads(line)
        total += count_program(program["result"], program.get("stdout") or "")
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
