#!/usr/bin/env python3
# mypy: disable-error-code="import"
"""Draws the files that sweep_filters.py wrote, with a panel for each device."""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

LABELS = {"correlate": "dense weights"}
FILTERS = ["gaussian", "uniform", "minimum", "maximum", "median", "correlate"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="JSON files of sweep_filters.py")
    parser.add_argument("--out", type=Path, required=True, help="an .svg or .png file")
    args = parser.parse_args()
    devices: dict[str, dict[str, list[tuple[int, float]]]] = {}
    for path in args.reports:
        report = json.loads(path.read_bytes())
        lines = devices.setdefault(report["device"], {})
        for case in report["cases"]:
            lines.setdefault(case["filter"], []).append((case["taps"], case["picoseconds"]))

    # The salt and the missing date make equal figures give equal files.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "voxslab"})
    figure = Figure(figsize=(8, 0.4 + 2.8 * len(devices)), layout="constrained")
    panels = figure.subplots(len(devices), squeeze=False, sharex=True)[:, 0]
    for axes, (device, lines) in zip(panels, devices.items(), strict=True):
        for name, points in lines.items():
            axes.loglog(*zip(*points), f"C{FILTERS.index(name)}", label=LABELS.get(name, name))
        axes.set_title(device, loc="left", fontsize="medium", weight="bold")
        axes.set_ylabel("Picoseconds a tap")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
        axes.grid(axis="y", color="#e4e4e4", linewidth=0.6)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].xaxis.set_major_formatter("{x:g}")
    panels[-1].set_xlabel("Taps for each voxel: 3N for a separable filter of side N, else N³")
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside right", frameon=False)
    figure.savefig(args.out, dpi=100, metadata={"Date": None})


if __name__ == "__main__":
    main()
