#include "plan/tiles.h"

#include <math.h>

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
    LOCAL_RESERVE = 64, // Bytes that a driver may add to a kernel's own.
};

// Costs are in instructions a voxel and step. A unit issues this many while memory moves a byte.
static const double instructions_a_byte = 10.5;

static double body_instructions(const vxs_work *work)
{
    double count = 2.0 * work->extra_operations;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        count += vxs_field_words(field) * (2.0 + 1.7 * field->tap_count);
    }
    return count;
}

double vxs_tiles_unfused_cost(const vxs_work *work)
{
    const double memory = instructions_a_byte * (double)vxs_work_voxel_traffic(work);
    return hypot(memory, body_instructions(work));
}

static uint64_t registers(const vxs_work *work, const vxs_schedule *shape)
{
    const uint64_t run = shape->run, rows = shape->block[1];
    uint64_t count = SPARE_REGISTERS;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        const uint64_t patch = run * rows;
        const uint64_t halo = (run + 2 * field->reach[0]) * (rows + 2 * field->reach[1]) - patch;
        const uint64_t kept = (work->reach[2] + field->reach[2]) * patch + 2 * field->lead * halo;
        if (vxs_field_is_handed(field))
            count += vxs_field_words(field) * (shape->depth * kept + 2 * patch + halo);
    }
    return count;
}

// Mirrors the arrays that the kernel declares.
static uint64_t local_bytes(const vxs_work *work, const vxs_schedule *shape)
{
    uint64_t bytes = LOCAL_RESERVE;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        const uint64_t edge =
            2 * (field->reach[1] * shape->run + field->reach[0] * shape->block[1]);
        bytes += 2 * vxs_max(edge * shape->group[0], 4) * vxs_field_voxel_bytes(field);
    }
    return bytes;
}

// Sets the voxels that a tile stores. False if its rim leaves none.
static bool find_middle(const vxs_work *work, vxs_schedule *shape)
{
    for (int axis = 0; axis < 2; axis++) {
        const uint64_t rim =
            vxs_round_up((uint64_t)shape->depth * work->reach[axis], axis == 0 ? shape->run : 1);
        const uint64_t side = (uint64_t)shape->tile[axis] * shape->block[axis];
        if (side <= 2 * rim)
            return false;
        shape->share[axis] = (uint32_t)(side - 2 * rim);
    }
    return true;
}

static double cost_of(const vxs_limits *limits, const vxs_work *work, const vxs_schedule *shape)
{
    const vxs_grid grid = vxs_schedule_grid(shape, work, work->size[2]);
    const uint64_t items = vxs_round_up(shape->group[0], WARP);
    const uint64_t resident = vxs_max(UNIT_REGISTERS / (items * registers(work, shape)), 1);
    const uint64_t places = resident * limits->compute_units;
    const double slices = shape->share[2] + 2.0 * shape->depth * work->reach[2] + 1;
    const double patch = shape->run * shape->block[1];

    // Voxels that are computed for each one that is stored, counting idle places.
    const double overlap = (double)vxs_round_up(vxs_product(grid.groups), places) * (double)items *
                           patch * slices / (double)vxs_product(work->size);
    const double edges = 4.0 * (work->reach[1] + work->reach[0] * shape->block[1]) + 12;
    const double compute =
        overlap * (body_instructions(work) + (double)work->field_count * (1 + edges / patch));
    const double memory = instructions_a_byte * (double)vxs_work_voxel_traffic(work) *
                          (0.75 + 0.25 * overlap) / shape->depth;
    const double unrolled = body_instructions(work) * patch * shape->depth * shape->block[2];
    return hypot(compute, memory) * (registers(work, shape) > ITEM_REGISTERS ? SPILL_COST : 1) *
           (unrolled > CACHED_INSTRUCTIONS ? UNCACHED_COST : 1);
}

// Cuts z into the number of parts that costs least.
static double choose_slices(const vxs_limits *limits, const vxs_work *work, vxs_schedule *shape)
{
    const uint64_t longest = limits->loop_limit ? 8 : work->size[2];
    double best = INFINITY;
    vxs_schedule trial = *shape;
    for (uint64_t parts = 1; parts <= longest; parts += 1 + parts / 8) {
        trial.share[2] = (uint32_t)vxs_div_up(longest, parts);
        const double cost = cost_of(limits, work, &trial);
        if (cost < best) {
            best = cost;
            *shape = trial;
        }
    }
    return best;
}

// The best way to lay out a group of about `items`, for the patch that `shape` has.
static bool offer_group(const vxs_limits *limits, const vxs_work *work, vxs_schedule shape,
                        uint32_t items, vxs_candidates *candidates)
{
    vxs_schedule best = shape;
    double best_cost = INFINITY;
    // An even width keeps the stores of a tile on 32-byte sectors.
    for (uint32_t width = 2; width <= items; width += width < 32 ? 2 : width) {
        shape.tile[0] = width;
        shape.tile[1] = items / width;
        shape.group[0] = shape.tile[0] * shape.tile[1];
        if (!find_middle(work, &shape) || local_bytes(work, &shape) > limits->local_memory)
            continue;
        const double cost = choose_slices(limits, work, &shape) * (1 + 0.5 / width);
        if (cost < best_cost) {
            best_cost = cost;
            best = shape;
        }
    }
    if (best_cost < INFINITY)
        vxs_candidates_offer(candidates, &best, best_cost);
    return best_cost < INFINITY;
}

const char *vxs_tiles_offer(const vxs_limits *limits, const vxs_work *work, uint32_t depth,
                            vxs_candidates *candidates)
{
    for (int axis = 0; axis < 3; axis++) {
        if (work->reach[axis] > MAX_REACH)
            return "its reach is over 2";
        if (vxs_work_volume_size(work, axis) <= work->reach[axis] && !vxs_work_wraps(work, axis))
            return "an axis is no longer than its reach";
    }
    const uint32_t run = (uint32_t)vxs_max(vxs_run_length(work, false), work->reach[0]);
    const uint32_t most =
        (uint32_t)vxs_min(vxs_min(limits->max_group, limits->max_group_axis[0]), MAX_GROUP);
    bool offered = false;
    for (uint32_t rows = (uint32_t)vxs_max(work->reach[1], 1); rows <= MAX_ROWS; rows++) {
        const vxs_schedule shape = {.kind = VXS_SCHEDULE_VECTOR,
                                    .depth = depth,
                                    .run = run,
                                    .block = {run, rows, 2 * work->reach[2] + 1},
                                    .group = {1, 1, 1}};
        // The least that fuses at all may spill, for whoever asks for it.
        const bool may_spill = depth == 2 && rows == vxs_max(work->reach[1], 1);
        if (registers(work, &shape) > (may_spill ? 2 * ITEM_REGISTERS : ITEM_REGISTERS))
            break;
        offered |= offer_group(limits, work, shape, most, candidates);
        offered |= offer_group(limits, work, shape, most / 2, candidates);
    }
    return offered ? NULL : "its time levels do not fit in registers and local memory";
}
