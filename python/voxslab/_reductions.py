"""NumPy's reductions, built on those of the library, which skip NaNs and give doubles."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arithmetic import BOOL, blank, computed, converted, evaluate
from ._indexing import assign, take
from ._library import struct
from ._operations import Resident, apply
from ._rearrange import refuse_array_volume

EXACT_IN_DOUBLE = 2**53
DIGIT_BITS = 16  # The library sums integers of up to this many bits exactly on every device.


def summaries(volume: Resident) -> list[Any]:
    """A vxs_summary for each channel."""
    found = [struct("summary")() for _ in range(volume._voxels.channels)]
    for channel, summary in enumerate(found):
        apply("summarise", volume, None, channel=channel, result=summary)
    return found


def exact_summaries(volume: Resident, factor: int = 1) -> list[Any]:
    """As `summaries`, but empty if `factor` times one of the volume's integers might be rounded."""
    voxels = volume._voxels
    if voxels.dtype.kind == "f" or voxels.dtype.itemsize * 8 <= DIGIT_BITS:
        return summaries(volume)
    found = summaries(volume) if voxels.context.device.has_float64 else []
    is_exact = all(factor * max(-s.minimum, s.maximum) < EXACT_IN_DOUBLE for s in found)
    return found if is_exact else []


def total(volume: Resident) -> Any:
    """The sum: a float, or a Python int that has not overflowed."""
    dtype = volume._voxels.dtype
    found = exact_summaries(volume, math.prod(volume._voxels.shape))
    if dtype.kind == "f":
        return sum(math.nan if s.nan_count else s.sum for s in found)
    if found:
        return sum(int(s.sum) for s in found)
    # A double would round the sum, so each 16-bit digit of the values is summed separately.
    *lower, highest = range(0, 8 * dtype.itemsize, DIGIT_BITS)
    digits = dict.fromkeys(lower, "u2") | {highest: f"{dtype.kind}2"}
    return sum(
        total(computed("right_shift", volume, dtype.type(n), digits[n])) << n for n in digits
    )


def count_nonzero(volume: Resident) -> int:
    return int(total(converted(volume, BOOL)))


def variance(volume: Resident, ddof: float) -> tuple[float, float]:
    """Returns (scale, factor), where the variance is scale**2 * factor. The square might overflow.
    """
    found, size = summaries(volume), math.prod(volume._voxels.shape)
    mean = sum(math.nan if s.nan_count else s.mean / len(found) for s in found)
    parts = [s.mean - mean for s in found]
    for channel in range(len(found)):
        deviation = ctypes.c_double()
        apply("deviation", volume, None, channel=channel, result=ctypes.addressof(deviation))
        parts.append(deviation.value)
    factor = size / len(found) / (size - ddof) if size > ddof else math.inf
    return math.hypot(*parts) if math.isfinite(mean) else math.nan, factor


def extreme(volume: Resident, name: str) -> Any:
    """The "min" or the "max" of all values."""
    voxels, pick = volume._voxels, min if name == "min" else max
    if not (found := exact_summaries(volume)):
        voxel = project(volume, name, range(voxels.axes))
        return pick(take(voxel, index) for index in np.ndindex(voxel._voxels.shape))
    if any(s.nan_count for s in found):
        return voxels.dtype.type(math.nan)
    return voxels.dtype.type(pick(getattr(s, f"{name}imum") for s in found))


def project(volume: Resident, name: str, axes: Sequence[int]) -> Resident:
    """The "min" or "max" along spatial axes, which the result keeps with a length of 1."""
    refuse_array_volume(volume)
    dtype = volume._voxels.dtype
    reverse = "negative" if dtype.kind == "f" else "invert"
    result = maximum_along(computed(reverse, volume) if name == "min" else volume, axes)
    result = computed(reverse, result) if name == "min" else result
    if dtype.kind == "f":
        has_nan = maximum_along(computed("isnan", volume, None, BOOL), axes)
        evaluate("where", [has_nan, math.nan, result], dtype, result)
    return result


def maximum_along(volume: Resident, axes: Sequence[int]) -> Resident:
    for axis in sorted(axes):
        voxels = volume._voxels
        shape = [1 if a == axis else length for a, length in enumerate(voxels.shape)]
        source, volume = volume, blank(volume, None, shape, voxels.axes)
        apply("project", source, volume, axis=voxels.axes - 1 - axis)
    return volume


def reduce_all(volume: Resident, name: str, dtype: Any = None, ddof: float = 0) -> Any:
    voxels = volume._voxels
    size = math.prod(voxels.shape)
    if name in ("min", "max"):
        return extreme(volume, name)
    if name in ("any", "all"):
        return np.bool_(count_nonzero(volume) >= (size if name == "all" else 1))
    result = getattr(np.ones(1, voxels.dtype), name)(dtype=dtype).dtype
    if name in ("std", "var"):
        scale, factor = variance(volume, ddof)
        return result.type(scale * (scale * factor if name == "var" else math.sqrt(factor)))
    if result.kind == "f":
        return result.type(total(volume) / (size if name == "mean" else 1))
    return np.uint64(total(volume) % 2**64).astype(result)


def reduce(volume: Resident, name: str, axis: Any, keepdims: bool, **options: Any) -> Any:
    """Volume's reduction method `name`. Options that are None are left at their defaults."""
    voxels, ndim = volume._voxels, len(volume._voxels.shape)
    options = {option: value for option, value in options.items() if value is not None}
    if isinstance(out := options.get("out"), Resident):
        assign(out, ..., reduce(volume, name, axis, keepdims, **options | {"out": np.asarray(out)}))
        return out
    kept = np.empty([0] * ndim).sum(axis, keepdims=True).shape  # NumPy checks the axes.
    axes = [a for a in range(ndim) if kept[a]]
    summed = np.dtype(options.get("dtype"))
    is_exact = name == "sum" and summed.kind in "iu" and voxels.dtype.kind != "f"
    is_usual = options.keys() <= {"dtype", "ddof"} and (summed.char in "fd" or is_exact)
    if is_usual and len(axes) == ndim and not keepdims:
        return reduce_all(volume, name, **options)
    is_projection = name in ("min", "max", "any", "all") and not voxels.fields["is_array"]
    if is_projection and not options and axes and voxels.axes not in axes:
        source = converted(volume, BOOL) if name in ("any", "all") else volume
        result = project(source, "min" if name in ("min", "all") else "max", axes)
        key = tuple(0 if a in axes else slice(None) for a in range(ndim))
        return result if keepdims else take(result, key)
    return getattr(np.asarray(volume), name)(axis, keepdims=keepdims, **options)
