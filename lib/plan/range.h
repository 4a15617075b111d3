// Sets of slices.
#pragma once

#include <stdbool.h>

#include "support/checked.h"

typedef struct vxs_range {
    uint32_t begin, end; // Empty unless begin < end.
} vxs_range;

// Slices in a row, where the first of the volume may follow its last.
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

// What `range` has before `hole` (side 0) or after it (side 1).
static inline vxs_range vxs_range_beside(vxs_range range, vxs_range hole, int side)
{
    const uint32_t end = (uint32_t)vxs_max(hole.begin, hole.end);
    return vxs_range_common(range,
                            side ? (vxs_range){end, UINT32_MAX} : (vxs_range){0, hole.begin});
}

// What a span has outside `hole` is so many ranges, of which most are empty.
enum { VXS_SPAN_PIECES = 4 };
static inline vxs_range vxs_span_outside(vxs_span span, vxs_range hole, int piece)
{
    return vxs_range_beside(span.ranges[piece / 2], hole, piece % 2);
}

// Part `index` of `count` that differ by at most one slice. The first is never the shorter.
static inline vxs_range vxs_range_part(vxs_range range, uint64_t index, uint64_t count)
{
    const uint64_t length = vxs_range_length(range);
    return (vxs_range){range.begin + (uint32_t)vxs_div_up(length * index, count),
                       range.begin + (uint32_t)vxs_div_up(length * (index + 1), count)};
}

// The slices of a volume of `nz` that reads from `first` to `last` meet under the rule of z.
vxs_span vxs_span_between(int64_t first, int64_t last, uint32_t nz, uint32_t boundary);

// `range` with `depth` more slices at each end, as far as there are any.
vxs_span vxs_span_around(vxs_range range, uint32_t depth, uint32_t nz, bool wraps);
