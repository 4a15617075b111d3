"""The passes of the library's operation "weighted-sum", which sums and casts as SciPy does."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arithmetic import cast
from .._arrays import xyz
from .._library import constant, struct
from .._volume import Array
from ._arguments import check_real, rule, run

Weights = NDArray[np.float64]

MOST_REACH = 2**20  # The library has the real limit. This only keeps weights from filling memory.


class Pass(NamedTuple):
    """A vxs_sum_pass, with NumPy's axes."""

    kind: str
    weights: Weights | None
    shape: Sequence[int]
    origins: Sequence[int]
    mode: str
    convolve: bool = False


def as_weights(value: ArrayLike) -> Weights:
    weights = np.asarray(value)
    if weights.dtype.kind == "c":
        check_real(weights.dtype, "weights")
    return np.asarray(weights, np.float64, order="C")


def as_origin(origin: int, side: int) -> int:
    """Checks an origin. A convolution has the same limits, as it mirrors both weights and origin.
    """
    if not 0 <= side // 2 + origin < side:
        raise ValueError(f"Invalid origin {origin}; it must keep the voxel among {side} weights")
    return operator.index(origin)


def line(
    ndim: int, axis: int, weights: Weights | int, mode: str, origin: int = 0, flips: bool = False
) -> Pass:
    """A pass along one axis. If `weights` is an int, the pass is the mean of that many voxels."""
    shape, origins = [1] * ndim, [0] * ndim
    shape[axis] = weights if isinstance(weights, int) else len(weights)
    origins[axis] = as_origin(origin, shape[axis])
    if isinstance(weights, int):
        return Pass("MEAN", None, shape, origins, mode)
    return Pass("LINE", weights, shape, origins, mode, flips)


def gaussian(sigma: float, order: int, truncate: float, radius: int | None) -> Weights:
    """A Gaussian or its derivative, to convolve with.

    The last bit of a weight decides whether a flat 100 stays 100 or is truncated to 99. It depends
    on NumPy's own exp, sum and dot, which vary with the processor, so the library cannot supply it.
    """
    usual = int(truncate * float(sigma) + 0.5)
    reach: Any = usual if radius is None else radius
    if not isinstance(reach, Integral) or reach < 0:
        raise ValueError("Radius must be a nonnegative integer.")
    if order < 0:
        raise ValueError("order must be non-negative")
    if int(reach) > MOST_REACH:
        raise NotImplementedError(f"sigma or radius is too large: the weights would reach {reach}")
    return gaussian_weights(sigma * sigma, order, int(reach))


@lru_cache(16, typed=True)
def gaussian_weights(variance: float, order: int, reach: int) -> Weights:
    offsets = np.arange(-reach, reach + 1)
    weights: Weights = np.exp(np.square(offsets) * (-0.5 / variance), dtype=np.float64)
    weights /= weights.sum()
    if order == 0:
        return weights
    # The derivative of p(x) times the Gaussian has p' - x p / variance in place of p.
    powers = np.arange(order + 1)
    derive = np.eye(order + 1, k=1) * powers - np.eye(order + 1, k=-1) / variance
    polynomial = (powers == 0).astype(np.float64)
    for _ in range(order):
        polynomial = derive.dot(polynomial)
    weights *= np.vander(offsets.astype(np.float64), order + 1, increasing=True).dot(polynomial)
    return weights


def weigh(
    source: Array,
    out: Array,
    terms: Sequence[Sequence[Pass]],
    cval: float,
    limited: str,
    join: str = "SUM",
) -> Array:
    """Applies each term's passes to the source, and joins the terms. With no passes, it copies."""
    passes = [(each, i == 0) for term in terms for i, each in enumerate(term)]
    if not passes:
        if out.size:
            cast(source, out)
        return out
    for name, array in (("input", source), ("output", out)):
        if array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8):
            raise RuntimeError(f"array type {array.dtype} of {name} not supported")
    if isinstance(cval, (complex, np.complexfloating)):
        raise TypeError("cval must be a real number, and not complex")
    sums = (struct("sum_pass") * len(passes))()
    for to, (each, begin_term) in zip(sums, passes):
        if each.weights is not None:
            to.weights = each.weights.__array_interface__["data"][0]
        to.kind, to.boundary = constant(f"SUM_{each.kind}"), rule(each.mode)
        to.size, to.origin = xyz(each.shape, 1), xyz(each.origins, 0)
        to.convolve, to.begin_term = each.convolve, begin_term
        if max(each.shape, default=1) > 2 * MOST_REACH + 1:
            raise NotImplementedError(f"{limited} is too large: it has the shape {each.shape}")
    return run(
        "weighted-sum",
        source,
        out,
        limited=limited,
        sums=sums[0],
        count=len(sums),
        method=constant(f"TERMS_{join}"),
        boundary_value=cval,
    )
