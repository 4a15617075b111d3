// Puts a chain together, and prepares it for a context.
#include <stdlib.h>
#include <string.h>

#include <voxslab/ranks.h>

#include "ops/chain/chain.h"
#include "ops/core/name.h"
#include "ops/table.h"
#include "support/desc.h"

static vxs_status check_type(uint32_t type)
{
    return vxs_type_find(type) ? VXS_OK
                               : vxs_fail(VXS_ERR_INVALID, "type %u is not a stored type", type);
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
                                   .changes = chain->info.changes,
                                   .holds_labels = chain->info.holds_labels};
}

vxs_status vxs_chain_take_shape(vxs_chain *chain, const vxs_geometry *geometry, vxs_op_shape *shape)
{
    uint32_t *size = shape->size;
    size[1] = size[1] ? size[1] : 1;
    size[2] = size[2] ? size[2] : 1;
    shape->channels = shape->channels ? shape->channels : 1;
    const vxs_layout_request request = {
        {size[0], size[1], size[2]}, shape->channels, .type = shape->type};
    VXS_TRY(vxs_layout_plan_in_slabs(&(vxs_limits){.max_alloc = UINT64_MAX}, &request,
                                     &(vxs_layout){0}));
    VXS_TRY(vxs_desc_copy(geometry, "vxs_geometry", &shape->geometry, sizeof shape->geometry));
    shape->geometry.struct_size = sizeof shape->geometry;
    VXS_TRY(vxs_arena_keep_string(&chain->memory, &shape->geometry.unit));
    return vxs_arena_keep_string(&chain->memory, &shape->geometry.time_unit);
}

static vxs_status set_input(vxs_chain *chain, const vxs_chain_desc *desc)
{
    vxs_chain_desc *d = &chain->options;
    VXS_TRY(vxs_desc_copy(desc, "vxs_chain_desc", d, sizeof *d));
    vxs_op_shape *in = &chain->in;
    *in = (vxs_op_shape){{d->nx, d->ny, d->nz},
                         d->channels,
                         d->has_stored_type ? d->stored_type : d->type,
                         .dimensions = d->dimensions ? d->dimensions : 3,
                         .is_type_fixed = d->has_stored_type};
    VXS_TRY(vxs_chain_take_shape(chain, d->geometry, in));
    VXS_TRY(check_type(d->type));
    VXS_TRY(vxs_boundary_of_axes(d->boundary, d->boundary_value, &(vxs_boundary){0}));
    if (in->dimensions > 3 || in->dimensions < (d->nz > 1 ? 3 : d->ny > 1 ? 2 : 1))
        return vxs_fail(VXS_ERR_INVALID, "a volume of %s cannot have %u dimensions",
                        vxs_size_name(in->size).text, in->dimensions);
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
    vxs_chain_drop_volumes(chain);
    vxs_arena_free(&chain->memory);
    free(chain->names);
    free(chain->steps);
    free(chain);
}

// Changes the type in which the input of step `i` is stored, so that no step has to convert it.
static void retype_input(vxs_chain *chain, size_t i, uint32_t type)
{
    chain->steps[i].op.in.type = type;
    (i ? &chain->steps[i - 1].op.out : &chain->in)->type = type;
    FOR_EACH_NAME (name, chain)
        if (!name->read && name->position == i)
            name->input.shape.type = type;
    if (i && chain->steps[i - 1].op.is_in_place)
        retype_input(chain, i - 1, type);
}

// Whether a wide integer input may be stored as float32 from the start. It may if the step rounds
// every value to float on loading anyway, and no name refers to the input.
static bool may_narrow_input(const vxs_chain *chain, const vxs_op *op)
{
    size_t first = chain->count; // Steps that draw in place would be narrowed too.
    while (first && chain->steps[first - 1].op.is_in_place)
        first--;
    FOR_EACH_NAME (name, chain)
        if (!name->read && name->position >= first)
            return false;
    return vxs_type_is_long_integer(op->in.type) && !op->in.is_type_fixed &&
           op->element == VXS_FLOAT32 && !op->is_global;
}

// A global operation cannot count the values that the chain's fixed type loses. So it keeps its own
// type, and an implied "type" step follows it, which converts and counts.
static bool needs_type_step(const vxs_op *op)
{
    return op->is_global && op->in.is_type_fixed && !(op->row->traits & VXS_OP_MAKES_MASK) &&
           !vxs_type_holds(op->in.type, op->working_type);
}

static vxs_status plan_step(vxs_chain *chain, vxs_op *op)
{
    const vxs_chain_desc *d = &chain->options;
    if (!op->row->info.parameters)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "a chain cannot hold this operation; call vxs_op_apply() instead");
    VXS_TRY(vxs_chain_offer_names(chain, op));
    op->in = chain->out;
    VXS_TRY(vxs_boundary_of_axes(d->boundary, d->boundary_value, &op->boundary));
    op->options.progress = NULL;
    op->options.result = NULL;
    op->options.result_geometry = NULL;
    op->options.changes = NULL;
    VXS_TRY(vxs_arena_keep_string(&chain->memory, &op->info.text));
    op->log = (vxs_logger){d->log, d->log_user, op->info.text};
    VXS_TRY(vxs_op_plan(op));
    if (op->row->traits & VXS_OP_SETS_TYPE)
        op->out.is_type_fixed = true;
    else if (op->in.is_type_fixed && !needs_type_step(op))
        op->out.type = op->in.type;
    if (op->is_in_place)
        retype_input(chain, chain->count, op->out.type);
    else if (may_narrow_input(chain, op))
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

// The caller has made room in `chain->steps` for this step and an implied one.
static vxs_status add_step(vxs_chain *chain, const vxs_op_desc *desc, const char *implied_by)
{
    vxs_step *step = &chain->steps[chain->count];
    *step = (vxs_step){.chain = chain, .is_implied = implied_by != NULL};
    vxs_op *op = &step->op;
    VXS_TRY(vxs_op_open(op, desc));
    op->info.name = op->row->info.name;
    const char *text = op->options.text ? op->options.text : op->info.name;
    op->info.text = implied_by ? implied_by : text;
    if (op->row == &vxs_as_operation)
        return vxs_op_prefix_error(text, vxs_chain_name_result(chain, op));
    const vxs_status status = plan_step(chain, op);
    if (status != VXS_OK) {
        vxs_arena_free(&op->memory);
        return vxs_op_prefix_error(text, status);
    }
    chain->count++;
    chain->info.changes |= op->changes;
    const bool keeps_labels =
        (op->changes & VXS_CHANGED_LEVELS) != VXS_CHANGED_LEVELS && op->out.type == op->in.type;
    if (chain->info.holds_labels && !keeps_labels && op->row->traits & VXS_OP_RESIZES)
        vxs_log(&op->log, VXS_LOG_WARNING,
                "it blends the numbers of labels; resample labels with the method nearest");
    chain->info.holds_labels = op->row->traits & VXS_OP_GIVES_LABELS ||
                               (chain->info.holds_labels && (keeps_labels || implied_by));
    vxs_chain_note_uses(chain, step);
    set_result(chain, &op->out);
    return needs_type_step(op)
               ? add_step(chain, VXS_OP_DESC(.name = "type", .type = op->in.type), op->info.text)
               : VXS_OK;
}

vxs_status vxs_chain_add(vxs_chain *chain, const vxs_op_desc *desc)
{
    if (!chain || chain->ctx)
        return vxs_fail(VXS_ERR_INVALID, "adding an operation needs a chain that is not prepared");
    vxs_step *steps = realloc(chain->steps, (chain->count + 2) * sizeof *steps);
    if (!steps)
        return vxs_fail_memory();
    chain->steps = steps;
    return add_step(chain, desc, NULL);
}

static vxs_status create_voxel(vxs_context *ctx, const vxs_op_shape *shape, vxs_volume **out)
{
    return vxs_volume_create(
        ctx, VXS_VOLUME_DESC(.nx = 1, .channels = shape->channels, .type = shape->type), out);
}

// Compiles the step for a volume of one voxel, without running it.
static vxs_status try_compiling(vxs_chain *chain, vxs_context *ctx, vxs_step step)
{
    vxs_op *op = &step.op;
    vxs_status status = create_voxel(ctx, &op->in, &op->source);
    if (status == VXS_OK)
        status = create_voxel(ctx, &op->out, &op->result);
    FOR_EACH_NAME (name, chain)
        if (status == VXS_OK && vxs_step_uses(&step, name) &&
            (status = create_voxel(ctx, &name->input.shape, &name->volume)) == VXS_OK)
            vxs_step_bind(&step, name, vxs_operand_of_volume(name->volume));
    op->mode = VXS_OP_COMPILE;
    if (status == VXS_OK)
        status = vxs_op_execute(op, false);
    vxs_volume_destroy(op->source);
    vxs_volume_destroy(op->result);
    vxs_chain_drop_volumes(chain);
    return vxs_op_prefix_error(op->row->info.name, status);
}

vxs_status vxs_chain_prepare(vxs_chain *chain, vxs_context *ctx, const vxs_stream_desc *desc)
{
    if (!chain || !ctx || chain->ctx || !chain->steps || !vxs_chain_op(chain, 0))
        return vxs_fail(
            VXS_ERR_INVALID,
            "preparing needs a context, and a chain with operations that is not prepared");
    uint32_t ranks;
    vxs_context_rank(ctx, &ranks);
    if (ranks > 1)
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "a chain cannot run on MPI ranks; run it in a single process");
    VXS_TRY(vxs_desc_copy(desc, "vxs_stream_desc", &chain->stream, sizeof chain->stream));
    VXS_NEED(chain->stream.read, "a chain's read callback");
    VXS_TRY(check_type(chain->stream.type));
    VXS_TRY(vxs_arena_keep_string(&chain->memory, &chain->stream.name));
    VXS_TRY(vxs_arena_keep_string(&chain->memory, &chain->stream.scratch_beside));
    for (size_t i = 0; i < chain->count; i++)
        if (chain->steps[i].op.row->traits & VXS_OP_COMPILES_TEXT)
            VXS_TRY(try_compiling(chain, ctx, chain->steps[i]));
    chain->ctx = ctx;
    vxs_status status = VXS_LOCKED(ctx, vxs_chain_divide(chain));
    if (status == VXS_OK)
        status = vxs_chain_rehearse(chain);
    if (status != VXS_OK) {
        chain->ctx = NULL;
        chain->info.legs = chain->info.chunks = 0;
        return status;
    }
    vxs_chain_warn_of_unused_names(chain);
    return VXS_OK;
}

const vxs_chain_info *vxs_chain_describe(const vxs_chain *chain)
{
    return chain ? &chain->info : NULL;
}

const vxs_chain_op_info *vxs_chain_op(const vxs_chain *chain, size_t index)
{
    for (size_t i = 0; chain && i <= chain->count; i++) {
        FOR_EACH_NAME (name, chain)
            if (!name->read && name->position == i && !index--)
                return &name->info;
        if (i < chain->count && !chain->steps[i].is_implied && !index--)
            return &chain->steps[i].op.info;
    }
    return NULL;
}
