// Finite differences.

// Differences first, so that a large mean costs no precision.
stencil laplace(in VOXEL source, out VOXEL result, RANGE range)
{
    result = ((source(-1,0,0) - source) + (source(1,0,0) - source)) +
             ((source(0,-1,0) - source) + (source(0,1,0) - source)) +
             ((source(0,0,-1) - source) + (source(0,0,1) - source));
    PROBE(result);
}

// Differences below TINY are scaled by UP, and those above HUGE by DOWN.
#if ELEMENT_BYTES == 8
#define TINY 0x1p-400
#define UP 0x1p600
#define HUGE 0x1p500
#define DOWN 0x1p-600
#else
#define TINY 0x1p-40f
#define UP 0x1p90f
#define HUGE 0x1p60f
#define DOWN 0x1p-70f
#endif

stencil gradient(in VOXEL source, out VOXEL result, RANGE range)
{
    const VOXEL x = source(1,0,0) - source(-1,0,0), y = source(0,1,0) - source(0,-1,0),
                z = source(0,0,1) - source(0,0,-1);
    // Keeps the squares within the element's range.
    const VOXEL bound = fabs(x) + fabs(y) + fabs(z);
#define BY_BOUND(small, usual, large)                                                              \
    select(select((VOXEL)usual, (VOXEL)small, (MASK)(bound < TINY)), (VOXEL)large, (MASK)(bound > HUGE))
    const VOXEL scale = BY_BOUND(UP, 1.0f, DOWN), back = BY_BOUND((0.5f / UP), 0.5f, (0.5f / DOWN));
    const VOXEL a = scale * x, b = scale * y, c = scale * z;
    result = back * sqrt(a * a + b * b + c * c);
    PROBE(result);
}
