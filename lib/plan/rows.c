#include "plan/rows.h"

#include "support/checked.h"

enum {
    RING_BYTES = 640 << 10, // Most of a recent core's own cache.
    ROW_STEP = 16,
    FEW_ROWS = 16,
    WIDEST_ROW = 1024,
    SMALL_VOLUME_ROW = 256,
    BLOCKS_A_CORE = 16,       // PoCL gives its first thread one block more than its share.
    SMALLEST_BLOCK = 1 << 14, // Voxels; less does not repay waking a core.
    HALOS_A_BLOCK = 16,       // A block is not cut shorter than this many of its halos.
};

static uint64_t halo(const vxs_work *work, const vxs_field *field, uint32_t depth, int axis)
{
    return (uint64_t)(depth - 1) * work->reach[axis] + field->reach[axis];
}

// Mirrors the arrays that the kernel declares.
static uint64_t local_bytes(const vxs_work *work, const vxs_schedule *schedule)
{
    const uint32_t depth = schedule->depth, *block = schedule->block;
    uint64_t bytes = 0;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        const uint64_t pitch = block[0] + 2 * vxs_round_up(halo(work, field, depth, 0), ROW_STEP);
        const uint64_t levels = field->is_written ? depth : 1;
        const uint64_t slices =
            (levels > 1 ? work->reach[2] : halo(work, field, depth, 2)) + field->reach[2] + 1;
        uint64_t rows = field->is_written;
        if (vxs_field_is_handed(field))
            rows += levels * slices * (block[1] + 2 * halo(work, field, depth, 1)) + 1;
        bytes = vxs_add(bytes, vxs_mul(vxs_mul(rows, pitch), vxs_field_voxel_bytes(field)));
    }
    return bytes;
}

// An upper bound: every voxel with its halo passes through one loop a volume, and the body's.
static uint64_t loop_iterations(const vxs_work *work, const vxs_schedule *schedule)
{
    uint64_t voxels = 2 * work->field_count + schedule->depth;
    for (int axis = 0; axis < 3; axis++)
        voxels =
            vxs_mul(voxels, schedule->block[axis] + 2ULL * schedule->depth * work->reach[axis]);
    return voxels;
}

// Gives up rows first, while halos stay a small part of a block, then width, then the rest.
static bool shrink(uint32_t block[3])
{
    if (block[1] > FEW_ROWS)
        block[1] -= 4;
    else if (block[0] <= 4 * ROW_STEP && block[1] > 1)
        block[1] /= 2;
    else if (block[0] > ROW_STEP)
        block[0] = (uint32_t)vxs_round_up(block[0] / 2, ROW_STEP);
    else
        return false;
    return true;
}

// Cuts along z, and then y, until every core has enough blocks.
static void share_out(const vxs_limits *limits, const vxs_work *work, vxs_schedule *schedule)
{
    const uint32_t *size = work->size;
    uint64_t most[3];
    for (int axis = 1; axis < 3; axis++)
        most[axis] = vxs_div_up(
            size[axis], vxs_max((uint64_t)HALOS_A_BLOCK * schedule->depth * work->reach[axis], 1));
    const uint64_t wanted = vxs_min((uint64_t)BLOCKS_A_CORE * limits->compute_units,
                                    vxs_div_up(vxs_product(size), SMALLEST_BLOCK));
    const uint64_t across = vxs_div_up(size[0], schedule->block[0]);
    uint64_t down = vxs_div_up(size[1], schedule->block[1]);
    uint64_t deep = vxs_min(vxs_div_up(wanted, across * down), most[2]);
    deep = vxs_max(deep, vxs_div_up(size[2], schedule->block[2]));
    down = vxs_max(down, vxs_min(vxs_div_up(wanted, across * deep), most[1]));
    schedule->share[0] = schedule->block[0];
    schedule->share[1] = (uint32_t)vxs_div_up(size[1], down);
    schedule->share[2] = (uint32_t)vxs_div_up(size[2], deep);
}

const char *vxs_rows_plan(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                          uint32_t rows, vxs_schedule *out)
{
    vxs_schedule schedule = {.kind = VXS_SCHEDULE_ROWS,
                             .depth = depth,
                             .run = vxs_run_length(work, false),
                             .block = {SMALL_VOLUME_ROW, rows, VXS_MAX_AXIS},
                             .group = {1, 1, 1}};
    uint32_t *block = schedule.block;
    if (vxs_work_is_large(work)) {
        const uint64_t width = vxs_div_up(work->size[0], vxs_div_up(work->size[0], WIDEST_ROW));
        block[0] = (uint32_t)vxs_round_up(width, ROW_STEP);
    }
    if (limits->loop_limit)
        block[2] = 2;

    const uint64_t budget = vxs_min(limits->local_memory - limits->local_memory / 16, RING_BYTES);
    while (local_bytes(work, &schedule) > budget ||
           (limits->loop_limit && loop_iterations(work, &schedule) > limits->loop_limit / 8))
        if (!shrink(block))
            return "the rows within its reach do not fit in local memory";
    share_out(limits, work, &schedule);
    *out = schedule;
    return NULL;
}

// How many voxels a block covers for each of its own, with a halo of `reaches` at each side.
static double overlap(const vxs_work *work, const vxs_schedule *schedule, double reaches)
{
    double ratio = 1;
    for (int axis = 0; axis < 3; axis++)
        if (axis > 0 || schedule->share[0] < work->size[0])
            ratio *= 1 + 2 * reaches * work->reach[axis] / schedule->share[axis];
    return ratio;
}

// The unit is one 32-bit word that the row loop reads or writes.
double vxs_rows_cost(const vxs_limits *limits, const vxs_work *work, const vxs_schedule *schedule)
{
    double compute = 0.5 * work->extra_operations;
    uint64_t bytes = 0;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        compute += vxs_field_words(field) * (field->tap_count + 3.0);
        bytes = vxs_add(bytes, field->layout->bytes / vxs_layout_planes(field->layout));
    }
    // Cores share the memory's bandwidth, and the last cache hides it.
    const double a_byte = bytes < limits->cache_size / 2
                              ? 0.25
                              : 0.75 + (double)vxs_min(limits->compute_units, 16) / 8;
    const double depth = schedule->depth, narrow = 1 + 32.0 / schedule->block[0];
    return narrow *
           (compute * overlap(work, schedule, (depth - 1) / 2) +
            a_byte * (double)vxs_work_voxel_traffic(work) * overlap(work, schedule, depth) / depth);
}

const char *vxs_rows_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                           vxs_candidates *candidates)
{
    if (work->member_count)
        return "the rows schedule runs one stencil at a time";
    vxs_schedule schedule;
    const char *obstacle = vxs_rows_plan(limits, work, depth, VXS_MAX_BLOCK_ROWS, &schedule);
    if (obstacle)
        return obstacle;
    vxs_candidates_offer(candidates, &schedule, vxs_rows_cost(limits, work, &schedule));
    // For cores with a smaller cache.
    if (!vxs_rows_plan(limits, work, depth, (schedule.block[1] + 1) / 2, &schedule))
        vxs_candidates_offer(candidates, &schedule, vxs_rows_cost(limits, work, &schedule));
    return NULL;
}
