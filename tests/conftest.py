"""Set-up for every Python test."""

import os

import pytest

pytest.register_assert_rewrite("harness")
os.environ.setdefault("VOXSLAB_CACHE_DIR", "off")

SKIPPED_IN_MESON = 77


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_sessionfinish(session):
    """A file whose tests were all skipped shows as skipped in Meson, and not as passed."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    is_sound = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if is_sound and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = SKIPPED_IN_MESON
