"""Follows a page as a reader does.

Each page gets a stand-in for the repository's root, and a shell whose variables last.

    sh       Is run, but for its `tools/dev` and `meson` lines, which made the build.
    console  Each "$ " line is run, and must print the lines below it. "..." stands for any text
             within a line, and alone for any lines.
    c        If it starts with "// NAME.c" or "// NAME.cl", is saved for a later command. Otherwise
             a program is compiled and run, and stencils are run on a small volume.
    python   Is left to test_python_pages.py.

Any other block fails. $VOXSLAB_TEST_CC is the compiler, with its flags.
"""

import os
import re
import shlex
import subprocess

from harness import BUILD, ROOT

TOOL = "build/tools/voxslab/voxslab"
COMPILER = os.environ.get("VOXSLAB_TEST_CC", "cc")
LINKING = '-Iinclude -Lbuild/lib -lvoxslab-io -lvoxslab -Wl,-rpath,"$PWD/build/lib"'


def shows(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.splitlines()
    )
    return re.fullmatch(pattern, printed)


class Reader:
    def __init__(self, folder):
        self.folder, self.state, self.unused = folder, folder / "shell-state", set()
        for name in ["examples", "include"]:
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(BUILD)
        (folder / "out").mkdir()
        (folder / "bin").mkdir()
        path = shlex.quote(os.environ["PATH"])
        cc = folder / "bin" / "cc"
        cc.write_text(f'#!/bin/sh\nPATH={path} exec {COMPILER} "$@"\n')
        cc.chmod(0o755)
        self.state.write_text(f'export PATH="$PWD/bin":{path}\n')

    def shell(self, commands):
        state = shlex.quote(str(self.state))
        script = f"set -eo pipefail; source {state}\n{commands}\nexport -p >{state}"
        done = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{commands}\n{done.stdout}{done.stderr}"
        self.unused -= set(commands.split())
        return done.stdout

    def follow_sh(self, text):
        self.shell(re.sub(r"(?m)^(tools/dev|meson) (.*\\\n)*.*", "", text))

    def follow_console(self, text):
        assert text.startswith("$ "), "a console block starts with a command"
        for command, shown in re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text):
            printed = self.shell(command)
            assert shows(shown, printed), f"{command} printed\n{printed}and not\n{shown}"

    def follow_c(self, text):
        if name := re.match(r"// ([\w/-]+\.cl?)\n", text):
            (self.folder / name[1]).write_text(text)
            self.unused.add(name[1])
        elif "int main(" in text:
            (self.folder / "block.c").write_text(text)
            self.shell(f"cc block.c {LINKING} -o block\n./block")
        else:
            assert re.search(r"\bstencil \w+\(", text), "this is neither a program nor a stencil"
            (self.folder / "block.cl").write_text(text)
            self.shell(f"{TOOL} run block.cl --size 8")

    def follow(self, block):
        ways = {"sh": self.follow_sh, "console": self.follow_console, "c": self.follow_c}
        ways["python"] = lambda _: None
        assert block.language in ways, f"there is no way to run a block of '{block.language}'"
        ways[block.language](block.text)
