# mypy: disable-error-code="import"
"""The periodic heat step in Devito: one OpenMP Operator, with autotuned blocks."""

from functools import partial
from typing import Any

import devito
import harness
import numpy as np
from harness import BATCH, RATE, Array, Stepper


def periodic_halo(u: Any, side: int) -> list[Any]:
    """Devito has no periodic grid, so equations copy each face into the opposite halo."""

    def face(axis: int, index: int) -> Any:
        indices = list(u.grid.dimensions)
        indices[axis] = index
        return u[(u.grid.stepping_dim, *indices)]

    pairs = ((-1, side - 1), (side, 0))
    return [devito.Eq(face(axis, to), face(axis, of)) for axis in range(3) for to, of in pairs]


def operator(first: Array, autotuning: str) -> Stepper:
    side = len(first)
    grid = devito.Grid(shape=first.shape, extent=(side - 1.0,) * 3, dtype=np.float32)
    u = devito.TimeFunction(name="u", grid=grid, time_order=1, space_order=2)
    update = devito.Eq(u.forward, u + RATE * u.laplace)
    heat = devito.Operator([*periodic_halo(u, side), update], subs=grid.spacing_map)

    threads = harness.cpu_threads()
    u.data[0] = first
    # The tuner spends a few time steps on each block shape, and stops when they run out.
    tuned = heat.arguments(time_M=1000, nthreads=threads, autotune=(autotuning, "destructive"))
    blocks = {name: size for name, size in tuned.items() if name.endswith("_blk0_size")}
    u.data[0] = first
    advance = partial(heat.apply, time_M=BATCH - 1, nthreads=threads, **blocks)
    return Stepper(advance, lambda: np.asarray(u.data[0]))


def main() -> None:
    args = harness.parse_arguments(__doc__)
    devito.configuration["language"] = "openmp"
    devito.configuration["log-level"] = "WARNING"
    autotuning = "aggressive" if args.tune else "basic"
    method = f"{harness.cpu_threads()} threads, {autotuning} autotuning"
    forms = {method: partial(operator, autotuning=autotuning)}
    harness.report("Devito", devito.__version__, "cpu", args.size, forms)


if __name__ == "__main__":
    main()
