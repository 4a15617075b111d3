"""SciPy's functions that voxslab lacks. Each raises an error that says why, or what to use instead.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

CALLS_PYTHON = "a device cannot call its Python function; write a stencil for voxslab.Program"
FOURIER = "its input is a Fourier transform, and voxslab has no complex numbers"


def left_out(name: str, reason: str) -> Callable[..., NoReturn]:
    def refuse(*_arguments: object, **_options: object) -> NoReturn:
        raise NotImplementedError(f"voxslab.ndimage has no {name}: {reason}")

    refuse.__name__ = refuse.__qualname__ = name
    refuse.__doc__ = f"Raises NotImplementedError: {reason}."
    return refuse


distance_transform_bf = left_out("distance_transform_bf", "use distance_transform_edt or _cdt")
fourier_ellipsoid = left_out("fourier_ellipsoid", FOURIER)
fourier_gaussian = left_out("fourier_gaussian", FOURIER)
fourier_shift = left_out("fourier_shift", FOURIER)
fourier_uniform = left_out("fourier_uniform", FOURIER)
generic_filter = left_out("generic_filter", CALLS_PYTHON)
generic_filter1d = left_out("generic_filter1d", CALLS_PYTHON)
generic_gradient_magnitude = left_out("generic_gradient_magnitude", CALLS_PYTHON)
generic_laplace = left_out("generic_laplace", CALLS_PYTHON)
geometric_transform = left_out("geometric_transform", "use map_coordinates")
labeled_comprehension = left_out("labeled_comprehension", "use voxslab.measure")
vectorized_filter = left_out("vectorized_filter", CALLS_PYTHON)
watershed_ift = left_out("watershed_ift", "use the operation `watershed` of voxslab.filter")

__all__ = [
    "distance_transform_bf",
    "fourier_ellipsoid",
    "fourier_gaussian",
    "fourier_shift",
    "fourier_uniform",
    "generic_filter",
    "generic_filter1d",
    "generic_gradient_magnitude",
    "generic_laplace",
    "geometric_transform",
    "labeled_comprehension",
    "vectorized_filter",
    "watershed_ift",
]
