"""Follows a page as a reader does.

Each page gets a stand-in for the repository's root, in which the build counts as installed. It has
a shell and a Python session whose variables last from block to block.

    sh       Is run, but for its `tools/dev`, `meson` and `sudo` lines, which made the build.
    console  Each "$ " line is run, and must print the lines below it. "..." stands for any text
             within a line, and alone for any lines.
    c        If it starts with "// NAME.c" or "// NAME.cl", is saved for a later command. Otherwise
             it holds stencils, which are run on a small volume.
    python   Is run.

Any other block fails. $VOXSLAB_TEST_CC is the compiler with its flags, and $VOXSLAB_TEST_PYTHON_ENV
has the variables with which Python can load a sanitized library.
"""

import json
import os
import re
import shlex
import subprocess
import sys

from harness import BUILD, ROOT, TOOL

COMPILER = os.environ.get("VOXSLAB_TEST_CC", "cc")
PYTHON = ["env", *shlex.split(os.environ.get("VOXSLAB_TEST_PYTHON_ENV", "")), sys.executable]

# Runs each line of its input as a block, and then answers with a line. What a block prints goes to
# stderr. An exception ends the session.
SESSION = """
import json, os, sys
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
names = {"__name__": "__main__"}
for line in sys.stdin:
    exec(compile(json.loads(line), "the page", "exec"), names)
    print(file=answers, flush=True)
"""


def shows(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, printed)


class Reader:
    """Use it in a `with` statement, which ends the Python session."""

    def __init__(self, folder):
        self.folder, self.state, self.unused = folder, folder / "shell-state", set()
        self.python = None
        (folder / "examples").symlink_to(ROOT / "examples")
        (folder / "build").symlink_to(BUILD)
        (folder / "bin").mkdir()
        path = shlex.quote(os.environ["PATH"])
        cc = folder / "bin" / "cc"
        cc.write_text(f'#!/bin/sh\nPATH={path} exec {COMPILER} "$@" -Wl,-rpath,"$PWD/build/lib"\n')
        cc.chmod(0o755)
        self.state.write_text(
            f'export PATH="$PWD/bin:$PWD/build/{TOOL.parent.relative_to(BUILD)}":{path}\n'
            'export PKG_CONFIG_PATH="$PWD/build/meson-uninstalled:$PKG_CONFIG_PATH"\n'
            "export LC_ALL=C.UTF-8\n"  # The order in which `ls` lists files.
        )

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if self.python:
            self.python.communicate()
            assert kind or self.python.returncode == 0, "Python failed at its exit"

    def shell(self, commands):
        state = shlex.quote(str(self.state))
        script = f"set -aeo pipefail; source {state}\n{commands}\nexport -p >{state}"
        done = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{commands}\n{done.stdout}{done.stderr}"
        self.unused = {name for name in self.unused if name not in commands}
        return done.stdout

    def follow_sh(self, block):
        self.shell(re.sub(r"(?m)^(tools/dev|meson|sudo) (.*\\\n)*.*", "", block.text))

    def follow_console(self, block):
        assert block.text.startswith("$ "), "a console block starts with a command"
        commands = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.text)
        for command, shown in commands:
            printed = self.shell(command)
            assert shows(shown, printed), f"{command} printed\n{printed}and not\n{shown}"

    def follow_c(self, block):
        if name := re.match(r"// ([\w/-]+\.cl?)\n", block.text):
            (self.folder / name[1]).write_text(block.text)
            self.unused = {other for other in self.unused if other not in block.text} | {name[1]}
        else:
            assert re.search(r"\bstencil \w+\(", block.text), "this has no name and no stencil"
            (self.folder / "block.cl").write_text(block.text)
            self.shell("voxslab run block.cl --size 8")

    def follow_python(self, block):
        self.python = self.python or subprocess.Popen(
            [*PYTHON, "-c", SESSION],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        source = "\n" * block.line + block.text  # On the page's own lines, for the traceback.
        print(json.dumps(source), file=self.python.stdin, flush=True)
        assert self.python.stdout.readline(), f"the block at line {block.line} failed; see stderr"

    def follow(self, block):
        way = getattr(self, f"follow_{block.language}", None)
        assert way, f"there is no way to run a block of '{block.language}'"
        way(block)
