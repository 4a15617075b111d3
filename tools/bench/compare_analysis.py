#!/usr/bin/env python3
# mypy: disable-error-code="import"
"""Times labels, distances, morphology, measures and resampling beside the fastest peers.

Those are CuPy on a GPU, and on a CPU connected-components-3d, edt, SciPy and scikit-image. The data
is on the device, each time is a median, and each result is compared with the peer's. Run it with
the package installed, or with PYTHONPATH=build/python.
"""

import argparse
import os
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import voxslab as vx
from voxslab._operations import apply

ROTATION = np.array([[0.8, 0.6, 0], [-0.48, 0.64, 0.6], [0.36, -0.48, 0.8]])


@dataclass
class Case:
    name: str
    data: Any  # In the peer's kind of array.
    options: dict[str, Any] | None  # None for vxs_measure(), whose image is the input.
    peer: Callable[[], Any] | None = None
    tolerance: float = 0
    inputs: list[Any] = field(default_factory=list)
    dtype: str = "uint32"  # Of our result.


def spiral(side: int) -> Any:
    """One path, a voxel thick, that winds through every other slice and on to the next."""
    plane = np.zeros((side, side), "uint8")
    for low in range(0, side // 2, 2):
        high = side - 1 - low
        plane[low, max(low - 2, 0) : high + 1] = plane[high, low : high + 1] = 1
        plane[low : high + 1, high] = plane[low + 2 : high + 1, low] = 1
    volume = np.zeros((side, side, side), "uint8")
    volume[::2] = plane
    volume[1::4, 0, 0] = volume[3::4, low, high] = 1
    return volume


class Cases:
    def __init__(self, is_gpu: bool, side: int) -> None:
        if is_gpu:
            import cupy as xp
            from cupyx.scipy import ndimage
        else:
            import numpy as xp
            from scipy import ndimage
        self.is_gpu, self.xp, self.ndimage = is_gpu, xp, ndimage
        self.noise = xp.asarray(np.random.default_rng(1).random((side,) * 3, "float32"))
        self.smooth = ndimage.gaussian_filter(self.noise, 3)
        self.blobs = self.smooth > xp.quantile(self.smooth[::2, ::2, ::2], 0.8)
        odd = xp.arange(side) % 2 == 1
        self.worst = {
            "spiral": xp.asarray(spiral(side)) > 0,
            "chequerboard": odd[:, None, None] ^ odd[:, None] ^ odd,
            "one object": xp.ones_like(self.blobs),
            "none": xp.zeros_like(self.blobs),
        }

    def label(self, mask: Any, connectivity: int = 6) -> Any:
        if self.is_gpu:
            return self.ndimage.label(mask, None if connectivity == 6 else np.ones((3, 3, 3)))[0]
        import cc3d

        return cc3d.connected_components(mask, connectivity=connectivity, binary_image=True)

    def distance(self, mask: Any) -> Any:
        if self.is_gpu:
            return self.ndimage.distance_transform_edt(mask, float64_distances=False)
        import edt

        return edt.edt(mask, parallel=len(os.sched_getaffinity(0)))

    def watershed(self, heights: Any, seeds: Any, mask: Any = None) -> Any:
        import skimage.segmentation

        return skimage.segmentation.watershed(heights, seeds, mask=mask)

    def __iter__(self) -> Iterator[Case]:
        ndimage, blobs = self.ndimage, self.blobs
        masks = {"blobs": blobs, "noise": self.noise < 0.3, **self.worst}
        for n in 6, 26:
            for name, mask in masks.items():
                peer = partial(self.label, mask, n)
                yield Case(f"label:{n} {name}", mask, {"text": f"label:{n}"}, peer)
        for name, mask in {"blobs": blobs, **self.worst}.items():
            fill = partial(ndimage.binary_fill_holes, mask) if name == "blobs" else None
            yield Case(f"fill-holes {name}", mask, {"text": "fill-holes"}, fill, dtype="uint8")
        for name, mask in {"blobs": blobs, "background": ~blobs, **self.worst}.items():
            distance = None if name in self.worst else partial(self.distance, mask)
            yield Case(f"distance {name}", mask, {"text": "distance"}, distance, 1e-5, [], "float32")

        for name, mask in masks.items():
            labels = ndimage.label(mask)[0].astype("uint32")
            index = self.xp.arange(1, int(labels.max()) + 1) if name == "blobs" else None
            mean = None if index is None else partial(ndimage.mean, self.noise, labels, index)
            yield Case(f"measure {name}", labels, None, mean, 1e-5, [self.noise])
            if name in ("blobs", "noise", "chequerboard"):
                yield Case(f"min-size {name}", labels, {"text": "min-size:20"})

        heights = (-self.smooth).ravel().argsort().argsort().reshape(blobs.shape).astype("uint32")
        seeds = ndimage.label(blobs & (heights == ndimage.minimum_filter(heights, 7)))[0]
        for name, mask in ("blobs", [blobs]), ("without a mask", []):
            flood = None if self.is_gpu else partial(self.watershed, heights, seeds, *mask)
            yield Case(f"watershed {name}", heights, {"name": "watershed"}, flood, 0, [seeds, *mask])

        ball = self.xp.asarray((np.mgrid[-3:4, -3:4, -3:4] ** 2).sum(0) <= 9)
        opening = partial(ndimage.grey_opening, self.noise, footprint=ball)
        yield Case("open:3", self.noise, {"text": "open:3"}, opening, dtype="float32")

        centre = np.full(3, (len(blobs) - 1) / 2)
        shift = centre - ROTATION @ centre
        matrix = np.c_[ROTATION[::-1, ::-1], shift[::-1]]
        rotation = self.xp.asarray(ROTATION)
        affine = partial(ndimage.affine_transform, self.noise, rotation, shift, mode="reflect")
        options = {"name": "affine", "matrix": matrix.ravel(), "method": 3}
        yield Case("cubic affine", self.noise, options, affine, 1e-3, dtype="float32")


def timed(work: Callable[[], Any], wait: Callable[[], None], runs: int) -> tuple[float, Any, int]:
    """The median in ms, the result and the calls. A call of several seconds is not repeated."""
    times: list[float] = []
    while len(times) <= runs and sum(times[1:]) < 5:
        result = None  # A table may take gigabytes.
        start = time.perf_counter()
        result = work()
        wait()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:]), result, len(times)


def on_host(array: Any) -> Any:
    return array.get() if hasattr(array, "get") else array


def work_of(case: Case) -> Callable[[], Any]:
    """The operation alone, on volumes that are on the device already."""
    source, *inputs = (vx.asvolume(on_host(a), copy=True) for a in [case.data, *case.inputs])
    if not case.options:
        return lambda: vx.measure(source, *inputs)["mean"]
    result = vx.zeros(source.shape, case.dtype)
    options: dict[str, Any] = {"name": None} | case.options

    def work() -> vx.Volume:
        apply(source=source, out=result, inputs=inputs, **options)
        return result

    return work


def profile(ctx: vx.Context) -> dict[str, float]:
    """The seconds of each kernel so far."""
    with ctx._call() as call:
        return {row.name.decode(): row.seconds for row in call.infos("context_profile", ctx)}


def compare(ctx: vx.Context, case: Case, wait_for_peer: Callable[[], None], runs: int) -> None:
    work = work_of(case)
    before = profile(ctx)
    ours, result, calls = timed(work, lambda: None, runs)
    print(f"{case.name:26} {ours:9.2f} ms", end="")
    if case.peer:
        theirs, want, _ = timed(case.peer, wait_for_peer, runs)
        got, want = np.asarray(result), on_host(want)
        agrees = np.array_equal(got, want) or np.allclose(got, want, case.tolerance, case.tolerance)
        print(f" {theirs:10.2f} ms {theirs / ours:7.2f}x", "" if agrees else " DIFFERS", end="")
    print(flush=True)
    spent = {name: seconds - before.get(name, 0) for name, seconds in profile(ctx).items()}
    if shares := [f"{name} {1e3 * t / calls:.2f}" for name, t in spent.items() if t]:
        print("   ", ", ".join(shares).replace("voxslab:", ""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["gpu", "cpu"])
    parser.add_argument("--side", type=int, help="default: 512 on a GPU, and 256 on a CPU")
    parser.add_argument("--only", nargs="+", default=[""], help="the starts of the cases' names")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--profile", action="store_true", help="show each kernel's ms")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "no voxel is zero")  # As in the case "one object".
    is_gpu = options.device == "gpu"
    cases = Cases(is_gpu, options.side or (512 if is_gpu else 256))
    wait_for_peer = cases.xp.cuda.Device().synchronize if is_gpu else lambda: None
    with vx.Context(options.device, profile=options.profile, max_launch_us=0) as ctx:
        print(f"{ctx.device.name:26} {'voxslab':>12} {'peer':>13}")
        for case in cases:
            if case.name.startswith(tuple(options.only)):
                compare(ctx, case, wait_for_peer, options.runs)


if __name__ == "__main__":
    main()
