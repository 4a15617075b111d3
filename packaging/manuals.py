#!/usr/bin/env python3
"""Writes the man page and the shell completions from the program's own help.

Usage: manuals.py PROGRAM MAN_PAGE BASH_COMPLETION ZSH_COMPLETION
"""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

HELP_COLUMN = 27  # As in tools/voxslab/cli/options.c.
SHARED_TITLE = "Options of every command"

MAN_ENDING = r""".SH EXIT STATUS
0 if done, 1 if the work failed, and 2 if the command line is wrong.
.SH ENVIRONMENT
.TP
.B VOXSLAB_DEVICE
The device to use without \-\-device.
.TP
.B VOXSLAB_PLATFORMS
The numbers of the OpenCL platforms that may be used, such as 0,2. Default: all.
.TP
.B VOXSLAB_CACHE_DIR
Where compiled programs and tuning results are kept, or "off".
.SH SEE ALSO
.BR clinfo (1)"""

BASH = r"""# bash completion for voxslab
_voxslab() {
    local word=$2 previous=$3 words=''
    # Readline splits --flag=value into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        word=''
        previous=${COMP_WORDS[COMP_CWORD - 1]}
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    case $COMP_CWORD:${COMP_WORDS[1]}:$previous:$word in
@CASES@
    esac
    # shellcheck disable=SC2207 # The words have no spaces, and bash 3 has no mapfile.
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _voxslab voxslab"""


@dataclass
class Option:
    flag: str
    value: str
    help: str
    choices: list[str] = field(default_factory=list)


@dataclass
class Command:
    name: str
    summary: str
    usage: str = ""
    paragraphs: list[str] = field(default_factory=list)
    groups: dict[str, list[Option]] = field(default_factory=dict)

    def options(self) -> list[Option]:
        return [option for group in self.groups.values() for option in group]


def ask(program: str, *words: str) -> str:
    return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def parse_options(lines: list[str]) -> list[Option]:
    options: list[Option] = []
    for line in lines:
        if line.startswith("  --"):
            end = HELP_COLUMN if line[HELP_COLUMN - 1 : HELP_COLUMN] == " " else len(line)
            flag, _, value = line[:end].strip().partition(" ")
            options.append(Option(flag, value, line[end:]))
            continue
        text = line.strip()
        options[-1].help = f"{options[-1].help} {text}".strip()
        if re.fullmatch(r"\([\w.-]+((, | or )[\w.-]+)*\)", text):
            options[-1].choices = re.split(", | or ", text[1:-1])
    return options


def read_command(program: str, name: str, summary: str) -> Command:
    usage, *blocks = ask(program, name, "--help").strip().split("\n\n")
    command = Command(name, summary, usage.removeprefix("Usage: "))
    for block in blocks:
        title, *lines = block.split("\n")
        if lines and title.endswith(":") and lines[0].startswith("  --"):
            command.groups[title[:-1]] = parse_options(lines)
        elif block != "Options:":
            command.paragraphs.append(block)
    if SHARED_TITLE not in command.groups:
        sys.exit(f"manuals.py: the help of '{name}' lacks '{SHARED_TITLE}'")
    return command


def read_commands(program: str) -> list[Command]:
    listing = ask(program, "--help").split("Commands:\n")[1].split("\n\n")[0]
    return [read_command(program, *line.split(None, 1)) for line in listing.splitlines()]


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"(?m)^\.", r"\\&.", escaped)


def man_paragraph(text: str) -> str:
    return f".PP\n.nf\n{roff(text)}\n.fi" if "  " in text else f".PP\n{roff(text)}"


def man_options(options: list[Option]) -> list[str]:
    return [f".TP\n\\fB{roff(o.flag)}\\fR \\fI{roff(o.value)}\\fR\n{roff(o.help)}" for o in options]


def man_page(commands: list[Command], version: str) -> list[str]:
    common = [p for p in commands[0].paragraphs if all(p in c.paragraphs for c in commands)]
    lines = [f'.TH VOXSLAB 1 "" "{version}" "User Commands"', ".SH NAME"]
    lines += [r"voxslab \- run OpenCL kernels over 3D volumes", ".SH SYNOPSIS", ".nf"]
    lines += [*(roff(command.usage) for command in commands), ".fi"]
    for command in commands:
        lines.append(f".SH VOXSLAB {roff(command.name.upper())}")
        lines += [man_paragraph(text) for text in command.paragraphs if text not in common]
        for title, options in command.groups.items():
            if title != SHARED_TITLE:
                lines += [f".SS {roff(title)}", *man_options(options)]
    lines += [f".SH {SHARED_TITLE.upper()}", *man_options(commands[0].groups[SHARED_TITLE])]
    return [*lines, *map(man_paragraph, common), MAN_ENDING]


def bash_completion(commands: list[Command]) -> list[str]:
    cases = {"1:*": [command.name for command in commands] + ["--help", "--version"]}
    for command in commands:
        cases[f"*:{command.name}:*:-*"] = [option.flag for option in command.options()]
        for option in command.options():
            if option.choices:
                cases[f"*:{command.name}:{option.flag}:*"] = option.choices
    lines = [f"    {case}) words={shlex.quote(' '.join(w))} ;;" for case, w in cases.items()]
    return [BASH.replace("@CASES@", "\n".join(lines))]


def zsh_text(text: str) -> str:
    return re.sub(r"([\\\[\]:])", r"\\\1", text)


def zsh_option(option: Option) -> str:
    if not option.value:
        return f"{option.flag}[{zsh_text(option.help)}]"
    action = " "
    if option.choices:
        action = f"({' '.join(option.choices)})"
    elif re.search("PATH|FILE", option.value):
        action = '{compset -P 1 "*="; _files}'
    return f"*{option.flag}=[{zsh_text(option.help)}]:{zsh_text(option.value)}:{action}"


def zsh_completion(commands: list[Command]) -> list[str]:
    lines = ["#compdef voxslab", "if ((CURRENT == 2)); then", "    local -a commands=("]
    lines += ["        " + shlex.quote(f"{c.name}:{c.summary}") for c in commands]
    lines += ["    )", "    _describe command commands", "    return", "fi"]
    lines += ["shift words", "((CURRENT--))", "case $words[1] in"]
    for command in commands:
        lines += [f"{command.name})", "    _arguments -S \\"]
        lines += [f"        {shlex.quote(zsh_option(option))} \\" for option in command.options()]
        lines += ["        '*:file:_files'", "    ;;"]
    return [*lines, "esac"]


def main(program: str, *paths: str) -> None:
    commands = read_commands(program)
    version = ask(program, "--version").strip()
    texts = man_page(commands, version), bash_completion(commands), zsh_completion(commands)
    for path, lines in zip(paths, texts):
        Path(path).write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), *sys.argv[2:])
