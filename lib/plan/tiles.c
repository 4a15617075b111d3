#include "plan/tiles.h"

#include <math.h>

#include "plan/levels.h"
#include "support/checked.h"

// OpenCL cannot ask for these. They describe recent NVIDIA and AMD units; tuning covers the rest.
enum {
    UNIT_REGISTERS = 65536,
    ITEM_REGISTERS = 255,
    SPARE_REGISTERS = 28, // For indices and the body's own values.
    SPILL_COST = 8,
    CACHED_INSTRUCTIONS = 8192, // A longer loop waits for its own code.
    UNCACHED_COST = 3,
    WARP = 32,
    MAX_GROUP = 256,
    MAX_REACH = 2,
    MAX_ROWS = 6,
    MAX_LEVELS = 16,
    LOCAL_RESERVE = 64, // Bytes that a driver may add to a kernel's own.
};

// Costs are in instructions a voxel and step. A unit issues this many while memory moves a byte.
static const double instructions_a_byte = 10.5;

// A pass of some depth with some patch, and what that takes of a work-item.
typedef struct tiling {
    const vxs_limits *limits;
    const vxs_work *work;
    vxs_levels levels;
    vxs_schedule shape;
    double body; // Instructions for a voxel and step.
    uint64_t registers;
    uint64_t traded;     // Words that it writes to local memory and reads from it in a step.
    uint64_t most_edges; // Words that it writes for one level.
} tiling;

static double body_instructions(const vxs_work *work)
{
    double count = 2.0 * work->extra_operations;
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++)
        for (uint32_t m = 0; m < vxs_work_members(work); m++) {
            const vxs_access access = vxs_input_of(work, field, m).access;
            if (access.is_read || access.is_written)
                count += vxs_field_words(field) * (2.0 + 1.7 * access.tap_count);
        }
    return count;
}

double vxs_tiles_unfused_cost(const vxs_work *work)
{
    const double memory = instructions_a_byte * (double)vxs_work_voxel_traffic(work);
    return hypot(memory, body_instructions(work));
}

// The slices of a field that are kept from one turn to the next, of all its versions together.
static uint64_t kept_slices(const tiling *t, const vxs_field *field)
{
    const int members = (int)vxs_work_members(t->work), count = members * (int)t->shape.depth;
    uint64_t spans[1 + MAX_LEVELS] = {0}, kept = 0;
    for (int level = 0; level < count; level++) {
        const vxs_input input = vxs_input_of(t->work, field, (uint32_t)(level % members));
        const int writer = level - level % members + input.writer;
        uint64_t *span = &spans[writer < 0 ? 0 : 1 + writer];
        if (input.access.is_read)
            *span = vxs_max(*span, (uint64_t)vxs_input_delay(t->work, &t->levels, field, level, 2) +
                                       input.access.reach[2][0] + input.access.reach[2][1]);
    }
    for (int n = 0; n <= count; n++)
        kept += spans[n];
    return kept;
}

static void count_needs(tiling *t)
{
    const vxs_work *work = t->work;
    const vxs_field *end = work->fields + work->field_count;
    const uint64_t run = t->shape.run, rows = t->shape.block[1], patch = run * rows;
    uint64_t most_passing = 0;
    t->registers = SPARE_REGISTERS;
    t->traded = t->most_edges = 0;
    for (const vxs_field *field = work->fields; field < end; field++)
        t->registers +=
            vxs_field_words(field) * patch * (kept_slices(t, field) + vxs_field_is_handed(field));
    for (uint32_t m = 0; m < vxs_work_members(work); m++) {
        uint64_t edges = 0, passing = 0;
        for (const vxs_field *field = work->fields; field < end; field++) {
            const vxs_access access = vxs_input_of(work, field, m).access;
            const uint64_t words = vxs_field_words(field);
            const uint64_t across = access.reach[0][0] + access.reach[0][1];
            const uint64_t down = access.reach[1][0] + access.reach[1][1];
            const uint64_t halo = across * rows + down * run + (access.lead ? across * down : 0);
            edges += words * (vxs_min(across, run) * rows + vxs_min(down, rows) * run);
            passing += words * (halo + access.is_written * patch);
            t->traded += words * halo;
            t->registers += words * t->shape.depth * 2 * access.lead * halo;
        }
        t->traded += edges;
        t->most_edges = vxs_max(t->most_edges, edges);
        most_passing = vxs_max(most_passing, passing);
    }
    t->registers += most_passing;
}

// Mirrors the arrays that the kernel declares, each of which is aligned.
static uint64_t local_bytes(const tiling *t)
{
    return LOCAL_RESERVE +
           2 * (4 * t->most_edges * t->shape.group[0] + 16 * (t->work->field_count + 1));
}

// Sets the voxels that a tile stores. False if its rim leaves none.
static bool find_middle(tiling *t)
{
    vxs_schedule *shape = &t->shape;
    for (int axis = 0; axis < 2; axis++) {
        const uint64_t side = (uint64_t)shape->tile[axis] * shape->block[axis],
                       size = t->work->size[axis];
        const bool spans = vxs_work_wraps(t->work, axis) ? side == size : side >= size;
        const uint64_t unit = axis == 0 ? shape->run : 1;
        uint64_t rims[2];
        for (int end = 0; end < 2; end++)
            rims[end] =
                spans
                    ? 0
                    : vxs_round_up((uint64_t)shape->depth * t->levels.step_reach[axis][end], unit);
        if (side <= rims[0] + rims[1])
            return false;
        shape->rim[axis] = (uint32_t)rims[0];
        shape->share[axis] = (uint32_t)(side - rims[0] - rims[1]);
    }
    return true;
}

static double cost_of(const tiling *t)
{
    const vxs_work *work = t->work;
    const vxs_schedule *shape = &t->shape;
    const vxs_grid grid = vxs_schedule_grid(shape, work, work->size[2]);
    const uint64_t items = vxs_round_up(shape->group[0], WARP);
    const uint64_t resident = vxs_max(UNIT_REGISTERS / (items * t->registers), 1);
    const uint64_t places = resident * t->limits->compute_units;
    const uint32_t *reach = t->levels.step_reach[2];
    const double slices = shape->share[2] + (double)shape->depth * (reach[0] + reach[1]) + 1;
    const double patch = shape->run * shape->block[1];

    // Voxels that are computed for each one that is stored, counting idle places.
    const double overlap = (double)vxs_round_up(vxs_product(grid.groups), places) * (double)items *
                           patch * slices / (double)vxs_product(work->size);
    const double compute =
        overlap * (t->body + 1 + ((double)t->traded + 12.0 * vxs_work_members(work)) / patch);
    const double memory = instructions_a_byte * (double)vxs_work_voxel_traffic(work) *
                          (0.75 + 0.25 * overlap) / shape->depth;
    const double unrolled = t->body * patch * shape->depth * shape->block[2];
    return hypot(compute, memory) * (t->registers > ITEM_REGISTERS ? SPILL_COST : 1) *
           (unrolled > CACHED_INSTRUCTIONS ? UNCACHED_COST : 1);
}

// Cuts z into the number of parts that costs least.
static double choose_slices(tiling *t)
{
    const uint64_t longest = t->limits->loop_limit ? 8 : t->work->size[2];
    double best = INFINITY;
    uint32_t slices = 0;
    for (uint64_t parts = 1; parts <= longest; parts += 1 + parts / 8) {
        t->shape.share[2] = (uint32_t)vxs_div_up(longest, parts);
        const double cost = cost_of(t);
        slices = cost < best ? t->shape.share[2] : slices;
        best = fmin(cost, best);
    }
    t->shape.share[2] = slices;
    return best;
}

// The best way to lay out a group of about `items`, for the patch that the tiling has.
static bool offer_group(tiling *t, uint32_t items, vxs_candidates *candidates)
{
    vxs_schedule *shape = &t->shape, best = *shape;
    double best_cost = INFINITY;
    // An even width keeps the stores of a tile on 32-byte sectors.
    for (uint32_t width = 2; width <= items; width += width < 32 ? 2 : width) {
        shape->tile[0] = width;
        shape->tile[1] = items / width;
        shape->group[0] = shape->tile[0] * shape->tile[1];
        if (!find_middle(t) || local_bytes(t) > t->limits->local_memory)
            continue;
        const double cost = choose_slices(t) * (1 + 0.5 / width);
        if (cost < best_cost) {
            best_cost = cost;
            best = *shape;
        }
    }
    if (best_cost < INFINITY)
        vxs_candidates_offer(candidates, &best, best_cost);
    return best_cost < INFINITY;
}

static const char *find_obstacle(const vxs_work *work, uint32_t depth)
{
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++)
        for (int axis = 0; axis < 3; axis++) {
            if (field->reach[axis] > MAX_REACH)
                return "its reach is over 2";
            if (vxs_work_volume_size(work, axis) <= field->reach[axis] &&
                !vxs_work_wraps(work, axis))
                return "an axis is no longer than its reach";
        }
    return depth * vxs_work_members(work) > MAX_LEVELS ? "it has too many levels" : NULL;
}

// A turn of the loop takes as many slices as the longest window.
static uint32_t slices_a_turn(const tiling *t)
{
    uint32_t most = 0;
    for (uint32_t m = 0; m < vxs_work_members(t->work); m++)
        most = (uint32_t)vxs_max(most, t->levels.reach[m][2][0] + t->levels.reach[m][2][1]);
    return most + 1;
}

const char *vxs_tiles_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                            vxs_candidates *candidates)
{
    const char *obstacle = find_obstacle(work, depth);
    if (obstacle)
        return obstacle;
    tiling t = {limits, work, vxs_levels_of(work), .body = body_instructions(work)};
    const uint32_t run = vxs_run_length(work, false);
    const uint32_t most =
        (uint32_t)vxs_min(vxs_min(limits->max_group, limits->max_group_axis[0]), MAX_GROUP);
    bool offered = false;
    for (uint32_t rows = 1; rows <= MAX_ROWS; rows++) {
        t.shape = (vxs_schedule){.kind = VXS_SCHEDULE_VECTOR,
                                 .depth = depth,
                                 .run = run,
                                 .block = {run, rows, slices_a_turn(&t)},
                                 .group = {1, 1, 1}};
        count_needs(&t);
        // The least that fuses at all may spill, for whoever asks for it.
        const bool may_spill = !vxs_work_is_fused(work, depth - 1) || depth == 1;
        if (t.registers > (may_spill && rows == 1 ? 2 * ITEM_REGISTERS : ITEM_REGISTERS))
            break;
        offered |= offer_group(&t, most, candidates);
        offered |= offer_group(&t, most / 2, candidates);
    }
    return offered ? NULL : "its time levels do not fit in registers and local memory";
}
