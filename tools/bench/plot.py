#!/usr/bin/env python3
# mypy: disable-error-code="import"
"""Draws files of compare.py or of compare_workloads.py as one picture, with a panel for each."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

COLOURS = {"voxslab": "#1f6fb4", "peer": "#a9b0b8"}
COPY = "copy_gigabytes_per_second"  # Only the workloads' files have this key.
TIMES = "\N{MULTIPLICATION SIGN}"


def load(path: Path) -> dict[str, Any]:
    try:
        report = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read {path}: {error}")
    keys = report.keys() if isinstance(report, dict) else set()
    if not {"device", "entries"} <= keys and not {"device", "rows", COPY} <= keys:
        sys.exit(f"{path} has neither the heat step's peers nor the workloads' ceilings")
    if not report["rows" if COPY in keys else "entries"]:
        sys.exit(f"{path} has no results")
    return dict(report)


def figure_text(speed: float) -> str:
    return f"{speed:.0f}" if speed >= 100 else f"{speed:.3g}"


def label_bars(axes: Any, bars: Any, labels: list[str], **style: object) -> None:
    axes.bar_label(bars, labels, padding=4, bbox={"color": "white", "pad": 1}, **style)


def draw_ceiling(axes: Any, place: float, label: str) -> None:
    axes.axvline(place, color="#333333", linestyle="--", linewidth=1, label=label)


def finish_panel(axes: Any, title: str, end: float) -> None:
    axes.legend(loc="lower right", edgecolor="none", framealpha=1)
    axes.set_title(title, loc="left", fontsize="medium", weight="bold")
    axes.set_xlim(0, end)
    axes.spines[["top", "right"]].set_visible(False)


def draw_peers(axes: Any, report: dict[str, Any]) -> None:
    entries = sorted(report["entries"], key=lambda entry: float(entry["gcells_per_second"]))
    rivals = [entry for entry in entries if entry["role"] != "ceiling"]
    speeds = [entry["gcells_per_second"] for entry in rivals]
    colours = [COLOURS[entry["role"]] for entry in rivals]
    bars = axes.barh([entry["name"] for entry in rivals], speeds, color=colours, height=0.7)
    label_bars(axes, bars, [figure_text(speed) for speed in speeds])
    for entry in entries:
        if entry["role"] == "ceiling":
            speed = entry["gcells_per_second"]
            draw_ceiling(axes, speed, f"{entry['name']}, {speed:.3g}")
    size = TIMES.join(map(str, rivals[0]["size"]))
    finish_panel(axes, f"{report['device']}, {size}", 1.15 * entries[-1]["gcells_per_second"])


def draw_workloads(axes: Any, report: dict[str, Any]) -> None:
    rows = sorted(report["rows"], key=lambda row: -float(row["of_ceiling"]))
    series = [("gcells_per_second", "voxslab", "voxslab")]
    if "c_gcells_per_second" in rows[0]:
        series.append(("c_gcells_per_second", "peer", "plain C with OpenMP"))
    height, longest = 0.8 / len(series), 1.0
    for number, (key, role, name) in enumerate(series):
        shares = [row[key] * row["step_bytes"] / report[COPY] for row in rows]
        places = [place - 0.4 + (number + 0.5) * height for place in range(len(rows))]
        bars = axes.barh(places, shares, color=COLOURS[role], height=height, label=name)
        labels = [f"{figure_text(row[key])} Gcell/s" for row in rows]
        label_bars(axes, bars, labels, fontsize="x-small")
        longest = max(longest, *shares)
    sizes = [f"{row['size'][0]}{'³' if row['size'][2] > 1 else '²'}" for row in rows]
    names = [f"{row['name']}, {size}" for row, size in zip(rows, sizes, strict=True)]
    axes.set_yticks(range(len(rows)), names)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    draw_ceiling(axes, 1, f"copy kernel, {report[COPY]:.0f} GB/s")
    finish_panel(axes, report["device"], 1.2 * longest)


def panel_inches(report: dict[str, Any]) -> float:
    if COPY not in report:
        return 2.2
    rows = report["rows"]
    return 0.6 + len(rows) * (0.34 if "c_gcells_per_second" in rows[0] else 0.22)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", type=Path, help="JSON files of one of them")
    parser.add_argument("--out", type=Path, required=True, help="an .svg or .png file")
    args = parser.parse_args()
    reports = [load(path) for path in args.reports]
    has_workloads = COPY in reports[0]
    if any((COPY in report) != has_workloads for report in reports):
        parser.error("the files must come from the same script")

    # The salt and the missing date make equal figures give equal files.
    matplotlib.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "voxslab", "text.parse_math": False}
    )
    heights = [panel_inches(report) for report in reports]
    figure = Figure(figsize=(8, 0.4 + sum(heights)), layout="constrained")
    panels = figure.subplots(len(reports), squeeze=False, height_ratios=heights)[:, 0]
    for axes, report in zip(panels, reports, strict=True):
        (draw_workloads if has_workloads else draw_peers)(axes, report)
    panels[-1].set_xlabel(
        "Share of the ceiling for one step a pass (more is faster)"
        if has_workloads
        else "Periodic 7-point heat step in float32, Gcell/s (more is faster)"
    )
    try:
        figure.savefig(args.out, dpi=100, metadata={"Date": None})
    except (OSError, ValueError) as error:
        sys.exit(f"cannot write {args.out}: {error}")


if __name__ == "__main__":
    main()
