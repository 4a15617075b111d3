"""Builds and runs the programs that the comparisons time."""

import argparse
import subprocess
from pathlib import Path


class ProgramError(Exception):
    """A program could not run, failed, or did other work than its rival."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(output + message)
        self.output = output


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        raise ProgramError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise ProgramError(f"{' '.join(words)} failed with status {done.returncode}", done.stdout)
    return done.stdout


def built(build: Path, target: str) -> Path:
    output_of("ninja", "-C", build, target)
    return build / target


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def common_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("device", choices=["gpu", "cpu"], help="the kind of device")
    parser.add_argument("--build", type=Path, default="build", help="Meson's folder (build)")
    return parser
