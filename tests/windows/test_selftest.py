"""The self-test of both builds, on the same driver."""

from harness import default_device, report
from wine import on_linux


def test_the_digest_is_that_of_linux():
    line = f"info --selftest --device {default_device()['index']}"
    [ours], [linux] = report(line)["devices"], on_linux(line)["devices"]
    assert ours["failed"] == 0 and ours["passed"] == linux["passed"] > 0
    assert ours["digest"] == linux["digest"]
