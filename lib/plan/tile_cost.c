#include "plan/tile_cost.h"

#include <math.h>

#include "plan/vendors.h"
#include "support/checked.h"

enum {
    CACHED_INSTRUCTIONS = 8192, // A longer loop overflows the instruction cache.
    UNCACHED_COST = 3,
    ADDRESSED_CHANNELS = 6, // Channels beyond these share their address registers.
    ENOUGH_WARPS = 4,       // This many on a SIMD hide the latency of a load that starts late.
};

// These were fitted to timings of the programs in tools/bench/workloads on an H100.
static const struct {
    double spare_registers, channel_registers, geometry_registers, branch_registers;
    double body, level, field; // Instructions for each of these.
    double branches;           // The share that branches add to a body's instructions.
    double spill;      // The share that spills add, for each share of registers that is missing.
    double idle_warps; // A SIMD's stalls take as long as running this many more warps.
    double tile_bytes, row_bytes; // Bytes that a unit moves in a cycle: in tiles, and in rows.
    double rim_misses;            // The share of a rim that the cache does not supply.
    double row_start;             // Starting a tile's row costs as much as moving this many bytes.
    double cached;          // The time of traffic that stays in the cache, relative to memory's.
    double launch, enqueue; // Cycles that a launch adds, and the least that the host needs for it.
} fit = {.spare_registers = 28,
         .channel_registers = 7.2,
         .geometry_registers = 23,
         .branch_registers = 1.5,
         .body = 0.63,
         .level = 26.5,
         .field = 8.4,
         .branches = 1.33,
         .spill = 2.85,
         .idle_warps = 1.3,
         .tile_bytes = 9.3,
         .row_bytes = 11.2,
         .rim_misses = 0.09,
         .row_start = 6,
         .cached = 0.34,
         .launch = 6900,
         .enqueue = 10900};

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

// The slices of a field, over all its versions, that registers keep from one iteration to the next.
static uint64_t kept_slices(const vxs_tiling *t, const vxs_field *field)
{
    const int members = (int)vxs_work_members(t->work), count = members * (int)t->shape.depth;
    uint64_t spans[1 + VXS_MAX_TILE_LEVELS] = {0}, kept = 0;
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

// Adds to `t` the edges that a member exchanges and the halos that it keeps. Returns the registers
// that the member needs only while it runs.
static uint64_t count_member(vxs_tiling *t, uint32_t member)
{
    const vxs_work *work = t->work;
    const uint64_t run = t->shape.run, rows = t->shape.block[1];
    uint64_t edges = 0, passing = 0;
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++) {
        const vxs_access access = vxs_input_of(work, field, member).access;
        const uint64_t words = vxs_field_words(field);
        const uint64_t across = access.reach[0][0] + access.reach[0][1];
        const uint64_t down = access.reach[1][0] + access.reach[1][1];
        const uint64_t halo = across * rows + down * run + (access.lead ? across * down : 0);
        edges += words * (across < run ? across * rows + vxs_min(down, rows) * run : run * rows);
        passing += words * (halo + access.is_written * run * rows);
        t->registers += words * t->shape.depth * 2 * access.lead * halo;
    }
    t->most_edges = vxs_max(t->most_edges, edges);
    return passing;
}

void vxs_tiling_count(vxs_tiling *t)
{
    const vxs_work *work = t->work;
    const uint64_t patch = (uint64_t)t->shape.run * t->shape.block[1];
    uint64_t channels = 0, most_passing = 0, unkept = 0;
    t->body = body_instructions(work);
    t->registers = t->loading = t->most_edges = t->read_bytes = 0;
    for (const vxs_field *field = work->fields; field < work->fields + work->field_count; field++) {
        const uint64_t is_loaded = vxs_field_is_handed(field);
        channels += field->layout->channels;
        t->read_bytes += is_loaded * field->layout->stride * vxs_type_bytes(field->layout->type);
        t->loading += vxs_field_words(field) * patch * is_loaded;
        const uint64_t kept = kept_slices(t, field);
        t->registers += vxs_field_words(field) * patch * (kept + is_loaded);
        unkept += kept ? 0 : vxs_field_words(field) * patch * is_loaded;
    }
    for (uint32_t m = 0; m < vxs_work_members(work); m++)
        most_passing = vxs_max(most_passing, count_member(t, m));
    const uint64_t branches = work->branches * patch * t->shape.depth * vxs_work_members(work);
    t->registers += most_passing + (uint64_t)(fit.spare_registers +
                                              fit.channel_registers *
                                                  (double)vxs_min(channels, ADDRESSED_CHANNELS) +
                                              fit.geometry_registers * !vxs_work_is_large(work) +
                                              fit.branch_registers * (double)branches);
    t->peak = t->registers + unkept; // The slice in use is held beside the next.
}

static uint64_t units_of(const vxs_limits *limits)
{
    return vxs_div_up(limits->compute_units, vxs_vendor_of(limits)->unit_parts);
}

static uint64_t warps_of(const vxs_tiling *t)
{
    return vxs_div_up(t->shape.group[0], vxs_vendor_of(t->limits)->warp);
}

// The groups that a unit runs at a time.
static uint64_t resident_groups(const vxs_tiling *t)
{
    const vxs_vendor *vendor = vxs_vendor_of(t->limits);
    const uint64_t registers =
        vxs_min(t->registers, vxs_registers_within(t->limits, t->shape.group[0]));
    // Compilers can save about 5% of the registers to fit another warp.
    const uint64_t warps = vendor->unit_simds * (vendor->simd_registers * 20ULL / (registers * 19));
    return vxs_max(vxs_min(warps, vendor->unit_warps) / warps_of(t), 1);
}

bool vxs_tiling_needs_early_loads(const vxs_tiling *t)
{
    return t->work->branches || resident_groups(t) * warps_of(t) <
                                    (uint64_t)ENOUGH_WARPS * vxs_vendor_of(t->limits)->unit_simds;
}

// Combines the cycles of arithmetic and of memory traffic, which overlap, but not fully. `memory`
// is what one unit would take alone.
static double pass_cycles(const vxs_limits *limits, const vxs_work *work, double compute,
                          double memory)
{
    const bool is_cached = vxs_product(work->size) * vxs_work_voxel_traffic(work) <
                           vxs_vendor_of(limits)->unit_cache * units_of(limits);
    memory *= (is_cached ? fit.cached : 1) / (double)units_of(limits);
    const double busy = cbrt(compute * compute * compute + memory * memory * memory);
    return fmax(busy + fit.launch, fit.enqueue + busy / 100); // The last term breaks ties.
}

// The instructions that one warp runs for one slice.
static double slice_instructions(const vxs_tiling *t)
{
    const vxs_work *work = t->work;
    const vxs_schedule *shape = &t->shape;
    const double bodies = t->body * shape->run * shape->block[1];
    const double step = bodies * fit.body * (1 + fit.branches * work->branches) +
                        vxs_work_members(work) * fit.level;
    // A load that may start late holds no registers in the meantime.
    const uint64_t registers = t->registers - (vxs_tiling_needs_early_loads(t) ? 0 : t->loading);
    const double missing =
        (double)registers / (double)vxs_registers_within(t->limits, shape->group[0]) - 1;
    return (shape->depth * step + (double)work->field_count * fit.field) *
           (1 + fit.spill * fmax(missing, 0)) *
           (bodies * shape->depth * shape->block[2] > CACHED_INSTRUCTIONS ? UNCACHED_COST : 1);
}

// The cycles that one instruction takes for all the warps of a SIMD on the busiest unit, stalls
// included.
static double instruction_cycles(const vxs_tiling *t)
{
    const vxs_vendor *vendor = vxs_vendor_of(t->limits);
    const vxs_grid grid = vxs_schedule_grid(&t->shape, t->work, t->work->size[2]);
    const uint64_t groups = vxs_div_up(vxs_product(grid.groups), units_of(t->limits));
    return (double)(groups * vxs_div_up(warps_of(t), vendor->unit_simds)) * vendor->warp /
               vendor->simd_width +
           (double)vxs_div_up(groups, resident_groups(t)) * fit.idle_warps;
}

double vxs_tiling_cost(const vxs_tiling *t)
{
    const vxs_work *work = t->work;
    const vxs_schedule *shape = &t->shape;
    const uint32_t *reach = t->levels.step_reach[2];
    const double slices = (double)vxs_round_up(
        shape->share[2] + (uint64_t)shape->depth * (reach[0] + reach[1]), shape->block[2]);
    const double overlap =
        (double)shape->group[0] * shape->run * shape->block[1] / shape->share[0] / shape->share[1];
    const double again = slices / shape->share[2] * (1 + fit.rim_misses * (overlap - 1)) - 1;
    const double row = 4.0 * shape->share[0] * vxs_field_words(work->fields);
    const double bytes = ((double)vxs_work_voxel_traffic(work) + again * (double)t->read_bytes) *
                         (1 + fit.row_start / row);
    return pass_cycles(t->limits, work, slices * slice_instructions(t) * instruction_cycles(t),
                       (double)vxs_product(work->size) * bytes / fit.tile_bytes) /
           shape->depth;
}

double vxs_unfused_cost(const vxs_limits *limits, const vxs_work *work)
{
    const vxs_vendor *vendor = vxs_vendor_of(limits);
    const double voxels = (double)vxs_product(work->size);
    const double lanes = (double)(units_of(limits) * vendor->unit_simds * vendor->simd_width);
    const double instructions = 1.3 * body_instructions(work) + 6;
    return pass_cycles(limits, work, voxels * instructions / lanes,
                       voxels * (double)vxs_work_voxel_traffic(work) / fit.row_bytes);
}
