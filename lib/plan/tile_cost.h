// The cost model of the GPU schedules. A cost is the clock cycles for one step of the whole volume.
#pragma once

#include "plan/levels.h"
#include "plan/schedule.h"

// A candidate for cl/schedules/tiles.cl, and the resources that one of its work-items needs.
typedef struct vxs_tiling {
    const vxs_limits *limits;
    const vxs_work *work;
    vxs_levels levels;
    vxs_schedule shape;
    double body; // Instructions for a voxel and step.
    // All its registers, and the part that holds the next slice's loads.
    uint64_t registers, loading;
    uint64_t peak;       // A more cautious count of registers, for GPUs on which spills are costly.
    uint64_t most_edges; // Words that it writes to local memory for one level.
    uint64_t read_bytes; // Read from global memory for each voxel.
} vxs_tiling;

enum { VXS_MAX_TILE_LEVELS = 16 };

// Fills in the fields after `shape`. It reads only the shape's depth, run and block.
void vxs_tiling_count(vxs_tiling *tiling);

// These two need a complete shape. The second decides vxs_schedule.loads_early.
double vxs_tiling_cost(const vxs_tiling *tiling);
bool vxs_tiling_needs_early_loads(const vxs_tiling *tiling);

// The cost of the vector schedule without fusion.
double vxs_unfused_cost(const vxs_limits *limits, const vxs_work *work);
