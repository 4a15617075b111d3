#include "plan/tiles.h"

#include <math.h>

#include "plan/tile_cost.h"
#include "plan/vendors.h"
#include "support/checked.h"

enum {
    LARGEST_GROUP = 512,
    GROUP_SIZES = 3, // Each half the one before.
    MAX_REACH = 2,
    MAX_ROWS = 8,
    RUN_BYTES = 16,     // What an item can load at once.
    LOCAL_RESERVE = 64, // Bytes that a driver may add to a kernel's own.
};

// The most work-items whose edges fit local memory. Must match `sets` in cl/schedules/tiles.cl,
// with the alignment of its arrays.
static uint64_t items_within_local_memory(const vxs_tiling *t)
{
    const uint64_t fixed = LOCAL_RESERVE + 2 * 32 * (t->work->field_count + 1);
    return t->limits->local_memory < fixed
               ? 0
               : (t->limits->local_memory - fixed) / vxs_max(2 * 4 * t->most_edges, 1);
}

// Sets the tile's rim and its middle, which is the part that it stores. False if no middle is left.
static bool find_middle(vxs_tiling *t)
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

// Cuts z into the number of parts that costs least.
static double choose_slices(vxs_tiling *t)
{
    const uint64_t longest = t->limits->loop_limit ? 8 : t->work->size[2];
    double best = INFINITY;
    uint32_t slices = 0;
    for (uint64_t parts = 1; parts <= longest; parts += 1 + parts / 8) {
        t->shape.share[2] = (uint32_t)vxs_div_up(longest, parts);
        const double cost = vxs_tiling_cost(t);
        slices = cost < best ? t->shape.share[2] : slices;
        best = fmin(cost, best);
    }
    t->shape.share[2] = slices;
    return best;
}

// The next tile width to try. Even widths keep a tile's stores on 32-byte sectors. The last width
// is `spanning`, which covers whole rows.
static uint32_t next_width(uint32_t width, uint32_t spanning)
{
    const uint32_t next = width < 32 ? width + 2 : 2 * width;
    return width >= spanning ? UINT32_MAX : (uint32_t)vxs_min(next, spanning);
}

// Adds the cheapest arrangement in x and y of a group of about `items`, for the tiling's patch.
static bool offer_group(vxs_tiling *t, uint32_t items, vxs_candidates *candidates)
{
    vxs_schedule *shape = &t->shape, best = *shape;
    double best_cost = INFINITY;
    const uint32_t spanning = (uint32_t)vxs_max(vxs_div_up(t->work->size[0], shape->run), 16);
    items = (uint32_t)vxs_min(items, items_within_local_memory(t));
    for (uint32_t width = 2; width <= items; width = next_width(width, spanning)) {
        shape->tile[0] = width;
        shape->tile[1] = items / width;
        shape->group[0] = shape->tile[0] * shape->tile[1];
        const double cost = find_middle(t) ? choose_slices(t) : INFINITY;
        if (cost < best_cost) {
            best_cost = cost;
            best = *shape;
            best.loads_early = vxs_tiling_needs_early_loads(t);
        }
    }
    if (best_cost < INFINITY)
        vxs_candidates_offer(candidates, &best, best_cost);
    return best_cost < INFINITY;
}

_Static_assert(VXS_MAX_TILE_LEVELS == 16, "a message below gives the number");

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
    return depth * vxs_work_members(work) > VXS_MAX_TILE_LEVELS
               ? "a pass would run more than 16 stencils"
               : NULL;
}

// Wide voxels fill the registers sooner, so their runs are shorter, unless an image needs whole
// texels.
static uint32_t run_length(const vxs_work *work)
{
    uint32_t run = vxs_run_length(work, false);
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++)
        while (!vxs_work_has_images(work) && !field->any_size && run > 1 &&
               run * 4 * vxs_field_words(field) > RUN_BYTES)
            run /= 2;
    return run;
}

// The kernel's loop is unrolled over as many slices as the longest window along z has.
static uint32_t slices_a_turn(const vxs_tiling *t)
{
    uint32_t most = 0;
    for (uint32_t m = 0; m < vxs_work_members(t->work); m++)
        most = (uint32_t)vxs_max(most, t->levels.reach[m][2][0] + t->levels.reach[m][2][1]);
    return most + 1;
}

// Whether a group of `items` has enough registers. The count is an estimate, and a few spills cost
// little, so it may be 20% too high. The smallest shape that fuses at all (`is_least`) may need
// twice the registers, and may exceed the vendor's budget if the user asked for that depth.
static bool fits(const vxs_tiling *t, uint32_t items, bool is_least, bool is_asked)
{
    const uint64_t available = vxs_registers_within(t->limits, items);
    const bool ignores_budget = is_least && is_asked && !t->limits->max_registers;
    return (ignores_budget || t->peak <= vxs_register_budget(t->limits, items)) &&
           (is_least ? t->registers <= 2 * available : 5 * t->registers <= 6 * available);
}

const char *vxs_tiles_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                            bool is_asked, vxs_candidates *candidates)
{
    const char *obstacle = find_obstacle(work, depth);
    if (obstacle)
        return obstacle;
    vxs_tiling t = {.limits = limits, .work = work, .levels = vxs_levels_of(work)};
    const uint32_t run = run_length(work);
    const uint32_t most =
        (uint32_t)vxs_min(vxs_min(limits->max_group, limits->max_group_axis[0]), LARGEST_GROUP);
    bool offered = false;
    for (uint32_t rows = 1; rows <= MAX_ROWS; rows++) {
        t.shape = (vxs_schedule){.kind = VXS_SCHEDULE_VECTOR,
                                 .depth = depth,
                                 .run = run,
                                 .block = {run, rows, slices_a_turn(&t)},
                                 .group = {1, 1, 1}};
        vxs_tiling_count(&t);
        const bool is_least = depth == (work->member_count ? 1 : 2) && !offered;
        // Unrolling would add to the spills.
        if (10 * t.registers > 11 * vxs_registers_within(limits, 1))
            t.shape.block[2] = 1;
        for (uint32_t items = most, n = 0; n < GROUP_SIZES && items > 1; items /= 2, n++)
            if (fits(&t, items, is_least, is_asked))
                offered |= offer_group(&t, items, candidates);
    }
    return offered ? NULL : "its time levels do not fit in registers and local memory";
}
