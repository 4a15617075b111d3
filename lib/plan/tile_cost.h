// What the schedules for GPUs are expected to cost, in clock cycles for one step of the whole
// volume.
#pragma once

#include "plan/levels.h"
#include "plan/schedule.h"

// A fused pass of some depth with some patch, and what that takes of a work-item.
typedef struct vxs_tiling {
    const vxs_limits *limits;
    const vxs_work *work;
    vxs_levels levels;
    vxs_schedule shape;
    double body;                 // Instructions for a voxel and step.
    uint64_t registers, loading; // In all, and of those for the next slice.
    uint64_t peak;               // A more cautious count, for where no register may spill.
    uint64_t most_edges;         // Words that it writes to local memory for one level.
    uint64_t read_bytes;         // From memory, for a voxel.
} vxs_tiling;

enum { VXS_MAX_TILE_LEVELS = 16 };

// Fills in the members after `shape`, from its depth and its patch.
void vxs_tiling_count(vxs_tiling *tiling);

// These two take a shape that is complete. The second is for vxs_schedule.loads_early.
double vxs_tiling_cost(const vxs_tiling *tiling);
bool vxs_tiling_needs_early_loads(const vxs_tiling *tiling);

// Of the vector schedule.
double vxs_unfused_cost(const vxs_limits *limits, const vxs_work *work);
