#!/usr/bin/env python3
# mypy: disable-error-code="import"
"""Times voxslab.ndimage beside its peers, from a NumPy array to a new NumPy array.

The peers are SciPy, and CuPy on a GPU or pyclesperanto on a CPU. Each time is a median of warm
calls, with the transfers, and each result is compared with ours. Run it with the package
installed, or with PYTHONPATH=build/python.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.ndimage
import voxslab as vx
from programs import output_of, positive
from voxslab import ndimage

SIGMA = 2
SMALL_SIDE, SMALL_RUNS = 16, 1000
MOST_SECONDS = 5  # After which a call is not repeated.
TIME_IMPORT = """
import numpy, time
start = time.perf_counter()
import voxslab
from voxslab import ndimage
print(time.perf_counter() - start)
"""

Work = Callable[[Any], Any]
FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "gaussian": lambda module, a: module.gaussian_filter(a, SIGMA),
    "median": lambda module, a: module.median_filter(a, 3),
    "label": lambda module, a: module.label(a)[0],
    "distance": lambda module, a: module.distance_transform_edt(a),
}


@dataclass
class Peer:
    name: str
    functions: dict[str, Work]
    agrees: Callable[[str, Any, Any], bool]
    is_warm_at_once: bool = False


def equals(_: str, ours: Any, theirs: Any) -> bool:
    if ours.dtype.kind == "f":
        return bool(ours.dtype == theirs.dtype and np.allclose(ours, theirs, 1e-6, 0))
    return bool(ours.dtype == theirs.dtype and np.array_equal(ours, theirs))


def is_near(function: str, ours: Any, theirs: Any) -> bool:
    """A loose comparison, for peers that differ in rounding, boundary rule or label numbers."""
    if function == "label":
        renamed = np.zeros(ours.max() + 1, theirs.dtype)
        renamed[ours] = theirs
        return len(np.unique(renamed)) == len(renamed) and np.array_equal(renamed[ours], theirs)
    inner = (slice(4 * SIGMA, -4 * SIGMA),) * 3
    # Each of the Gaussian's three passes truncates an integer.
    slack = 3 if function == "gaussian" and ours.dtype.kind == "u" else 0
    return bool(np.allclose(ours[inner], theirs[inner], 1e-4, slack))


def open_scipy() -> Peer:
    functions: dict[str, Work] = {n: partial(f, scipy.ndimage) for n, f in FUNCTIONS.items()}
    return Peer(f"SciPy {scipy.__version__}", functions, equals, is_warm_at_once=True)


def open_cupy(_: vx.Device) -> Peer:
    import cupy
    import cupyx.scipy.ndimage

    def through_gpu(function: str, a: Any) -> Any:
        return cupy.asnumpy(FUNCTIONS[function](cupyx.scipy.ndimage, cupy.asarray(a)))

    return Peer(f"CuPy {cupy.__version__}", {n: partial(through_gpu, n) for n in FUNCTIONS}, is_near)


def open_pyclesperanto(device: vx.Device) -> Peer:
    # It brings its own OpenCL loader, which finds no driver if this names a file, not a folder.
    if not os.path.isdir(os.environ.get("OCL_ICD_VENDORS", "")):
        os.environ.pop("OCL_ICD_VENDORS", None)
    import pyclesperanto as cle

    chosen = cle.select_device(device.name, "cpu")
    if device.name not in chosen.name:
        sys.exit(f"pyclesperanto chose {chosen.name}, not {device.name}")

    def through_device(name: str, a: Any, **options: Any) -> Any:
        given = cle.push(a.view("uint8") if a.dtype == bool else a)
        return cle.pull(getattr(cle, name)(given, **options))

    sigmas = {f"sigma_{axis}": SIGMA for axis in "xyz"}
    functions: dict[str, Work] = {
        "gaussian": partial(through_device, "gaussian_blur", **sigmas),
        "median": partial(through_device, "median", radius_x=1, radius_y=1, radius_z=1),
        "label": partial(through_device, "connected_component_labeling", connectivity="sphere"),
    }
    return Peer(f"pyclesperanto {cle.__version__}", functions, is_near)


def cases(is_gpu: bool, side: int) -> Iterator[tuple[str, Any]]:
    noise = np.random.default_rng(1).integers(0, 4096, (side,) * 3, "uint16")
    yield "gaussian", noise
    if is_gpu:
        return
    yield "gaussian", noise.astype("float32")
    yield "median", noise
    yield "median", noise.astype("float32")
    smooth = scipy.ndimage.gaussian_filter(noise, 3, output="float32")
    blobs = smooth > np.quantile(smooth[::2, ::2, ::2], 0.8)
    yield "label", blobs
    yield "distance", blobs


def timed(work: Work, array: Any, runs: int, is_warm: bool = False) -> tuple[float, Any]:
    """The median in ms, and the last result."""
    if not is_warm:
        work(array)
    times: list[float] = []
    while len(times) < runs and sum(times) < MOST_SECONDS:
        result = None  # Frees the last result outside the timing.
        start = time.perf_counter()
        result = work(array)
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times), result


def compare(function: str, array: Any, peers: list[Peer], runs: int) -> bool:
    """Prints a row, and says whether all results agree."""
    ours, result = timed(partial(FUNCTIONS[function], ndimage), array, runs)
    print(f"{f'{function} {array.dtype} {len(array)}^3':24} {ours:10.3f} ms", end="")
    all_agree = True
    for peer in (p for p in peers if function in p.functions):
        theirs, wanted = timed(peer.functions[function], array, runs, peer.is_warm_at_once)
        agrees = peer.agrees(function, result, wanted)
        print(f" {theirs:11.3f} ms {theirs / ours:7.2f}x", end="" if agrees else " DIFFERS")
        all_agree &= agrees
    print(flush=True)
    return all_agree


def time_import(runs: int) -> float:
    """The median time of the import in ms. An untimed first run writes the bytecode, as pip
    does."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        command = sys.executable, "-X", f"pycache_prefix={folder}", "-c", TIME_IMPORT
        times = [float(output_of(*command)) for _ in range(runs + 1)]
    return 1e3 * statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="cpu")
    parser.add_argument("--side", type=positive, help="default: 512 on a GPU, and 256 on a CPU")
    parser.add_argument("--only", nargs="+", choices=FUNCTIONS, default=FUNCTIONS)
    parser.add_argument("--runs", type=positive, default=7)
    options = parser.parse_args()
    is_gpu = options.device == "gpu"
    side = options.side or (512 if is_gpu else 256)
    if side <= 8 * SIGMA:
        parser.error(f"the side must exceed {8 * SIGMA}, as the peers are compared off the faces")

    with vx.Context(options.device) as context:
        peers = [open_scipy(), (open_cupy if is_gpu else open_pyclesperanto)(context.device)]
        print(context.device.name)
        print(f"{'voxslab':>38}", *(f"{peer.name:>23}" for peer in peers))
        agreed = [
            compare(function, array, peers, options.runs)
            for function, array in cases(is_gpu, side)
            if function in options.only
        ]
        agreed += [
            compare(function, array, peers[:1], SMALL_RUNS)
            for function, array in cases(False, SMALL_SIDE)
            if function in options.only
        ]
    print(f"{'import, after NumPy':24} {time_import(options.runs):10.3f} ms")
    if not all(agreed):
        sys.exit("a result differs from a peer's")


if __name__ == "__main__":
    main()
