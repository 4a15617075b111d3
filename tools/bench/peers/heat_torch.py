# mypy: disable-error-code="import"
"""The periodic heat step under torch.compile, which makes one Triton kernel of it."""

import sys
from functools import partial

import harness
import torch
from harness import BATCH, Array, Stepper


def step(u: Array) -> Array:
    return harness.rolled_step(u, torch.roll)


def compiled(first: Array, mode: str) -> Stepper:
    torch.compiler.reset()
    fast_step = torch.compile(step, mode=mode, fullgraph=True, dynamic=False)
    u = torch.from_numpy(first).to("cuda")

    def advance() -> None:
        nonlocal u
        for _ in range(BATCH):
            u = fast_step(u)

    return Stepper(advance, lambda: u.cpu().numpy(), torch.cuda.synchronize)


def main() -> None:
    args = harness.parse_arguments(__doc__)
    if not torch.cuda.is_available():
        sys.exit("torch finds no GPU")
    # CUDA graphs would copy the input at each step, and launches cost little at this size.
    modes = ["default", "max-autotune-no-cudagraphs"] if args.tune else ["default"]
    forms = {f"roll, mode {mode}": partial(compiled, mode=mode) for mode in modes}
    device = torch.cuda.get_device_name()
    harness.report("torch.compile", str(torch.__version__), device, args.size, forms)


if __name__ == "__main__":
    main()
