"""The pinned commands. Each case is a few lines, which run in one folder with inputs.py's files.

A line that has a number and a colon in front must end with that exit status. Volumes are small and
most cases share their kernels, because the time goes into compiling.
"""

HEAT = "run heat.cl --size 24x20x16"
DIFFUSE = "run diffuse.cl --in u=scan.nrrd --set edge=900"
SEQUENCE = "run sequence.cl --in u=noise.npy --set weights=0.25,0.5,0.125 --set shift=-2"
FIVE = "run rules.cl --steps 3" + "".join(f" --in {v}=noise.npy --out {v}={v}.npy" for v in "abcde")
RULES = (
    f"{FIVE} --boundary nearest --boundary a=reflect --boundary c=mirror"
    " --boundary d=wrap,constant,mirror --boundary e=constant:2.5"
)
TYPES = f"{FIVE} --store b=float16 --store c=uint8 --store d=uint16 --store e=int16"
SAMPLE_TYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
MATRIX = "1,0.25,0,-1,0,0.75,0.125,2,0.0625,0,1,-0.5"


def filtered(*chains, source="noise.npy"):
    return [f"filter {source} out{i}.npy {chain}" for i, chain in enumerate(chains)]


# These use only what every device rounds alike: copies, integers, +, - and *.
EXACT = {
    "run-heat": [f"{HEAT} --steps 9 --out u=u.npy --profile"],
    "run-init-alone": [f"{HEAT} --steps 0 --out u=u.npy"],
    "run-scalar": [f"{HEAT} --steps 4 --set rate=0.125 --out u=u.raw --no-tune"],
    "run-direct": [f"{HEAT} --steps 9 --out u=u.npy --schedule direct"],
    "run-vector": [f"{HEAT} --steps 9 --out u=u.npy --schedule vector"],
    "run-fused": [f"{HEAT} --steps 9 --out u=u.npy --fuse 4"],
    "run-strip": [f"{HEAT} --steps 9 --out u=u.npy --storage strip"],
    "run-tiled": [f"{HEAT} --steps 9 --out u=u.npy --storage image --max-image 64"],
    "run-split": [f"{HEAT} --steps 9 --out u=u.npy --storage buffer --max-alloc 16K --watch u"],
    "run-streamed": ["run heat.cl --size 24x20x96 --steps 9 --out u=u.npy --max-memory 128K"],
    "run-one-voxel": ["run heat.cl --size 1 --steps 2 --out u=u.npy"],
    "run-gray-scott": ["run gray_scott.cl --size 24x20x22 --steps 6 --out u=u.npy --out v=v.npy"],
    "run-boundaries": [RULES],
    "run-boundaries-split": [f"{RULES} --storage buffer --max-alloc 12K"],
    "run-stored-types": [TYPES],
    "run-stored-types-in-images": [f"{TYPES} --storage image --type int16"],
    "run-sequence": [f"{SEQUENCE} --steps 3 --out u=u.npy --out pair=pair.npy --watch pair"],
    "run-chosen-sequence": [
        f"{SEQUENCE} --steps 2 --kernel gather,blur*3,gather --set gain=2,-1 --set offset=7"
        + " --out pair=pair.npy --type float64"
    ],
    "run-plain-kernel": ["run plain.cl --in from=scan.nrrd --steps 3 --out u=u.nii"],
    "run-series": [f"{HEAT} --steps 7 --every 3 --out u=u.npy --out u=u.vti --watch u"],
    "run-watch": [f"{HEAT} --steps 5 --watch u --watch-every 2"],
    "run-not-finite": [f"{HEAT} --steps 3 --set rate=1e30"],
    "run-frame-and-channel": [
        "run sequence.cl --kernel blur --set weights=1,0,2"
        + " --in u=movie.npy --frame 1 --channel 2 --out u=u.npy"
    ],
    "run-checkpoint": [f"{HEAT} --steps 5 --checkpoint saved --checkpoint-every 2"],
    "run-resume": [
        f"{SEQUENCE} --steps 2 --checkpoint saved --resume",
        f"1: {SEQUENCE} --steps 3 --checkpoint saved",
        "2: run sequence.cl --steps 3 --checkpoint saved --resume --set shift=1",
        "run sequence.cl --steps 3 --checkpoint saved --resume --out pair=pair.npy",
        "run sequence.cl --steps 4 --checkpoint saved --resume --set shift=1 --allow-changes",
    ],
    "run-resume-stored-types": [
        f"{TYPES} --checkpoint saved",
        "run rules.cl --steps 4 --checkpoint saved --resume --out b=b4.npy --out c=c4.npy",
    ],
    "filter-gaussian": filtered("gaussian:1", "gaussian:0,0.8,0 --boundary constant:7"),
    "filter-in-millimetres": ["filter scan.nrrd out.nii gaussian:0.5,1,2mm"],
    "filter-rank": filtered("minimum:3,1,2", "maximum:2,1,1", "median:3,3,1 --boundary mirror"),
    "filter-laplace": filtered("laplace", "laplace --boundary wrap,nearest,constant --profile"),
    "filter-weights": filtered("correlate:weights.npy", "convolve:weights.npy"),
    "filter-expression": filtered("expr:v>100?v*2-x:y+z*c"),
    "filter-threshold": filtered("threshold:90", "threshold:otsu type:uint8"),
    "filter-types": filtered("type:float16", "crop:1:9 --type int8", "laplace --store int16"),
    "filter-crop": ["filter scan.nrrd out.nii.gz crop:2:11,:5,3:", *filtered("crop::,10:")],
    "filter-nearest": [
        "filter scan.nrrd out.nrrd zoom:2,0.6,1.5:nearest",
        *filtered(f"affine:{MATRIX}:nearest:9x8x7"),
    ],
    "filter-drawing": filtered(
        "fill:3 box:1:5,2:9,0:30=7 sphere:9,6,12:4.2=-1 line:0,0,0:18,12,20:1.3"
    ),
    "filter-frames-and-channels": filtered(
        "threshold:10,90,200", "channel:1 --frame 1", "laplace --channel 0", source="movie.npy"
    ),
    "filter-flat": filtered("gaussian:1", source="flat.npy"),
    "filter-in-place": ["filter noise.npy noise.npy laplace laplace"],
    "filter-wide-integers": filtered("laplace", source="labels.npy"),
    "filter-chain": filtered("gaussian:1 laplace threshold:otsu crop:1:,:,5:90", source="tall.npy"),
    "filter-chain-in-chunks": filtered(
        "gaussian:1 laplace threshold:otsu crop:1:,:,5:90 --max-memory 160K", source="tall.npy"
    ),
    "filter-positions-in-chunks": filtered(
        "expr:v>100?v*2-x:y+z*c zoom:1,1,1.5:nearest sphere:9,6,70:30.2=-1 --max-memory 160K",
        "laplace --boundary wrap --max-memory 160K",
        source="tall.npy",
    ),
    "filter-split": filtered("laplace --storage buffer --max-alloc 32K", source="tall.npy"),
    "filter-image": filtered("laplace --storage image"),
    "convert-formats": [
        f"convert scan.nrrd out.{end}"
        for end in ["npy", "nii", "nii.gz", "nrrd", "nhdr", "tif", "vti", "raw.gz"]
    ],
    "convert-options": [
        "convert scan.nrrd wide.nii --wide",
        "convert scan.nrrd text.nrrd --encoding text",
        "convert scan.nrrd slice.png --slice 2 --type uint16",
        "convert movie.npy part.nii --frame 1 --channel 2",
        "convert movie.npy movie.nrrd",
        "convert flat.npy channels.npy --channels 19",
        "convert scan.nrrd bytes.npy --size 4x3x2 --raw-type uint16 --raw-endian big"
        + " --raw-offset 1721",
    ],
    "convert-types": [
        f"convert {source}.npy {source}-{name}.npy --type {name}"
        for source in ["noise", "labels"]
        for name in SAMPLE_TYPES.split()
    ],
    "stat": ["stat scan.nrrd", "stat movie.npy --frame 1", "stat labels.npy", "stat flat.npy"],
    "info": ["info"],
    "info-fit": [
        "info --fit 64",
        "info --fit 129x256x64 --max-image 8192 --channels 1 --store uint8 --storage buffer",
        "info --fit 64 heat.cl --steps 10",
        "info --fit 128 heat.cl --storage buffer --max-alloc 2M",
        "info --fit 128 heat.cl --max-memory 4M",
        "1: info --fit 128 heat.cl --max-memory 4M --keep-whole",
    ],
    "refused-usage": [
        "2: run",
        "2: run heat.cl",
        f"2: {HEAT} --colour-of-money",
        f"2: {HEAT} --steps many",
        f"2: {HEAT} --set speed=1",
        f"2: {HEAT} --set rate=1,2",
        f"2: {HEAT} --out w=w.npy",
        f"2: {HEAT} --watch w",
        f"2: {HEAT} --boundary open",
        f"2: {HEAT} --store complex64",
        f"2: {HEAT} --fuse 9",
        f"2: {HEAT} --resume",
        f"2: {HEAT} --window 0,1",
        "2: run heat.cl --in u=noise.npy",
        "2: run sequence.cl --size 8",
        "2: stat scan.nrrd --size 4",
        "2: convert scan.nrrd",
        "2: view scan.nrrd out.png --picture hologram",
        "2: info --fit 0",
    ],
    "refused-operations": [
        f"2: filter noise.npy out.npy {chain}"
        for chain in [
            "",
            "sharpen",
            "gaussian",
            "gaussian:-1",
            "gaussian:1,2",
            "gaussian:1mm",
            "median:40",
            "uniform:0",
            "crop:0:99",
            "channel:1",
            "zoom:0",
            "affine:1,2,3",
            "threshold:1,2",
            "type:text",
            "laplace expr:v+",
        ]
    ],
    "refused-work": [
        "1: run absent.cl --size 8",
        "1: run faulty.cl --size 8",
        f"1: {HEAT} --device abacus",
        f"1: {HEAT} --out u=nowhere/u.npy",
        f"1: {HEAT} --max-memory 100",
        f"1: {HEAT} --max-alloc 16K --keep-whole",
        f"1: {HEAT} --storage strip --max-image 64",
        "1: run diffuse.cl --in u=absent.npy",
        "1: run diffuse.cl --in u=movie.npy --frame 2 --channel 0",
        "1: filter cut.npy out.npy laplace",
        "1: filter noise.npy nowhere/out.npy laplace",
        "1: filter noise.npy out.npy correlate:absent.npy",
        "1: filter tall.npy out.npy gaussian:1 --max-memory 2K",
        "1: stat cut.npy",
        "1: convert scan.nrrd out.npy --slice 99",
        "1: view absent.npy out.png",
    ],
}

# These divide, take roots or call functions such as exp(), whose last bits are the vendor's.
CLOSE = {
    "run-diffuse": [f"{DIFFUSE} --steps 4 --out u=u.npy --out u=u.png"],
    "run-phantom": ["run phantom.cl --size 19x21x17 --out u=u.npy"],
    "run-wave": ["run wave.cl --size 24x20x16 --steps 40 --set sponge=4 --out p=p.npy"],
    "run-maxwell": ["run maxwell.cl --size 13x11x9 --steps 40 --out e=e.npy --out h=h.npy"],
    "run-smoke": ["run smoke.cl --size 12x12x16 --steps 3 --out velocity=v.npy --out smoke=s.npy"],
    "run-pictures": [f"{HEAT} --steps 4 --every 2 --out u=u.png --axis z --colours ember"],
    "filter-uniform": filtered("uniform:3,1,2"),
    "filter-gradient": filtered("gradient", "expr:sqrt(fabs(v))/pi"),
    "filter-linear": filtered("zoom:1.5,0.7,2", f"affine:{MATRIX}"),
    "filter-picture": ["filter scan.nrrd out.png laplace --colours signed"],
    "view-slices": ["view scan.nrrd out.png", "view movie.npy colour.png --axis z --position 1"],
    "view-projections": [
        "view scan.nrrd maximum.png --picture maximum --window 0,3000 --pixels 96x64",
        "view scan.nrrd mean.png --picture mean --axis y --colours ocean",
    ],
    "view-raycast": [
        f"{HEAT} --steps 9 --out u=u.npy",
        "view u.npy out.png --picture raycast --pixels 64x64 --camera 20,30 --opacity 30,60",
    ],
}
