#!/usr/bin/env python3
# mypy: disable-error-code="import"
"""Draws the files that compare.py wrote as one picture, with a panel for each device."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

COLOURS = {"voxslab": "#1f6fb4", "peer": "#a9b0b8"}


def load(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read {path}: {error}")
    if not isinstance(report, dict) or not {"device", "entries"} <= report.keys():
        sys.exit(f"{path} was not written by compare.py")
    return report


def draw_panel(axes: Any, report: dict[str, Any]) -> None:
    entries = sorted(report["entries"], key=lambda entry: float(entry["gcells_per_second"]))
    rivals = [entry for entry in entries if entry["role"] != "ceiling"]
    speeds = [entry["gcells_per_second"] for entry in rivals]
    colours = [COLOURS[entry["role"]] for entry in rivals]
    bars = axes.barh([entry["name"] for entry in rivals], speeds, color=colours, height=0.7)
    labels = [f"{speed:.0f}" if speed >= 100 else f"{speed:.3g}" for speed in speeds]
    axes.bar_label(bars, labels, padding=4, bbox={"color": "white", "pad": 1})
    for entry in entries:
        if entry["role"] == "ceiling":
            speed = entry["gcells_per_second"]
            label = f"{entry['name']}, {speed:.3g}"
            axes.axvline(speed, color="#333333", linestyle="--", linewidth=1, label=label)
    axes.legend(loc="lower right", edgecolor="none", framealpha=1)
    size = "\N{MULTIPLICATION SIGN}".join(map(str, rivals[0]["size"]))
    axes.set_title(f"{report['device']}, {size}", loc="left", fontsize="medium", weight="bold")
    axes.set_xlim(0, 1.15 * entries[-1]["gcells_per_second"])
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="JSON files of compare.py")
    parser.add_argument("--out", type=Path, required=True, help="an .svg or .png file")
    args = parser.parse_args()
    reports = [load(path) for path in args.reports]

    # The salt and the missing date make equal figures give equal files.
    matplotlib.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "voxslab", "text.parse_math": False}
    )
    figure = Figure(figsize=(8, 0.4 + 2.2 * len(reports)), layout="constrained")
    panels = figure.subplots(len(reports), squeeze=False)[:, 0]
    for axes, report in zip(panels, reports, strict=True):
        draw_panel(axes, report)
    panels[-1].set_xlabel("Periodic 7-point heat step in float32, Gcell/s (more is faster)")
    try:
        figure.savefig(args.out, dpi=100, metadata={"Date": None})
    except (OSError, ValueError) as error:
        sys.exit(f"cannot write {args.out}: {error}")


if __name__ == "__main__":
    main()
