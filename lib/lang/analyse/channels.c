// Rewrites arithmetic on vectors one channel at a time, with the functions of cl/channels.cl. A
// compiler for a CPU does not vectorise a loop whose body computes with vectors, but it does if the
// vectors are only built and taken apart.
//
// One remaining vector operation would leave the loop scalar, and slower than before. So a stencil
// is rewritten only if all of it and of its helpers can be.
#include "lang/analyse/expression.h"

typedef struct splitter {
    vxs_unit *unit;
    const vxs_token *obstacle; // The latest expression that cannot be split.
    const vxs_token *latest;   // The latest operator that was split.
} splitter;

static bool is_vector(vxs_type type)
{
    return type.components > 1;
}

static bool may_be_vector(vxs_type type)
{
    return is_vector(type) || (!vxs_is_arithmetic(type) && !type.indirections);
}

static const char *operation_of(const vxs_expression *e)
{
    static const char symbols[] = "+-*/";
    static const char *const names[] = {"add", "subtract", "multiply", "divide"};
    const bool is_real =
        e->type.element == VXS_ELEMENT_FLOAT || e->type.element == VXS_ELEMENT_DOUBLE;
    if (!is_real || e->type.indirections || !is_vector(e->type) || e->type.components > 4)
        return NULL;
    if (e->kind == VXS_UNARY)
        return vxs_is(e->token, "-") ? "negate" : NULL;
    if (e->kind != VXS_BINARY || !vxs_is_any(e->token, "+ - * / += -= *= /="))
        return NULL;
    return names[strchr(symbols, *vxs_spelling(e->token)) - symbols];
}

// Whether it is a variable or some of its channels, whose text can be repeated without side
// effects.
static bool is_plain_place(const vxs_expression *e)
{
    return e->kind == VXS_NAME || (e->kind == VXS_MEMBER && e->left->kind == VXS_NAME);
}

// "a - b" becomes "vxs_subtract_float3((float3)(a), (float3)(b))", and "a -= b" assigns that to a.
static vxs_status split(splitter *s, const vxs_expression *e, const char *operation)
{
    const vxs_type_text type =
        vxs_vector_name(vxs_type_of_element(e->type.element)->number, e->type.components);
    const char *t = type.text;
    const vxs_token *left = e->left->range.first;
    const bool has_member = e->left->kind == VXS_MEMBER;
    s->latest = e->token;
    e->token->edit->is_split = true;
#define INSERT(side, token, ...)                                                                   \
    VXS_TRY(vxs_insert(s->unit, VXS_IF_SPLIT, side, token, __VA_ARGS__))
    if (e->kind == VXS_UNARY) {
        INSERT(VXS_BEFORE, e->token, "vxs_negate_%s((", t);
    } else if (vxs_is_assignment(e)) {
        INSERT(VXS_BEFORE, e->token, "= vxs_%s_%s(%s%s%s, (%s)(", operation, t, vxs_spelling(left),
               has_member ? "." : "", has_member ? vxs_spelling(e->left->token) : "", t);
    } else {
        INSERT(VXS_BEFORE, left, "vxs_%s_%s((%s)(", operation, t, t);
        INSERT(VXS_BEFORE, e->token, "), (%s)(", t);
    }
    INSERT(VXS_AFTER, e->range.end - 1, "))");
#undef INSERT
    return VXS_OK;
}

static bool is_free_call(const vxs_expression *call)
{
    if (call->variable)
        return call->variable->is_volume || call->variable->splits_channels;
    for (const vxs_expression *argument = call->left; argument; argument = argument->next_argument)
        if (may_be_vector(argument->type))
            return false;
    return !is_vector(call->type);
}

// Whether the expression does no vector arithmetic. A read's offsets may later be replaced as a
// whole, so a read with a split operator among them does not qualify.
static bool is_free(const splitter *s, const vxs_expression *e)
{
    const bool has_offsets = e->kind == VXS_INDEX || (e->kind == VXS_OPAQUE && e->right) ||
                             (e->kind == VXS_CALL && e->variable && e->variable->is_volume);
    if (has_offsets && s->latest && s->latest > e->token)
        return false;
    switch (e->kind) {
    case VXS_CALL:
        return is_free_call(e);
    case VXS_UNARY:
    case VXS_INDEX:
        return !is_vector(e->type) && !is_vector(e->left->type);
    case VXS_BINARY:
        return vxs_is(e->token, "=") ||
               (!may_be_vector(e->left->type) && !may_be_vector(e->right->type));
    default:
        return true;
    }
}

// After a branch, the compiler would select between whole vectors, which stops vectorisation.
static bool has_branches(vxs_token_range body)
{
    for (const vxs_token *at = body.first; at < body.end; at++)
        if (vxs_is_any(at, "if for while do switch goto"))
            return true;
    return false;
}

static void settle_function(const splitter *s, const vxs_expression *e)
{
    vxs_variable *helper = e->variable;
    const bool is_clear = !s->obstacle || s->obstacle < e->range.first;
    bool has_vectors = is_vector(helper->type);
    for (const vxs_variable *param = e->params; param; param = param->next_param)
        has_vectors |= is_vector(param->type);
    helper->splits_channels =
        is_clear && helper->definitions == 1 && !(has_vectors && has_branches(e->range));
    if (helper->function) {
        vxs_function *stencil = &s->unit->functions[helper->function - s->unit->functions];
        stencil->splits_channels = helper->splits_channels && has_vectors && stencil->is_stencil &&
                                   !stencil->is_once && !stencil->reduces;
    }
}

// The function that holds the expression, or else the next one.
static const vxs_expression *next_function(const vxs_expression *e)
{
    while (e && e->kind != VXS_FUNCTION)
        e = e->next;
    return e;
}

vxs_status vxs_split_channels(vxs_unit *unit, const vxs_expression *first)
{
    for (const vxs_token *at = unit->tokens.items; at->kind != VXS_TOKEN_END; at++)
        if (vxs_is_contraction_pragma(at)) // Splitting would keep a * b + c from being contracted.
            return VXS_OK;
    splitter s = {.unit = unit};
    const vxs_expression *function = next_function(first);
    for (const vxs_expression *e = first; function && !unit->fast_math; e = e->next) {
        const char *operation = operation_of(e);
        if (e == function) {
            settle_function(&s, e);
            function = next_function(e->next);
        } else if (e->range.first < function->range.first) {
            continue; // It initialises a constant at file scope, which cannot call a function.
        } else if (operation && (!vxs_is_assignment(e) || is_plain_place(e->left))) {
            VXS_TRY(split(&s, e, operation));
        } else if (!is_free(&s, e)) {
            s.obstacle = e->range.first;
        }
    }
    return VXS_OK;
}
