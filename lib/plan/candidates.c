#include "plan/candidates.h"

#include "plan/rows.h"
#include "plan/tile_cost.h"
#include "plan/tiles.h"
#include "support/checked.h"

static const char *find_obstacle(const vxs_work *work)
{
    bool evolves = false;
    for (size_t i = 0; i < work->field_count; i++) {
        const vxs_field *field = &work->fields[i];
        evolves |= field->is_read && field->is_written;
        if (field->gathers && field->is_written)
            return "it reads a volume that it writes at computed places";
        for (int axis = 0; axis < 3; axis++)
            if ((field->reach[axis] || (field->gathers && !field->any_size)) &&
                vxs_work_wraps(work, axis) && field->boundary[axis] != VXS_BOUNDARY_WRAP)
                return "only some of its volumes wrap on one axis";
    }
    if (work->may_not_repeat)
        return "it uses printf, while, do, goto or a for that may depend on values, which is "
               "unsafe on the invalid values at a fused block's edge";
    return evolves || work->member_count ? NULL : "it has no inout volume";
}

static const char *offer_fused(const vxs_limits *limits, const vxs_work *work, uint32_t kind,
                               const vxs_schedule_request *request, vxs_candidates *out)
{
    const char *obstacle = find_obstacle(work);
    if (obstacle)
        return obstacle;
    const uint32_t deepest =
        (uint32_t)vxs_min(request->depth ? request->depth : VXS_MAX_DEPTH, request->max_depth);
    for (uint32_t depth = deepest; depth > !work->member_count && !(request->depth && out->count);
         depth--)
        obstacle = kind == VXS_SCHEDULE_ROWS
                       ? vxs_rows_offer(limits, work, depth, out)
                       : vxs_tiles_offer(limits, work, depth, request->depth, out);
    return out->count ? NULL : obstacle;
}

// Why fusion is not the default here, or NULL if it is. The caller or tuning may still choose it.
// On a CPU, a small volume does not repay compiling another program. On a GPU small volumes gain
// most, because fusion saves launches.
static const char *find_drawback(const vxs_limits *limits, const vxs_work *work)
{
    if (limits->is_cpu && !vxs_work_is_large(work))
        return "the volume is too small for that to pay";
    return limits->loop_limit ? "this driver limits the length of loops" : NULL;
}

// Adds the unfused schedule. It and the best fused one take the first two places, because the
// body's true cost is unknown and either may be the faster.
static void offer_unfused(const vxs_limits *limits, const vxs_work *work,
                          const vxs_schedule *unfused, vxs_candidates *out)
{
    double cost = unfused->kind == VXS_SCHEDULE_ROWS ? vxs_rows_cost(limits, work, unfused)
                                                     : vxs_unfused_cost(limits, work);
    const bool has_fused = out->count > 0;
    if (has_fused && (out->why_unfused = find_drawback(limits, work))) {
        cost = 0;
    } else if (has_fused && cost <= out->costs[0]) {
        out->why_unfused = "the extra arithmetic would cost more than the memory traffic saved";
    } else if (has_fused) {
        cost = out->costs[0];
    }
    out->count = vxs_min(out->count, VXS_MAX_CANDIDATES - 1); // Makes room for it.
    vxs_candidates_offer(out, unfused, cost);
    if (has_fused && !out->why_unfused)
        return;

    // Tuning is to try the other unfused shapes and the fused ones alternately.
    vxs_schedule other;
    for (size_t i = 0; vxs_schedule_vary(limits, work, unfused, i, &other); i++) {
        const size_t rival = vxs_min(2 * i + 1, out->count - 1);
        vxs_candidates_offer(out, &other, out->costs[rival]);
    }
}

uint64_t vxs_schedule_registers(const vxs_limits *limits, const vxs_work *work,
                                const vxs_schedule *schedule)
{
    if (!schedule->tile[0])
        return vxs_block_registers(work, schedule->block);
    vxs_tiling tiling = {
        .limits = limits, .work = work, .levels = vxs_levels_of(work), .shape = *schedule};
    vxs_tiling_count(&tiling);
    return tiling.peak;
}

void vxs_candidates_list(const vxs_limits *limits, const vxs_work *work,
                         const vxs_schedule_request *request, vxs_candidates *out)
{
    out->count = 0;
    out->why_unfused = NULL;
    if (work->member_count && !request->depth && (out->why_unfused = find_drawback(limits, work)))
        return;
    const char *obstacle;
    const vxs_schedule unfused = vxs_schedule_choose(limits, work, request->kind, &obstacle);
    if ((request->max_depth > 1 && request->depth != 1) || work->member_count)
        out->why_unfused = unfused.kind == VXS_SCHEDULE_DIRECT
                               ? "it runs the direct schedule"
                               : offer_fused(limits, work, unfused.kind, request, out);
    if ((!request->depth || !out->count) && !work->member_count)
        offer_unfused(limits, work, &unfused, out);
}
