// A probe's trace: the rows that the host has collected, and after them those that the devices
// hold.
//
// A device's row has two values for each of the host's, one for each slice beside the point, since
// the two may lie on different devices or ranks. It has zeros for the slices that it did not visit.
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

// Waits, and takes the rows that are missing from each device's buffer. All ranks call it.
vxs_status vxs_trace_collect(vxs_probe *probe, const cl_mem buffers[VXS_MAX_DEVICES]);
