"""Runs a file of examples/ through the tool."""

import numpy as np
from harness import ROOT, report

EXAMPLES = ROOT / "examples"


def run(example, options, outputs="", finite=True, **inputs):
    """Returns the report, with an array under the name of each output."""
    command = [EXAMPLES / f"{example}.cl", *options.split()]
    for name, values in inputs.items():
        np.save(f"{name}_in.npy", values.astype("f4") if values.dtype == float else values)
        command += ["--in", f"{name}={name}_in.npy"]
    for name in outputs.split():
        command += ["--out", f"{name}={name}.npy"]
    result = report("run", *command)
    assert result["finite"] == finite
    return result | {name: np.load(f"{name}.npy").astype(float) for name in outputs.split()}
