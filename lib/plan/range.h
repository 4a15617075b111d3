// Ranges of slices along z.
#pragma once

#include <stdbool.h>

#include "support/checked.h"

typedef struct vxs_range {
    uint32_t begin, end; // Empty unless begin < end.
} vxs_range;

// Consecutive slices, which may wrap from the volume's last slice to its first.
typedef struct vxs_span {
    vxs_range ranges[2];
} vxs_span;

static inline uint32_t vxs_range_length(vxs_range range)
{
    return range.begin < range.end ? range.end - range.begin : 0;
}

static inline uint32_t vxs_span_length(vxs_span span)
{
    return vxs_range_length(span.ranges[0]) + vxs_range_length(span.ranges[1]);
}

static inline vxs_range vxs_range_common(vxs_range a, vxs_range b)
{
    return (vxs_range){(uint32_t)vxs_max(a.begin, b.begin), (uint32_t)vxs_min(a.end, b.end)};
}

// The part of `range` before `hole` (side 0) or after it (side 1).
static inline vxs_range vxs_range_beside(vxs_range range, vxs_range hole, int side)
{
    const uint32_t end = (uint32_t)vxs_max(hole.begin, hole.end);
    return vxs_range_common(range,
                            side ? (vxs_range){end, UINT32_MAX} : (vxs_range){0, hole.begin});
}

// The part of a span outside `hole` consists of this many ranges, most of them empty.
enum { VXS_SPAN_PIECES = 4 };
static inline vxs_range vxs_span_outside(vxs_span span, vxs_range hole, int piece)
{
    return vxs_range_beside(span.ranges[piece / 2], hole, piece % 2);
}

// Cuts `range` into `count` parts that differ by at most one slice, and returns part `index`. The
// first part is one of the longest.
static inline vxs_range vxs_range_part(vxs_range range, uint64_t index, uint64_t count)
{
    const uint64_t length = vxs_range_length(range);
    return (vxs_range){range.begin + (uint32_t)vxs_div_up(length * index, count),
                       range.begin + (uint32_t)vxs_div_up(length * (index + 1), count)};
}

// The slices that supply the indices from `first` to `last` inclusive, in a volume of `nz` slices
// whose z axis has the rule `boundary`.
vxs_span vxs_span_between(int64_t first, int64_t last, uint32_t nz, uint32_t boundary);

// `range` with `depth` more slices at each end. It stops at a face unless the axis wraps.
vxs_span vxs_span_around(vxs_range range, uint32_t depth, uint32_t nz, bool wraps);
