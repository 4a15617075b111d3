// A chain's named volumes: its further inputs, and the results that "as:" names.
#include <stdlib.h>
#include <string.h>

#include "ops/chain/chain.h"
#include "ops/core/name.h"
#include "ops/core/parser.h"
#include "support/desc.h"

static vxs_named *find(const vxs_chain *chain, const char *text)
{
    FOR_EACH_NAME (name, chain)
        if (text && strcmp(name->input.name, text) == 0)
            return name;
    return NULL;
}

static vxs_status append(vxs_chain *chain, vxs_named name)
{
    static const char *const reserved[] = {"v",  "x",   "y",        "z",     "c",
                                           "pi", "NAN", "INFINITY", "float", "int"};
    const char *text = name.input.name;
    if (!vxs_is_volume_name(text))
        return vxs_fail(VXS_ERR_INVALID, "'%s' is not a valid name, which is " VXS_NAME_RULE, text);
    for (size_t i = 0; i < VXS_LENGTH(reserved); i++)
        if (strcmp(text, reserved[i]) == 0)
            return vxs_fail(VXS_ERR_INVALID,
                            "'%s' has its own meaning in expressions; choose another name", text);
    if (find(chain, text))
        return vxs_fail(VXS_ERR_INVALID, "there is already a volume called '%s'", text);
    VXS_TRY(vxs_arena_keep_string(&chain->memory, &name.input.name));
    vxs_named *names = realloc(chain->names, (chain->name_count + 1) * sizeof *names);
    if (!names)
        return vxs_fail_memory();
    chain->names = names;
    name.position = chain->count;
    names[chain->name_count++] = name;
    return VXS_OK;
}

static vxs_status add_input(vxs_chain *chain, const vxs_input_desc *d)
{
    VXS_NEED(d->read, "its read callback");
    vxs_named name = {{d->name,
                       {{d->nx, d->ny, d->nz}, d->channels, d->type, .dimensions = 3},
                       .label = d->label ? d->label : d->name},
                      d->read,
                      .user = d->user,
                      .given = d->volume};
    VXS_TRY(vxs_chain_take_shape(chain, d->geometry, &name.input.shape));
    VXS_TRY(vxs_arena_keep_string(&chain->memory, &name.input.label));
    return append(chain, name);
}

vxs_status vxs_chain_add_input(vxs_chain *chain, const vxs_input_desc *desc)
{
    if (!chain || chain->ctx)
        return vxs_fail(VXS_ERR_INVALID, "adding an input needs a chain that is not prepared");
    vxs_input_desc d;
    VXS_TRY(vxs_desc_copy(desc, "vxs_input_desc", &d, sizeof d));
    VXS_NEED(d.name, "the name of an input");
    return vxs_op_prefix_error(d.label ? d.label : d.name, add_input(chain, &d));
}

vxs_status vxs_chain_name_result(vxs_chain *chain, vxs_op *op)
{
    VXS_TRY(op->options.text ? vxs_parser_run(op, true) : op->row->plan(op));
    vxs_named name = {{op->options.text + strlen("as:"), .shape = chain->out}, .info = op->info};
    memcpy(name.info.size, chain->out.size, sizeof name.info.size);
    VXS_TRY(vxs_arena_keep_string(&chain->memory, &name.info.text));
    return append(chain, name);
}

vxs_status vxs_chain_offer_names(vxs_chain *chain, vxs_op *op)
{
    vxs_op_desc *o = &op->options;
    if (o->input_count && (o->inputs || !o->input_names))
        return vxs_fail(VXS_ERR_UNSUPPORTED,
                        "a chain cannot hold further inputs that are volumes; add them with "
                        "vxs_chain_add_input(), and give only their names");
    // An expression or a text may refer to any name. Other operations take their inputs by
    // position, and get none unless the caller lists them.
    op->input_count = o->input_count             ? o->input_count
                      : o->text || o->expression ? chain->name_count
                                                 : 0;
    if (op->input_count &&
        !(op->inputs = vxs_arena_take(&op->memory, op->input_count, sizeof *op->inputs)))
        return vxs_fail_memory();
    for (size_t i = 0; i < op->input_count; i++) {
        const vxs_named *name = o->input_count ? find(chain, o->input_names[i]) : &chain->names[i];
        if (!name)
            return vxs_fail(VXS_ERR_INVALID, "no volume is called '%s'",
                            o->input_names[i] ? o->input_names[i] : "");
        op->inputs[i] = name->input;
        op->inputs[i].is_used = false;
    }
    o->input_count = 0;
    o->input_names = NULL;
    return VXS_OK;
}

static bool is_use_of(const vxs_op_input *input, const vxs_named *name)
{
    return input->is_used && input->name == name->input.name;
}

bool vxs_step_uses(const vxs_step *step, const vxs_named *name)
{
    for (size_t i = 0; i < step->op.input_count; i++)
        if (is_use_of(&step->op.inputs[i], name))
            return true;
    return false;
}

void vxs_step_bind(vxs_step *step, const vxs_named *name, vxs_operand operand)
{
    for (size_t i = 0; i < step->op.input_count; i++)
        if (is_use_of(&step->op.inputs[i], name))
            step->op.inputs[i].operand = operand;
}

void vxs_chain_note_uses(vxs_chain *chain, const vxs_step *step)
{
    FOR_EACH_NAME (name, chain)
        if (vxs_step_uses(step, name)) {
            name->input.is_used = true;
            name->last_use = (size_t)(step - chain->steps);
        }
}

void vxs_chain_warn_of_unused_names(const vxs_chain *chain)
{
    const vxs_chain_desc *d = &chain->options;
    FOR_EACH_NAME (name, chain)
        if (!name->input.is_used)
            vxs_log(&(vxs_logger){d->log, d->log_user,
                                  name->read ? name->input.label : name->info.text},
                    VXS_LOG_WARNING, "no operation uses '%s'", name->input.name);
}

bool vxs_file_pass_copies(const vxs_chain *chain, const vxs_file_pass *pass, const vxs_named *name)
{
    if (name->read || !name->input.is_used)
        return false;
    const vxs_step *next = chain->steps + name->position;
    return (pass->is_first || next > pass->steps) && next < pass->steps + pass->count;
}

bool vxs_file_pass_holds(const vxs_chain *chain, const vxs_file_pass *pass, const vxs_step *step,
                         const vxs_named *name)
{
    const size_t index = (size_t)(step - chain->steps);
    return vxs_file_pass_copies(chain, pass, name)
               ? name->position <= index && index <= name->last_use
               : vxs_step_uses(step, name);
}
