// Writes the facts that only the rows schedule needs. With M for a member and P for a volume:
//
//     VXS_LANES_M          the voxels that its vector code takes at once
//     VXS_LOADS_RING_P     whether version 0 has a ring
//     VXS_VERSION_M_P      the version that the member reads in the first step
//
// VXS_RINGS_P, VXS_LINES_P, VXS_WRITERS_P, VXS_RING_* and VXS_HALO_* are as in plan/rings.h. For
// each of a member's inputs:
//
//     VXS_READS_RING_M_P, VXS_ROW_COUNT_M_P, VXS_COPIES_CENTRE_M_P
//     VXS_ROWS_M_P(POINT, COPY)  POINT or COPY(row, line, dy, dz) for each row; row 0 is its own
//     VXS_ROW_TAPS_M_P(DO)       DO(tap, row, is_copied, dx, dy, dz) for each tap
//     VXS_FRONT_Y_M_P, _Z_M_P    the offset of the row that is furthest ahead in the sweep
#pragma once

#include "lang/analyse/unit.h"
#include "plan/rings.h"
#include "plan/schedule.h"

typedef struct vxs_row_writer {
    const vxs_work *work;
    const vxs_levels *levels;
    const vxs_field *field;
    int number;
    vxs_row_source source;
    vxs_text *out;
} vxs_row_writer;

void vxs_write_member_rows(const vxs_work *work, uint32_t member, vxs_text *out);
void vxs_write_field_rows(const vxs_row_writer *w, uint32_t depth, uint32_t block_rows);

// `own` is the member's own parameter or plane.
void vxs_write_input_rows(const vxs_row_writer *w, uint32_t member, const vxs_param *own);
