"""Structuring elements, which are small and so stay NumPy's arrays."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

__all__ = ["generate_binary_structure"]


def generate_binary_structure(rank: int, connectivity: int) -> NDArray[np.bool_]:
    """A structuring element: the centre, and its neighbours along up to `connectivity` axes."""
    steps = np.count_nonzero(np.indices((3,) * max(rank, 0)) != 1, axis=0)
    return np.asarray(steps <= max(connectivity, 1))
