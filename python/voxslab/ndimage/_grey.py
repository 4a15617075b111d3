"""Grey morphology. Its differences are NumPy's, which wrap round where the library's saturate."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._arithmetic import compute
from .._operations import context_of
from .._volume import Array, Volume
from .._voxels import for_reading
from ._arguments import Axes, Modes, Output, as_input, as_output
from ._extremes import extreme
from ._windows import Origins, Sizes, only_array, scratch, warn_of_unused_size

__all__ = [
    "black_tophat",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "morphological_gradient",
    "morphological_laplace",
    "white_tophat",
]


class Morphology:
    """The arguments of one call, for each of its steps."""

    def __init__(
        self,
        input: ArrayLike,
        output: Output,
        size: Sizes,
        footprint: ArrayLike | None,
        structure: ArrayLike | None,
        mode: Modes,
        cval: float,
        origin: Origins,
        axes: Axes,
    ) -> None:
        if size is None and footprint is None and structure is None:
            raise ValueError("size, footprint, or structure must be specified")
        warn_of_unused_size(size, footprint)
        self.source = as_input(input)
        self.out = as_output(output, self.source)
        self.window = (size, footprint, structure, mode, cval, origin, axes)
        # SciPy's bools are bytes, which keep a sum or a `cval` from one step to the next.
        is_byte = self.source.dtype.kind == "b" and (structure is not None or cval not in (0, 1))
        self.between = np.dtype(np.uint8) if is_byte else self.source.dtype

    def scratch(self, dtype: DTypeLike) -> Array:
        return scratch(self.source, dtype, context_of([self.source, self.out]))

    def upload(self) -> None:
        """Spares a source that is read several times all but one transfer."""
        if isinstance(self.source, np.ndarray) and self.source.size:
            self.source = Volume(for_reading(context_of([self.out]), self.source))

    def run(self, out: Array, *names: str) -> Array:
        values = self.source
        for name in names[:-1]:
            values = extreme(name, values, self.scratch(self.between), *self.window)
        return extreme(names[-1], values, out, *self.window)

    def envelopes(self) -> tuple[Array, Array]:
        """The dilation in the source's type, and the erosion in the output's."""
        self.upload()
        upper = self.run(self.scratch(self.source.dtype), "dilate")
        return upper, self.run(self.scratch(self.out.dtype), "erode")

    def tophat(self, first: str, second: str) -> Array:
        self.upload()
        base = self.run(self.scratch(self.out.dtype), first, second)
        name = "not_equal" if self.source.dtype.kind == base.dtype.kind == "b" else "subtract"
        high, low = (self.source, base) if first == "erode" else (base, self.source)
        return combine(name, high, low, self.out)


def combine(name: str, a: Array, b: Array, out: Array) -> Array:
    """A ufunc of NumPy, with its refusal of a result that `out` is the wrong kind for."""
    getattr(np, name)(*(np.empty(0, operand.dtype) for operand in (a, b, out)))
    if out.size:
        compute(name, a, b, out)
    return out


def grey_erosion(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least value in a window, after subtracting the heights in `structure`."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.run(work.out, "erode")


def grey_dilation(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest value in the mirrored window, after adding the heights in `structure`."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.run(work.out, "dilate")


def grey_opening(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Erosion and then dilation, which removes bright things that the window does not fit in."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.run(work.out, "erode", "dilate")


def grey_closing(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Dilation and then erosion, which fills dark gaps that the window does not fit in."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.run(work.out, "dilate", "erode")


def morphological_gradient(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation minus the erosion."""
    output = only_array(output)
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return combine("subtract", *work.envelopes(), work.out)


def morphological_laplace(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation plus the erosion, minus twice the input."""
    output = only_array(output)
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    upper, total = work.envelopes()
    combine("add", upper, total, total)
    combine("subtract", total, work.source, total)
    return combine("subtract", total, work.source, work.out)


def white_tophat(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The input minus its opening: small bright things without their background."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.tophat("erode", "dilate")


def black_tophat(
    input: ArrayLike,
    size: Sizes = None,
    footprint: ArrayLike | None = None,
    structure: ArrayLike | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origins = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The closing minus the input: small dark things, as bright ones."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.tophat("dilate", "erode")
