"""Dispatches NumPy's calls on Volumes: to the device if possible, or else to fetched arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._arithmetic import (
    BOOL,
    FUNCTIONS,
    blank,
    compute,
    converted,
    dtype_of,
    evaluate,
    greatest,
    is_scalar,
    least,
    shape_of,
    stand_in,
)
from ._errors import UnsupportedError
from ._indexing import assign
from ._operations import Resident, context_of
from ._rearrange import broadcast, refuse_array_volume
from ._reductions import count_nonzero, extreme

PLAIN_TYPES = (Resident, int, float, np.generic, np.memmap, list, tuple)


def is_plain(operand: Any) -> bool:
    """Whether the operand is just real numbers, unlike a masked array, which has its own rules."""
    if not isinstance(operand, PLAIN_TYPES) and type(operand) is not np.ndarray:
        return False
    dtype = np.dtype(int) if isinstance(operand, int) else dtype_of(operand)
    return dtype.kind in "biuf" and dtype.itemsize <= 8 and 0 not in shape_of(operand)


def align(
    operands: Sequence[Any], dtype: DTypeLike, out: Resident | None = None
) -> tuple[list[Any], Resident]:
    """The operands after broadcasting, and the volume for their result."""
    shape = np.broadcast_shapes(*(shape_of(o) for o in (*operands, out)))
    volumes = [o for o in (*operands, out) if isinstance(o, Resident)]
    context = context_of(volumes)
    if out is None:
        has_channels = any(v._voxels.axes < len(v._voxels.shape) for v in volumes)
        out = blank(volumes[0], dtype, shape, min(len(shape) - has_channels, 3))
    elif out._voxels.shape != shape:
        raise ValueError(
            f"non-broadcastable output operand with shape {out._voxels.shape} doesn't match the "
            f"broadcast shape {shape}"
        )
    refuse_array_volume(out)
    return [broadcast(o, context, shape, out._voxels.axes) for o in operands], out


def has_device_form(ufunc: np.ufunc, method: str, inputs: Sequence[Any], **options: Any) -> bool:
    return (
        method == "__call__"
        and ufunc.__name__ in FUNCTIONS
        and ufunc is getattr(np, ufunc.__name__)
        and options.keys() <= {"out", "dtype", "casting"}
        and all(isinstance(out, Resident) for out in options.get("out", ()))
        and all(is_plain(operand) for operand in inputs)
        and is_plain(np.zeros((), options.get("dtype")))
    )


def call_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Any], **options: Any) -> Any:
    if not has_device_form(ufunc, method, inputs, **options):
        return call_fetched(ufunc, method, inputs, **options)
    (out,) = options.pop("out", (None,))
    stand_ins = [stand_in(o) for o in inputs]
    dtype = ufunc(*stand_ins, **options).dtype
    if out is not None:  # NumPy refuses a cast that the rule `casting` forbids.
        ufunc(*stand_ins, out=stand_in(out), **options)
    if ufunc is np.power and dtype.kind == "i" and is_anywhere_negative(inputs[1]):
        raise ValueError("Integers to negative integer powers are not allowed.")
    operands, result = align(inputs, dtype, out)
    if options.get("dtype") is not None and not is_test(ufunc):
        operands = [dtype.type(o) if is_scalar(o) else converted(o, dtype) for o in operands]
        evaluate(ufunc.__name__, operands, dtype, result)
    else:
        compute(ufunc.__name__, operands[0], operands[1] if ufunc.nin > 1 else None, result)
    return result


def is_test(ufunc: np.ufunc) -> bool:
    """Whether the ufunc gives bool for every type of input, as a comparison does."""
    return all(signature[-1] in "?O" for signature in ufunc.types)


def is_anywhere_negative(operand: Any) -> bool:
    return bool((extreme(operand, "min") if isinstance(operand, Resident) else np.min(operand)) < 0)


def fetched(value: Any) -> Any:
    return np.asarray(value) if isinstance(value, Resident) else value


def call_fetched(ufunc: np.ufunc, method: str, inputs: Sequence[Any], **options: Any) -> Any:
    """Calls the ufunc on fetched arrays, and copies the values back into any Volume that it
    changes.
    """
    operands = [fetched(operand) for operand in inputs]
    outs = options.get("out", ())
    if method == "reduce" and any(isinstance(out, Resident) for out in outs):
        # ndarray.mean() and var() divide their `out` in place only if it is an array, so a Volume
        # would be left holding the sum.
        raise UnsupportedError(
            "a Volume cannot be the `out` of this reduction; assign the result with volume[...] = "
            "result, or use a function such as numpy.sum(array, axis, out=volume)"
        )
    options = {name: fetched(value) for name, value in options.items()}
    if outs:
        options["out"] = tuple(fetched(out) for out in outs)
    result = getattr(ufunc, method)(*operands, **options)
    changed = zip(inputs[:1], operands) if method == "at" else zip(outs, options.get("out", ()))
    for volume, array in changed:
        if isinstance(volume, Resident):
            assign(volume, ..., array)
    if not outs:
        return result
    if len(outs) == 1:
        return outs[0]
    return tuple(new if out is None else out for out, new in zip(outs, result))


def where(condition: Any, x: Any, y: Any) -> Resident:
    dtype = np.where(np.empty(0, BOOL), stand_in(x), stand_in(y)).dtype
    (condition, x, y), result = align([condition, x, y], dtype)
    mask = bool(condition) if is_scalar(condition) else converted(condition, BOOL)
    evaluate("where", [mask, x, y], dtype, result)
    return result


def clip(volume: Any, low: Any, high: Any, out: Any) -> Any:
    dtype = stand_in(volume).clip(*(b if b is None else stand_in(b) for b in (low, high))).dtype
    if dtype.kind in "iu":  # NumPy lets a bound lie past the type's range.
        low = max(low, least(dtype)) if isinstance(low, int) else low
        high = min(high, greatest(dtype)) if isinstance(high, int) else high
    raised = volume if low is None else np.maximum(volume, low)
    return np.minimum(raised, raised if high is None else high, out=out)


def call_function(function: Callable[..., Any], arguments: Sequence[Any], options: Any) -> Any:
    """Implements __array_function__. Most of NumPy's functions end up in a method or a ufunc."""
    if function is np.where and len(arguments) == 3 and all(map(is_plain, arguments)):
        return where(*arguments)
    if function is np.count_nonzero and len(arguments) == 1 and not options:
        return count_nonzero(*arguments)
    if isinstance(out := options.get("out"), Resident) and function is not np.clip:
        options = {name: fetched(value) for name, value in options.items()}
        assign(out, ..., function(*map(fetched, arguments), **options))
        return out
    return np.empty(0).__array_function__(function, (np.ndarray,), arguments, options)


def fetching(name: str) -> Callable[..., Any]:
    """Makes a method of Volume that fetches the values, and calls the array's method `name`."""

    def method(self: Resident, *arguments: Any, **options: Any) -> Any:
        values = np.asarray(self)
        values.flags.writeable = False  # A change to a view of them would not reach the volume.
        return getattr(values, name)(*arguments, **options)

    method.__name__, method.__doc__ = name, f"Fetches the values, and gives their `{name}`."
    return method
