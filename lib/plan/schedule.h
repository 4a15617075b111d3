// A schedule says how a stencil's voxels are divided among work-items. cl/schedules/ has the code.
#pragma once

#include "plan/grid.h"
#include "plan/work.h"

typedef struct vxs_schedule {
    uint32_t kind;     // A VXS_SCHEDULE_*.
    uint32_t depth;    // Steps in a pass.
    uint32_t run;      // Voxels along x that are loaded and stored together.
    uint32_t block[3]; // The most voxels that a work-item takes; compiled in.
    uint32_t share[3]; // The voxels that it takes in this launch.
    uint32_t group[3];
    // Work-items along x and y, if the vector schedule is fused; else 0. `share` then counts the
    // voxels of a whole group.
    uint32_t tile[2];
    uint32_t rim[2]; // For tiles: the voxels at the low sides that are computed but not stored.
    // For tiles: the next slice is loaded as early as possible, not where the compiler likes.
    uint32_t loads_early;
    uint32_t bands; // Bands of rows that are swept one after another; 0 to sweep whole slices.
} vxs_schedule;

// The work-items along each axis that cover `slices` slices, and the grid of groups for them.
void vxs_schedule_items(const vxs_schedule *schedule, const vxs_work *work, uint32_t slices,
                        uint32_t items[3]);
vxs_grid vxs_schedule_grid(const vxs_schedule *schedule, const vxs_work *work, uint32_t slices);

// Whether the field cannot be updated in place, so that its results go to a second copy.
bool vxs_needs_second_copy(const vxs_field *field, bool has_halo);

// Whether the work is large enough to repay a program with its geometry compiled in.
enum { VXS_LARGE_VOXELS = 1 << 21 };
bool vxs_work_is_large(const vxs_work *work);

// Whether all that a pass reads and writes fits the last-level cache.
bool vxs_work_fits_cache(const vxs_limits *limits, const vxs_work *work);

// The fewest voxels along x that fill whole texels in every volume, or only in the written images.
uint32_t vxs_run_length(const vxs_work *work, bool written_images_only);

const char *vxs_schedule_name(uint32_t kind);
vxs_shape_text vxs_schedule_text(const vxs_schedule *schedule);
