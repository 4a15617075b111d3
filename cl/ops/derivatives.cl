// Finite differences.

// Differences first, so that a large mean costs no precision.
stencil laplace(in VOXEL source, out VOXEL result)
{
    result = ((source(-1,0,0) - source) + (source(1,0,0) - source)) +
             ((source(0,-1,0) - source) + (source(0,1,0) - source)) +
             ((source(0,0,-1) - source) + (source(0,0,1) - source));
}

stencil gradient(in VOXEL source, out VOXEL result)
{
    const VOXEL x = source(1,0,0) - source(-1,0,0), y = source(0,1,0) - source(0,-1,0),
                z = source(0,0,1) - source(0,0,-1);
    // Keeps the squares within float's range.
    const VOXEL bound = fabs(x) + fabs(y) + fabs(z);
#define BY_BOUND(small, usual, large)                                                              \
    select(select((VOXEL)usual, (VOXEL)small, bound < 0x1p-40f), (VOXEL)large, bound > 0x1p60f)
    const VOXEL scale = BY_BOUND(0x1p90f, 1.0f, 0x1p-70f), back = BY_BOUND(0x1p-91f, 0.5f, 0x1p69f);
    const VOXEL a = scale * x, b = scale * y, c = scale * z;
    result = back * sqrt(a * a + b * b + c * c);
}
