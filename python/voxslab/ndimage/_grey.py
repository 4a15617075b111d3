"""Grey morphology. Sums and differences of integers wrap round."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._arithmetic import compute
from .._arrays import stored_dtype
from .._operations import context_of
from .._volume import Array, Volume
from .._voxels import for_reading
from ._arguments import Axes, Modes, Output, as_input, as_output, scratch
from ._extremes import extreme
from ._windows import Origins, Sizes, holds, only_array, warn_of_unused_size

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

STEPS = {"open": ("erode", "dilate"), "close": ("dilate", "erode")}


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
        dtype = stored_dtype(self.source.dtype)
        is_plain = structure is None and (dtype.kind == "f" or holds(dtype, cval))
        # SciPy stores bools as bytes, so a sum or a `cval` above 1 survives into the next step.
        self.between = np.dtype(np.uint8) if dtype.kind == "b" and not is_plain else dtype
        # One operation of the library can do all steps, unless SciPy casts between them.
        self.is_whole = is_plain and dtype.kind != "b" and dtype == stored_dtype(self.out.dtype)

    def scratch(self, dtype: DTypeLike) -> Array:
        return scratch(self.source, dtype, self.out)

    def upload(self) -> None:
        """Moves the source to the device, so that several steps need only one transfer."""
        if isinstance(self.source, np.ndarray) and self.source.size:
            self.source = Volume(for_reading(context_of([self.out]), self.source))

    def run(self, name: str, out: Array) -> Array:
        if self.is_whole or name not in STEPS:
            return extreme(name, self.source, out, *self.window)
        first, second = STEPS[name]
        return extreme(second, self.run(first, self.scratch(self.between)), out, *self.window)

    def envelopes(self) -> tuple[Array, Array]:
        """The dilation in the source's type, and the erosion in the output's."""
        self.upload()
        upper = self.run("dilate", self.scratch(self.source.dtype))
        return upper, self.run("erode", self.scratch(self.out.dtype))

    def tophat(self, is_white: bool) -> Array:
        if self.is_whole:
            return self.run("tophat" if is_white else "bottomhat", self.out)
        self.upload()
        base = self.run("open" if is_white else "close", self.scratch(self.out.dtype))
        name = "not_equal" if self.source.dtype.kind == base.dtype.kind == "b" else "subtract"
        high, low = (self.source, base) if is_white else (base, self.source)
        return combine(name, high, low, self.out)


def combine(name: str, a: Array, b: Array, out: Array) -> Array:
    """Runs a ufunc on the device, after letting NumPy refuse an `out` of the wrong kind."""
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
    return work.run("erode", work.out)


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
    return work.run("dilate", work.out)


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
    """Erosion and then dilation, which removes bright features smaller than the window."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.run("open", work.out)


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
    """Dilation and then erosion, which fills dark features smaller than the window."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.run("close", work.out)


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
    if work.is_whole:
        return work.run("range", work.out)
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
    """The input minus its opening, which leaves small bright features without the background."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.tophat(is_white=True)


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
    """The closing minus the input, which shows small dark features as bright ones."""
    work = Morphology(input, output, size, footprint, structure, mode, cval, origin, axes)
    return work.tophat(is_white=False)
