// The voxels beside some points, with their trilinear weights, in the order of cl/points.cl.
//
// They come in groups, which are sorted by slice. A source's group has the corners in four voxels
// of a row, in the order of their points. A probe's has the corners of one point in one slice.
#pragma once

#include "plan/range.h"
#include "support/error.h"

typedef struct vxs_corner {
    uint32_t at[3];
    uint32_t place; // In a step's row. A probe's point n has 2 n, and 2 n + 1 for its upper slice.
} vxs_corner;

typedef struct vxs_corners {
    vxs_corner *corners;
    void *weights;
    uint32_t *starts; // Each group's first corner, and then their number.
    uint32_t count, group_count, longest_group;
} vxs_corners;

// The points lie inside a volume. The weights get the type `real`. Free `out` even after a failure.
vxs_status vxs_corners_create(const double *points, uint32_t count, bool is_source, uint32_t real,
                              vxs_corners *out);
void vxs_corners_free(vxs_corners *corners);

vxs_range vxs_corners_groups_in(const vxs_corners *corners, vxs_range slices);
