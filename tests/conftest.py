"""Set-up for every Python test."""

import os
import sys
from importlib import import_module

import pytest

pytest.register_assert_rewrite("harness")
os.environ.setdefault("VOXSLAB_CACHE_DIR", "off")

# The Python package of this build, also for the programs that tests start.
PACKAGE = str(import_module("harness").BUILD / "python")
sys.path.insert(0, PACKAGE)
os.environ["PYTHONPATH"] = os.pathsep.join([PACKAGE, *filter(None, [os.environ.get("PYTHONPATH")])])

SKIPPED_IN_MESON = 77


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def with_one_cache(tmp_path_factory, monkeypatch):
    """Turns voxslab's cache on, in one folder for all the tests that ask for it."""
    monkeypatch.setenv("VOXSLAB_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def no_loader(tmp_path):
    """The variables under which a program finds no OpenCL loader."""
    (tmp_path / "libOpenCL.so.1").touch()  # The system finds this first, and cannot load it.
    folders = [str(tmp_path), os.environ.get("LD_LIBRARY_PATH")]
    return {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders))}


def pytest_sessionfinish(session):
    """A file whose tests were all skipped shows as skipped in Meson, and not as passed."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    is_sound = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if is_sound and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = SKIPPED_IN_MESON
