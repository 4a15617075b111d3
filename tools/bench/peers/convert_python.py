# mypy: disable-error-code="import, no-untyped-call"
"""`voxslab convert` with NumPy, nibabel and tifffile.

convert_python.py convert IN OUT        prints the seconds, without starting and importing
convert_python.py digest FILE           prints a checksum of the type, shape and values
convert_python.py make OUT.npy TYPE MB  writes a scan: a noisy ball on a background of zeros
"""

import sys
import time
import zlib
from typing import Any

import nibabel
import numpy as np
import tifffile

SIDE = 512


def load(path: str) -> Any:
    if path.endswith(".npy"):
        return np.load(path)
    if path.endswith(".tif"):
        return tifffile.imread(path)
    return np.asanyarray(nibabel.load(path).dataobj).T


def convert(source: str, target: str) -> None:
    start = time.perf_counter()
    array = load(source)
    if target.endswith(".npy"):
        np.save(target, array)
    elif target.endswith(".tif"):
        tifffile.imwrite(target, array)
    else:
        nibabel.save(nibabel.Nifti1Image(array.T, np.eye(4)), target)
    print(time.perf_counter() - start)


def digest(path: str) -> None:
    array = np.ascontiguousarray(load(path))
    print(array.dtype.name, array.shape, zlib.crc32(array.data))


def make(path: str, dtype: str, megabytes: str) -> None:
    nz = int(megabytes) * 2**20 // (SIDE * SIDE * np.dtype(dtype).itemsize)
    array = np.lib.format.open_memmap(path, "w+", dtype, (nz, SIDE, SIDE))
    random = np.random.default_rng(1)
    across = np.linspace(-1, 1, SIDE)
    for index, z in enumerate(np.linspace(-1, 1, nz)):
        square = across**2 + across[:, None] ** 2 + z**2
        tissue = 1000 + 500 * np.cos(20 * square) + random.normal(0, 20, square.shape)
        array[index] = np.where(square < 1, tissue, 0)


if __name__ == "__main__":
    commands: dict[str, Any] = {"convert": convert, "digest": digest, "make": make}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])
