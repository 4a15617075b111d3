#include "ops/pass.h"

#include <string.h>

static vxs_status bind(vxs_kernel *kernel, const vxs_binding *b)
{
    return b->volume   ? vxs_kernel_set_volume(kernel, b->name, b->volume)
           : b->floats ? vxs_kernel_set_floats(kernel, b->name, b->floats, b->count)
                       : vxs_kernel_set_ints(kernel, b->name, b->ints, b->count);
}

static vxs_status run_into(const vxs_op_pass *pass, vxs_volume *out)
{
    const uint32_t channels = (pass->in ? pass->in : out)->info.channels;
    vxs_kernel *kernel;
    VXS_TRY(vxs_builtin_kernel(out->ctx, pass->file, pass->element, channels,
                               pass->preamble ? pass->preamble : "", pass->stencil, &kernel));
    kernel->options.schedule = pass->schedule;
    kernel->footprint = pass->footprint;
    if (pass->in)
        VXS_TRY(vxs_kernel_set_volume(kernel, "source", pass->in));
    VXS_TRY(vxs_kernel_set_volume(kernel, "result", out));
    for (size_t i = 0; i < VXS_MOST_BINDINGS && pass->bindings[i].name; i++)
        VXS_TRY(bind(kernel, &pass->bindings[i]));
    return vxs_kernel_run(kernel, 1);
}

vxs_status vxs_op_assign(vxs_volume *in, vxs_volume *out)
{
    const vxs_op_pass pass = {.file = vxs_cl_voxelwise, .stencil = "copy", .in = in};
    return in == out ? VXS_OK : run_into(&pass, out);
}

vxs_status vxs_op_run(const vxs_op_pass *pass)
{
    if (pass->in != pass->out)
        return run_into(pass, pass->out);
    vxs_volume *scratch;
    VXS_TRY(vxs_scratch_take(pass->in, vxs_volume_size(pass->in), 0, &scratch));
    VXS_TRY(run_into(pass, scratch));
    return vxs_op_assign(scratch, pass->out);
}

vxs_status vxs_op_leave(vxs_context *ctx, const char *name, vxs_status status)
{
    vxs_scratch_return(ctx);
    if (status != VXS_OK)
        vxs_error_format("%s: %s", name, vxs_last_error());
    return vxs_context_leave(ctx, status);
}

vxs_status vxs_op_check_pair(const vxs_volume *a, const vxs_volume *b, unsigned same)
{
    if (!b)
        return vxs_fail(VXS_ERR_INVALID, "a volume is NULL");
    if (a->ctx != b->ctx)
        return vxs_fail(VXS_ERR_INVALID, "volumes '%s' and '%s' belong to different contexts",
                        a->label, b->label);
    const uint32_t *size = vxs_volume_size(a), *other = vxs_volume_size(b);
    if (same & VXS_SAME_SIZE && memcmp(size, other, 3 * sizeof *size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' is %s but '%s' is %s", a->label,
                        vxs_size_name(size).text, b->label, vxs_size_name(other).text);
    if (same & VXS_SAME_CHANNELS && a->info.channels != b->info.channels)
        return vxs_fail(VXS_ERR_INVALID, "volumes '%s' and '%s' have %u and %u channels", a->label,
                        b->label, a->info.channels, b->info.channels);
    return VXS_OK;
}

vxs_status vxs_op_check_channel(const vxs_volume *vol, uint32_t channel)
{
    if (channel < vol->info.channels)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID, "volume '%s' has channels 0 to %u, and no channel %u",
                    vol->label, vol->info.channels - 1, channel);
}

vxs_chunk vxs_op_chunk(const vxs_volume *vol)
{
    const int32_t first = vol->chunk_first;
    const uint32_t nz = vol->chunk_of_nz ? vol->chunk_of_nz : vol->info.nz;
    return (vxs_chunk){{vol->info.nx, vol->info.ny, nz},
                       first,
                       {first < 0 ? first + (int32_t)nz : first, (int32_t)nz}};
}

static vxs_status set_chunk(vxs_volume *vol, int32_t first, uint32_t nz)
{
    const int64_t count = vol->info.nz;
    if (nz && (nz < count || nz > VXS_MAX_AXIS || first <= -count || first >= (int64_t)nz))
        return vxs_fail(VXS_ERR_INVALID,
                        "the %u slices of volume '%s', from %d on, are no chunk of %u slices",
                        vol->info.nz, vol->label, first, nz);
    vol->chunk_first = nz ? first : 0;
    vol->chunk_of_nz = nz;
    return VXS_OK;
}

vxs_status vxs_op_set_chunk(vxs_volume *vol, int32_t first, uint32_t nz)
{
    return VXS_OP("chunk", vol, set_chunk(vol, first, nz));
}

void vxs_op_free_scratch(vxs_context *ctx)
{
    if (!ctx)
        return;
    vxs_mutex_lock(ctx->mutex);
    vxs_scratch_make_room(ctx, UINT64_MAX);
    vxs_mutex_unlock(ctx->mutex);
}
