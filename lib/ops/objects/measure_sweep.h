// Passes a volume of labels, and optionally a second operand of its size, through the device block
// by block.
#pragma once

#include "ops/core/launch.h"
#include "ops/objects/measure_table.h"

typedef struct vxs_sweep {
    vxs_op *op;               // The labels are its `from`.
    const vxs_operand *other; // An image, a result, or NULL.
    vxs_label_table *table;
    uint32_t channel;        // Of an image.
    uint32_t first_slice;    // Where the operands start in the whole volume that the table covers.
    uint64_t done, total;    // Slices, for reports of progress.
    uint32_t most[3], slots; // The size of a block, and the slots of the device's hash table.
    uint32_t counts; // The counters that a label filter wants in `tallies`. Planning may lower it.
    uint64_t too_many; // Boxes of this many voxels will probably overflow the table; 0 if unknown.
    vxs_block labels, second;
    vxs_region region; // The region that the blocks now hold.
    cl_mem tallies, list, state;
    void *listed; // Part of `list`, on the host.
} vxs_sweep;

// Sets `most` and `slots`, or refuses what does not fit.
vxs_status vxs_sweep_plan(vxs_sweep *s);
vxs_status vxs_sweep_open(vxs_sweep *s);

// Advances `region`, which must start as zeros, to the next block. After the last one it resets
// `region` and returns false.
bool vxs_sweep_next(vxs_sweep *s);

// Reports that the region is done.
vxs_status vxs_sweep_report(vxs_sweep *s);

// Zeroes `state` and the first `words` of `tallies`. `file` selects the program to use.
vxs_status vxs_sweep_clear(const vxs_sweep *s, const char *file, uint32_t words);

// Adds all of the operands to the table. `other` is the image, if the table has one.
vxs_status vxs_sweep_gather(vxs_sweep *s);

// Whether a work-group is a single work-item; IS_ALONE in cl/ops/labels.cl.
static inline bool vxs_sweep_is_alone(const vxs_sweep *s)
{
    return vxs_prefers_long_loops(&s->op->ctx->device.limits);
}

// What the kernels of cl/ops/labels.cl call `from`, `size` and `walk`, for a box in the blocks.
typedef struct vxs_lines {
    uint32_t from[4], size[4], walk[4];
    uint32_t items, group;
} vxs_lines;
vxs_lines vxs_sweep_lines(const vxs_sweep *s, const vxs_region *box);

// The kernels' `format` argument for a block.
#define VXS_FORMAT(block)                                                                          \
    VXS_UINT4(vxs_type_bytes((block)->type), (uint32_t)vxs_type_find((block)->type)->kind,         \
              (block)->pitch, (block)->operand->channels)
