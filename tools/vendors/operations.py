#!/usr/bin/env python3
"""Applies built-in operations on a described device: operations.py VOLUME [OPERATION...]

It marks each case in the driver's journal, and prints a line for each that fails.
"""

import ctypes
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import voxslab
from voxslab import ndimage
from voxslab._call import Call
from voxslab._library import constant, library
from voxslab._voxels import Voxels


class Kind(NamedTuple):
    """A kind of input volume. From 2^21 voxels on, programs are compiled for its type and size."""

    type: str
    side: int = 256
    storage: str = "BUFFER"
    channels: int = 1
    only: str = ""  # Default: every operation.


# One for each way in which operations read their input.
SPREAD = "gaussian median erode laplace expr zoom project summarise histogram raycast external"
KINDS = {
    "float32": Kind("float32"),
    "uint16": Kind("uint16"),
    "float64": Kind("float64"),
    "small": Kind("float32", side=100),
    "uint8": Kind("uint8", only=f"{SPREAD} binary_erode threshold"),
    "int32": Kind("int32", only="median erode zoom summarise external"),
    "image": Kind("float32", storage="IMAGE", only=SPREAD),
    "colour": Kind("uint8", channels=3, only="gaussian median erode zoom"),
}


class Bench:
    def __init__(self, kind: Kind) -> None:
        self.kind, self.context = kind, voxslab.Context()
        self.source = self.create(kind.type, kind.channels)

    def create(self, dtype: str, channels: int = 1) -> Voxels:
        shape = (self.kind.side,) * 3 + ((channels,) if channels > 1 else ())
        storage = constant(f"STORAGE_{self.kind.storage}")
        return Voxels(self.context, shape, dtype, storage=storage).create()

    def apply(self, out: Voxels | None = None, inputs: str = "", **fields: Any) -> None:
        """`inputs` has the types of further inputs, which are named a, b and so on."""
        others = [self.create(dtype or self.kind.type) for dtype in inputs.split(",") if inputs]
        if others:
            fields |= {"inputs": others, "input_count": len(others), "input_names": "abc"}
        result = ctypes.c_void_p(out.handle if out else None)
        with self.context._call() as call:
            place = None if "result" in fields else ctypes.byref(result)
            call("op_apply", self.source, place, call.describe("op_desc", **fields))
        if result and not out:
            Voxels(self.context, (1,), "uint8").own(result.value or 0).close()

    @property
    def volume(self) -> voxslab.Volume:
        return voxslab.Volume(self.source)


Case = Callable[[Bench], object]
Cases = dict[str, Case]


def given(**fields: Any) -> Case:
    return lambda bench: bench.apply(**fields)


def texts(*lines: str, **fields: Any) -> Cases:
    return {line: given(text=line, **fields) for line in lines}


def named(name: str, label: str = "", **fields: Any) -> Cases:
    return {f"{name} {label}".strip(): given(name=name, **fields)}


def reduction(name: str, **fields: Any) -> Cases:
    return named(name, result=np.zeros(1024), **fields)


def weights(name: str) -> Cases:
    small, large = (
        named(name, str(side), size=[side] * 3, weights=np.ones(side**3)) for side in (3, 7)
    )
    return small | large


def order(name: str) -> int:
    return constant(f"INTERPOLATE_{name}")


def otsu(bench: Bench) -> None:
    """No kernel runs, so Otsu finds no numbers and stops before its second kernel, which is
    histogram's.
    """
    try:
        bench.apply(name="otsu", result=np.zeros(1))
    except voxslab.Error as error:
        if "holds only NaNs" not in str(error):
            raise


def external(bench: Bench, dtype: str = "") -> None:
    """The package does not wrap external.h. The driver never looks at the descriptor."""
    core, memory = library(), ctypes.c_void_p()
    voxels = bench.create(dtype) if dtype else bench.source
    context, volume = ctypes.c_void_p(bench.context._lock.handle), ctypes.c_void_p(voxels.handle)
    room = ctypes.c_uint64(16 * bench.kind.side**3)
    status = (
        core.vxs_external_import_fd(context, 0, room, ctypes.byref(memory))
        or core.vxs_volume_read_external(volume, None, memory)
        or core.vxs_volume_write_external(volume, None, memory)
    )
    core.vxs_external_destroy(memory)
    if status:
        raise Call().failure(status)


GRID = Call().describe(
    "geometry",
    spacing=(1, 2, 3),
    affine=[(1, 0, 0, 0), (0, 2, 0, 0), (0, 0, 3, 0)],
    affine_space=constant("SPACE_SCANNER"),
)
TURN = "0.8,-0.6,0,40,0.6,0.8,0,-20,0,0,1,0"
BOX: dict[str, Any] = {"size": (3, 3, 3)}

# Each operation of lib/ops/table.def, with the parameters that lead to its different programs.
OPERATIONS: dict[str, Cases] = {
    "gaussian": texts("gaussian:1", "gaussian:2", "gaussian:4", "gaussian:8"),
    "uniform": texts("uniform:3", "uniform:5"),
    "median": texts("median:3", "median:3,3,1", "median:5", "median:7"),
    "percentile": texts("percentile:25:3"),
    "rank": named("rank", rank=13, **BOX),
    "minimum": texts("minimum:3", "minimum:9"),
    "maximum": texts("maximum:3"),
    "erode": texts("erode:1", "erode:2", "erode:5"),
    "dilate": texts("dilate:1", "dilate:5"),
    "open": texts("open:1"),
    "close": texts("close:1"),
    "tophat": texts("tophat:5"),
    "bottomhat": texts("bottomhat:5"),
    "range": texts("range:5"),
    "maxima": texts("maxima:5"),
    "binary_erode": named("binary-erode"),
    "binary_dilate": named("binary-dilate") | named("binary-dilate", "in a mask", inputs="uint8"),
    "binary_open": named("binary-open"),
    "binary_close": named("binary-close"),
    "laplace": texts("laplace"),
    "gradient": texts("gradient"),
    "sobel": texts("sobel:x"),
    "prewitt": texts("prewitt:z"),
    "log": texts("log:2"),
    "gaussian_gradient": texts("gaussian-gradient:2", "gaussian-gradient:2,0,0"),
    "correlate": weights("correlate"),
    "convolve": weights("convolve"),
    "weighted_sum": {
        "sum lines": lambda b: ndimage.gaussian_filter(b.volume, 2),
        "sum a long line": lambda b: ndimage.gaussian_filter1d(b.volume, 16),
        "sum a box": lambda b: ndimage.correlate(b.volume, np.ones((3, 3, 3))),
        "sum terms": lambda b: ndimage.laplace(b.volume),
        "sum to uint64": lambda b: ndimage.correlate(b.volume, np.ones((3, 3, 3)), np.uint64),
    },
    "expr": texts("expr:v>0?sqrt(v)*exp(-x/9):0"),
    "compute": {
        "compute add": lambda b: b.volume + b.volume,
        "compute power": lambda b: b.volume**b.volume,
    },
    "as": {"as": lambda b: voxslab.filter(b.volume, "as:a laplace expr:a-v")},
    "threshold": {
        **texts("threshold:100"),
        "threshold in place": lambda b: b.apply(b.source, text="threshold:100"),
    },
    "type": texts("type:int16"),
    "convert": {"convert": lambda b: b.apply(b.create("float16"), name="convert")},
    "channel": {"channel": lambda b: Bench(b.kind._replace(channels=3)).apply(text="channel:1")},
    "crop": texts("crop:1:99,1:99,1:99"),
    "copy": {"copy": lambda b: b.apply(b.create(b.kind.type), name="copy", to=(9, 9, 9), **BOX)},
    "zoom": texts("zoom:2", "zoom:2:nearest", "zoom:2:cubic"),
    "affine": texts(f"affine:{TURN}"),
    "resample": texts("resample:1", geometry=GRID),
    "like": named("like", geometry=GRID, grid=GRID, size=(90, 90, 90)),
    "reorient": texts("reorient:ASL", geometry=GRID),
    "spacing": texts("spacing:1,2,3"),
    "sample": named("sample", inputs="float32,float32,float32", method=order("QUINTIC")),
    "spline_filter": named("spline-filter", method=order("CUBIC")),
    "label": texts("label", "label:26"),
    "largest": texts("largest"),
    "min_size": texts("min-size:9"),
    "clear_border": texts("clear-border"),
    "fill_holes": texts("fill-holes"),
    "propagate": named("propagate", inputs="uint8"),
    "distance": texts("distance", "distance:taxicab")
    | named("distance", "with a spacing", spacing=(0.7, 0.7, 1.9)),
    "nearest_zero": named("nearest-zero"),
    "watershed": named("watershed", inputs="uint32,uint8"),
    "fill": texts("fill:1"),
    "box": texts("box:1:9,1:9,1:9"),
    "sphere": texts("sphere:9,9,9:5"),
    "line": texts("line:1,1,1:9,9,9:2"),
    "raycast": named(
        "raycast", size=(512, 512, 1), raycast=Call().describe("raycast_desc", opacity=(0, 1))
    ),
    "project": texts("project:x", "project:z", "project:z:mean"),
    "summarise": reduction("summarise"),
    "deviation": reduction("deviation"),
    "dot": reduction("dot", inputs="float32"),
    "histogram": reduction("histogram", low=0, high=255, bins=256),
    "otsu": {"otsu": otsu},
    # These have kernels of their own, and no row in the table.
    "measure": {
        "measure": lambda b: voxslab.measure(voxslab.Volume(b.create("uint32"))),
        "measure an image": lambda b: voxslab.measure(voxslab.Volume(b.create("uint32")), b.volume),
    },
    "external": {"external": external, "external halves": lambda b: external(b, "float16")},
    "chain": {
        "chain that counts losses": lambda b: voxslab.filter(b.volume, "laplace type:uint8"),
    },
}


def main(kind: str, *names: str) -> int:
    warnings.simplefilter("ignore")  # The warnings are about values, and none are computed.
    bench, status = Bench(KINDS[kind]), 0
    for name in names or OPERATIONS:
        for label, case in OPERATIONS[name].items():
            with open(os.environ["VOXSLAB_JOURNAL"], "a", encoding="utf-8") as journal:
                print(f"case {label}", file=journal)
            try:
                case(bench)
            except voxslab.Error as error:
                print(f"{label}: {error}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
