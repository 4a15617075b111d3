// A source or a probe: points of one volume, and a signal that is added there or a trace that is
// sampled there after each step.
#pragma once

#include "runtime/points/corners.h"
#include "runtime/points/trace.h"
#include "runtime/volume/volume.h"

// The steps whose rows are on the devices. The host is involved only between two batches.
typedef struct vxs_points_batch {
    uint32_t first, steps;
    uint32_t most_steps;          // The same on all ranks; 0 until it is known.
    cl_mem rows[VXS_MAX_DEVICES]; // Of the signal or the trace.
} vxs_points_batch;

typedef struct vxs_points {
    struct vxs_points *next;
    const char *name; // The kernel's name for the volume.
    bool is_source;
    vxs_profile_info *profile;

    vxs_corners corners;
    uint32_t least_size[3]; // Of a volume that holds the points.
    struct {
        cl_mem starts, corners, weights;
        cl_mem texels; // For a source in an image.
    } devices[VXS_MAX_DEVICES];

    vxs_points_batch batch;
    vxs_source_desc source; // It owns its signal, and has no points.
    vxs_probe probe;        // A source has no trace, but its rows have such a shape too.
} vxs_points;

// A probe has no signal, so `desc` only gives its points.
vxs_status vxs_points_create(const char *name, const vxs_volume *vol, bool is_source,
                             const vxs_source_desc *desc, vxs_points **out);

// Before any work of a run or plan. Refuses a point outside the volume, and channels that do not
// fit.
vxs_status vxs_points_check(vxs_points *p, const vxs_volume *vol);

// Before the steps from `first` are enqueued. Lowers *count to what the devices' buffers hold,
// which is the same on all ranks.
vxs_status vxs_points_begin(vxs_points *p, uint32_t first, uint64_t *count);

// Works on the slab's device and front copy, for the points' voxels in `slices`. Those may be halo
// slices, which other slabs or ranks also visit, with the same values. `stop` is NULL, or a buffer
// whose first uint, unless it is 0, makes the kernels do nothing. Empty `slices` only compile.
vxs_status vxs_points_launch(vxs_points *p, vxs_slab *slab, vxs_range slices, uint32_t step,
                             cl_mem stop);

// After those steps were enqueued, of which `done` count: a condition may have stopped them early,
// and after a failure it is 0.
void vxs_points_end(vxs_points *p, uint64_t done);

// Ends the batch: a probe's rows move to the host, and the devices' buffers are freed.
vxs_status vxs_points_end_batch(vxs_points *p);

void vxs_points_destroy(vxs_points *p);
