// Finds operations in the table by name.
#include "ops/table.h"

#include <string.h>

#include "ops/core/parser.h"
#include "support/desc.h"

#define OPERATION(name, source, kernels) extern const vxs_operation vxs_##name##_operation;
#include "ops/table.def"
#undef OPERATION

static const vxs_operation *const table[] = {
#define OPERATION(name, source, kernels) &vxs_##name##_operation,
#include "ops/table.def"
};
enum { ROWS = sizeof table / sizeof(const vxs_operation *) };

const vxs_op_info *vxs_op_describe(size_t index)
{
    return index < ROWS ? &table[index]->info : NULL;
}

vxs_status vxs_op_open(vxs_op *op, const vxs_op_desc *desc)
{
    VXS_TRY(vxs_desc_copy(desc, "vxs_op_desc", &op->options, sizeof op->options));
    const char *text = op->options.text, *name = text ? text : op->options.name;
    if (!text == !op->options.name)
        return vxs_fail(VXS_ERR_INVALID, "an operation needs either a name or a text");
    const size_t length = strcspn(name, text ? ":" : "");
    for (size_t i = 0; i < ROWS; i++) {
        const vxs_op_info *info = &table[i]->info;
        op->row = table[i];
        if (strlen(info->name) == length && vxs_starts_ignoring_case(name, info->name) &&
            (info->parameters || !text))
            return VXS_OK;
    }
    vxs_text names = {0};
    for (size_t i = 0; i < ROWS; i++)
        if (table[i]->info.parameters || !text)
            vxs_text_list(&names, table[i]->info.name);
    vxs_error_format("'%.*s' is not an operation; there are: %s", (int)length, name,
                     vxs_text_string(&names));
    vxs_text_free(&names);
    return VXS_ERR_NOT_FOUND;
}

vxs_status vxs_op_check_text(const char *text)
{
    vxs_op op = {0};
    VXS_TRY(vxs_op_open(&op, VXS_OP_DESC(.text = text)));
    return vxs_op_prefix_error(text, vxs_parser_run(&op, true));
}

vxs_status vxs_op_apply(vxs_volume *in, vxs_volume **out, const vxs_op_desc *desc)
{
    vxs_op op = {0};
    VXS_TRY(vxs_op_open(&op, desc));
    return vxs_op_call(op.row, in, out, &op.options);
}
