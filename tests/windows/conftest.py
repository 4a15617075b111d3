"""A folder with all that is awkward in a path."""

import tempfile
from pathlib import Path

import pytest
from wine import DRIVE_C


@pytest.fixture
def far():
    """On another drive than the current folder. No single code page has all of its letters."""
    with tempfile.TemporaryDirectory(prefix="Jörg's скан 測試 🧠 ", dir=DRIVE_C) as folder:
        yield Path(folder)
