// What the rows schedule keeps of a field in local memory.
//
// A field has *versions*. Version 0 is what global memory holds, and each level that writes the
// field makes the next. A version that a later level reads is kept in a *ring*: a circular buffer
// of its latest slices. Version 0 has a ring only where that is faster than reading the volume.
// Without one it may need *lines*, which are copies of single rows.
#pragma once

#include "plan/levels.h"

// How the body gets version 0.
typedef enum vxs_row_source {
    VXS_ROWS_IN_PLACE, // From the volume. Only a row with taps along x is copied to a line.
    VXS_ROWS_IN_LINES, // Each row is converted into a line, whenever it is needed.
    VXS_ROWS_IN_RING,  // Each row is copied once.
} vxs_row_source;

typedef struct vxs_rings {
    uint32_t count, lines;
    uint32_t writers;    // The members that write the field.
    uint32_t halo[3][2]; // How far the field is read or computed below and above a block.
    uint32_t span[3];    // The rows [1] and slices [2] from the oldest still read to the newest.
} vxs_rings;

vxs_rings vxs_rings_of(const vxs_work *work, const vxs_levels *levels, const vxs_field *field,
                       uint32_t depth, vxs_row_source source);

// The version that a member reads in the first step.
uint32_t vxs_version_read(const vxs_work *work, const vxs_field *field, uint32_t member);

// The rows of each slice of a ring. A ring of one slice needs only its latest rows.
static inline uint64_t vxs_ring_rows(const vxs_rings *rings, uint32_t block_rows)
{
    return rings->span[2] == 1 ? rings->span[1]
                               : (uint64_t)block_rows + rings->halo[1][0] + rings->halo[1][1];
}

// The voxels that a row may need beyond either end of a block.
static inline uint32_t vxs_ring_margin(const vxs_rings *rings)
{
    return (uint32_t)vxs_max(rings->halo[0][0], rings->halo[0][1]);
}
