#!/usr/bin/env python3
"""Runs a cmocka program and passes on its TAP output: run_tap.py PROGRAM [ARG...]

cmocka 1.1.5 reports a skip as "not ok N # SKIP", which Meson counts as a failure.
"""

import os
import re
import signal
import subprocess
import sys

NEGATED_SKIP = re.compile(rb"^not (?=ok \d+ # SKIP\b)")


def main(command: list[str]) -> int:
    environment = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as program:
        for line in program.stdout or []:
            sys.stdout.buffer.write(NEGATED_SKIP.sub(b"", line))
            sys.stdout.buffer.flush()  # So that a timeout shows how far it got.
    if program.returncode < 0:
        print(f"{command[0]}: {signal.strsignal(-program.returncode)}", file=sys.stderr)
        return 128 - program.returncode
    return program.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
