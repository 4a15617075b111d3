// How a stencil's reductions are laid over a device. cl/reduce.cl has the order of the terms.
#pragma once

#include "plan/schedule.h"

// The voxels of a row that make one partial total under that schedule: a power of two.
uint32_t vxs_segment_length(const vxs_limits *limits, const vxs_schedule *schedule,
                            uint32_t total_bytes);

// One launch of cl/fold.cl on lines of `rows` by `width` terms.
typedef struct vxs_fold {
    uint32_t width, width_bits, rows;
    uint32_t span;   // Terms for each work-item.
    uint32_t items;  // In a group.
    uint32_t groups; // For each line, which is also the terms that are left of it.
} vxs_fold;

// The largest group that folds totals of that size.
uint32_t vxs_fold_most_items(const vxs_limits *limits, uint32_t total_bytes);

vxs_fold vxs_fold_plan(const vxs_limits *limits, uint64_t most_items, uint32_t width,
                       uint32_t rows);
