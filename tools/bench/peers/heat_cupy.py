# mypy: disable-error-code="import"
"""The periodic heat step in CuPy: as an ElementwiseKernel, and with ndimage.correlate."""

from collections.abc import Callable

import cupy
import harness
import numpy as np
from cupyx.scipy import ndimage
from harness import BATCH, RATE, Array, Stepper

# `i` is CuPy's index of the element.
BODY = """
    const int at = i, row = SIDE, plane = SIDE * SIDE, last = SIDE - 1;
    const int x = at % row, y = at / row % row, z = at / plane;
    const float around = u[x == 0 ? at + last : at - 1] + u[x == last ? at - last : at + 1]
        + u[y == 0 ? at + last * row : at - row] + u[y == last ? at - last * row : at + row]
        + u[z == 0 ? at + last * plane : at - plane] + u[z == last ? at - last * plane : at + plane];
    stepped = u[at] + rate * (around - 6.0f * u[at])
"""


def alternating(first: Array, step: Callable[[Array, Array], object]) -> Stepper:
    u = cupy.asarray(first)
    spare = cupy.empty_like(u)

    def advance() -> None:
        for _ in range(BATCH // 2):
            step(u, spare)
            step(spare, u)

    return Stepper(advance, u.get, cupy.cuda.Device().synchronize)


def elementwise(first: Array) -> Stepper:
    body = BODY.replace("SIDE", str(len(first)))
    kernel = cupy.ElementwiseKernel("raw float32 u, float32 rate", "float32 stepped", body, "heat")
    return alternating(first, lambda u, out: kernel(u.ravel(), np.float32(RATE), out.ravel()))


def correlate(first: Array) -> Stepper:
    star = np.zeros((3, 3, 3), np.float32)
    star[1, 1, :] = star[1, :, 1] = star[:, 1, 1] = RATE
    star[1, 1, 1] = 1 - 6 * RATE
    weights = cupy.asarray(star)
    return alternating(first, lambda u, out: ndimage.correlate(u, weights, output=out, mode="wrap"))


def main() -> None:
    args = harness.parse_arguments(__doc__)
    device = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
    forms = {"ElementwiseKernel": elementwise, "ndimage.correlate": correlate}
    harness.report("CuPy", cupy.__version__, device, args.size, forms)


if __name__ == "__main__":
    main()
