"""The command line, the scratch folder and the JSON file that the comparisons have in common."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from programs import ProgramError, common_parser

Report = dict[str, Any]

PEER_FOLDER = Path(__file__).parent / "peers"


def comparison_parser(description: str, prefix: str = "") -> argparse.ArgumentParser:
    parser = common_parser(description)
    parser.add_argument("--out", type=Path, help=f"the file to write (BUILD/{prefix}DEVICE.json)")
    parser.add_argument("--python", default=sys.executable, help="the Python that has the peers")
    parser.add_argument("--peers", nargs="*", help="run only these")
    return parser


def parse(
    parser: argparse.ArgumentParser, peers: dict[str, list[str]], prefix: str = ""
) -> argparse.Namespace:
    args = parser.parse_args()
    known = peers[args.device]
    args.peers = known if args.peers is None else args.peers
    if not set(args.peers) <= set(known):
        parser.error(f"the peers on a {args.device} are {', '.join(known)}")
    args.out = args.out or args.build / f"{prefix}{args.device}.json"
    if not args.out.parent.is_dir():
        parser.error(f"there is no folder {args.out.parent}")
    return args


def run_and_save(compare: Callable[[argparse.Namespace], Report], args: argparse.Namespace) -> None:
    """Saves the report even if it has "errors", and then fails with them."""
    try:
        report = compare(args)
        args.out.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    except (ProgramError, OSError) as error:
        sys.exit(str(error))
    print(f"wrote {args.out}")
    if report["errors"]:
        sys.exit("\n".join(report["errors"].values()))


def run_in_a_folder(
    compare: Callable[[argparse.Namespace, Path], None], parser: argparse.ArgumentParser
) -> None:
    """Adds the option --folder, parses the command line, and compares in a scratch folder there."""
    parser.add_argument("--folder", type=Path, help="where the files go (the temporary folder)")
    args = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            compare(args, Path(folder))
    except (ProgramError, OSError) as error:
        sys.exit(str(error))
