// Applies an operation to volumes on the device.
#include <string.h>

#include "ops/core/workspace.h"
#include "support/desc.h"

enum { MOST_INPUTS = 16 };

static vxs_status check_kind(const vxs_volume *vol, unsigned traits)
{
    if (!vol->info.is_array || traits & VXS_OP_REDUCES)
        return VXS_OK;
    return vxs_fail(VXS_ERR_UNSUPPORTED,
                    "volume '%s' is an array volume, which only the reductions take; use a stencil "
                    "to change it, or to copy a component into another volume",
                    vol->label);
}

vxs_status vxs_op_check_pair(const vxs_volume *a, const vxs_volume *b, unsigned traits)
{
    if (!b)
        return vxs_fail(VXS_ERR_INVALID, "a volume is NULL");
    VXS_TRY(check_kind(b, traits));
    if (a->ctx != b->ctx)
        return vxs_fail(VXS_ERR_INVALID, "volumes '%s' and '%s' belong to different contexts",
                        a->label, b->label);
    const uint32_t *size = vxs_volume_size(a), *other = vxs_volume_size(b);
    if (!(traits & VXS_OP_RESIZES) && memcmp(size, other, 3 * sizeof *size) != 0)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' is %s but '%s' is %s", a->label,
                        vxs_size_name(size).text, b->label, vxs_size_name(other).text);
    if (!(traits & VXS_OP_CHANGES_CHANNELS) && a->info.channels != b->info.channels)
        return vxs_fail(VXS_ERR_INVALID, "volumes '%s' and '%s' have %u and %u channels", a->label,
                        b->label, a->info.channels, b->info.channels);
    return VXS_OK;
}

vxs_chunk vxs_op_chunk(const vxs_volume *vol)
{
    const uint32_t nz = vol->chunk_of_nz ? vol->chunk_of_nz : vol->info.nz;
    return (vxs_chunk){{vol->info.nx, vol->info.ny, nz}, vol->chunk_first};
}

vxs_status vxs_op_set_chunk(vxs_volume *vol, int32_t first, uint32_t nz)
{
    VXS_NEED(vol, "chunk: a volume");
    const int64_t count = vol->info.nz;
    if (nz && (nz < count || nz > VXS_MAX_AXIS || first <= -count || first >= (int64_t)nz))
        return vxs_fail(
            VXS_ERR_INVALID,
            "chunk: the %u slices of volume '%s', from %d on, are not a chunk of %u slices",
            vol->info.nz, vol->label, first, nz);
    vol->chunk_first = nz ? first : 0;
    vol->chunk_of_nz = nz;
    return VXS_OK;
}

void vxs_op_free_scratch(vxs_context *ctx)
{
    if (!ctx)
        return;
    vxs_mutex_lock(ctx->mutex);
    vxs_scratch_make_room(ctx, UINT64_MAX);
    vxs_mutex_unlock(ctx->mutex);
}

static vxs_status open_operands(vxs_op *op)
{
    if (op->source)
        op->from = vxs_operand_of_volume(op->source);
    if (op->result)
        op->to = vxs_operand_of_volume(op->result);
    if (op->is_global && vxs_has_ranks(&op->ctx->ranks))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "it cannot run on MPI ranks; run it in a single process");
    if (op->is_global && op->result && op->result->is_read_only)
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' is read-only", op->result->label);
    return VXS_OK;
}

vxs_status vxs_op_execute(vxs_op *op, bool prescans)
{
    if (op->source || op->result)
        op->ctx = (op->source ? op->source : op->result)->ctx;
    vxs_context *ctx = op->ctx;
    VXS_TRY(open_operands(op));
    vxs_mutex_lock(ctx->mutex);
    vxs_scratch_begin(ctx);
    vxs_status status = VXS_OK;
    op->passes_done = 0;
    op->reported = (vxs_op_progress){0};
    vxs_op *outer = ctx->followed;
    ctx->followed = op->options.progress ? op : outer;
    for (uint32_t round = 0; status == VXS_OK && prescans && round < op->prescans; round++)
        status = op->row->prescan(op, round, op->source, true);
    if (status == VXS_OK)
        status = op->row->run(op);
    vxs_text_free(&op->preamble);
    vxs_op_close_workspace(op, status);
    vxs_scratch_end(ctx);
    ctx->followed = outer;
    if (status == VXS_ERR_CANCELLED) // The volume of an abandoned pass is undefined.
        vxs_scratch_make_room(ctx, UINT64_MAX);
    vxs_mutex_unlock(ctx->mutex);
    if (status == VXS_OK && op->options.progress && (status = vxs_context_finish(ctx)) == VXS_OK)
        op->options.progress(op->options.user, op->passes, op->passes);
    return status;
}

static vxs_status provide_result(vxs_op *op)
{
    const uint32_t *size = op->out.size;
    if (!op->result)
        return vxs_volume_create(op->source->ctx,
                                 VXS_VOLUME_DESC(.nx = size[0], .ny = size[1], .nz = size[2],
                                                 .channels = op->out.channels, .type = op->out.type,
                                                 .label = op->row->info.name),
                                 &op->result);
    if (memcmp(size, vxs_volume_size(op->result), sizeof op->out.size) == 0)
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID, "the result is %s, but volume '%s' is %s",
                    vxs_size_name(size).text, op->result->label,
                    vxs_size_name(vxs_volume_size(op->result)).text);
}

static vxs_op_shape shape_of(const vxs_volume *vol)
{
    return (vxs_op_shape){.size = {vol->info.nx, vol->info.ny, vol->info.nz},
                          .channels = vol->info.channels,
                          .type = vol->info.type,
                          .dimensions = 3};
}

static vxs_status list_inputs(vxs_op *op, const vxs_volume *in)
{
    const vxs_op_desc *o = &op->options;
    if (!o->input_count || !o->inputs || o->input_count > MOST_INPUTS)
        return VXS_OK; // An operation that takes inputs refuses these with its own limit.
    if (!(op->inputs = vxs_arena_take(&op->memory, o->input_count, sizeof *op->inputs)))
        return vxs_fail_memory();
    for (size_t i = 0; i < o->input_count; i++) {
        vxs_volume *vol = o->inputs[i];
        VXS_TRY(
            vxs_op_check_pair(in, vol, op->row->traits | VXS_OP_RESIZES | VXS_OP_CHANGES_CHANNELS));
        op->inputs[op->input_count++] =
            (vxs_op_input){o->input_names ? o->input_names[i] : NULL, shape_of(vol),
                           .operand = vxs_operand_of_volume(vol)};
    }
    return VXS_OK;
}

static void tell_of_result(const vxs_op *op)
{
    vxs_geometry *geometry = op->options.result_geometry;
    if (geometry) {
        const uint32_t size = geometry->struct_size;
        memcpy(geometry, &op->out.geometry, size < sizeof *geometry ? size : sizeof *geometry);
        geometry->struct_size = size;
    }
    if (op->options.changes)
        *op->options.changes = op->changes;
}

static vxs_status apply(vxs_op *op, bool has_out)
{
    const unsigned traits = op->row->traits;
    const vxs_volume *in = op->source || !(traits & VXS_OP_COMPILES_TEXT) ? op->source : op->result;
    VXS_NEED(in && (has_out || traits & VXS_OP_REDUCES), "a volume");
    VXS_TRY(check_kind(in, traits));
    if (op->result)
        VXS_TRY(vxs_op_check_pair(in, op->result, traits));
    VXS_TRY(list_inputs(op, in));
    op->in = shape_of(in);
    VXS_TRY(vxs_desc_copy(op->options.geometry, "vxs_geometry", &op->in.geometry,
                          sizeof op->in.geometry));
    if (op->options.result_geometry && op->options.result_geometry->struct_size < sizeof(uint32_t))
        return vxs_fail(VXS_ERR_INVALID, "result_geometry has no struct_size; use VXS_GEOMETRY()");
    op->boundary = in->boundary;
    VXS_TRY(vxs_op_plan(op));
    VXS_TRY(traits & VXS_OP_REDUCES ? vxs_op_check_channel(op) : provide_result(op));
    VXS_TRY(vxs_op_execute(op, true));
    tell_of_result(op);
    return VXS_OK;
}

vxs_status vxs_op_call(const vxs_operation *row, vxs_volume *in, vxs_volume **out,
                       const vxs_op_desc *options)
{
    vxs_op op = {row, *options, .source = in, .result = out ? *out : NULL};
    const vxs_status status = apply(&op, out != NULL);
    vxs_arena_free(&op.memory);
    if (out && status == VXS_OK)
        *out = op.result;
    else if (out && !*out)
        vxs_volume_destroy(op.result);
    return vxs_op_prefix_error(row->info.name, status);
}
