"""Shows a volume in a notebook."""

from __future__ import annotations

import os

from ._geometry import describe_geometry
from ._library import constant
from ._operations import Resident


def slices_as_png(volume: Resident) -> bytes | None:
    """The slices through its middle, or None if it is no picture."""
    import tempfile  # It is slow to import.

    voxels, geometry = volume._voxels, volume.geometry
    if voxels.axes < 2 or voxels.fields["is_array"]:
        return None
    with tempfile.TemporaryDirectory() as folder, voxels.context._call() as call:
        path = os.path.join(folder, "slices.png")
        has_transform = geometry.affine is not None or geometry.rigid is not None
        desc = call.describe(
            "picture_desc",
            geometry=describe_geometry(call, geometry),
            annotations=constant("ANNOTATE_ORIENTATION") if has_transform else 0,
        )
        call("picture_save", voxels, path, desc)
        with open(path, "rb") as file:
            return file.read()
