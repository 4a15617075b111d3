// A fused pass takes several steps, each of one or more *members*: stencils that follow each other
// in a sequence. A *level* is one member in one step. Levels sweep the volume together, and each
// follows the one before it by as far as it reads ahead.
#pragma once

#include "plan/work.h"

enum { VXS_NEVER_WRITTEN = -(1 << 20) };

// What a member needs of one field.
typedef struct vxs_input {
    vxs_access access; // Its reach includes the voxels that a boundary rule reflects.
    bool is_first;     // No earlier member reads or writes the field.
    // The member whose result it reads. One of the step before has its number less the number of
    // members, and in the first step stands for memory. Else VXS_NEVER_WRITTEN.
    int writer;
} vxs_input;

typedef struct vxs_levels {
    uint32_t reach[VXS_MAX_MEMBERS][3][2]; // Of each member: the largest among its inputs.
    uint32_t step_reach[3][2];             // Of all members together.
} vxs_levels;

vxs_levels vxs_levels_of(const vxs_work *work);

vxs_input vxs_input_of(const vxs_work *work, const vxs_field *field, uint32_t member);

// Whether no later member writes the field.
bool vxs_is_last_writer(const vxs_work *work, const vxs_field *field, uint32_t member);

// How far the members after this one reach together, on one side of an axis.
uint32_t vxs_later_reach(const vxs_work *work, const vxs_levels *levels, uint32_t member, int axis,
                         int side);

// How far a level is behind the start of the sweep along an axis. `level` may be negative.
int vxs_level_lag(const vxs_work *work, const vxs_levels *levels, int level, int axis);

// The same for the loads of a field, which come just in time for the first member that reads it.
int vxs_load_lag(const vxs_work *work, const vxs_levels *levels, const vxs_field *field, int axis);

// The rows or slices by which the farthest one that a level reads is behind the latest that exists.
int vxs_input_delay(const vxs_work *work, const vxs_levels *levels, const vxs_field *field,
                    int level, int axis);
