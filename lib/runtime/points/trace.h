// A probe's trace, with one row for each step. The host has the earlier rows, and the devices have
// those of the current batch.
//
// A device's row has two partial sums for each value, one for each of the two slices around the
// point, because those slices may lie on different devices or ranks. The sum is zero for a slice
// that the device does not hold.
#pragma once

#include <voxslab/points.h>

#include "runtime/context/context.h"

struct vxs_probe {
    vxs_context *ctx;
    vxs_probe_info info;
    char *rows;
    uint64_t collected, capacity; // In rows.
};

static inline uint64_t vxs_trace_row_bytes(const vxs_probe_info *info)
{
    return (uint64_t)info->count * info->channels * vxs_type_bytes(info->type);
}

// Collective. Waits for the devices, and appends the rows in their buffers to the host's.
vxs_status vxs_trace_collect(vxs_probe *probe, const cl_mem buffers[VXS_MAX_DEVICES]);
