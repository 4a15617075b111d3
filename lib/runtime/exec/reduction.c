#include "runtime/exec/reduction.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/exec/executor.h"
#include "runtime/transfer/host_access.h"
#include "runtime/volume/placement.h"
#include "runtime/volume/shortage.h"

// The first volume's slabs decide which device reads each slice. A volume that is streamed, or
// partitioned differently, is read through a window.
static bool needs_window(const vxs_plan *plan, const vxs_volume *vol)
{
    return vol->partition.placement == VXS_PLACEMENT_STREAMED ||
           memcmp(&vol->partition, &plan->volumes->volume->partition, sizeof vol->partition) != 0;
}

// Making room may evict either volume, so there must be room for a window on each.
static vxs_status make_room_for_windows(vxs_plan *plan)
{
    vxs_context *ctx = plan->ctx;
    const vxs_partition_request request = vxs_placement_request(ctx, plan->nz);
    VXS_EACH_VOLUME (v, plan)
        v->window_slices =
            (uint32_t)vxs_max(vxs_placement_spare_slices(&v->volume->layout, &request), 1);
    for (size_t d = 0; d < ctx->device_count; d++) {
        vxs_device *device = ctx->devices[d];
        uint64_t bytes = 0;
        VXS_EACH_VOLUME (v, plan)
            bytes += vxs_slab_partial(device, &v->volume->layout, v->window_slices).layout.bytes;
        VXS_TRY(vxs_placement_make_room(ctx, d, bytes));
        VXS_TRY(vxs_budget_check(device, bytes, "streaming a volume", false));
    }
    return VXS_OK;
}

static vxs_status partition(vxs_plan *plan)
{
    const vxs_volume *first = plan->volumes->volume;
    if (needs_window(plan, plan->volumes[plan->volume_count - 1].volume))
        VXS_TRY(make_room_for_windows(plan));
    VXS_EACH_VOLUME (v, plan) {
        v->is_lookup = needs_window(plan, v->volume);
        v->is_direct = vxs_volume_is_whole(v->volume);
        plan->is_split |= !v->is_direct;
    }
    plan->partition = first->partition;
    plan->partition.halo = plan->partition.slots = 0;
    if (first->partition.placement == VXS_PLACEMENT_STREAMED)
        plan->partition.shares[0].slabs = first->info.slice_count > 0;
    return VXS_OK;
}

static vxs_status partition_and_allocate(void *user)
{
    vxs_plan *plan = user;
    VXS_TRY(partition(plan));
    const vxs_status status = vxs_plan_allocate(plan);
    if (status != VXS_OK)
        vxs_plan_release(plan);
    plan->has_fetched_lookups = true; // A rank reads only its own slices.
    return status;
}

static vxs_status plan_reduction(const vxs_reduction *reduction, vxs_plan *plan)
{
    plan->nz = reduction->volumes[0]->info.nz;
    plan->footprint = (vxs_footprint){.is_known = true, .slope = 1};
    vxs_plan_stage *stage = plan->stages;
    stage->repeat = stage->runs = stage->depth = 1;
    stage->nz = plan->nz;
    for (size_t i = 0; i < 2 && reduction->volumes[i]; i++) {
        vxs_run_volume *v = vxs_plan_add_volume(plan, reduction->volumes[i]);
        v->z_rule = VXS_BOUNDARY_NEAREST;
        stage->uses[stage->use_count++] = (vxs_use){.volume = v, .is_read = true};
        VXS_TRY(vxs_volume_check_defined(v->volume));
        VXS_TRY(vxs_host_copy_flush(v->volume));
        VXS_TRY(vxs_placement_allocate(v->volume, (vxs_range){0, plan->nz}, false));
    }
    for (vxs_node *node = plan->nodes; node < plan->nodes + plan->ctx->device_count; node++) {
        node->launch = reduction->launch;
        node->reduction = reduction;
        node->pass.schedule.depth = 1;
    }
    return vxs_within_memory(plan->ctx, partition_and_allocate, plan);
}

// Uploads only the component that is read. Otherwise reducing each component in turn would stream
// the whole array volume each time.
static void stream_one_plane(const vxs_plan *plan, uint32_t plane)
{
    VXS_EACH_VOLUME (v, plan)
        if (v->volume->info.is_array && v->volume->partition.placement == VXS_PLACEMENT_STREAMED)
            VXS_EACH_NODE (node, plan)
                vxs_slab_hold_plane(&v->buffers[node->device->index].slabs[0], plane);
}

static vxs_status reduce_on_devices(const vxs_reduction *reduction, vxs_plan *plan)
{
    VXS_EACH_NODE (node, plan) {
        vxs_host_memory *results = &node->device->host_results; // Pinned, for less delay.
        if (!vxs_host_memory_reserve(node->device, reduction->bytes, results))
            return vxs_fail_memory();
        memcpy(results->data, reduction->words, reduction->bytes);
        VXS_TRY(vxs_result_buffer_fill(node->device, results->data, reduction->bytes));
    }
    stream_one_plane(plan, reduction->channel);
    VXS_TRY(vxs_execute(plan, 0, 1));
    VXS_EACH_NODE (node, plan) {
        vxs_device *device = node->device;
        VXS_TRY(vxs_memory_read_back(device, device->result_buffer, reduction->result_bytes,
                                     device->host_results.data));
        reduction->merge(reduction->user, device->host_results.data);
    }
    return vxs_context_wait_all(plan->ctx);
}

static vxs_status merge_ranks(const vxs_reduction *reduction, vxs_ranks *ranks)
{
    const vxs_ranks_desc *link = &ranks->link;
    char *all;
    VXS_TRY(vxs_ranks_gather(ranks, reduction->words, reduction->result_bytes, &all));
    for (uint32_t rank = 0; rank < link->count; rank++)
        if (rank != link->rank)
            reduction->merge(reduction->user, all + rank * reduction->result_bytes);
    free(all);
    return VXS_OK;
}

vxs_status vxs_reduce(const vxs_reduction *reduction)
{
    vxs_context *ctx = reduction->volumes[0]->ctx;
    vxs_arena arena = {0};
    vxs_plan *plan = vxs_plan_create(&arena, ctx, 2, 1);
    vxs_status status = plan ? plan_reduction(reduction, plan) : vxs_fail_memory();
    if (status == VXS_OK) {
        status = reduce_on_devices(reduction, plan);
        if (status != VXS_OK)
            vxs_context_drain(ctx);
        vxs_plan_release(plan);
    }
    vxs_arena_free(&arena);
    VXS_TRY(status);
    return vxs_has_ranks(&ctx->ranks) ? merge_ranks(reduction, &ctx->ranks) : VXS_OK;
}
