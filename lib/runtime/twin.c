#include "runtime/twin.h"

#include "embedded_cl.h"
#include "runtime/builtin.h"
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
    vxs_parts_describe(vol);
    vol->is_being_written |= twin->is_being_written;
    vol->dense_twin = NULL;
    vxs_volume_free(twin);
}

static vxs_status launch_copy(vxs_kernel *kernel, vxs_volume *from, vxs_volume *to)
{
    vxs_stage *stage = &kernel->pipeline.stages[0];
    stage->arguments[0]->volume = stage->arguments[0]->working = from;
    stage->arguments[1]->volume = stage->arguments[1]->working = to;
    stage->runs_in_a_row = 1;
    stage->holder = ++kernel->ctx->last_holder;
    VXS_TRY(vxs_volume_allocate(from));
    VXS_TRY(vxs_stage_plan(kernel, stage));
    VXS_TRY(vxs_stencil_build(kernel, stage));
    return vxs_stencil_launch(kernel, stage, (vxs_moment){0});
}

vxs_status vxs_twin_copy(vxs_volume *from, vxs_volume *to)
{
    vxs_kernel *kernel;
    VXS_TRY(vxs_builtin_kernel(from->ctx, vxs_cl_voxelwise, vxs_type_element(from->info.type),
                               from->info.channels, "", "copy", &kernel));
    return launch_copy(kernel, from, to);
}
