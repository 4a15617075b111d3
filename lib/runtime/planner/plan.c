#include "runtime/planner/plan.h"

#include "runtime/exchange/exchange.h"
#include "runtime/volume/placement.h"

vxs_plan *vxs_plan_create(vxs_arena *arena, vxs_context *ctx, size_t volumes, size_t stages)
{
    const size_t devices = ctx->device_count;
    vxs_plan *plan = vxs_arena_take(arena, 1, sizeof *plan);
    vxs_run_buffers *buffers = vxs_arena_take(arena, volumes * devices + 1, sizeof *buffers);
    if (!plan || !buffers ||
        !(plan->volumes = vxs_arena_take(arena, volumes + 1, sizeof *plan->volumes)) ||
        !(plan->bindings = vxs_arena_take(arena, volumes + 1, sizeof *plan->bindings)) ||
        !(plan->needs = vxs_arena_take(arena, volumes + 1, sizeof *plan->needs)) ||
        !(plan->stages = vxs_arena_take(arena, stages, sizeof *plan->stages)) ||
        !(plan->nodes = vxs_arena_take(arena, stages * devices, sizeof *plan->nodes)))
        return NULL;
    plan->ctx = ctx;
    plan->stage_count = stages;
    for (size_t i = 0; i < volumes; i++)
        plan->volumes[i].buffers = buffers + i * devices;
    for (size_t i = 0; i < stages * devices; i++)
        plan->nodes[i].device = ctx->devices[i / stages];
    return plan;
}

vxs_run_volume *vxs_plan_add_volume(vxs_plan *plan, vxs_volume *vol)
{
    VXS_EACH_VOLUME (v, plan)
        if (v->volume == vol)
            return v;
    vxs_run_volume *v = &plan->volumes[plan->volume_count++];
    *v = (vxs_run_volume){.volume = vol, .copies = 1, .unfused_copies = 1, .buffers = v->buffers};
    return v;
}

static vxs_slab *slab_for(const vxs_plan *plan, const vxs_run_volume *v, size_t device, uint32_t z,
                          size_t slot)
{
    if (vxs_has_window(v, device))
        return &v->buffers[device].slabs[0];
    if (plan->partition.slots && !v->is_lookup)
        return &v->buffers[device].slabs[slot];
    return vxs_needs_dense_copy(v) ? &v->volume->dense_copy : vxs_slabs_find(v->volume, z);
}

void vxs_plan_bind(vxs_plan *plan, size_t device, uint32_t z, size_t slot)
{
    for (size_t s = 0; s < plan->stage_count; s++) {
        const vxs_plan_stage *stage = &plan->stages[s];
        vxs_slab **slabs = vxs_plan_node(plan, device, s)->slabs;
        for (size_t p = 0; p < stage->use_count; p++)
            if (stage->uses[p].volume)
                slabs[p] = slab_for(plan, stage->uses[p].volume, device, z, slot);
    }
}

static vxs_status add_buffers(const vxs_run_volume *v, size_t device, size_t count,
                              uint32_t capacity, uint32_t copies)
{
    for (size_t i = 0; i < count; i++) {
        vxs_slab *slab = &v->buffers[device].slabs[i];
        *slab = vxs_slab_partial(v->volume->ctx->devices[device], &v->volume->layout, capacity);
        VXS_TRY(vxs_slab_allocate(slab, copies));
    }
    return VXS_OK;
}

static vxs_status allocate_buffers(const vxs_plan *plan, const vxs_run_volume *v, size_t d)
{
    const vxs_partition *partition = &plan->partition;
    const uint32_t capacity = vxs_partition_capacity(partition, d, plan->nz);
    vxs_device *device = plan->ctx->devices[d];
    if (v->is_lookup)
        return add_buffers(v, d, vxs_has_window(v, d), v->window_slices, 1);
    if (partition->slots)
        return add_buffers(v, d, partition->slots, capacity, v->copies);
    if (!partition->halo || !v->is_read || !vxs_has_halo_buffers(plan->ctx, device))
        return VXS_OK;
    VXS_TRY(add_buffers(v, d, 2, (uint32_t)vxs_min(partition->halo, capacity), 1));
    vxs_queue *uploads; // Uploads must wait until the new buffers have been cleared.
    VXS_TRY(vxs_device_transfer_queue(device, VXS_TO_DEVICE, &uploads));
    return vxs_queue_follow_queue(uploads, &device->queue);
}

vxs_status vxs_plan_allocate(vxs_plan *plan)
{
    VXS_EACH_VOLUME (v, plan) {
        vxs_volume *vol = v->volume;
        if (vxs_needs_dense_copy(v))
            VXS_TRY(vxs_slabs_allocate_one(vol, &vol->dense_copy, v->copies));
        VXS_TRY(vxs_slabs_allocate(vol, vxs_needs_dense_copy(v) ? 1
                                        : plan->partition.slots ? vxs_host_copies(plan, v)
                                                                : v->copies));
        for (size_t d = 0; plan->is_split && d < plan->ctx->device_count; d++)
            if (plan->partition.shares[d].slabs)
                VXS_TRY(allocate_buffers(plan, v, d));
    }
    return VXS_OK;
}

void vxs_plan_release(vxs_plan *plan)
{
    VXS_EACH_NODE (node, plan)
        vxs_node_end(node);
    for (size_t d = 0; plan->is_split && d < plan->ctx->device_count; d++) {
        vxs_event_release(&plan->halos_read[d]);
        VXS_EACH_VOLUME (v, plan) {
            vxs_slab_release(&v->buffers[d].slabs[0]);
            vxs_slab_release(&v->buffers[d].slabs[1]);
            v->buffers[d] = (vxs_run_buffers){0};
        }
    }
    VXS_EACH_VOLUME (v, plan) {
        v->fresh_halo = 0;
        vxs_exchange_end(v->volume);
    }
    plan->has_fetched_lookups = plan->has_new_scalars = false;
}

void vxs_plan_begin_writes(const vxs_plan *plan)
{
    VXS_EACH_VOLUME (v, plan)
        if (v->is_written)
            vxs_volume_begin_write(v->volume);
}
