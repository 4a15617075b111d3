#include "runtime/twin.h"

#include <string.h>

#include "embedded_cl.h"
#include "runtime/stage.h"

static vxs_status create_twin(vxs_volume *vol)
{
    const vxs_volume_info *info = &vol->info;
    const vxs_layout_request request = {.size = {info->nx, info->ny, info->nz},
                                        .channels = info->channels,
                                        .type = info->type,
                                        .storage = VXS_STORAGE_BUFFER,
                                        .dense = true};
    vxs_layout layout;
    VXS_TRY(vxs_layout_plan(&vol->ctx->device.limits, &request, &layout));
    return vxs_volume_new(vol->ctx, &layout, vol->label, &vol->dense_twin);
}

vxs_status vxs_twin_describe(vxs_volume *vol, vxs_volume **working)
{
    if (!vol->dense_twin)
        VXS_TRY(create_twin(vol));
    if (!vxs_layout_is_image(&vol->slab.layout) && !vol->slab.front)
        vxs_twin_adopt(vol); // Zeros need no copying.
    *working = vol->dense_twin ? vol->dense_twin : vol;
    return VXS_OK;
}

void vxs_twin_adopt(vxs_volume *vol)
{
    vxs_volume *twin = vol->dense_twin;
    const vxs_slab padded = vol->slab;
    vxs_volume_book(twin);
    vol->slab = twin->slab;
    twin->slab = padded;
    vol->info.bytes = vol->slab.layout.bytes;
    vol->info.row_bytes = twin->info.row_bytes;
    vol->is_being_written |= twin->is_being_written;
    vol->dense_twin = NULL;
    vxs_volume_free(twin);
}

static vxs_status launch_copy(vxs_kernel *kernel, vxs_volume *from, vxs_volume *to)
{
    vxs_stage *stage = &kernel->pipeline.stages[0];
    stage->arguments[0]->volume = stage->arguments[0]->working = from;
    stage->arguments[1]->volume = stage->arguments[1]->working = to;
    stage->holder = ++kernel->ctx->last_holder;
    VXS_TRY(vxs_volume_allocate(from));
    VXS_TRY(vxs_stage_plan(kernel, stage));
    VXS_TRY(vxs_stencil_build(kernel, stage));
    return vxs_stencil_launch(kernel, stage, (vxs_moment){0});
}

vxs_status vxs_twin_copy(vxs_volume *from, vxs_volume *to)
{
    vxs_context *ctx = from->ctx;
    const vxs_text source = {.data = (char *)vxs_cl_copy, .length = strlen(vxs_cl_copy)};
    if (!ctx->copier)
        VXS_TRY(vxs_module_create(&ctx->device, "copy.cl", "copy.cl", &source, &ctx->copier));
    const vxs_function *copy = vxs_unit_function(ctx->copier->unit, from->info.channels - 1);
    vxs_kernel kernel = {.ctx = ctx};
    vxs_status status = vxs_pipeline_of(ctx->copier, copy, &kernel.pipeline);
    if (status == VXS_OK)
        status = launch_copy(&kernel, from, to);
    vxs_pipeline_free(&kernel.pipeline);
    return status;
}
