# mypy: disable-error-code="import"
"""Checks and times a peer's forms of the periodic heat step, and prints the fastest as JSON."""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # NumPy's, or the peer's own.

RATE = 0.1
BATCH = 12  # Steps in one call of a stepper. Even, so that two buffers end where they began.
STEPS = {"gpu": 120, "cpu": 24}  # In one timing, as in voxslab bench.
TIMINGS = 5
TOLERANCE = 1e-5


@dataclass
class Stepper:
    advance: Callable[[], object]  # By BATCH steps. May return before they are done.
    result: Callable[[], Array]  # As a NumPy array.
    wait: Callable[[], object] = lambda: None


Form = Callable[[Array], Stepper]  # Takes the first state, and leaves it unchanged.


def parse_arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--size", type=int, default=512, help="the cube's side (512)")
    parser.add_argument("--tune", action="store_true", help="also try forms that compile slowly")
    args = parser.parse_args()
    if not 16 <= args.size <= 1024:
        parser.error("--size must be from 16 to 1024")
    return args


def cpu_threads() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def rolled_step(u: Array, roll: Callable[[Array, int, int], Array]) -> Array:
    around = [roll(u, shift, axis) for axis in range(3) for shift in (-1, 1)]
    return u + RATE * (sum(around[1:], around[0]) - 6 * u)


def periodic_box(volume: Array, spans: list[range], margin: int) -> Array:
    indices = (np.arange(span.start - margin, span.stop + margin) % len(volume) for span in spans)
    return volume[np.ix_(*indices)]


def is_right(first: Array, result: Array) -> bool:
    """Checks a line along each axis, through the corner and through the inside, in float64."""
    side = len(first)
    for start in (-1, side // 3):
        for along in range(3):
            spans = [range(side) if axis == along else range(start, start + 2) for axis in range(3)]
            want = periodic_box(first, spans, BATCH).astype(np.float64)
            for _ in range(BATCH):
                want = rolled_step(want, np.roll)[1:-1, 1:-1, 1:-1]
            if not np.allclose(periodic_box(result, spans, 0), want, rtol=0, atol=TOLERANCE):
                return False
    return bool(result.dtype == np.float32)


def seconds_for(stepper: Stepper, steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps // BATCH):
        stepper.advance()
    stepper.wait()
    return time.perf_counter() - start


def measure(name: str, stepper: Stepper, first: Array, steps: int, rival: float) -> dict[str, Any]:
    """A form under half as fast as `rival`, in Gcell/s, is timed only once and briefly."""
    seconds_for(stepper, BATCH)
    if not is_right(first, stepper.result()):
        sys.exit(f"{name}: wrong result")
    gcells = first.size / 1e9
    speed = gcells * BATCH / seconds_for(stepper, BATCH)
    if speed < rival / 2:
        return {"method": name, "steps": BATCH, "gcells_per_second": speed}
    cpu_start = time.process_time()
    seconds = [seconds_for(stepper, steps) for _ in range(TIMINGS)]
    return {
        "method": name,
        "steps": steps,
        "gcells_per_second": gcells * steps / statistics.median(seconds),
        "busy_cores": (time.process_time() - cpu_start) / sum(seconds),
    }


def report(name: str, version: str, device: str, side: int, forms: Mapping[str, Form]) -> None:
    """`device` is "cpu" or a GPU's name. Put the form that is likely to win first."""
    first = np.random.default_rng(1).random((side,) * 3, dtype=np.float32)
    steps = STEPS["cpu" if device == "cpu" else "gpu"]
    results: list[dict[str, Any]] = []
    for method, form in forms.items():
        rival = results[0]["gcells_per_second"] if results else 0
        results.append(measure(method, form(first), first, steps, rival))
        results.sort(key=lambda result: -float(result["gcells_per_second"]))
    peer = {"name": name, "version": version, "device": device, "size": [side] * 3}
    print(json.dumps({**peer, **results[0], "forms": results}))
