# mypy: disable-error-code="import"
"""`voxslab filter IN OUT gaussian:2 median:3` as a plain script. Usage: filter_nibabel.py IN OUT"""

import sys

import nibabel
import numpy as np
from scipy import ndimage

scan = nibabel.load(sys.argv[1])
values = ndimage.median_filter(ndimage.gaussian_filter(scan.get_fdata(dtype=np.float32), 2), 3)
nibabel.save(nibabel.Nifti1Image(values, scan.affine), sys.argv[2])
