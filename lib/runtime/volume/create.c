#include "runtime/volume/create.h"

#include <stdlib.h>

#include "runtime/volume/placement.h"
#include "support/desc.h"

void vxs_volume_remove(vxs_volume *vol)
{
    if (!vol)
        return;
    for (vxs_volume **place = &vol->ctx->volumes; *place; place = &(*place)->next)
        if (*place == vol) { // It is not listed until it has slabs.
            *place = vol->next;
            break;
        }
    if (vol->wrapped_array) // The caller may free the array as soon as we return.
        vxs_queue_wait(&vol->ctx->device.queue);
    vxs_async_free(vol);
    vxs_host_copy_free(vol);
    vxs_host_memory_free(&vol->ctx->device, &vol->exchange.memory);
    free(vol->exchange.messages);
    free(vol->exchange.transport);
    vxs_slabs_free(vol);
    vxs_mutex_destroy(vol->description.mutex);
    free(vol->description.slabs);
    free(vol->label);
    free(vol);
}

vxs_layout_request vxs_volume_request(const vxs_volume_desc *desc)
{
    const uint32_t channels = desc->channels ? desc->channels : 1;
    return (vxs_layout_request){
        .size = {desc->nx, desc->ny ? desc->ny : 1, desc->nz ? desc->nz : 1},
        .channels = desc->is_array ? 1 : channels,
        .type = desc->type,
        .storage = desc->storage,
        .planes = desc->is_array ? channels : 0};
}

static vxs_status describe(vxs_volume *vol, const vxs_volume_desc *desc)
{
    const vxs_layout *layout = &vol->layout;
    vol->info = (vxs_volume_info){.nx = vol->size[0],
                                  .ny = vol->size[1],
                                  .nz = vol->size[2],
                                  .channels = layout->channels * vxs_layout_planes(layout),
                                  .type = layout->type,
                                  .host_order = desc->host_order,
                                  .label = vol->label,
                                  .is_array = layout->planes > 0};
    return vxs_boundary_init(vol, desc);
}

static vxs_status add_volume(vxs_context *ctx, const vxs_volume_desc *desc,
                             const vxs_layout *layout, bool is_anchored, vxs_volume **out)
{
    if (desc->host_order > VXS_ORDER_XZY)
        return vxs_fail(VXS_ERR_INVALID, "host_order %u is not a VXS_ORDER_* value",
                        desc->host_order);
    if (desc->unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_volume_desc.unused must be zero");
    vxs_volume *vol = malloc(sizeof *vol);
    char *label = vxs_string_copy(desc->label ? desc->label : "unnamed");
    vxs_mutex *mutex = vxs_mutex_create(), *description_mutex = vxs_mutex_create();
    if (!vol || !label || !mutex || !description_mutex) {
        vxs_mutex_destroy(description_mutex);
        vxs_mutex_destroy(mutex);
        free(label);
        free(vol);
        return vxs_fail_memory();
    }
    *vol = (vxs_volume){.ctx = ctx,
                        .label = label,
                        .size = {layout->size[0], vxs_layout_ny(layout), layout->size[2]},
                        .description.mutex = description_mutex,
                        .layout = *layout,
                        .async.pending.mutex = mutex,
                        .is_anchored = is_anchored};
    vxs_status status = describe(vol, desc);
    if (status != VXS_OK || (status = vxs_placement_new(vol)) != VXS_OK) {
        vxs_volume_remove(vol);
        return status;
    }
    vol->next = ctx->volumes;
    *out = ctx->volumes = vol;
    return VXS_OK;
}

vxs_status vxs_volume_add_wrapped(vxs_context *ctx, const vxs_volume_desc *desc,
                                  const vxs_layout *layout, cl_mem memory, bool is_read_only,
                                  vxs_volume **out)
{
    const vxs_status status = add_volume(ctx, desc, layout, true, out);
    if (status != VXS_OK) {
        vxs_memory_release(&memory);
        return status;
    }
    vxs_volume *vol = *out;
    vol->slabs->front = vol->slabs->wrapped = memory;
    vol->is_read_only = is_read_only;
    vxs_async_order(vol, true); // The caller may already have enqueued commands that use it.
    return VXS_OK;
}

static vxs_status create_volume(vxs_context *ctx, const vxs_volume_desc *desc, vxs_volume **out)
{
    const vxs_layout_request request = vxs_volume_request(desc);
    vxs_layout layout;
    VXS_TRY(ctx->info.keep_whole
                ? vxs_layout_plan(&ctx->device.limits, &request, &layout)
                : vxs_layout_plan_in_slabs(&ctx->device.limits, &request, &layout));
    return add_volume(ctx, desc, &layout, desc->storage == VXS_STORAGE_STRIP, out);
}

vxs_status vxs_volume_create(vxs_context *ctx, const vxs_volume_desc *desc, vxs_volume **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !desc || !out)
        return vxs_fail(VXS_ERR_INVALID, "creating a volume needs ctx, desc and out");
    vxs_volume_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_volume_desc", &d, sizeof d));
    return vxs_volume_prefix_error(d.label, VXS_LOCKED(ctx, create_volume(ctx, &d, out)));
}

vxs_status vxs_texture_create(vxs_context *ctx, uint32_t nx, uint32_t ny, uint32_t nz,
                              vxs_volume **out)
{
    if (out)
        *out = NULL;
    if (ny == 0 || nz == 0) // In a descriptor it would mean 1.
        return vxs_fail(VXS_ERR_INVALID, "n%c is 0, and must be at least 1", ny ? 'z' : 'y');
    return vxs_volume_create(ctx,
                             VXS_VOLUME_DESC(.nx = nx, .ny = ny, .nz = nz, .channels = 4,
                                             .storage = VXS_STORAGE_IMAGE,
                                             .host_order = VXS_ORDER_XZY),
                             out);
}
