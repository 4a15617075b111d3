"""NumPy's functions on the device, for arrays, Volumes and scalars. NumPy chooses the types."""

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


def cast(source: Any, out: Operand) -> None:
    """`out[...] = source`: reals truncate, integers wrap, and what is not zero is True."""
    value = source if isinstance(source, Resident) else np.asarray(source)
    if is_scalar(value):  # So that a Python float needs no fp64.
        value = np.asarray(value).astype(dtype_of(out))
    evaluate("positive", [value], dtype_of(value), out)


def compute(name: str, a: Any, b: Any, out: Operand) -> None:
    """`numpy.NAME(a, b, out=out, casting="unsafe")`, where b is None for a unary function."""
    operands = [a] if b is None else [a, b]
    ufunc = getattr(np, name)
    if ufunc.__name__.startswith("logical"):
        operands = [bool(o) if is_scalar(o) else o for o in operands]
    dtype = loop_types(ufunc, operands)[0]
    if ufunc.__name__ in COMPARISONS and is_whole(a) and is_whole(b):
        compare_integers(ufunc, operands, out)
    else:
        evaluate(ufunc.__name__.removeprefix("true_"), operands, dtype, out)


def compare_integers(ufunc: np.ufunc, operands: Sequence[Any], out: Operand) -> None:
    """Exactly, also where no type holds both."""
    numbers = [int(o) if is_scalar(o) else 0 for o in operands]
    types = [dtype_of(o) for o in operands if not is_scalar(o)]
    dtype = np.result_type(np.uint8 if BOOL in types or not types else types[0], *types)
    if dtype.kind == "f":
        compare_across_signs(ufunc, operands, out)
    elif all(np.iinfo(dtype).min <= number <= np.iinfo(dtype).max for number in numbers):
        evaluate(ufunc.__name__, operands, dtype, out)
    else:  # Every voxel compares as 0 does.
        cast(bool(ufunc(*(np.array(number, object) for number in numbers))), out)


def compare_across_signs(ufunc: np.ufunc, operands: Sequence[Any], out: Operand) -> None:
    """Of uint64 and a signed type."""
    signed = next(o for o in operands if dtype_of(o).kind == "i")
    bits, is_negative = room_like(signed, np.uint64), room_like(signed, BOOL)
    cast(signed, bits)
    compute("less", signed, 0, is_negative)
    evaluate(ufunc.__name__, [bits if o is signed else o for o in operands], dtype_of(bits), out)
    if_negative = ufunc(*(-1 if o is signed else 0 for o in operands))
    evaluate("where", [is_negative, if_negative, out], dtype_of(out), out)


def room_like(operand: Operand, dtype: DTypeLike) -> Operand:
    if not isinstance(operand, Resident):
        return np.empty(operand.shape, dtype)
    like = operand._voxels
    return Resident(Voxels(like.context, like.shape, dtype, like.axes).create())


def is_whole(operand: Any) -> bool:
    return isinstance(operand, int) or dtype_of(operand).kind in "biu"


def is_scalar(operand: Any) -> bool:
    return not isinstance(operand, Resident) and np.ndim(operand) == 0


def dtype_of(operand: Any) -> np.dtype[Any]:
    return operand._voxels.dtype if isinstance(operand, Resident) else np.asarray(operand).dtype


def stand_in(operand: Any) -> Any:
    """Something without voxels to which NumPy gives the same part in choosing a type."""
    return operand if is_scalar(operand) else np.empty(0, dtype_of(operand))


def loop_types(ufunc: np.ufunc, operands: Sequence[Any]) -> tuple[np.dtype[Any], np.dtype[Any]]:
    """The type in which NumPy would compute, and that of its result. It raises NumPy's errors."""
    stand_ins = [stand_in(o) for o in operands]
    result = np.asarray(ufunc(*stand_ins)).dtype
    return (np.result_type(*stand_ins) if result == BOOL else result), result


def evaluate(name: str, operands: Sequence[Any], dtype: np.dtype[Any], out: Operand) -> None:
    """Computes in `dtype`. An operand is a scalar, or has the shape of `out`."""
    dtype = stored_dtype(dtype)
    scalars = [np.asarray(o).astype(dtype) if is_scalar(o) else None for o in operands]
    source, *inputs = [o for o in operands if not is_scalar(o)] or [out]
    if isinstance(out, Resident) or out.size:
        options = {"expression": name, "type": type_number(dtype), "scalars": scalars}
        apply("compute", source, out, inputs, **options)
