// The order of work in a fused pass.
//
// A pass takes several time steps. A step has one or more *members*: stencils that follow each
// other in a sequence. A *level* is one member in one step. All levels sweep the volume together.
// Each stays behind the level before it by as far as it reads ahead, and that distance is its
// *lag*.
#pragma once

#include "plan/work.h"

enum { VXS_NEVER_WRITTEN = -(1 << 20) };

// What a member needs of one field.
typedef struct vxs_input {
    vxs_access access; // Its reach includes the voxels that a boundary rule reflects.
    bool is_first;     // No earlier member reads or writes the field.
    // The member whose result it reads, or VXS_NEVER_WRITTEN. A member of the previous step is
    // given as its number minus the member count. In the first step, such a value comes from
    // memory.
    int writer;
} vxs_input;

typedef struct vxs_levels {
    uint32_t reach[VXS_MAX_MEMBERS][3][2]; // Of each member: the largest among its inputs.
    uint32_t step_reach[3][2];             // The sum over the members.
} vxs_levels;

vxs_levels vxs_levels_of(const vxs_work *work);

vxs_input vxs_input_of(const vxs_work *work, const vxs_field *field, uint32_t member);

// Whether no later member writes the field.
bool vxs_is_last_writer(const vxs_work *work, const vxs_field *field, uint32_t member);

// The summed reach of the members after `member`, on one side of an axis.
uint32_t vxs_later_reach(const vxs_work *work, const vxs_levels *levels, uint32_t member, int axis,
                         int side);

// How far a level lags behind the front of the sweep along an axis. `level` may be negative.
int vxs_level_lag(const vxs_work *work, const vxs_levels *levels, int level, int axis);

// The lag of a field's loads from memory. They come just before the first member that reads it.
int vxs_load_lag(const vxs_work *work, const vxs_levels *levels, const vxs_field *field, int axis);

// How long a value waits before `level` first reads it: the rows or slices between the newest one
// that its writer has finished and the newest one that `level` reads.
int vxs_input_delay(const vxs_work *work, const vxs_levels *levels, const vxs_field *field,
                    int level, int axis);
