#include "plan/range.h"

#include "plan/rule.h"

static int64_t modulo(int64_t i, int64_t period)
{
    return (i % period + period) % period;
}

static bool folds(uint32_t boundary, int side)
{
    const uint32_t face = vxs_face_fold(boundary, side);
    return face == VXS_BOUNDARY_REFLECT || face == VXS_BOUNDARY_MIRROR;
}

static uint32_t fold(int64_t i, int64_t nz, uint32_t boundary)
{
    // The sum of an index and its reflection, for each face.
    const int64_t low = nz > 1 && vxs_face_fold(boundary, 0) == VXS_BOUNDARY_MIRROR ? 0 : -1;
    const int64_t high = 2 * nz - 1 - (vxs_face_fold(boundary, 1) == VXS_BOUNDARY_MIRROR);
    if (folds(boundary, 0) && folds(boundary, 1))
        i = modulo(i, high - low);
    if (folds(boundary, i >= 0) && (i < 0 || i >= nz))
        i = (i < 0 ? low : high) - i;
    return (uint32_t)(i < 0 ? 0 : i < nz ? i : nz - 1);
}

vxs_span vxs_span_between(int64_t first, int64_t last, uint32_t nz, uint32_t boundary)
{
    const int64_t count = last - first + 1;
    if (boundary != VXS_BOUNDARY_WRAP && !folds(boundary, 0) && !folds(boundary, 1))
        return (vxs_span){{{fold(first, nz, boundary), fold(last, nz, boundary) + 1}}};
    if (count >= nz)
        return (vxs_span){{{0, nz}}};
    if (boundary == VXS_BOUNDARY_WRAP) {
        const uint32_t begin = (uint32_t)modulo(first, nz), end = begin + (uint32_t)count;
        return (vxs_span){{{begin, (uint32_t)vxs_min(end, nz)}, {0, end > nz ? end - nz : 0}}};
    }
    vxs_range met = {nz, 0};
    for (int64_t i = first; i <= last; i++) {
        const uint32_t z = fold(i, nz, boundary);
        met = (vxs_range){(uint32_t)vxs_min(met.begin, z), (uint32_t)vxs_max(met.end, z + 1)};
    }
    return (vxs_span){{met}};
}

vxs_span vxs_span_around(vxs_range range, uint32_t depth, uint32_t nz, bool wraps)
{
    if (!vxs_range_length(range))
        return (vxs_span){0};
    return vxs_span_between((int64_t)range.begin - depth, (int64_t)range.end - 1 + depth, nz,
                            wraps ? VXS_BOUNDARY_WRAP : VXS_BOUNDARY_NEAREST);
}
