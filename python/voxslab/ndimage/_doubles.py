"""Results that are float64 in SciPy, on a device that may lack fp64."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import warn
from .._operations import context_of
from .._volume import Array, Volume
from ._arguments import Output, as_output, run, scratch


def is_double(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" and dtype.itemsize >= 8


def scratch_reals(out: Array, *others: Array) -> Volume:
    """As `scratch`, in the widest float type that the device has. `out` must not be empty."""
    has_float64 = context_of([out, *others]).device.has_float64
    reals = scratch(out, np.float64 if has_float64 else np.float32, *others)
    assert isinstance(reals, Volume)
    return reals


def as_double_output(output: Output, source: Array, shape: Sequence[int] | None = None) -> Array:
    """As `as_output`, but a new Volume is float32 where it cannot be float64."""
    is_narrow = isinstance(source, Volume) and not source.context.device.has_float64
    if is_narrow and isinstance(output, (type, str, np.dtype)) and is_double(np.dtype(output)):
        warn("this device has no fp64, so the result is float32")
        output = np.float32
    return as_output(output, source, shape)


def run_widened(
    name: str, source: Array, out: Array, inputs: Sequence[Array] = (), **options: Any
) -> Array:
    """As `run`, but on a device without fp64 a float64 array is filled from a float32 result."""
    if not isinstance(out, np.ndarray) or not out.size or not is_double(out.dtype):
        return run(name, source, out, inputs, **options)
    if context_of([source, *inputs]).device.has_float64:
        return run(name, source, out, inputs, **options)
    warn("this device has no fp64, so the result has only the precision of float32")
    floats = scratch_reals(out, source, *inputs)
    run(name, source, floats, inputs, **options)
    floats._voxels.read(out)
    return out
