// Writes a position such as that of "vxs_at(c, vxs_pos / 2)" one axis at a time. A compiler for a
// CPU does not vectorise a loop whose body computes with vectors.
#include "lang/analyse/expression.h"
#include "lang/preprocess/constant.h"

enum { MAX_TOKENS = 64 };

static bool is_int(vxs_type type, int components)
{
    return type.element == VXS_ELEMENT_INT && type.components == components && !type.indirections;
}

// Whether it is an `int` or `int3` without side effects, whose text can be repeated for each axis.
static bool is_operand(const vxs_expression *e)
{
    if (e->kind == VXS_NAME && e->token->named)
        return e->token->named->element == VXS_ELEMENT_INT;
    return (is_int(e->type, 1) || is_int(e->type, 3)) &&
           (e->kind == VXS_NUMBER || e->kind == VXS_NAME ||
            (e->kind == VXS_MEMBER && e->left->kind == VXS_NAME) ||
            (e->kind == VXS_CALL && vxs_is_any(e->token, "vxs_size_of vxs_length")));
}

// Appends the expression for one axis. False if it is more than arithmetic on such operands.
static bool write_axis(const vxs_expression *e, char axis, vxs_text *out)
{
    if (is_operand(e)) {
        for (const vxs_token *at = e->range.first; at < e->range.end; at++) {
            const char *text = at->edit->text[VXS_FOR_STENCIL];
            vxs_text_add(out, text ? text : vxs_spelling(at));
        }
        if (is_int(e->type, 3))
            vxs_text_format(out, ".%c", axis);
        return true;
    }
    if (e->kind == VXS_BINARY && vxs_is_any(e->token, "+ - * / % & | ^ << >>")) {
        const bool has_left = write_axis(e->left, axis, out);
        vxs_text_format(out, " %s ", vxs_spelling(e->token));
        return has_left && write_axis(e->right, axis, out);
    }
    const bool is_negated = e->kind == VXS_UNARY && vxs_is(e->token, "-");
    if (!is_negated && e->kind != VXS_GROUP)
        return false;
    vxs_text_add(out, is_negated ? "-(" : "(");
    const bool has_operand = write_axis(e->left, axis, out);
    vxs_text_add(out, ")");
    return has_operand;
}

static vxs_status split_position(vxs_unit *unit, const vxs_expression *position)
{
    vxs_text text = {0};
    bool is_split = true;
    for (const char *axis = "xyz"; *axis && is_split; axis++) {
        vxs_text_add(&text, *axis == 'x' ? "" : ", ");
        is_split = write_axis(position, *axis, &text);
    }
    vxs_status status = vxs_text_status(&text);
    if (status == VXS_OK && is_split) {
        vxs_drop(VXS_FOR_STENCIL, position->range);
        status = vxs_replace(unit, VXS_FOR_STENCIL, position->range.first, "(int3)(%s)", text.data);
    }
    vxs_text_free(&text);
    return status;
}

vxs_status vxs_split_positions(vxs_unit *unit, const vxs_expression *first)
{
    for (const vxs_expression *e = first; e; e = e->next) {
        const bool is_read = e->kind == VXS_CALL && vxs_is(e->token, "vxs_at") && e->left;
        const vxs_expression *position = is_read ? e->left->next_argument : NULL;
        if (position && !is_operand(position) &&
            position->range.end - position->range.first <= MAX_TOKENS)
            VXS_TRY(split_position(unit, position));
    }
    return VXS_OK;
}
