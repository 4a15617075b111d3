# mypy: disable-error-code="import"
"""The built-in filters that pyclesperanto has too. Its faces repeat the nearest voxel."""

import os
import sys
from dataclasses import replace
from typing import Any

import ops_harness
from harness import Array
from ops_harness import Form


def main() -> None:
    args = ops_harness.parse_arguments(__doc__)
    # It brings its own OpenCL loader, which finds no driver if this names a file, not a folder.
    if not os.path.isdir(os.environ.get("OCL_ICD_VENDORS", "")):
        os.environ.pop("OCL_ICD_VENDORS", None)
    import pyclesperanto as cle

    device = cle.select_device(args.device, "cpu")
    if args.device not in device.name:
        sys.exit(f"pyclesperanto chose {device.name}, not {args.device}")
    cle.wait_for_kernel_to_finish(True)
    first = ops_harness.random_volume(args.size)
    u = cle.push(first)
    out = cle.create_like(u)

    def form(operation: str, name: str, *inputs: Array, **options: Any) -> Form:
        return Form(operation, name, lambda: getattr(cle, name)(u, *inputs, out, **options))

    def on_each_axis(name: str, value: int) -> dict[str, int]:
        return {f"{name}_{axis}": value for axis in "xyz"}

    forms = [
        form("gaussian", "gaussian_blur", **on_each_axis("sigma", 2)),
        form("uniform", "mean_filter", **on_each_axis("radius", 2)),
        form("median", "median", **on_each_axis("radius", 1)),
        form("maximum", "maximum_filter", **on_each_axis("radius", 2)),
        form("minimum", "minimum_filter", **on_each_axis("radius", 2)),
        replace(form("laplace", "laplace", connectivity="sphere"), sign=-1),
        form("correlate", "convolve", cle.push(ops_harness.WEIGHTS)),
    ]
    peer = {"name": "pyclesperanto", "version": cle.__version__, "device": device.name}
    ops_harness.report(peer, ops_harness.selected(forms, args), first, cle.pull)


if __name__ == "__main__":
    main()
