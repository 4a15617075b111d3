#include "plan/rows.h"

#include <math.h>

#include "support/checked.h"

enum {
    RING_BYTES = 640 << 10, // Most of one core's L2 cache on a recent CPU.
    ROW_STEP = 16,
    FEW_ROWS = 16,
    DEEP_BLOCK_ROWS = 64,
    WIDEST_ROW = 1024,
    SMALL_VOLUME_ROW = 256,
    BLOCKS_A_CORE = 16,       // PoCL gives its first thread one block more than its share.
    SMALLEST_BLOCK = 1 << 14, // Voxels; less does not repay waking a core.
    HALOS_A_BLOCK = 16,       // A block is not cut shorter than this many of its halos.
};

// Thresholds of wants_ring().
enum { LONG_ROW = 128, FEW_TAP_ROWS = 2, MANY_ROWS = 24, MOST_COPIES = 2 };

// For the cost model.
enum {
    ROW_COST = 64,        // Starting a row takes as long as computing this many voxels.
    JUMP_COST = 256,      // Jumping to a new row takes as long as moving this many voxels.
    SCALAR_COST = 6,      // How many times slower a voxel is outside the vector loop.
    LAUNCH_COST = 300000, // About 20 microseconds, in the unit of vxs_rows_cost().
};

// Whether the field's copies in local memory hold each channel in a row of its own.
static bool is_planar(const vxs_work *work, const vxs_field *field)
{
    return work->splits_channels && field->layout->channels > 1;
}

static bool needs_converting(const vxs_work *work, const vxs_field *field)
{
    return vxs_layout_is_image(field->layout) || field->layout->type != field->element ||
           is_planar(work, field);
}

// Whether version 0 is better read from a ring. A ring costs one copy of each row, but keeps many
// rows from competing for a few cache sets. It is also filled well ahead of its use, whereas the
// body must wait for a line to be copied, which matters in short rows.
static bool wants_ring(const vxs_work *work, uint32_t depth, const vxs_field *field)
{
    const bool has_long_rows = vxs_work_is_large(work) && work->size[0] >= LONG_ROW;
    uint64_t copies = 0;
    for (uint32_t m = 0; m < vxs_work_members(work) && !vxs_version_read(work, field, m); m++) {
        const vxs_access access = vxs_input_of(work, field, m).access;
        if (!access.is_read)
            continue;
        if (access.rows.all > MANY_ROWS ||
            (access.rows.shifted && access.rows.all > FEW_TAP_ROWS && !has_long_rows))
            return true;
        copies += needs_converting(work, field) ? access.rows.all : access.rows.shifted;
    }
    return copies * depth > MOST_COPIES;
}

vxs_row_source vxs_rows_source(const vxs_work *work, const vxs_schedule *schedule,
                               const vxs_field *planes)
{
    // A written field needs a ring because all steps run the same code, and a row that is cut into
    // blocks needs one because its halo along x may wrap around.
    bool has_ring = (schedule->depth > 1 && planes->is_written) ||
                    (vxs_work_is_fused(work, schedule->depth) && work->reach[0] &&
                     work->size[0] > schedule->block[0]);
    for (uint32_t c = 0; c < vxs_layout_planes(planes->layout); c++)
        has_ring |= wants_ring(work, schedule->depth, &planes[c]);
    return has_ring && vxs_field_is_handed(planes) ? VXS_ROWS_IN_RING
           : needs_converting(work, planes)        ? VXS_ROWS_IN_LINES
                                                   : VXS_ROWS_IN_PLACE;
}

// Must match vxs_store in cl/schedules/row_rings.cl. The budget leaves room for alignment.
static uint64_t local_bytes(const vxs_work *work, const vxs_schedule *schedule)
{
    const vxs_levels levels = vxs_levels_of(work);
    uint64_t bytes = 0;
    for (size_t i = 0; i < work->field_count;) {
        const vxs_row_source source = vxs_rows_source(work, schedule, &work->fields[i]);
        for (const size_t end = i + vxs_layout_planes(work->fields[i].layout); i < end; i++) {
            const vxs_field *field = &work->fields[i];
            const vxs_rings rings = vxs_rings_of(work, &levels, field, schedule->depth, source);
            const uint64_t ring = rings.span[2] * vxs_ring_rows(&rings, schedule->block[1]);
            const uint64_t rows = rings.count * ring + (rings.count > 0) + rings.lines;
            const uint64_t pitch =
                schedule->block[0] + 2 * vxs_round_up(vxs_ring_margin(&rings), ROW_STEP);
            const uint32_t voxel =
                is_planar(work, field) ? 4 * vxs_field_words(field) : vxs_field_voxel_bytes(field);
            bytes = vxs_add(bytes, vxs_mul(vxs_mul(rows, pitch), voxel));
        }
    }
    return bytes;
}

// An upper bound for drivers that cap loops. Each voxel of the block and its halo passes through
// the loops that copy each volume, and through the body's.
static uint64_t loop_iterations(const vxs_work *work, const vxs_schedule *schedule)
{
    uint64_t voxels = (2 * work->field_count + schedule->depth) * vxs_work_members(work);
    for (int axis = 0; axis < 3; axis++)
        voxels =
            vxs_mul(voxels, schedule->block[axis] + 2ULL * schedule->depth * work->reach[axis]);
    return voxels;
}

// Makes the block a little smaller, or returns false. It drops rows down to FEW_ROWS, so that the
// halo stays a small part of the block. Then it halves the width, and then the remaining rows.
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
    // Without a reach along z, a ring has only a few rows however many the block has.
    if (work->reach[2])
        block[1] = (uint32_t)vxs_min(rows, DEEP_BLOCK_ROWS);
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

// The voxels that a block covers, with the halo of `steps` steps, divided by its own voxels. The
// halo along x is computed one voxel at a time, which takes `slowness` times as long.
static double overlap(const vxs_work *work, const vxs_levels *levels, const vxs_schedule *schedule,
                      double steps, double slowness)
{
    double ratio = 1;
    for (int axis = 0; axis < 3; axis++) {
        const uint32_t *reach = levels->step_reach[axis];
        const bool has_halo =
            schedule->share[axis] < work->size[axis] || (axis > 0 && vxs_work_wraps(work, axis));
        if (has_halo)
            ratio *= 1 + (axis == 0 ? slowness : 1) * steps * (reach[0] + reach[1]) /
                             schedule->share[axis];
    }
    return ratio;
}

static double body_cost(const vxs_work *work)
{
    double cost = 0.5 * work->extra_operations;
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++)
        for (uint32_t m = 0; m < vxs_work_members(work); m++) {
            const vxs_access access = vxs_input_of(work, field, m).access;
            cost += vxs_field_words(field) *
                    (access.tap_count + access.is_read + 2.0 * access.is_written);
        }
    return cost;
}

// The cost of filling the rings from memory, which happens once in each pass.
static double copy_cost(const vxs_work *work, const vxs_schedule *schedule)
{
    double cost = 0;
    for (size_t i = 0; i < work->field_count; i += vxs_layout_planes(work->fields[i].layout))
        if (vxs_rows_source(work, schedule, &work->fields[i]) == VXS_ROWS_IN_RING)
            cost +=
                3.0 * vxs_field_words(&work->fields[i]) * vxs_layout_planes(work->fields[i].layout);
    return cost;
}

// The factor by which a pass is slowed because its last blocks leave some cores idle.
static double imbalance(const vxs_limits *limits, const vxs_work *work,
                        const vxs_schedule *schedule)
{
    uint32_t blocks[3];
    vxs_schedule_items(schedule, work, work->size[2], blocks);
    const uint64_t count = vxs_product(blocks);
    return (double)vxs_round_up(count, limits->compute_units) / (double)count;
}

// The unit is the time in which a core's row loop reads or writes one 32-bit word.
double vxs_rows_cost(const vxs_limits *limits, const vxs_work *work, const vxs_schedule *schedule)
{
    const vxs_levels levels = vxs_levels_of(work);
    const double depth = schedule->depth, members = vxs_work_members(work);
    const double width = (double)vxs_min(schedule->block[0], work->size[0]);
    const double computed =
        overlap(work, &levels, schedule, (depth - 1 / members) / 2, SCALAR_COST);
    const double loaded = overlap(work, &levels, schedule, depth, 1);
    const double compute =
        (body_cost(work) * computed + copy_cost(work, schedule) * loaded / depth) *
        (1 + ROW_COST / width);

    // The cost of a byte is low if the work fits the last-level cache. Otherwise the cores share
    // the memory's bandwidth, and short pieces of rows waste some of it.
    const double a_byte = vxs_work_fits_cache(limits, work)
                              ? 0.25
                              : (1.25 + (double)vxs_min(limits->compute_units, 16) / 8) *
                                    (1 + (width < work->size[0] ? JUMP_COST / width : 0));
    const double memory = a_byte * (double)vxs_work_voxel_traffic(work) * (1 + loaded) / 2 / depth;
    const double launch =
        (double)LAUNCH_COST * limits->compute_units / (double)vxs_product(work->size) / depth;
    return hypot(compute, memory) * imbalance(limits, work, schedule) + launch;
}

const char *vxs_rows_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                           vxs_candidates *candidates)
{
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
