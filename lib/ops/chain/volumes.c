// Manages a chain's volumes on the device, which its steps reuse in turn, and rehearses a run.
#include <string.h>

#include "ops/chain/chain.h"
#include "runtime/volume/create.h"

static void drop(vxs_chain_volume *slot)
{
    vxs_volume_destroy(slot->volume);
    *slot = (vxs_chain_volume){0};
}

static void drop_name(vxs_named *name)
{
    vxs_volume_destroy(name->volume);
    name->volume = NULL;
}

void vxs_chain_drop_volumes(vxs_chain *chain)
{
    for (size_t i = 0; i < VXS_CHAIN_VOLUMES; i++)
        drop(&chain->volumes[i]);
    FOR_EACH_NAME (name, chain)
        drop_name(name);
}

// Frees spare volumes, from slot `first` on, until the pass has room for `bytes` more. Split
// volumes are always freed, because their halos are not counted here.
static void make_room(vxs_chain *chain, size_t first, uint64_t bytes)
{
    FOR_EACH_NAME (name, chain)
        bytes = vxs_add(bytes, name->volume ? name->volume->layout.bytes : 0);
    for (size_t i = 0; i < VXS_CHAIN_VOLUMES; i++) {
        vxs_chain_volume *slot = &chain->volumes[i];
        const uint64_t more = slot->volume ? slot->volume->layout.bytes : 0;
        const bool is_whole = slot->volume && vxs_volume_is_whole(slot->volume);
        if (i < first || (is_whole && vxs_add(bytes, more) <= chain->pass->bytes))
            bytes = vxs_add(bytes, more);
        else
            drop(slot);
    }
}

static bool is_alike(const vxs_layout_request *a, const vxs_layout_request *b)
{
    return !memcmp(a->size, b->size, sizeof a->size) && a->channels == b->channels &&
           a->type == b->type && a->storage == b->storage;
}

static vxs_volume_desc describe(const vxs_op_shape *shape, vxs_held held, uint32_t storage)
{
    return *VXS_VOLUME_DESC(.nx = shape->size[0], .ny = shape->size[1], .nz = held.count,
                            .channels = shape->channels, .type = shape->type, .storage = storage,
                            .label = "input");
}

// The first `kept` of the chain's volumes are not freed to make room.
static vxs_status create(vxs_chain *chain, const vxs_volume_desc *desc, size_t kept,
                         vxs_volume **out)
{
    const vxs_layout_request request = vxs_volume_request(desc);
    vxs_layout layout;
    VXS_TRY(vxs_layout_plan_in_slabs(&chain->ctx->device.limits, &request, &layout));
    make_room(chain, kept, layout.bytes);
    return vxs_volume_create(chain->ctx, desc, out);
}

// Makes volumes[0] a volume for those slices, reusing a spare one if one matches. `is_read` says
// that the present volumes[0] is still to be read, and so cannot be reused.
static vxs_status advance(vxs_chain *chain, const vxs_op_shape *shape, vxs_held held,
                          uint32_t storage, bool is_read)
{
    const vxs_volume_desc desc = describe(shape, held, storage);
    vxs_chain_volume *slots = chain->volumes, taken = {NULL, vxs_volume_request(&desc)};
    size_t i = is_read;
    while (i < VXS_CHAIN_VOLUMES - 1 && !is_alike(&slots[i].request, &taken.request))
        i++;
    if (is_alike(&slots[i].request, &taken.request))
        taken = slots[i];
    else
        vxs_volume_destroy(slots[i].volume);
    memmove(slots + 1, slots, i * sizeof *slots);
    slots[0] = taken;
    if (!taken.volume)
        VXS_TRY(create(chain, &desc, 1 + is_read, &slots->volume));
    return vxs_op_set_chunk(slots->volume, held.first, shape->size[2]);
}

vxs_status vxs_chain_begin_volume(vxs_chain *chain, vxs_held held)
{
    return advance(chain, chain->pass->in, held, chain->options.storage, false);
}

static vxs_status next_volume(vxs_op *op, bool is_last, vxs_volume **out)
{
    const vxs_step *step = (const vxs_step *)op;
    vxs_chain *chain = step->chain;
    vxs_op_shape shape = op->out;
    shape.type = is_last ? shape.type : op->working_type;
    VXS_TRY(advance(chain, &shape, step->held, is_last ? chain->options.storage : 0, true));
    *out = chain->volumes->volume;
    return VXS_OK;
}

static vxs_status provide_name(vxs_chain *chain, const vxs_op *op, vxs_held held, vxs_named *name)
{
    vxs_volume_desc desc = describe(&name->input.shape, held, chain->options.storage);
    desc.label = name->input.name;
    VXS_TRY(create(chain, &desc, 1, &name->volume));
    VXS_TRY(vxs_op_set_chunk(name->volume, held.first, name->input.shape.size[2]));
    if (op->mode != VXS_OP_RUN || !vxs_file_pass_copies(chain, chain->pass, name))
        return VXS_OK;
    return vxs_op_apply(op->source, &name->volume, VXS_OP_DESC(.name = "convert"));
}

vxs_status vxs_chain_provide(vxs_chain *chain, vxs_step *step, size_t index)
{
    const vxs_file_pass *pass = chain->pass;
    const vxs_step *planned = &pass->steps[index];
    vxs_op *op = &step->op;
    op->source = op->result = chain->volumes->volume;
    op->scratch_beside = chain->stream.scratch_beside;
    FOR_EACH_NAME (name, chain) {
        if (!vxs_file_pass_holds(chain, pass, planned, name))
            continue;
        if (!name->volume)
            VXS_TRY(provide_name(chain, op, vxs_file_pass_given(pass, planned), name));
        vxs_step_bind(step, name, vxs_operand_of_volume(name->volume));
    }
    op->next_volume = op->scratch && !op->keeps_input ? next_volume : NULL;
    if (!op->next_volume && !op->is_in_place)
        VXS_TRY(next_volume(op, true, &op->result));
    if (op->reads_result && op->result->info.layout != VXS_LAYOUT_BUFFER) // For the second copy.
        make_room(chain, 1, op->result->layout.bytes);
    if (op->is_global || op->keeps_input) // These take memory from the context's pool.
        make_room(chain, 2, UINT64_MAX);
    return VXS_OK;
}

void vxs_chain_release(vxs_chain *chain, size_t index)
{
    FOR_EACH_NAME (name, chain)
        if (!vxs_file_pass_copies(chain, chain->pass, name) ||
            &chain->steps[name->last_use] == &chain->pass->steps[index])
            drop_name(name);
}

static vxs_operand operand_in(const vxs_file *file, const vxs_op_shape *shape)
{
    const uint32_t *size = shape->size;
    return (vxs_operand){{size[0], size[1], size[2]}, shape->channels, shape->type, .file = file};
}

void vxs_chain_provide_files(vxs_chain *chain, vxs_step *step, const vxs_file *from,
                             const vxs_file *to)
{
    vxs_op *op = &step->op;
    vxs_chain_drop_volumes(chain);
    op->source = op->result = NULL;
    op->from = operand_in(from, &op->in);
    op->to = operand_in(to, &op->out);
    op->ctx = chain->ctx;
    op->allowance = chain->allowance;
    op->scratch_beside = chain->stream.scratch_beside;
    FOR_EACH_NAME (name, chain)
        vxs_step_bind(step, name,
                      operand_in(name->read ? &name->copy : name->file, &name->input.shape));
}

// The step is passed by value, so that the rehearsal leaves no state in it.
static vxs_status rehearse_step(vxs_chain *chain, vxs_step step, size_t index)
{
    vxs_file_pass *pass = chain->pass;
    step.op.mode = VXS_OP_REHEARSE;
    if (pass->is_global)
        vxs_chain_provide_files(chain, &step, &pass[-1].file, &pass->file);
    else
        VXS_TRY(vxs_chain_provide(chain, &step, index));
    VXS_TRY(vxs_op_execute(&step.op, false));
    vxs_chain_release(chain, index);
    return VXS_OK;
}

static vxs_status rehearse_passes(vxs_chain *chain)
{
    for (uint32_t p = 0; p < chain->info.legs; p++) {
        vxs_file_pass *pass = chain->pass = &chain->passes[p];
        if (!pass->is_global)
            VXS_TRY(vxs_chain_begin_volume(chain, pass->held));
        for (size_t i = 0; i < pass->count; i++)
            VXS_TRY(vxs_op_prefix_error(pass->steps[i].op.info.text,
                                        rehearse_step(chain, pass->steps[i], i)));
    }
    return VXS_OK;
}

vxs_status vxs_chain_rehearse(vxs_chain *chain)
{
    const vxs_status status = rehearse_passes(chain);
    vxs_chain_drop_volumes(chain);
    return status;
}
