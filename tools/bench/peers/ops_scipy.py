# mypy: disable-error-code="import"
"""The built-in operations in scipy.ndimage and NumPy."""

import numpy as np
import ops_harness
import scipy
from scipy import ndimage


def main() -> None:
    args = ops_harness.parse_arguments(__doc__)
    u = ops_harness.random_volume(args.size)
    forms = ops_harness.ndimage_forms(np, ndimage, u, np.empty_like(u), lambda: None)
    peer = {"name": "SciPy", "version": scipy.__version__, "device": "cpu"}
    ops_harness.report(peer, ops_harness.selected(forms, args), u, np.asarray)


if __name__ == "__main__":
    main()
