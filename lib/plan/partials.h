// Sizes the work of a stencil's reductions. cl/reduce.cl gives the order in which terms are added.
#pragma once

#include "plan/schedule.h"

// The length of a *segment*: the voxels of a row that give one partial total. It is a power of two.
// `total_bytes` is the size of all the stencil's totals together.
uint32_t vxs_segment_length(const vxs_limits *limits, const vxs_schedule *schedule,
                            uint32_t total_bytes);

// One launch of cl/fold.cl on lines of `rows` by `width` terms.
typedef struct vxs_fold {
    uint32_t width, width_bits, rows;
    uint32_t span;   // Terms for each work-item.
    uint32_t items;  // In a group.
    uint32_t groups; // For each line. Each group leaves one term for the next launch.
} vxs_fold;

// The largest group of cl/fold.cl for totals of `total_bytes`.
uint32_t vxs_fold_most_items(const vxs_limits *limits, uint32_t total_bytes);

vxs_fold vxs_fold_plan(const vxs_limits *limits, uint64_t most_items, uint32_t width,
                       uint32_t rows);
