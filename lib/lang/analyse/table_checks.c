// Rewrites the reads of tables for a checked run, with the functions of cl/tables.cl.
//
// Each variable that points to constant memory gets a *companion*: a second variable that says
// which table it points into. An assignment copies the companion too, and a helper takes it as a
// further parameter.
#include <stdio.h>

#include "lang/analyse/expression.h"
#include "lang/preprocess/words.h"

typedef struct rewriter {
    vxs_unit *unit;
    vxs_text companions; // The declarations of the current function's companions.
    vxs_status status;   // The first failure.
} rewriter;

typedef struct short_text {
    char text[48];
} short_text;

static void note_status(rewriter *r, vxs_status status)
{
    r->status = r->status == VXS_OK ? status : r->status;
}

#define insert(r, side, ...)                                                                       \
    note_status(r, vxs_insert((r)->unit, VXS_IF_CHECKED, VXS_##side, __VA_ARGS__))

static ptrdiff_t place_of(const rewriter *r, const vxs_token *token)
{
    return token - r->unit->tokens.items;
}

// The name of the pointer's companion. For NULL, an expression for a companion that checks nothing.
static short_text companion_of(const rewriter *r, const vxs_variable *pointer)
{
    short_text name = {"vxs_table_of(0, 0, 0)"};
    if (pointer)
        snprintf(name.text, sizeof name.text, "vxs_table_%td", place_of(r, pointer->name));
    return name;
}

static vxs_type_text pointee_name(vxs_type pointer)
{
    return vxs_vector_name(vxs_type_of_element(pointer.element)->number, pointer.components);
}

static bool points_to_constants(vxs_type type)
{
    return type.indirections == 1 && type.space == VXS_SPACE_CONSTANT &&
           type.element > VXS_ELEMENT_BOOL && type.element <= VXS_ELEMENT_DOUBLE &&
           type.element != VXS_ELEMENT_HALF;
}

static bool has_companion(const vxs_variable *v)
{
    return v && v->name && v->is_local && !v->is_array && !v->is_function && !v->is_typedef &&
           !v->may_change_unseen && points_to_constants(v->type);
}

static const vxs_expression *without_brackets(const vxs_expression *e)
{
    while (e->kind == VXS_GROUP)
        e = e->left;
    return e;
}

static bool is_unary(const vxs_expression *e, const char *symbol)
{
    return e && e->kind == VXS_UNARY && vxs_is(e->token, symbol);
}

// What can be followed ----------------------------------------------------------------------------

static bool passes_every_param(const vxs_expression *call)
{
    const vxs_expression *argument = call->left;
    const vxs_variable *param = call->variable->params;
    for (; argument && param; argument = argument->next_argument)
        param = param->next_param;
    return !argument && !param;
}

// Counts each helper's uses that the parser did not understand, and marks pointers whose address is
// taken. A helper can get further parameters only if all its calls and prototypes are known.
static void find_unseen_uses(const vxs_unit *unit, const vxs_expression *first)
{
    for (const vxs_token *at = unit->tokens.items; at->kind != VXS_TOKEN_END; at++)
        if (at->symbol->variable && vxs_is_any(at + 1, "( )"))
            at->symbol->variable->unseen_uses++;
    for (const vxs_expression *e = first; e; e = e->next) {
        if (e->kind == VXS_FUNCTION ||
            (e->kind == VXS_CALL && e->variable && passes_every_param(e)))
            e->variable->unseen_uses--;
        const vxs_expression *operand = is_unary(e, "&") ? without_brackets(e->left) : NULL;
        if (operand && operand->kind == VXS_NAME && operand->variable)
            operand->variable->may_change_unseen = true;
    }
}

static bool takes_companions(const vxs_variable *helper)
{
    return helper && helper->definitions == 1 && !helper->function && helper->unseen_uses == 0 &&
           !vxs_is_built_in_function(vxs_spelling(helper->name));
}

// The pointer that "*p", "p[i]" or "i[p]" reads through, or NULL.
static const vxs_expression *pointer_read_by(const vxs_expression *e)
{
    if (e->kind == VXS_INDEX)
        return e->right->origin ? e->right : e->left;
    return is_unary(e, "*") ? e->left : NULL;
}

static const vxs_variable *origin_of(const vxs_expression *e)
{
    if (!points_to_constants(e->type))
        return NULL;
    if (e->kind == VXS_NAME)
        return has_companion(e->variable) ? e->variable : NULL;
    if (is_unary(e, "&")) {
        const vxs_expression *pointer = pointer_read_by(without_brackets(e->left));
        return pointer ? pointer->origin : NULL;
    }
    if (e->kind == VXS_GROUP || e->kind == VXS_CAST || is_unary(e, "++") || is_unary(e, "--"))
        return e->left->origin;
    if (e->kind != VXS_BINARY)
        return NULL;
    if (vxs_is_any(e->token, "+ - += -="))
        return e->left->type.indirections ? e->left->origin : e->right->origin;
    const bool is_settled =
        vxs_is(e->token, "?") || (vxs_is(e->token, ":") && e->left->origin == e->right->origin);
    return is_settled ? e->right->origin : NULL;
}

// Rewriting ---------------------------------------------------------------------------------------

static void check_read(rewriter *r, const vxs_expression *read, const vxs_expression *pointer)
{
    const vxs_expression *user = read->parent;
    while (user && user->kind == VXS_GROUP)
        user = user->parent;
    if (!pointer->origin || is_unary(user, "&"))
        return;
    const vxs_type_text type = pointee_name(pointer->type);
    insert(r, BEFORE, read->range.first,
           "(*(constant %s *)vxs_table_at(%s, %td, sizeof(%s), 0, (constant uchar *)&", type.text,
           companion_of(r, pointer->origin).text, place_of(r, read->token), type.text);
    insert(r, AFTER, read->range.end - 1, "))");
}

static void check_vload(rewriter *r, const vxs_expression *call)
{
    const vxs_expression *index = call->left, *pointer = index ? index->next_argument : NULL;
    if (!pointer || !pointer->origin)
        return;
    const vxs_type_text type = pointee_name(pointer->type);
    insert(r, BEFORE, index->range.first,
           "0, (constant %s *)vxs_table_at(%s, %td, %s * sizeof(%s), ", type.text,
           companion_of(r, pointer->origin).text, place_of(r, call->token),
           vxs_spelling(call->token) + strlen("vload"), type.text);
    insert(r, BEFORE, pointer->range.first, "(constant uchar *)(");
    insert(r, AFTER, pointer->range.end - 1, "))");
}

static void pass_companions(rewriter *r, const vxs_expression *call)
{
    vxs_text list = {0};
    const vxs_expression *argument = call->left;
    for (const vxs_variable *param = call->variable->params; param && argument;
         param = param->next_param, argument = argument->next_argument)
        if (has_companion(param))
            vxs_text_format(&list, ", %s", companion_of(r, argument->origin).text);
    if (list.length)
        insert(r, BEFORE, call->range.end - 1, "%s", list.data);
    r->companions.failed |= list.failed;
    vxs_text_free(&list);
}

// Updates the companion after the assignment, since the new value may read through the old pointer.
static void follow_assignment(rewriter *r, const vxs_expression *assignment)
{
    const vxs_expression *target = without_brackets(assignment->left);
    if (target->kind != VXS_NAME || !has_companion(target->variable))
        return;
    insert(r, BEFORE, assignment->range.first, "(");
    insert(r, AFTER, assignment->range.end - 1, ", %s = %s, %s)",
           companion_of(r, target->variable).text, companion_of(r, assignment->right->origin).text,
           vxs_spelling(target->token));
}

static void declare_companion(rewriter *r, const vxs_variable *pointer)
{
    vxs_text_format(&r->companions, " vxs_table %s = %s;", companion_of(r, pointer).text,
                    companion_of(r, NULL).text);
}

static void follow_declaration(rewriter *r, const vxs_variable *pointer,
                               const vxs_expression *value)
{
    declare_companion(r, pointer);
    if (!value || vxs_is(value->range.first, "{"))
        return;
    insert(r, BEFORE, value->range.first, "(constant %s *)(%s = %s, ",
           pointee_name(pointer->type).text, companion_of(r, pointer).text,
           companion_of(r, value->origin).text);
    insert(r, AFTER, value->range.end - 1, ")");
}

static void rewrite_function(rewriter *r, const vxs_expression *e)
{
    const vxs_function *function = e->variable->function;
    const bool has_body = e->range.end > e->range.first;
    vxs_text hidden = {0};
    int place = 0;
    for (const vxs_variable *param = has_body ? e->params : e->variable->params; param;
         param = param->next_param, place++) {
        if (!has_companion(param))
            continue;
        if (function)
            vxs_text_format(&r->companions,
                            " vxs_table %s = vxs_table_of(vxs_report, (constant uchar *)%s, %d);",
                            companion_of(r, param).text, vxs_spelling(param->name), place);
        else if (takes_companions(e->variable))
            vxs_text_format(&hidden, ", vxs_table %s", companion_of(r, param).text);
        else if (has_body)
            declare_companion(r, param);
    }
    if (hidden.length)
        insert(r, BEFORE, e->token + e->token->span, "%s", hidden.data);
    r->companions.failed |= hidden.failed;
    vxs_text_free(&hidden);
    // The companions go in a block around the body, since a pragma may have to come first in it.
    if (has_body && r->companions.length) {
        insert(r, BEFORE, e->range.first, "{%s", r->companions.data);
        insert(r, AFTER, e->range.end - 1, "}");
        r->companions.length = 0;
    }
}

static void rewrite(rewriter *r, const vxs_expression *e)
{
    const vxs_expression *pointer = pointer_read_by(e);
    if (pointer)
        check_read(r, e, pointer);
    else if (e->kind == VXS_CALL && takes_companions(e->variable))
        pass_companions(r, e);
    else if (e->kind == VXS_CALL && !e->variable &&
             vxs_is_any(e->token, "vload2 vload3 vload4 vload8 vload16"))
        check_vload(r, e);
    else if (e->kind == VXS_BINARY && vxs_is(e->token, "="))
        follow_assignment(r, e);
    else if (e->kind == VXS_DECLARED && has_companion(e->variable))
        follow_declaration(r, e->variable, e->left);
    else if (e->kind == VXS_FUNCTION)
        rewrite_function(r, e);
}

// The launch always passes the report, even if the file nests too deeply for its reads to be
// checked.
static void add_report_params(rewriter *r)
{
    for (size_t i = 0; i < r->unit->function_count; i++) {
        const vxs_function *function = &r->unit->functions[i];
        const vxs_token *open = function->body->open_params;
        if (!function->is_stencil && function->has_tables)
            insert(r, BEFORE, open + open->span, ", global int *vxs_report");
    }
}

vxs_status vxs_add_table_checks(vxs_unit *unit, vxs_expression *first)
{
    bool has_tables = false;
    for (size_t i = 0; i < unit->function_count; i++)
        has_tables |= unit->functions[i].has_tables;
    if (!has_tables)
        return VXS_OK;
    rewriter r = {.unit = unit};
    add_report_params(&r);
    find_unseen_uses(unit, first);
    for (vxs_expression *e = first; e && r.status == VXS_OK; e = e->next) {
        e->origin = origin_of(e);
        rewrite(&r, e);
    }
    if (r.status == VXS_OK)
        r.status = vxs_text_status(&r.companions);
    vxs_text_free(&r.companions);
    return r.status;
}
