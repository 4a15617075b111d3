# mypy: disable-error-code="import"
"""Fails unless two NIfTI files hold the same type and values. Usage: same_scans.py GOT WANT"""

import sys

import nibabel
import numpy as np
from harness import TOLERANCE

got, want = (np.asanyarray(nibabel.load(path).dataobj) for path in sys.argv[1:])
if (got.shape, got.dtype) != (want.shape, want.dtype):
    sys.exit(f"the results are {got.shape} {got.dtype} and {want.shape} {want.dtype}")
fault = abs(got - want).max()
if not fault <= TOLERANCE * np.ptp(want):
    sys.exit(f"the results differ by {fault:.3g}")
