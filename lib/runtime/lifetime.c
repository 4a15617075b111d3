// Creates and destroys contexts, and destroys their volumes and files. These calls need every other
// part of the runtime, so they sit above all its folders.
#include <stdlib.h>

#include "runtime/devices.h"
#include "runtime/external.h"
#include "runtime/kernel/builtin.h"
#include "runtime/kernel/find.h"
#include "runtime/kernel/load.h"
#include "runtime/launch/profile.h"
#include "runtime/volume/create.h"
#include "support/desc.h"

static vxs_status open_context(const vxs_context_desc *desc, cl_command_queue queue,
                               vxs_context *ctx)
{
    ctx->devices[ctx->device_count++] = &ctx->device;
    ctx->ranks.link.count = 1;
    ctx->info = (vxs_context_info){desc->fast_math, desc->keep_whole, desc->log, desc->log_user};
    if (desc->unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_context_desc.unused must be zero");
    ctx->mutex = vxs_mutex_create();
    if (!ctx->mutex)
        return vxs_fail_memory();
    VXS_TRY(vxs_devices_open(desc, queue, ctx));
    return desc->kernel_path ? vxs_load_path_list(ctx, desc->kernel_path) : VXS_OK;
}

static vxs_status create_context(const vxs_context_desc *desc, cl_command_queue queue,
                                 vxs_context **out)
{
    if (!out)
        return vxs_fail(VXS_ERR_INVALID, "creating a context needs out");
    *out = NULL;
    vxs_context_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_context_desc", &d, sizeof d));
    vxs_context *ctx = calloc(1, sizeof *ctx);
    if (!ctx)
        return vxs_fail_memory();
    const vxs_status status = open_context(&d, queue, ctx);
    if (status == VXS_OK)
        *out = ctx;
    else
        vxs_context_destroy(ctx);
    return status;
}

vxs_status vxs_context_create(const vxs_context_desc *desc, vxs_context **out)
{
    return create_context(desc, NULL, out);
}

vxs_status vxs_opencl_adopt(cl_command_queue queue, const vxs_context_desc *desc, vxs_context **out)
{
    if (out)
        *out = NULL;
    if (!queue)
        return vxs_fail(VXS_ERR_INVALID, "adopting needs a queue");
    return create_context(desc, queue, out);
}

void vxs_context_destroy(vxs_context *ctx)
{
    if (!ctx)
        return;
    vxs_ranks_leave(&ctx->ranks);
    vxs_context_drain(ctx);
    while (ctx->kernels)
        vxs_kernel_destroy(ctx->kernels);
    while (ctx->volumes)
        vxs_volume_destroy(ctx->volumes);
    vxs_externals_detach(ctx);
    vxs_unload_all(ctx);
    vxs_builtins_free(ctx);
    vxs_devices_close(ctx);
    vxs_profile_free(ctx);
    vxs_mutex_destroy(ctx->mutex);
    free(ctx);
}

static vxs_status unload(vxs_context *ctx, const char *file)
{
    vxs_module *module;
    VXS_TRY(vxs_module_detach(ctx, file, &module));
    vxs_profile_forget(ctx, module->name);
    vxs_module_save(module);
    vxs_module_destroy(module);
    return VXS_OK;
}

vxs_status vxs_context_unload(vxs_context *ctx, const char *file)
{
    if (!ctx || !file)
        return vxs_fail(VXS_ERR_INVALID, "unloading needs ctx and file");
    return VXS_LOCKED(ctx, unload(ctx, file));
}

void vxs_volume_destroy(vxs_volume *vol)
{
    if (!vol)
        return;
    vxs_context *ctx = vol->ctx;
    vxs_mutex_lock(ctx->mutex);
    vxs_kernels_unbind(ctx, vol);
    vxs_volume_remove(vol);
    vxs_mutex_unlock(ctx->mutex);
}
