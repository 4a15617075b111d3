// Puts a chain together, and prepares it for a context.
#include <stdlib.h>
#include <string.h>

#include <voxslab/ranks.h>

#include "ops/chain/chain.h"
#include "ops/table.h"
#include "support/desc.h"

static vxs_status check_type(uint32_t type)
{
    return vxs_type_find(type) ? VXS_OK
                               : vxs_fail(VXS_ERR_INVALID, "type %u is no stored type", type);
}

static void set_result(vxs_chain *chain, const vxs_op_shape *out)
{
    chain->out = *out;
    chain->info = (vxs_chain_info){out->size[0],
                                   out->size[1],
                                   out->size[2],
                                   out->channels,
                                   out->type,
                                   .geometry = &chain->out.geometry,
                                   .changes = chain->info.changes};
}

static vxs_status set_input(vxs_chain *chain, const vxs_chain_desc *desc)
{
    vxs_chain_desc *d = &chain->options;
    VXS_TRY(vxs_desc_copy(desc, "vxs_chain_desc", d, sizeof *d));
    vxs_op_shape *in = &chain->in;
    *in = (vxs_op_shape){{d->nx, d->ny ? d->ny : 1, d->nz ? d->nz : 1},
                         d->channels ? d->channels : 1,
                         d->has_stored_type ? d->stored_type : d->type,
                         .dimensions = d->dimensions ? d->dimensions : 3,
                         .is_type_fixed = d->has_stored_type};
    const vxs_layout_request request = {
        {in->size[0], in->size[1], in->size[2]}, in->channels, .type = in->type};
    VXS_TRY(vxs_layout_plan_in_slabs(&(vxs_limits){.max_alloc = UINT64_MAX}, &request,
                                     &(vxs_layout){0}));
    VXS_TRY(check_type(d->type));
    VXS_TRY(vxs_boundary_of_axes(d->boundary, d->boundary_value, &(vxs_boundary){0}));
    if (in->dimensions > 3 || in->dimensions < (d->nz > 1 ? 3 : d->ny > 1 ? 2 : 1))
        return vxs_fail(VXS_ERR_INVALID, "a volume of %s cannot have %u dimensions",
                        vxs_size_name(in->size).text, in->dimensions);
    VXS_TRY(vxs_desc_copy(d->geometry, "vxs_geometry", &in->geometry, sizeof in->geometry));
    in->geometry.struct_size = sizeof in->geometry;
    VXS_TRY(vxs_op_keep_string(&chain->memory, &in->geometry.unit));
    VXS_TRY(vxs_op_keep_string(&chain->memory, &in->geometry.time_unit));
    set_result(chain, in);
    return VXS_OK;
}

vxs_status vxs_chain_create(const vxs_chain_desc *desc, vxs_chain **out)
{
    VXS_NEED(out, "creating a chain: out");
    *out = calloc(1, sizeof **out);
    const vxs_status status = *out ? set_input(*out, desc) : vxs_fail_memory();
    if (status != VXS_OK) {
        vxs_chain_destroy(*out);
        *out = NULL;
    }
    return status;
}

void vxs_chain_destroy(vxs_chain *chain)
{
    if (!chain)
        return;
    for (size_t i = 0; i < chain->count; i++)
        vxs_arena_free(&chain->steps[i].op.memory);
    for (size_t i = 0; i < VXS_CHAIN_VOLUMES; i++)
        vxs_volume_destroy(chain->volumes[i].volume);
    vxs_file_close(&chain->scratch[0]);
    vxs_file_close(&chain->scratch[1]);
    vxs_arena_free(&chain->memory);
    free(chain->steps);
    free(chain);
}

// Has the input of step `i` stored in that type from the start, so that none converts it.
static void retype_input(vxs_chain *chain, size_t i, uint32_t type)
{
    chain->steps[i].op.in.type = type;
    (i ? &chain->steps[i - 1].op.out : &chain->in)->type = type;
    if (i && chain->steps[i - 1].op.is_in_place)
        retype_input(chain, i - 1, type);
}

static vxs_status plan_step(vxs_chain *chain, vxs_op *op)
{
    const vxs_chain_desc *d = &chain->options;
    if (!op->row->info.parameters || op->options.input_count)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "a chain cannot hold %s",
                        op->options.input_count ? "further inputs" : "this operation");
    op->in = chain->out;
    VXS_TRY(vxs_boundary_of_axes(d->boundary, d->boundary_value, &op->boundary));
    op->options.progress = NULL;
    VXS_TRY(vxs_op_keep_string(&chain->memory, &op->info.text));
    op->log = (vxs_logger){d->log, d->log_user, op->info.text};
    VXS_TRY(vxs_op_plan(op));
    if (op->row->traits & VXS_OP_SETS_TYPE)
        op->out.is_type_fixed = true;
    else if (op->in.is_type_fixed)
        op->out.type = op->in.type;
    if (op->is_in_place)
        retype_input(chain, chain->count, op->out.type);
    else if (vxs_type_is_long_integer(op->in.type) && !op->in.is_type_fixed &&
             op->element == VXS_FLOAT32) // It would round each value as it loads it.
        retype_input(chain, chain->count, VXS_FLOAT32);
    if (op->assumes_mm && !chain->has_assumed_mm)
        vxs_log(&(vxs_logger){d->log, d->log_user, NULL}, VXS_LOG_WARNING,
                "the file names no unit for its spacing, which is taken as mm");
    chain->has_assumed_mm |= op->assumes_mm;
    vxs_chain_check_given(op);
    memcpy(op->info.size, op->out.size, sizeof op->out.size);
    op->info.z_reach = op->is_unbounded ? -1 : (int32_t)op->reach;
    return VXS_OK;
}

vxs_status vxs_chain_add(vxs_chain *chain, const vxs_op_desc *desc)
{
    if (!chain || chain->ctx)
        return vxs_fail(VXS_ERR_INVALID, "adding an operation needs a chain that is not prepared");
    vxs_step *steps = realloc(chain->steps, (chain->count + 1) * sizeof *steps);
    if (!steps)
        return vxs_fail_memory();
    chain->steps = steps;
    steps[chain->count] = (vxs_step){.chain = chain};
    vxs_op *op = &steps[chain->count].op;
    VXS_TRY(vxs_op_open(op, desc));
    op->info.name = op->row->info.name;
    const char *text = op->info.text = op->options.text ? op->options.text : op->info.name;
    const vxs_status status = plan_step(chain, op);
    if (status != VXS_OK) {
        vxs_arena_free(&op->memory);
        return vxs_op_prefix_error(text, status);
    }
    chain->count++;
    chain->info.changes |= op->changes;
    set_result(chain, &op->out);
    return VXS_OK;
}

// On one voxel, without running it.
static vxs_status try_compiling(vxs_context *ctx, vxs_op op)
{
    vxs_volume_desc desc =
        *VXS_VOLUME_DESC(.nx = 1, .channels = op.in.channels, .type = op.in.type);
    vxs_status status = vxs_volume_create(ctx, &desc, &op.source);
    desc.type = op.out.type;
    if (status == VXS_OK)
        status = vxs_volume_create(ctx, &desc, &op.result);
    op.mode = VXS_OP_COMPILE;
    if (status == VXS_OK)
        status = vxs_op_execute(&op, false);
    vxs_volume_destroy(op.source);
    vxs_volume_destroy(op.result);
    return vxs_op_prefix_error(op.row->info.name, status);
}

vxs_status vxs_chain_prepare(vxs_chain *chain, vxs_context *ctx, const vxs_stream_desc *desc)
{
    if (!chain || !ctx || chain->ctx || !chain->count)
        return vxs_fail(
            VXS_ERR_INVALID,
            "preparing needs a context, and a chain with operations that is not prepared");
    uint32_t ranks;
    vxs_context_rank(ctx, &ranks);
    if (ranks > 1)
        return vxs_fail(VXS_ERR_UNSUPPORTED, "a chain needs a context without ranks");
    VXS_TRY(vxs_desc_copy(desc, "vxs_stream_desc", &chain->stream, sizeof chain->stream));
    VXS_NEED(chain->stream.read, "a chain's read callback");
    if (chain->stream.unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_stream_desc.unused must be zero");
    VXS_TRY(check_type(chain->stream.type));
    VXS_TRY(vxs_op_keep_string(&chain->memory, &chain->stream.name));
    VXS_TRY(vxs_op_keep_string(&chain->memory, &chain->stream.scratch_beside));
    for (size_t i = 0; i < chain->count; i++)
        if (chain->steps[i].op.row->traits & VXS_OP_COMPILES_TEXT)
            VXS_TRY(try_compiling(ctx, chain->steps[i].op));
    chain->ctx = ctx;
    vxs_status status = VXS_LOCKED(ctx, vxs_chain_divide(chain));
    if (status == VXS_OK)
        status = vxs_chain_rehearse(chain);
    if (status != VXS_OK) {
        chain->ctx = NULL;
        chain->info.passes = chain->info.chunks = 0;
    }
    return status;
}

const vxs_chain_info *vxs_chain_describe(const vxs_chain *chain)
{
    return chain ? &chain->info : NULL;
}

const vxs_step_info *vxs_chain_step(const vxs_chain *chain, size_t index)
{
    return chain && index < chain->count ? &chain->steps[index].op.info : NULL;
}
