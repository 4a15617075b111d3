#include "plan/unfused.h"

#include "plan/rows.h"
#include "plan/vendors.h"
#include "support/checked.h"

enum {
    GROUP_ITEMS = 128,
    BUFFER_GROUP_WIDTH = 32,
    IMAGE_GROUP_WIDTH = 8, // Images lie in memory as small squares.
    MANY_FIELDS = 16,
    IMAGE_BANDS = 4,
    MIN_BAND_ROWS = 128,
    MAX_DEEP_SLICE = 2 << 20, // Bytes. Four larger slices evict each other from the cache.
    MAX_WINDOW_REACH = 8,
    MAX_LINE_REACH = 32, // For stencils whose taps all lie on one axis.
    MAX_WINDOW_TAPS = 400,
    SPARE_REGISTERS = 24,
    IMAGE_REGISTERS = 16, // For coordinates, and the unused parts of texels.
    GATHERED = 2, // Loads in flight for each voxel, from a volume that is read at computed places.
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
    // With many fields few groups run at once, so each should read long pieces of rows.
    const uint32_t scale = kind == VXS_SCHEDULE_VECTOR && work->field_count > MANY_FIELDS ? 2 : 1;
    uint32_t width = vxs_work_has_images(work) ? IMAGE_GROUP_WIDTH : scale * BUFFER_GROUP_WIDTH;
    while (!limits->is_cpu && width > IMAGE_GROUP_WIDTH &&
           8 * vxs_round_up(items[0], width) > 9ULL * items[0])
        width /= 2; // Too many of a row's items would be idle.
    vxs_group_choose(limits, items, scale * GROUP_ITEMS, width, schedule.group);
    return schedule;
}

// The taps of all fields. A 64-bit tap counts twice, and channels do not count.
static uint64_t count_taps(const vxs_work *work)
{
    uint64_t taps = 0;
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++)
        taps += field->tap_count * vxs_type_bytes(field->element) / 4;
    return taps;
}

// Whether the body, like a sorting network, computes so much that it holds all its taps at once.
static bool is_heavy(const vxs_work *work)
{
    const uint64_t taps = count_taps(work);
    return taps > 16 && work->extra_operations > 8 * taps;
}

// Estimates the voxels that a block loads: its own, and one face of the block for each tap, but no
// more than the bounding box of all taps.
static uint64_t window_voxels(const vxs_field *field, const uint32_t block[3])
{
    const uint64_t own = vxs_product(block);
    uint64_t box = 1, faces = 0, reach = 0;
    for (int axis = 0; axis < 3; axis++) {
        box *= block[axis] + 2 * field->reach[axis];
        faces += field->reach[axis] * own / block[axis];
        reach += field->reach[axis];
    }
    // With a single tap, as in a lattice Boltzmann step, the voxel's own value is seldom read.
    return field->tap_count < 2 ? own
                                : vxs_min(own + field->tap_count * faces / vxs_max(reach, 1), box);
}

uint64_t vxs_block_registers(const vxs_work *work, const uint32_t block[3])
{
    uint64_t words = work->total_bytes / 4 * (block[0] + (uint64_t)block[1] * block[2]);
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++) {
        const uint64_t voxels = vxs_field_is_handed(field) ? window_voxels(field, block)
                                : field->is_written        ? block[0]
                                                           : 0;
        words += vxs_field_words(field) *
                 (voxels + (field->gathers ? GATHERED * vxs_product(block) : 0));
    }
    // Compilers start on a light body before the last loads, so they hold only part of its window.
    return SPARE_REGISTERS + IMAGE_REGISTERS * vxs_work_has_images(work) +
           (is_heavy(work) ? words + count_taps(work) / 2 : words * 2 / 3);
}

static bool fits(const vxs_limits *limits, const vxs_work *work, const uint32_t block[3])
{
    return vxs_block_registers(work, block) <= vxs_register_budget(limits, GROUP_ITEMS);
}

// `is_named` says that the user asked for this schedule. It is then kept even if it will spill.
static const char *plan_vector(const vxs_limits *limits, const vxs_work *work, bool is_named,
                               vxs_schedule *out)
{
    const uint32_t run = vxs_run_length(work, false);
    const uint64_t taps = count_taps(work);
    uint64_t words = 0;
    for (size_t i = 0; i < work->field_count; i++)
        if (!work->fields[i].any_size)
            words += (uint64_t)run * vxs_field_words(&work->fields[i]);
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
    // A block's voxels share most loads when the block extends along the same axis as the taps.
    const bool is_flat = work->size[2] < rows || (reach[1] && !reach[2]);
    if (vxs_work_is_large(work) && words <= 8 && (is_flat ? reach[1] > 1 : is_line && reach[2] > 8))
        rows = 8;
    if (is_heavy(work))
        rows = taps > 32 ? 1 : vxs_min(rows, 4);
    // With narrow types the limit is instructions and not memory, so a box of taps gets a thicker
    // block.
    const bool is_thick =
        rows == 4 && !is_heavy(work) && taps > 16 && reach[1] && vxs_work_voxel_traffic(work) <= 4;
    uint32_t block[3] = {run, is_flat ? rows : 1U + is_thick, is_flat ? 1 : rows};
    while (block[1] * block[2] > 1 && !fits(limits, work, block))
        block[block[1] > 1 ? 1 : 2] /= 2;
    if (!is_named && !fits(limits, work, block))
        return "its window is too large for registers";
    *out = plan_blocks(limits, work, VXS_SCHEDULE_VECTOR, run, block[1], block[2]);
    // On buffers, bands pay only if the slices of all fields together overflow the cache.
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
    const bool is_named = wanted != VXS_SCHEDULE_AUTO;
    if (!is_named)
        wanted = vxs_prefers_long_loops(limits) ? VXS_SCHEDULE_ROWS : VXS_SCHEDULE_VECTOR;

    vxs_schedule schedule =
        plan_blocks(limits, work, VXS_SCHEDULE_DIRECT, vxs_run_length(work, true), 1, 1);
    if (wanted == VXS_SCHEDULE_DIRECT)
        *obstacle = NULL;
    else if (!work->reach_known)
        *obstacle = "its reach is unknown; promise one with reach()";
    else if (wanted == VXS_SCHEDULE_VECTOR)
        *obstacle = plan_vector(limits, work, is_named, &schedule);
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
    // With many fields, one run of each already fills the registers.
    const bool is_thin = work->field_count > MANY_FIELDS;
    *out = plan_blocks(limits, work, base->kind, base->run, is_thin ? 1 : shapes[number].rows,
                       is_thin ? 1 : shapes[number].slices);
    uint32_t items[3];
    vxs_schedule_items(out, work, work->size[2], items);
    vxs_group_choose(limits, items, shapes[number].items, shapes[number].width, out->group);
    return true;
}
