"""Runs NumPy's ufuncs on the device, for arrays, Volumes and scalars, with NumPy's result types."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import stored_dtype, type_number
from ._operations import Operand, Resident, apply
from ._voxels import Voxels

BOOL = np.dtype(bool)
COMPARISONS = {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
FUNCTIONS = COMPARISONS | {
    *("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "power", "square"),
    *("positive", "negative", "absolute", "sign", "minimum", "maximum", "fmin", "fmax"),
    *("logical_and", "logical_or", "logical_xor", "logical_not", "isnan", "isinf", "isfinite"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift"),
    *("floor", "ceil", "trunc", "rint", "sqrt", "exp", "log", "log2", "log10"),
    *("sin", "cos", "hypot"),
}


def cast(source: Any, out: Operand) -> None:
    """`out[...] = source`: reals truncate, integers wrap, and what is not zero is True."""
    value = source if isinstance(source, Resident) else np.asarray(source)
    # A scalar is cast to the result's type on the host, so that a Python float needs no fp64.
    evaluate("positive", [value], dtype_of(out if is_scalar(value) else value), out)


def compute(name: str, a: Any, b: Any, out: Operand) -> None:
    """`numpy.NAME(a, b, out=out, casting="unsafe")`, where b is None for a unary function."""
    ufunc = getattr(np, name)
    operands = [a] if b is None else [a, b]
    if name.startswith("logical"):
        operands = [bool(o) if is_scalar(o) else o for o in operands]
    if name in COMPARISONS and is_whole(a) and is_whole(b):
        compare_integers(ufunc, operands, out)
    else:
        stand_ins = [stand_in(o) for o in operands]
        result = ufunc(*stand_ins).dtype
        dtype = np.result_type(*stand_ins) if result == BOOL else result
        evaluate(ufunc.__name__, operands, dtype, out)


def evaluate(name: str, operands: Sequence[Any], dtype: DTypeLike, out: Operand) -> None:
    """Computes the ufunc `name` in `dtype`. Each operand is a scalar or has the size of `out`."""
    stored = stored_dtype(dtype)
    scalars = [np.asarray(o).astype(stored) if is_scalar(o) else None for o in operands]
    source, *inputs = [o for o in operands if not is_scalar(o)] or [out]
    if isinstance(out, Resident) or out.size:
        options = {"expression": name, "type": type_number(stored), "scalars": scalars}
        apply("compute", source, out, inputs, **options)


def compare_integers(ufunc: np.ufunc, operands: Sequence[Any], out: Operand) -> None:
    """Compares integers exactly, even if no one type can hold both operands."""
    numbers = [int(o) if is_scalar(o) else 0 for o in operands]
    dtype = np.result_type(BOOL, *(dtype_of(o) for o in operands if not is_scalar(o)))
    if dtype.kind == "f":
        compare_across_signs(ufunc, operands, out)
    elif all(least(dtype) <= number <= greatest(dtype) for number in numbers):
        evaluate(ufunc.__name__, operands, dtype, out)
    else:
        # The scalar is out of the type's range, so all voxels compare alike. The volume stays an
        # operand so that the result gets its geometry.
        outcome = bool(ufunc(*(np.array(number, object) for number in numbers)))
        volume = next((o for o in operands if not is_scalar(o)), 0)
        evaluate("where", [volume, outcome, outcome], dtype, out)


def compare_across_signs(ufunc: np.ufunc, operands: Sequence[Any], out: Operand) -> None:
    """Compares uint64 with a signed type, which NumPy would otherwise promote to float64."""
    signed = next(o for o in operands if dtype_of(o).kind == "i")

    def like_signed(dtype: DTypeLike) -> Operand:
        is_resident = isinstance(signed, Resident)
        return blank(signed, dtype) if is_resident else np.empty(signed.shape, dtype)

    bits, is_negative = like_signed(np.uint64), like_signed(BOOL)
    cast(signed, bits)
    compute("less", signed, 0, is_negative)
    evaluate(ufunc.__name__, [bits if o is signed else o for o in operands], np.uint64, out)
    if_negative = ufunc(*(-1 if o is signed else 0 for o in operands))
    evaluate("where", [is_negative, if_negative, out], dtype_of(out), out)


def converted(source: Resident, dtype: DTypeLike) -> Resident:
    """The source as `dtype`: the source itself if it has that type, or else a copy."""
    if source._voxels.dtype == dtype:
        return source
    result = blank(source, dtype)
    cast(source, result)
    return result


def computed(name: str, a: Resident, b: Any = None, dtype: DTypeLike | None = None) -> Resident:
    """As `compute`, into a new volume like `a`, which by default also has the type of `a`."""
    result = blank(a, dtype)
    compute(name, a, b, result)
    return result


def blank(
    like: Resident,
    dtype: DTypeLike | None = None,
    shape: Sequence[int] | None = None,
    axes: int | None = None,
) -> Resident:
    """A new volume of zeros, with the class and context of `like`, and by default its type and
    shape.
    """
    voxels = like._voxels
    if shape is None:
        shape, axes = voxels.shape, voxels.axes
    dtype = voxels.dtype if dtype is None else dtype
    return type(like)(Voxels(voxels.context, shape, dtype, axes).create())


def least(dtype: np.dtype[Any]) -> int:
    return 0 if dtype == BOOL else np.iinfo(dtype).min


def greatest(dtype: np.dtype[Any]) -> int:
    return 1 if dtype == BOOL else np.iinfo(dtype).max


def is_scalar(operand: Any) -> bool:
    return not isinstance(operand, Resident) and np.ndim(operand) == 0


def is_whole(operand: Any) -> bool:
    return isinstance(operand, int) or dtype_of(operand).kind in "biu"


def dtype_of(operand: Any) -> np.dtype[Any]:
    return operand._voxels.dtype if isinstance(operand, Resident) else np.asarray(operand).dtype


def shape_of(operand: Any) -> tuple[int, ...]:
    return operand._voxels.shape if isinstance(operand, Resident) else np.shape(operand)


def stand_in(operand: Any) -> Any:
    """An empty array, or the scalar itself, that NumPy's type promotion treats as it would
    `operand`.
    """
    return operand if is_scalar(operand) else np.empty(0, dtype_of(operand))
