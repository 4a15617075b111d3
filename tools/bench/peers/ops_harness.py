# mypy: disable-error-code="import"
"""The work of voxslab bench's op- rows, for the peers: checks it, times it, prints JSON lines."""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import TIMINGS, TOLERANCE, Array
from scipy import ndimage

WEIGHTS = (np.arange(1, 28, dtype=np.float32) / 378).reshape(3, 3, 3)
TURN = np.array([[0.8, 0.6, 0], [-0.48, 0.64, 0.6], [0.36, -0.48, 0.8]])  # For z, y, x.
OUTSIDE = 0.25
BINS = 256

BLOCK = 24  # The side of the checked block, at the centre.
REACH = 9  # No filter reads further. Peers differ in their boundary rules, so faces go unchecked.
SLOW = 1.0  # Seconds, above which a call is timed only once more.


@dataclass
class Form:
    operation: str  # As after "op-" in voxslab bench.
    method: str
    call: Callable[[], Any]  # Waits. Returns the output volume, or a reduction on the host.
    tolerance: float = TOLERANCE
    sign: int = 1  # Of its values, against SciPy's.


def parse_arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--size", type=int, default=256, help="the cube's side (256)")
    parser.add_argument("--only", nargs="+", help="run only these operations")
    parser.add_argument("--device", default="", help="the OpenCL device's name, if one is used")
    args = parser.parse_args()
    if args.size < BLOCK:
        parser.error(f"--size must be at least {BLOCK}")
    return args


def random_volume(side: int) -> Array:
    return np.random.default_rng(1).random((side,) * 3, dtype=np.float32)


def offset_about_centre(side: int) -> Array:
    centre = np.full(3, (side - 1) / 2)
    return centre - TURN @ centre


def ndimage_forms(xp: Any, ndi: Any, u: Array, out: Array, wait: Callable[[], Any]) -> list[Form]:
    """The forms for NumPy and scipy.ndimage, or for a library that mirrors them."""
    weights, turn = xp.asarray(WEIGHTS), xp.asarray(TURN, dtype=np.float32)
    difference = xp.asarray([-0.5, 0, 0.5], dtype=np.float32)

    def form(operation: str, name: str, *args: Any, **options: Any) -> Form:
        def call() -> Array:
            getattr(ndi, name)(u, *args, output=out, **options)
            wait()
            return out

        return Form(operation, name, call)

    def derivative(volume: Array, axis: int, output: Array, mode: str, cval: float) -> Array:
        return ndi.correlate1d(volume, difference, axis, output, mode, cval)

    def affine(mode: str) -> Form:
        offset = offset_about_centre(len(u)).tolist()
        options = {"offset": offset, "order": 1, "mode": mode, "cval": OUTSIDE}
        call = form("affine", "affine_transform", turn, **options).call
        return Form("affine", f"affine_transform, {mode}", call, 1e-3)  # Places are float32.

    return [
        form("gaussian", "gaussian_filter", 2),
        form("uniform", "uniform_filter", 5),
        form("median", "median_filter", 3),
        form("maximum", "maximum_filter", 5),
        form("minimum", "minimum_filter", 5),
        form("laplace", "laplace"),
        form("gradient", "generic_gradient_magnitude", derivative),
        form("correlate", "correlate", weights),
        affine("grid-constant"),  # voxslab's values.
        affine("constant"),  # The default, which does not blend at the faces.
        Form("histogram", "histogram", lambda: xp.histogram(u, BINS, (0, 1))[0].tolist()),
        Form("sum", "sum", lambda: u.sum().item()),
    ]


def expected_block(operation: str, first: Array, start: int) -> Array:
    if operation == "affine":
        offset = offset_about_centre(len(first)) + TURN @ np.full(3, start)
        return ndimage.affine_transform(first, TURN, offset, (BLOCK,) * 3, order=1, cval=OUTSIDE)
    block = first[(slice(start, start + BLOCK),) * 3].astype(np.float64)
    forms = ndimage_forms(np, ndimage, block, np.empty_like(block), lambda: None)
    return next(form for form in forms if form.operation == operation).call()


def fault_in(form: Form, result: Any, first: Array, to_host: Callable[[Array], Array]) -> float:
    """How far the result is from SciPy's, on a scale of 1."""
    if form.operation == "histogram":  # Counting them all would take longer than the timings.
        lowest = np.count_nonzero(first < 1 / BINS)
        return float(abs(sum(result) - first.size) + abs(result[0] - lowest))
    if form.operation == "sum":
        return float(abs(result / first.sum(dtype=np.float64) - 1))
    start = (len(first) - BLOCK) // 2
    got = to_host(result[(slice(start, start + BLOCK),) * 3])
    faults = abs(form.sign * got - expected_block(form.operation, first, start))
    return float(faults[(slice(REACH, -REACH),) * 3].max())


def seconds_for(form: Form) -> float:
    start = time.perf_counter()
    form.call()
    return time.perf_counter() - start


def median_seconds(form: Form) -> float:
    seconds = [seconds_for(form)]
    if seconds[0] < SLOW:
        seconds += [seconds_for(form) for _ in range(TIMINGS - 1)]
    return statistics.median(seconds)


def selected(forms: Iterable[Form], args: argparse.Namespace) -> list[Form]:
    return [form for form in forms if not args.only or form.operation in args.only]


def report(
    peer: dict[str, str], forms: list[Form], first: Array, to_host: Callable[[Array], Array]
) -> None:
    """Prints each form's line at once, so that a crash costs only those after it."""
    for form in forms:
        entry: dict[str, Any] = {**peer, "operation": form.operation, "method": form.method}
        try:
            result = form.call()  # Compiles, too.
            entry["milliseconds"] = 1e3 * median_seconds(form)
            fault = fault_in(form, result, first, to_host)
            if not fault <= form.tolerance:
                entry["error"] = f"wrong result: off by {fault:.3g}"
        except Exception as error:  # noqa: BLE001 - each library has its own kinds.
            entry["error"] = f"{type(error).__name__}: {error}"
        print(json.dumps(entry), flush=True)
