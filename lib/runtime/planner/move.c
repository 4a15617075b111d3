#include "runtime/planner/move.h"

#include <string.h>

#include "runtime/volume/placement.h"

static vxs_partition target_of(const vxs_plan *plan, const vxs_run_volume *v)
{
    return !plan->is_split ? vxs_partition_whole(v->volume->info.nz)
           : v->is_lookup  ? v->volume->partition
                           : plan->partition;
}

static bool must_move(const vxs_plan *plan, const vxs_run_volume *v)
{
    const vxs_partition target = target_of(plan, v);
    return memcmp(&target, &v->volume->partition, sizeof target) != 0;
}

static bool is_crowded(const vxs_context *ctx, size_t device, uint64_t bytes)
{
    return vxs_add(bytes, vxs_placement_others_bytes(ctx, device)) >
           ctx->devices[device]->limits.max_memory;
}

bool vxs_plan_moves_values(const vxs_plan *plan, const uint64_t *bytes)
{
    VXS_EACH_VOLUME (v, plan)
        if (must_move(plan, v) && vxs_slabs_have_values(v->volume))
            return true;
    bool evicts = false;
    for (size_t d = 0; d < plan->ctx->device_count; d++)
        evicts |= is_crowded(plan->ctx, d, bytes[d]);
    for (const vxs_volume *vol = plan->ctx->volumes; vol && evicts; vol = vol->next)
        if (!vol->is_needed && vxs_slabs_have_values(vol))
            return true;
    return false;
}

// Earlier runs may have left second copies that the plan does not count.
static void free_spare_copies(const vxs_plan *plan, size_t device, uint64_t bytes)
{
    VXS_EACH_VOLUME (v, plan)
        bytes = vxs_add(bytes, vxs_slabs_bytes(v->volume, plan->ctx->devices[device]));
    VXS_EACH_VOLUME (v, plan)
        if (is_crowded(plan->ctx, device, bytes) &&
            (plan->is_split ? v->copies : v->unfused_copies) == 1)
            vxs_slabs_free_spares(v->volume);
}

static vxs_status move_in(const vxs_plan *plan, const char *name, const vxs_run_volume *v)
{
    vxs_volume *vol = v->volume;
    const vxs_partition target = target_of(plan, v);
    if (!plan->is_split && !vxs_layout_fits(&vol->ctx->device.limits, &vol->layout)) {
        vol->layout = vxs_layout_as_buffer(&vol->layout); // Its rows on the host stay as they are.
        vxs_slabs_describe(vol);
    }
    VXS_TRY(vxs_slabs_place(vol, &target));
    static const char *const placements[] = {"whole", "split", "streamed"};
    vxs_log(&vol->ctx->device.logger, VXS_LOG_INFO,
            "%s: volume '%s' is %s, in %u slab%s with a halo of %u", name, vol->label,
            placements[vol->info.placement], vol->info.slabs, vol->info.slabs == 1 ? "" : "s",
            vol->info.halo);
    return VXS_OK;
}

vxs_status vxs_plan_move(const vxs_plan *plan, const char *name, const uint64_t *bytes)
{
    VXS_EACH_VOLUME (v, plan)
        if (must_move(plan, v))
            VXS_TRY(vxs_slabs_move_out(v->volume));
    for (size_t d = 0; d < plan->ctx->device_count; d++) {
        VXS_TRY(vxs_placement_make_room(plan->ctx, d, bytes[d]));
        free_spare_copies(plan, d, bytes[d]);
    }
    VXS_EACH_VOLUME (v, plan)
        if (must_move(plan, v))
            VXS_TRY(move_in(plan, name, v));
    return VXS_OK;
}
