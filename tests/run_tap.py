#!/usr/bin/env python3
"""Runs a cmocka program and passes on its TAP output: run_tap.py PROGRAM [ARG...]

cmocka 1.1.5 reports a skip as "not ok N # SKIP", which Meson counts as a failure. It has no
place for the reason, which skip_because() prints on the line before. A program for Windows runs
under Wine.
"""

import os
import re
import signal
import subprocess
import sys

SKIP = re.compile(rb"(?:not )?(ok \d+) # SKIP (.*)")
REASON = b"# Skipping: "


def main(command: list[str]) -> int:
    environment = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"}
    if command[0].endswith(".exe") and sys.platform != "win32":
        command = ["wine", *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as program:
        reason = b"\n"
        for line in program.stdout or []:
            line = line.replace(b"\r\n", b"\n")
            if line.startswith(REASON):
                reason = line.removeprefix(REASON)
                continue
            if skip := SKIP.match(line):
                line, reason = b"%s - %s # SKIP %s" % (skip[1], skip[2], reason), b"\n"
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()  # So that a timeout shows how far it got.
    if program.returncode < 0:
        print(f"{command[0]}: {signal.strsignal(-program.returncode)}", file=sys.stderr)
        return 128 - program.returncode
    return program.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
