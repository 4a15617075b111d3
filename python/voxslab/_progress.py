"""Shows how far long work has got."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Report = Callable[[str, int, int], object]

current_report: ContextVar[Report | None] = ContextVar("current_report", default=None)


class Bar:
    """One line on standard error, which appears once the work has lasted for a moment."""

    WIDTH, DELAY, PERIOD = 30, 0.5, 0.1

    def __init__(self) -> None:
        self.due = time.monotonic() + self.DELAY
        self.length = 0

    def __call__(self, task: str, done: int, total: int) -> None:
        if time.monotonic() < self.due and not (self.length and done == total):
            return
        self.due = time.monotonic() + self.PERIOD
        share = min(done / total, 1) if total else 1
        line = f"{task} [{'#' * int(share * self.WIDTH):{self.WIDTH}}] {share:4.0%}"
        print(f"\r{line:{self.length}}", end="", file=sys.stderr, flush=True)
        self.length = len(line)

    def close(self) -> None:
        if self.length:
            print(file=sys.stderr)


@contextmanager
def progress(report: Report | None = None) -> Iterator[None]:
    """Shows a progress bar for the work inside a `with` block.

    If `report` is given, it is called instead, as `report(task, done, total)`. `task` is a name
    such as "median". The function must not use voxslab. If it raises an exception, the work stops.
    """
    bar = Bar()
    token = current_report.set(bar if report is None else report)
    try:
        yield
    finally:
        current_report.reset(token)
        bar.close()
