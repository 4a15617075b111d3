# mypy: disable-error-code="import, misc"
"""A pytest plugin that runs SciPy's tests of scipy.ndimage against voxslab.ndimage.

A test that calls one of the functions must pass, end in NotImplementedError, or be listed in
differences.txt with its reason. Any other is a failure, and so is a listed one that passes.
"""

from __future__ import annotations

import functools
import json
import random
import sys
from collections import Counter
from collections.abc import Callable, Generator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pytest
import scipy.ndimage
import voxslab.ndimage
from scipy._lib._array_api import xp_capabilities_table

COMPILED = ("_nd_image", "_ni_label", "_rank_filter_1d")
LINES = Path(__file__).with_name("differences.txt").read_text("utf-8").splitlines()
LISTED = [line.split("  ", 1) for line in LINES if line and not line.startswith("#")]

called: set[str] = set()
refusals: list[tuple[str, str]] = []  # The function and its message.
records: list[dict[str, Any]] = []


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--share", type=float, default=1, help="the part of the tests to run")
    parser.addoption("--seed", type=int, default=1, help="chooses that part")
    parser.addoption("--records", type=Path, help="where to write each test's outcome")


class Barred:
    """Stands in for SciPy's compiled code while one of our functions runs."""

    def __getattr__(self, name: str) -> Any:
        raise AssertionError(f"voxslab.ndimage reached SciPy's {name}")


def observed(name: str) -> Callable[..., Any]:
    function = getattr(voxslab.ndimage, name)
    modules = [m for key, m in sys.modules.items() if key.startswith("scipy.ndimage._")]
    links = [(m, key, getattr(m, key)) for m in modules for key in COMPILED if hasattr(m, key)]

    @functools.wraps(function)
    def observe(*arguments: Any, **options: Any) -> Any:
        called.add(name)
        for module, key, _ in links:
            setattr(module, key, Barred())
        try:
            return function(*arguments, **options)
        except NotImplementedError as error:
            # NotImplementedError is a RuntimeError, which a test may expect for another reason and
            # so pass by accident.
            refusals.append((name, str(error)))
            raise
        finally:
            for module, key, compiled in links:
                setattr(module, key, compiled)

    return observe


def pytest_configure() -> None:
    for name in scipy.ndimage.__all__:
        if hasattr(voxslab.ndimage, name):
            ours = observed(name)
            xp_capabilities_table[ours] = xp_capabilities_table[getattr(scipy.ndimage, name)]
            setattr(scipy.ndimage, name, ours)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    draws = random.Random(config.getoption("seed"))
    items[:] = [item for item in items if draws.random() < config.getoption("share")]


def pytest_runtest_setup() -> None:
    called.clear()
    refusals.clear()


def listed_reason(name: str) -> str | None:
    matches = (why for pattern, why in LISTED if fnmatchcase(name, pattern.replace("[", "[[]")))
    return next((why.strip() for why in matches), None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
    report = yield
    if call.when != "call" or not called or (report.skipped and not refusals):
        return report
    outcome, reason, functions = report.outcome, listed_reason(item.name), sorted(called)
    is_refused = call.excinfo and call.excinfo.errisinstance(NotImplementedError)
    if refusals and (is_refused or not report.failed):
        outcome, reason, functions = "refused", refusals[0][1], [refusals[0][0]]
    elif reason and report.failed:
        outcome = "listed"
    elif reason:
        outcome = report.outcome = "failed"
        report.longrepr = "it passes, but differences.txt lists it"
    if outcome in ("refused", "listed"):
        report.outcome, report.wasxfail = "skipped", reason
    report.record = {"functions": functions, "outcome": outcome, "reason": reason}
    return report


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if record := getattr(report, "record", None):
        records.append(record)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    counts = Counter(record["outcome"] for record in records)
    outcomes = ", ".join(f"{counts[key]} {key}" for key in ("passed", "refused", "listed", "failed"))
    terminalreporter.write_line(f"Of {len(records)} tests that call a function: {outcomes}")
    if path := config.getoption("records"):
        path.write_text(json.dumps(records), "utf-8")
