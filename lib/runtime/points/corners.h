// The corners of a set of points: the up to eight voxels around each, with their trilinear weights,
// in the order that cl/points.cl expects.
//
// Corners come in groups, which are sorted by slice. For a source, a group has all corners within
// four consecutive voxels of a row, ordered by point. For a probe, a group has the corners of one
// point in one slice.
#pragma once

#include "plan/range.h"
#include "support/error.h"

typedef struct vxs_corner {
    uint32_t at[3];
    // The index of its value in a step's row. For a source's point n, that is n. For a probe's, it
    // is 2n in the lower slice and 2n + 1 in the upper.
    uint32_t place;
} vxs_corner;

typedef struct vxs_corners {
    vxs_corner *corners;
    void *weights;
    uint32_t *starts; // The index of each group's first corner, followed by `count`.
    uint32_t count, group_count, longest_group;
} vxs_corners;

// The points lie inside a volume. The weights get the type `real`. Free `out` even after a failure.
vxs_status vxs_corners_create(const double *points, uint32_t count, bool is_source, uint32_t real,
                              vxs_corners *out);
void vxs_corners_free(vxs_corners *corners);

vxs_range vxs_corners_groups_in(const vxs_corners *corners, vxs_range slices);
