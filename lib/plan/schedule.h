// How a stencil's body is laid over the device. cl/schedules/ has the other half.
#pragma once

#include "plan/grid.h"
#include "plan/work.h"

typedef struct vxs_schedule {
    uint32_t kind;     // A VXS_SCHEDULE_*.
    uint32_t depth;    // Steps in a pass.
    uint32_t run;      // Voxels along x that are loaded and stored together.
    uint32_t block[3]; // The most voxels that a work-item takes; compiled in.
    uint32_t share[3]; // The voxels that it does take.
    uint32_t group[3];
    uint32_t tile[2]; // Fused vector: work-items along x and y. `share` is then a whole group's.
    uint32_t rim[2];  // And the voxels at a tile's low sides that it does not store.
    uint32_t
        loads_early; // And whether the next slice is loaded at once, or where the compiler likes.
    uint32_t bands;  // Of rows, swept one after another; 0 if slices are swept whole.
} vxs_schedule;

// The work-items along each axis, and the launch, that cover `slices` slices.
void vxs_schedule_items(const vxs_schedule *schedule, const vxs_work *work, uint32_t slices,
                        uint32_t items[3]);
vxs_grid vxs_schedule_grid(const vxs_schedule *schedule, const vxs_work *work, uint32_t slices);

// Whether results must go to another copy than the one that is read.
bool vxs_needs_second_copy(const vxs_field *field, bool has_halo);

// Whether the work is large enough to repay a program with its geometry compiled in.
enum { VXS_LARGE_VOXELS = 1 << 21 };
bool vxs_work_is_large(const vxs_work *work);

// Whether all that a pass reads and writes is still in the last cache when the next one starts.
bool vxs_work_fits_cache(const vxs_limits *limits, const vxs_work *work);

// The shortest run that is whole texels in every volume, or only in the images that are written.
uint32_t vxs_run_length(const vxs_work *work, bool written_images_only);

const char *vxs_schedule_name(uint32_t kind);
vxs_shape_text vxs_schedule_text(const vxs_schedule *schedule);
