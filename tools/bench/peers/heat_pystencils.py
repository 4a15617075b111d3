# mypy: disable-error-code="import"
"""The periodic heat step in pystencils: vectorised OpenMP kernels on aligned arrays."""

from functools import partial
from typing import Any

import harness
import numpy as np
import pystencils as ps
from harness import BATCH, RATE, Array, Stepper
from pystencils.alignedarray import aligned_zeros

INSIDE = (slice(1, -1),) * 3


def parallel_config() -> Any:
    config = ps.CreateKernelConfig(target=ps.Target.CurrentCPU, default_dtype="float32")
    config.cpu.openmp.enable = True
    config.cpu.openmp.num_threads = harness.cpu_threads()
    return config


def heat_kernel(like: Array, streaming: bool, rows: int | None) -> Any:
    u, out = ps.fields(u=like, out=like)
    around = u[-1, 0, 0] + u[1, 0, 0] + u[0, -1, 0] + u[0, 1, 0] + u[0, 0, -1] + u[0, 0, 1]
    config = parallel_config()
    config.cpu.vectorize.enable = True
    config.cpu.vectorize.assume_inner_stride_one = True
    config.cpu.vectorize.assume_aligned = True
    config.cpu.vectorize.use_nontemporal_stores = streaming
    if rows:
        config.cpu.loop_blocking = (rows, rows, None)
    update = ps.Assignment(out.center, u.center + RATE * (around - 6 * u.center))
    return ps.create_kernel(update, config).compile()


def copy_kernel() -> Any:
    """Fills ghost layers on all cores, where pystencils' own periodic functor would use one."""
    face, ghost = ps.fields("face, ghost: float32[2D]")
    return ps.create_kernel(ps.Assignment(ghost.center, face.center), parallel_config()).compile()


def kernels(first: Array, streaming: bool, rows: int | None) -> Stepper:
    shape = tuple(length + 2 for length in first.shape)
    # The offset aligns the first voxel after each row's ghost.
    u, spare = (aligned_zeros(shape, 64, byte_offset=4, dtype=np.float32) for _ in range(2))
    u[INSIDE] = first
    heat, copy = heat_kernel(u, streaming, rows), copy_kernel()

    def advance() -> None:
        for source, target in [(u, spare), (spare, u)] * (BATCH // 2):
            for axis in range(3):
                layers = np.moveaxis(source, axis, 0)
                copy(ghost=layers[0], face=layers[-2])
                copy(ghost=layers[-1], face=layers[1])
            heat(u=source, out=target)

    return Stepper(advance, lambda: u[INSIDE])


def main() -> None:
    args = harness.parse_arguments(__doc__)
    forms = {}
    for rows in (None, 16, 32, 64) if args.tune else (None, 32):
        for streaming in (True, False):
            blocks = f"blocks of {rows}" if rows else "no blocks"
            stores = "streaming stores" if streaming else "plain stores"
            method = f"{harness.cpu_threads()} threads, {blocks}, {stores}"
            forms[method] = partial(kernels, streaming=streaming, rows=rows)
    harness.report("pystencils", ps.__version__, "cpu", args.size, forms)


if __name__ == "__main__":
    main()
