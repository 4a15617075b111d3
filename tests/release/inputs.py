"""The files that the pinned commands read. They do not depend on NumPy's random generators."""

import shutil
from pathlib import Path

import numpy as np
from harness import ROOT

SCAN_HEADER = """NRRD0004
type: short
dimension: 3
sizes: 13 10 6
endian: little
encoding: raw
space: right-anterior-superior
space directions: (0.5,0,0) (0,0,1) (0,-2,0)
space origin: (10,-20,30)
space units: "mm" "mm" "mm"

"""


def noise(shape):
    """Multiples of 1/256 from -40 to 280, so that stores both round and saturate."""
    bits = np.arange(1, np.prod(shape) + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)
    bits = (bits ^ bits >> 15) * np.uint32(0x85EBCA6B)
    return ((bits >> 8) % (320 * 256) / 256 - 40).astype("<f4").reshape(shape)


def write_inputs():
    # Those in programs/ come last, since they include the release's text of examples that changed.
    programs = Path(__file__).with_name("programs")
    for program in [*(ROOT / "examples").glob("*.cl"), *programs.glob("*.cl")]:
        shutil.copy(program, ".")
    np.save("noise.npy", noise((23, 13, 19)))
    np.save("tall.npy", noise((160, 13, 19)))
    np.save("flat.npy", noise((13, 19)))
    np.save("movie.npy", noise((2, 4, 5, 7, 3)).clip(0, 255).astype("u1"))
    np.save("labels.npy", (noise((3, 5, 7)) * 256).astype("<i4") * 4099)
    np.save("weights.npy", noise((2, 3, 2)) / 1024)
    Path("cut.npy").write_bytes(Path("noise.npy").read_bytes()[:-5])
    scan = (noise((6, 10, 13)) * 12).astype("<i2").tobytes()
    Path("scan.nrrd").write_bytes(SCAN_HEADER.encode() + scan)
