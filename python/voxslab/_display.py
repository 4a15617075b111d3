"""Shows a volume in a notebook."""

from __future__ import annotations

import os

import numpy as np

from ._arrays import xyz
from ._geometry import describe_geometry
from ._library import constant
from ._operations import Resident


def slices_as_png(volume: Resident) -> bytes | None:
    """A PNG of the three middle slices, or None for a volume that cannot be drawn."""
    import tempfile  # It is slow to import.

    voxels = volume._voxels
    if voxels.axes < 2 or voxels.fields["is_array"]:
        return None
    with tempfile.TemporaryDirectory() as folder, voxels.context._call() as call:
        path = os.path.join(folder, "slices.png")
        desc = call.describe(
            "picture_desc",
            geometry=describe_geometry(call, volume.geometry),
            annotations=constant("ANNOTATE_ORIENTATION"),
        )
        size = np.array(xyz(voxels.shape[: voxels.axes], 1), np.uint32)
        if call.value("picture_check_desc", desc, size):  # The geometry gives no orientation.
            desc.annotations = 0
        call("picture_save", voxels, path, desc)
        with open(path, "rb") as file:
            return file.read()
