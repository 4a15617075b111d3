# mypy: disable-error-code="import"
"""The periodic heat step in JAX: the time loop inside jit, with the input donated."""

import sys
from collections.abc import Callable
from functools import partial

import harness
import jax
import jax.numpy as jnp
import numpy as np
from harness import BATCH, RATE, Array, Stepper

Step = Callable[[Array], Array]


def rolled(u: Array) -> Array:
    return harness.rolled_step(u, jnp.roll)


def padded(u: Array) -> Array:
    p, mid = jnp.pad(u, 1, mode="wrap"), slice(1, -1)
    around = p[:-2, mid, mid] + p[2:, mid, mid] + p[mid, :-2, mid] + p[mid, 2:, mid]
    return u + RATE * (around + p[mid, mid, :-2] + p[mid, mid, 2:] - 6 * u)


def singly(step: Step, u: Array) -> Array:
    return jax.lax.fori_loop(0, BATCH, lambda _, v: step(v), u)


def in_pairs(step: Step, u: Array) -> Array:
    """Two steps end in the buffer where they began, which spares XLA a copy in each iteration."""
    barrier = jax.lax.optimization_barrier
    return jax.lax.fori_loop(0, BATCH // 2, lambda _, v: step(barrier(step(v))), u)


def jitted(first: Array, loop: Callable[[Step, Array], Array], step: Step) -> Stepper:
    batch = jax.jit(partial(loop, step), donate_argnums=0)
    u = jnp.array(first)

    def advance() -> None:
        nonlocal u
        u = batch(u)

    return Stepper(advance, lambda: np.asarray(u), lambda: u.block_until_ready())


FORMS = {
    "roll, two steps a turn": partial(jitted, loop=in_pairs, step=rolled),
    "roll": partial(jitted, loop=singly, step=rolled),
    "pad": partial(jitted, loop=singly, step=padded),
}


def main() -> None:
    args = harness.parse_arguments(__doc__)
    if jax.default_backend() != "gpu":
        sys.exit("JAX finds no GPU")
    harness.report("JAX", jax.__version__, jax.devices()[0].device_kind, args.size, FORMS)


if __name__ == "__main__":
    main()
