#include "ops/core/pass.h"

#include <stdlib.h>

#include "ops/core/progress.h"
#include "support/convert.h"

static vxs_status bind(vxs_kernel *kernel, const vxs_binding *b)
{
    vxs_argument *argument = vxs_pipeline_find(&kernel->pipeline, b->name);
    if (!argument || b->volume)
        return argument ? vxs_kernel_set_volume(kernel, b->name, b->volume) : VXS_OK;
    if (!b->values && !b->floats && !b->ints) {
        argument->is_set = true;
        return VXS_OK;
    }
    const uint32_t type = argument->info.element_type;
    const size_t count = b->count ? b->count : argument->info.components;
    if (!b->values)
        return b->floats ? vxs_kernel_set_floats(kernel, b->name, b->floats, count)
                         : vxs_kernel_set_ints(kernel, b->name, b->ints, count);
    void *values = malloc(count * vxs_type_bytes(type));
    if (!values)
        return vxs_fail_memory();
    vxs_convert_values(values, type, b->values, VXS_FLOAT64, count);
    const vxs_status status = vxs_kernel_set_values(kernel, b->name, type, values, count);
    free(values);
    return status;
}

// With `is_copy`, the operation's element type, preamble and boundary rules are not used.
static vxs_status run_into(const vxs_op *op, const vxs_op_pass *pass, vxs_volume *out, bool is_copy)
{
    const uint32_t channels = (pass->in ? pass->in : out)->info.channels;
    const uint32_t element = is_copy ? vxs_op_copy_element(pass->in, out) : op->element;
    vxs_kernel *kernel;
    VXS_TRY(vxs_builtin_kernel(out->ctx, pass->file, element, channels,
                               is_copy ? "" : vxs_text_string(&op->preamble), pass->stencil,
                               &kernel));
    // Messages should name the operation, because users do not know our stencils.
    kernel->sequence = op->row->info.name;
    kernel->footprint = pass->footprint;
    kernel->staging = pass->staging;
    if (pass->in)
        VXS_TRY(vxs_kernel_bind_volume(kernel, "source", pass->in, is_copy ? NULL : &op->boundary));
    VXS_TRY(vxs_kernel_set_volume(kernel, "result", out));
    const bool keeps_values = vxs_pipeline_find(&kernel->pipeline, "result")->info.is_read;
    kernel->between_launches = !is_copy && !keeps_values && vxs_op_may_abandon(out->ctx, out)
                                   ? vxs_op_report_launch
                                   : NULL;
    for (size_t i = 0; i < VXS_MOST_BINDINGS && pass->bindings[i].name; i++)
        VXS_TRY(bind(kernel, &pass->bindings[i]));
    const vxs_chunk chunk = vxs_op_chunk(pass->out);
    const int32_t nz = (int32_t)chunk.whole_size[2], place[2] = {(chunk.first + nz) % nz, nz};
    VXS_TRY(bind(kernel, &(vxs_binding){"chunk", .ints = place}));
    VXS_TRY(bind(kernel, &(vxs_binding){"range", .values = op->range}));
    vxs_builtin_choose_variant(kernel, pass->schedule,
                               op->mode == VXS_OP_RUN ? vxs_product(vxs_volume_size(out)) : 0);
    return op->mode == VXS_OP_RUN       ? vxs_kernel_run(kernel, 1)
           : op->mode == VXS_OP_COMPILE ? vxs_kernel_prepare(kernel, 1)
                                        : vxs_kernel_plan(kernel, 1, NULL);
}

uint32_t vxs_op_copy_element(const vxs_volume *in, const vxs_volume *out)
{
    // Integers may pass through float: any that it would round saturate in a narrower result
    // anyway.
    const uint32_t element = vxs_type_element(out->info.type);
    return element == VXS_FLOAT32 && in->info.type == VXS_FLOAT64 ? VXS_FLOAT64 : element;
}

vxs_status vxs_op_assign(const vxs_op *op, vxs_volume *in, vxs_volume *out)
{
    const vxs_op_pass pass = {.file = vxs_cl_voxelwise, .stencil = "copy", .in = in, .out = out};
    return in == out ? VXS_OK : run_into(op, &pass, out, true);
}

vxs_status vxs_op_run(vxs_op *op, const vxs_op_pass *pass)
{
    vxs_volume *out = pass->out, *written = out;
    VXS_TRY(vxs_text_status(&op->preamble));
    VXS_TRY(vxs_op_report_pass(op, out->ctx));
    if (pass->in == out)
        VXS_TRY(vxs_scratch_take(out->ctx, vxs_volume_size(out), out->info.channels, out->info.type,
                                 &written));
    VXS_TRY(run_into(op, pass, written, false));
    vxs_text_free(&op->preamble);
    return vxs_op_assign(op, written, out);
}
