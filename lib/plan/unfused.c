#include "plan/unfused.h"

#include "plan/rows.h"
#include "support/checked.h"

enum {
    GROUP_ITEMS = 128,
    BUFFER_GROUP_WIDTH = 32,
    IMAGE_GROUP_WIDTH = 8, // Images lie in memory as small squares.
    MANY_FIELDS = 16,
    IMAGE_BANDS = 4,
    MIN_BAND_ROWS = 128,
    MAX_DEEP_SLICE = 2 << 20, // Bytes; four larger ones push each other out of the cache.
    MAX_WINDOW_REACH = 8,
    MAX_LINE_REACH = 32, // Of taps that all lie on one axis.
    MAX_WINDOW_TAPS = 400,
};

// For the schedules whose work-items each take one small block.
static vxs_schedule plan_blocks(const vxs_limits *limits, const vxs_work *work, uint32_t kind,
                                uint32_t run, uint32_t rows, uint32_t slices)
{
    vxs_schedule schedule = {.kind = kind,
                             .depth = 1,
                             .run = run,
                             .block = {run, rows, slices},
                             .share = {run, rows, slices}};
    uint32_t items[3];
    vxs_schedule_items(&schedule, work, work->size[2], items);
    // With many fields few groups are resident, and each had better read long pieces of rows.
    const uint32_t scale = kind == VXS_SCHEDULE_VECTOR && work->field_count > MANY_FIELDS ? 2 : 1;
    uint32_t width = vxs_work_has_images(work) ? IMAGE_GROUP_WIDTH : scale * BUFFER_GROUP_WIDTH;
    while (!limits->is_cpu && width > IMAGE_GROUP_WIDTH &&
           8 * vxs_round_up(items[0], width) > 9ULL * items[0])
        width /= 2; // Too many of a row's items would be idle.
    vxs_group_choose(limits, items, scale * GROUP_ITEMS, width, schedule.group);
    return schedule;
}

static const char *plan_vector(const vxs_limits *limits, const vxs_work *work, vxs_schedule *out)
{
    const uint32_t run = vxs_run_length(work, false);
    uint64_t taps = 0, words = 0;
    for (size_t i = 0; i < work->field_count; i++) {
        taps += work->fields[i].tap_count * vxs_type_bytes(work->fields[i].element) / 4;
        if (!work->fields[i].any_size)
            words += (uint64_t)run * vxs_field_words(&work->fields[i]);
    }
    const uint32_t *reach = work->reach;
    const bool is_line = (reach[0] > 0) + (reach[1] > 0) + (reach[2] > 0) == 1;
    for (int axis = 0; axis < 3; axis++)
        if (reach[axis] > (is_line ? MAX_LINE_REACH : MAX_WINDOW_REACH) || taps > MAX_WINDOW_TAPS)
            return "its window is too large for registers";

    // More rows share more neighbours, but a small volume needs all its work-items.
    uint32_t rows = words <= 8 ? 4 : words <= 16 ? 2 : 1;
    const uint64_t slice_bytes = (uint64_t)work->size[0] * work->size[1] * words / run * 4;
    if (!vxs_work_is_large(work) || taps > 64 ||
        (slice_bytes > MAX_DEEP_SLICE && !vxs_work_has_images(work)))
        rows = vxs_min(rows, 2);
    // A block shares most when it lies along the taps.
    const bool is_flat = work->size[2] < rows || (reach[1] && !reach[2]);
    if (vxs_work_is_large(work) && words <= 8 && (is_flat ? reach[1] > 1 : is_line && reach[2] > 8))
        rows = 8;
    // A body such as a sorting network keeps its whole window in registers, and would spill.
    const bool is_heavy = taps > 16 && work->extra_operations > 8 * taps;
    if (is_heavy)
        rows = taps > 32 ? 1 : vxs_min(rows, 4);
    // Narrow types leave instructions as the limit, so there a box of taps gets a thicker block.
    const bool is_thick =
        rows == 4 && !is_heavy && taps > 16 && reach[1] && vxs_work_voxel_traffic(work) <= 4;
    *out = plan_blocks(limits, work, VXS_SCHEDULE_VECTOR, run, is_flat ? rows : 1U + is_thick,
                       is_flat ? 1 : rows);
    // Bands cost buffers more than they save, unless their slices together overflow the cache.
    if (work->field_count > MANY_FIELDS && reach[2] && slice_bytes > 2 * MAX_DEEP_SLICE &&
        work->size[1] >= 2 * MIN_BAND_ROWS && work->size[2] < VXS_MAX_AXIS / 2)
        out->bands = 2;
    if (vxs_work_has_images(work) && vxs_work_is_large(work) && !is_flat &&
        work->size[1] >= IMAGE_BANDS * MIN_BAND_ROWS && work->size[2] < VXS_MAX_AXIS / IMAGE_BANDS)
        out->bands = IMAGE_BANDS;
    return NULL;
}

vxs_schedule vxs_schedule_choose(const vxs_limits *limits, const vxs_work *work, uint32_t wanted,
                                 const char **obstacle)
{
    if (wanted == VXS_SCHEDULE_AUTO)
        wanted = limits->is_cpu && !limits->loop_limit ? VXS_SCHEDULE_ROWS : VXS_SCHEDULE_VECTOR;

    vxs_schedule schedule =
        plan_blocks(limits, work, VXS_SCHEDULE_DIRECT, vxs_run_length(work, true), 1, 1);
    if (wanted == VXS_SCHEDULE_DIRECT)
        *obstacle = NULL;
    else if (!work->reach_known)
        *obstacle = "its reach is unknown; promise one with reach()";
    else if (wanted == VXS_SCHEDULE_VECTOR)
        *obstacle = plan_vector(limits, work, &schedule);
    else
        *obstacle = vxs_rows_plan(limits, work, 1, VXS_MAX_BLOCK_ROWS, &schedule);
    return schedule;
}

bool vxs_schedule_vary(const vxs_limits *limits, const vxs_work *work, const vxs_schedule *base,
                       size_t number, vxs_schedule *out)
{
    if (base->kind == VXS_SCHEDULE_ROWS)
        return number < 2 &&
               !vxs_rows_plan(limits, work, 1, (uint32_t)vxs_div_up(base->block[1], 2U << number),
                              out);

    static const struct {
        uint32_t rows, slices, items, width;
    } shapes[] = {{1, 2, 128, 16}, {1, 4, 256, 32}, {2, 2, 128, 32},
                  {1, 8, 128, 16}, {1, 1, 256, 64}, {4, 1, 256, 32}};
    if (base->kind != VXS_SCHEDULE_VECTOR || number >= VXS_LENGTH(shapes))
        return false;
    // Many fields fill the registers with one run each.
    const bool is_thin = work->field_count > MANY_FIELDS;
    *out = plan_blocks(limits, work, base->kind, base->run, is_thin ? 1 : shapes[number].rows,
                       is_thin ? 1 : shapes[number].slices);
    uint32_t items[3];
    vxs_schedule_items(out, work, work->size[2], items);
    vxs_group_choose(limits, items, shapes[number].items, shapes[number].width, out->group);
    return true;
}
