// A source or a probe: points of one volume, and a signal that is added there or a trace that is
// sampled there after each step.
#pragma once

#include "runtime/points/corners.h"
#include "runtime/points/trace.h"
#include "runtime/volume/volume.h"

// The steps whose rows are now on the devices. A row holds one step's values for all points. The
// host transfers rows only between two batches.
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
    uint32_t least_size[3]; // The size of the smallest volume that contains the points.
    struct {
        cl_mem starts, corners, weights;
        cl_mem texels; // For a source in an image.
    } devices[VXS_MAX_DEVICES];

    vxs_points_batch batch;
    vxs_source_desc source; // Owns a copy of the signal. Its `points` is NULL.
    vxs_probe probe;        // A source uses only `ctx` and `info`, for the shape of its rows.
} vxs_points;

// A probe has no signal, so `desc` only gives its points.
vxs_status vxs_points_create(const char *name, const vxs_volume *vol, bool is_source,
                             const vxs_source_desc *desc, vxs_points **out);

// Call before a run or a plan. Fails if a point is outside the volume, or the volume's channels or
// precision have changed.
vxs_status vxs_points_check(vxs_points *p, const vxs_volume *vol);

// Call before enqueueing the steps from `first` on. Lowers `*count` to the steps that the current
// batch holds, which is the same number on all ranks.
vxs_status vxs_points_begin(vxs_points *p, uint32_t first, uint64_t *count);

// Adds to or samples the slab's front copy, at the corners that lie in `slices`. Those may be halo
// slices, which other slabs or ranks process too, with the same values.
//
// `stop` is NULL, or a buffer whose first uint makes the kernels do nothing unless it is 0. With
// empty `slices`, the kernels are only compiled.
vxs_status vxs_points_launch(vxs_points *p, vxs_slab *slab, vxs_range slices, uint32_t step,
                             cl_mem stop);

// Call after enqueueing those steps. `done` is how many really ran: fewer if a condition stopped
// them, and 0 after a failure.
void vxs_points_end(vxs_points *p, uint64_t done);

// Ends the batch: a probe's rows move to the host, and the devices' buffers are freed.
vxs_status vxs_points_end_batch(vxs_points *p);

void vxs_points_destroy(vxs_points *p);
