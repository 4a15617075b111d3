#include "runtime/volume.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/kernel.h"
#include "runtime/place.h"
#include "support/desc.h"

vxs_status vxs_boundary_check(const uint32_t rules[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (rules[axis] > VXS_BOUNDARY_CONSTANT)
            return vxs_fail(VXS_ERR_INVALID, "the %c boundary, %u, is no VXS_BOUNDARY_* value",
                            'x' + axis, rules[axis]);
    return VXS_OK;
}

void vxs_volume_assign_boundary(vxs_volume *vol, const vxs_boundary *boundary)
{
    vol->boundary = *boundary;
    memcpy(vol->info.boundary, boundary->rules, sizeof boundary->rules);
    vol->info.boundary_value = (float)boundary->value;
    vol->info.exact_boundary_value = boundary->value;
}

vxs_status vxs_volume_new(vxs_context *ctx, const vxs_layout *layout, const char *label,
                          vxs_volume **out)
{
    vxs_volume *vol = calloc(1, sizeof *vol);
    char *own_label = vxs_string_copy(label);
    vxs_mutex *mutex = vxs_mutex_create();
    if (!vol || !own_label || !mutex) {
        vxs_mutex_destroy(mutex);
        free(vol);
        free(own_label);
        return vxs_fail_memory();
    }
    vol->ctx = ctx;
    vol->label = own_label;
    vol->overlap.flight.mutex = mutex;
    vol->slab.layout = *layout;
    vol->info = (vxs_volume_info){.nx = layout->size[0],
                                  .ny = layout->size[1],
                                  .nz = layout->size[2],
                                  .channels = layout->channels,
                                  .type = layout->type,
                                  .bytes = layout->bytes,
                                  .label = own_label};
    *out = vol;
    return VXS_OK;
}

void vxs_volume_book(vxs_volume *vol)
{
    if (vol->is_booked)
        return;
    vxs_overlap_make_room(vol->ctx, vol->slab.layout.bytes);
    vol->ctx->device.booked_bytes += vol->slab.layout.bytes;
    vol->is_booked = true;
}

vxs_layout_request vxs_volume_request(const vxs_volume_desc *desc)
{
    return (vxs_layout_request){
        .size = {desc->nx, desc->ny ? desc->ny : 1, desc->nz ? desc->nz : 1},
        .channels = desc->channels ? desc->channels : 1,
        .type = desc->type,
        .storage = desc->storage};
}

vxs_status vxs_volume_add(vxs_context *ctx, const vxs_volume_desc *desc, const vxs_layout *layout,
                          bool is_anchored, vxs_volume **out)
{
    VXS_TRY(vxs_boundary_check(desc->boundary));
    if (desc->host_order > VXS_ORDER_XZY)
        return vxs_fail(VXS_ERR_INVALID, "host_order %u is no VXS_ORDER_* value", desc->host_order);
    vxs_volume *vol;
    VXS_TRY(vxs_volume_new(ctx, layout, desc->label ? desc->label : "unnamed", &vol));
    vol->is_anchored = is_anchored;
    const vxs_status status = vxs_place_new(vol);
    if (status != VXS_OK) {
        vxs_volume_free(vol);
        return status;
    }
    vol->info.host_order = desc->host_order;
    const uint32_t *rules = desc->boundary;
    const double exact = desc->exact_boundary_value;
    const double value = exact != 0 || signbit(exact) ? exact : desc->boundary_value;
    vxs_volume_assign_boundary(vol, &(vxs_boundary){{rules[0], rules[1], rules[2]}, value});
    vol->next = ctx->volumes;
    *out = ctx->volumes = vol;
    return VXS_OK;
}

static vxs_status create_volume(vxs_context *ctx, const vxs_volume_desc *desc, vxs_volume **out)
{
    const vxs_layout_request request = vxs_volume_request(desc);
    vxs_layout layout;
    VXS_TRY(ctx->keeps_whole ? vxs_layout_plan(&ctx->device.limits, &request, &layout)
                             : vxs_layout_plan_in_slabs(&ctx->device.limits, &request, &layout));
    return vxs_volume_add(ctx, desc, &layout, desc->storage == VXS_STORAGE_STRIP, out);
}

vxs_status vxs_volume_blame(const char *label, vxs_status status)
{
    if (status != VXS_OK && label)
        return vxs_fail(status, "volume '%s': %s", label, vxs_last_error());
    return status;
}

vxs_status vxs_volume_create(vxs_context *ctx, const vxs_volume_desc *desc, vxs_volume **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !desc || !out)
        return vxs_fail(VXS_ERR_INVALID, "creating a volume needs ctx, desc and out");
    vxs_volume_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_volume_desc", &d, sizeof d));
    return vxs_volume_blame(d.label, VXS_LOCKED(ctx, create_volume(ctx, &d, out)));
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

void vxs_volume_release_spares(vxs_volume *vol)
{
    vxs_volume_free(vol->dense_twin);
    vol->dense_twin = NULL;
    vol->ctx->device.booked_bytes -= vol->slab.back ? vol->slab.layout.bytes : 0;
    vxs_memory_release(&vol->slab.back);
}

void vxs_volume_release_memory(vxs_volume *vol)
{
    vxs_volume_release_spares(vol);
    vxs_overlap_free_snapshot(vol);
    vol->ctx->device.booked_bytes -= vol->is_booked ? vol->slab.layout.bytes : 0;
    vol->is_booked = false;
    vxs_memory_release(&vol->slab.front);
}

void vxs_volume_free(vxs_volume *vol)
{
    if (!vol)
        return;
    vxs_overlap_free(vol);
    vxs_host_copy_free(vol);
    vxs_mail_free(vol);
    vxs_parts_free(vol);
    free(vol->label);
    free(vol);
}

void vxs_volume_destroy(vxs_volume *vol)
{
    if (!vol)
        return;
    vxs_context *ctx = vol->ctx;
    vxs_mutex_lock(ctx->mutex);
    vxs_volume **place = &ctx->volumes;
    while (*place != vol)
        place = &(*place)->next;
    *place = vol->next;
    vxs_kernels_unbind(ctx, vol);
    vxs_volume_free(vol);
    vxs_mutex_unlock(ctx->mutex);
}

const vxs_volume_info *vxs_volume_describe(const vxs_volume *vol)
{
    return vol ? &vol->info : NULL;
}

vxs_context *vxs_volume_context(const vxs_volume *vol)
{
    return vol ? vol->ctx : NULL;
}

vxs_status vxs_volume_set_boundary(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z, float value)
{
    return vxs_volume_set_exact_boundary(vol, x, y, z, value);
}

vxs_status vxs_volume_set_exact_boundary(vxs_volume *vol, uint32_t x, uint32_t y, uint32_t z,
                                         double value)
{
    if (!vol)
        return vxs_fail(VXS_ERR_INVALID, "setting a boundary needs a volume");
    const vxs_boundary boundary = {{x, y, z}, value};
    VXS_TRY(vxs_boundary_check(boundary.rules));
    vxs_volume_assign_boundary(vol, &boundary);
    return VXS_OK;
}

vxs_status vxs_volume_allocate(vxs_volume *vol)
{
    vxs_slab *slab = &vol->slab;
    if (slab->front)
        return VXS_OK;
    vxs_overlap_make_room(vol->ctx, vol->is_booked ? 0 : slab->layout.bytes);
    VXS_TRY(vxs_memory_create(&vol->ctx->device, &slab->layout, &slab->front));
    vxs_volume_book(vol);
    vol->is_being_written = true; // Clearing it can fail later.
    vxs_overlap_order(vol, true);
    return VXS_OK;
}

vxs_status vxs_volume_allocate_to_fill(vxs_volume *vol)
{
    vxs_slab *slab = &vol->slab;
    if (slab->front || vxs_value_bytes(&slab->layout) != slab->layout.bytes)
        return vxs_volume_allocate(vol); // Kernels load padding, though they ignore it.
    return vxs_memory_create_uncleared(&vol->ctx->device, &slab->layout, &slab->front);
}

vxs_status vxs_volume_allocate_back(vxs_volume *vol)
{
    vxs_slab *slab = &vol->slab;
    if (slab->back)
        return VXS_OK;
    vxs_overlap_make_room(vol->ctx, slab->layout.bytes);
    VXS_TRY(vxs_memory_create(&vol->ctx->device, &slab->layout, &slab->back));
    vol->ctx->device.booked_bytes += slab->layout.bytes;
    return VXS_OK;
}

vxs_status vxs_volume_check_defined(const vxs_volume *vol)
{
    VXS_TRY(vxs_queue_check(&vol->ctx->device.queue));
    if (vol->is_undefined)
        return vxs_fail(VXS_ERR_DEVICE,
                        "volume '%s' is undefined, as the device failed while writing it; write or "
                        "upload all of it again",
                        vol->label);
    return VXS_OK;
}

void vxs_volume_begin_write(vxs_volume *vol)
{
    vxs_overlap_order(vol, true);
    vol->is_being_written = true;
    vol->is_undefined = false; // A kernel that reads it has been refused before this.
    vxs_host_copy_outdate(vol);
}
