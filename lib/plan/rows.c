#include "plan/rows.h"

#include "base/checked.h"

enum {
    RING_BYTES = 512 << 10, // About half of a recent core's own cache.
    ROW_STEP = 16,
    MAX_ROWS = 64,
    FEW_ROWS = 16,
    WIDEST_ROW = 1024,
    SMALL_VOLUME_ROW = 256,
    BLOCKS_A_CORE = 4,        // So that one slow core does not hold up the launch.
    SMALLEST_BLOCK = 1 << 14, // Voxels; less does not repay waking a core.
};

// Mirrors the arrays that the kernel declares.
static uint64_t local_bytes(const vxs_work *work, const uint32_t block[3])
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        uint64_t voxels = field->is_written ? block[0] : 0;
        if (vxs_field_is_handed(field)) {
            const uint64_t pitch = block[0] + 2 * vxs_round_up(field->reach[0], ROW_STEP);
            const uint64_t rows = (block[1] + 2ULL * field->reach[1]) * (2 * field->reach[2] + 1);
            voxels = vxs_add(voxels, vxs_mul(rows + 1, pitch));
        }
        bytes = vxs_add(bytes, vxs_mul(voxels, vxs_field_voxel_bytes(field)));
    }
    return bytes;
}

// An upper bound: every voxel with its halo passes through one loop a volume, and the body's.
static uint64_t loop_iterations(const vxs_work *work, const uint32_t block[3])
{
    uint64_t voxels = 2 * work->field_count + 1;
    for (int axis = 0; axis < 3; axis++)
        voxels = vxs_mul(voxels, block[axis] + 2ULL * work->reach[axis]);
    return voxels;
}

// Gives up rows first, while halos stay a small part of a block, then width, then the rest.
static bool shrink(uint32_t block[3])
{
    if (block[1] > FEW_ROWS || (block[0] <= 4 * ROW_STEP && block[1] > 1))
        block[1] /= 2;
    else if (block[0] > ROW_STEP)
        block[0] = (uint32_t)vxs_round_up(block[0] / 2, ROW_STEP);
    else
        return false;
    return true;
}

// Cuts along z, and then y, until every core has a few blocks.
static void share_out(const vxs_limits *limits, const vxs_work *work, vxs_schedule *schedule)
{
    const uint32_t *size = work->size;
    const uint64_t wanted = vxs_min((uint64_t)BLOCKS_A_CORE * limits->compute_units,
                                    vxs_div_up(vxs_product(size), SMALLEST_BLOCK));
    const uint64_t across = vxs_div_up(size[0], schedule->block[0]);
    uint64_t down = vxs_div_up(size[1], schedule->block[1]);
    uint64_t deep = vxs_min(vxs_div_up(wanted, across * down), size[2]);
    deep = vxs_max(deep, vxs_div_up(size[2], schedule->block[2]));
    down = vxs_max(down, vxs_min(vxs_div_up(wanted, across * deep), size[1]));
    schedule->share[0] = schedule->block[0];
    schedule->share[1] = (uint32_t)vxs_div_up(size[1], down);
    schedule->share[2] = (uint32_t)vxs_div_up(size[2], deep);
}

const char *vxs_rows_plan(const vxs_limits *limits, const vxs_work *work, vxs_schedule *out)
{
    vxs_schedule schedule = {.kind = VXS_SCHEDULE_ROWS,
                             .depth = 1,
                             .run = vxs_run_length(work, false),
                             .block = {SMALL_VOLUME_ROW, MAX_ROWS, VXS_MAX_AXIS},
                             .group = {1, 1, 1}};
    uint32_t *block = schedule.block;
    if (vxs_work_is_large(work)) {
        const uint64_t width = vxs_div_up(work->size[0], vxs_div_up(work->size[0], WIDEST_ROW));
        block[0] = (uint32_t)vxs_round_up(width, ROW_STEP);
    }
    if (limits->loop_limit)
        block[2] = 2;

    const uint64_t room = vxs_min(limits->local_memory - limits->local_memory / 16, RING_BYTES);
    while (local_bytes(work, block) > room ||
           (limits->loop_limit && loop_iterations(work, block) > limits->loop_limit / 8))
        if (!shrink(block))
            return "the rows within its reach do not fit in local memory";
    share_out(limits, work, &schedule);
    *out = schedule;
    return NULL;
}
