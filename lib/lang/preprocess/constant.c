#include "lang/preprocess/constant.h"

#include <math.h>

#include "lang/preprocess/macro.h"

enum { MAX_DEPTH = 128 };

typedef struct evaluator {
    vxs_token_range rest;
    vxs_place place;
    int depth;
    bool is_skipped;   // Inside an operand that `&&`, `||` or `?:` does not evaluate.
    const char *fault; // The first one. It empties `rest`, which ends every loop.
} evaluator;

static vxs_constant read_conditional(evaluator *e);
static vxs_constant read_unary(evaluator *e);
static vxs_constant descend(evaluator *e, vxs_constant (*read)(evaluator *));

static vxs_constant fail(evaluator *e, const char *fault)
{
    if (!e->fault)
        e->fault = fault;
    e->rest.first = e->rest.end;
    return vxs_integer_constant(VXS_ELEMENT_INT, 0);
}

// Records an operation's fault, unless the operand is not evaluated. In #if, widens `value`.
static void check_value(evaluator *e, const char *fault, vxs_constant *value)
{
    if (fault && !e->is_skipped)
        fail(e, fault);
    if (e->place == VXS_IN_CONDITION && value->element == VXS_ELEMENT_INT)
        value->element = VXS_ELEMENT_LONG;
}

static bool accept(evaluator *e, const char *text)
{
    if (e->rest.first == e->rest.end || !vxs_is(e->rest.first, text))
        return false;
    e->rest.first++;
    return true;
}

static void expect_close(evaluator *e)
{
    if (!accept(e, ")"))
        fail(e, "an operator or a ')' is missing");
}

const char vxs_outside_table[] = "an index is outside its table";

static size_t read_index(evaluator *e, int length)
{
    if (!accept(e, "["))
        fail(e, "a table needs an index");
    const vxs_constant index = descend(e, read_conditional);
    if (!accept(e, "]") || vxs_is_real(index.element) || index.components > 1)
        fail(e, "an index must be one integer");
    const bool is_inside = !e->fault && index.lanes[0].bits < (uint64_t)length;
    if (!is_inside && (!e->is_skipped || length == 0))
        fail(e, vxs_outside_table);
    return is_inside ? (size_t)index.lanes[0].bits : 0;
}

static vxs_constant read_named(evaluator *e, const vxs_named_value *named)
{
    static const char *const lane_names[] = {"x s0", "y s1", "z s2", "w s3"};
    size_t place = 0;
    for (int level = 0; level < named->rank; level++)
        place = place * (size_t)named->lengths[level] + read_index(e, named->lengths[level]);
    if (e->fault)
        return fail(e, e->fault);
    const uint64_t *lanes = named->entries + place * (size_t)named->components;
    if (!accept(e, ".")) {
        vxs_constant value = {.element = named->element, .components = named->components};
        for (int i = 0; i < named->components; i++)
            value.lanes[i].bits = lanes[i];
        return value;
    }
    const char *name = e->rest.first < e->rest.end ? vxs_spelling(e->rest.first++) : "";
    for (int i = 0; i < named->components && i < (int)VXS_LENGTH(lane_names); i++)
        if (vxs_is_listed(name, lane_names[i]))
            return vxs_integer_constant(named->element, lanes[i]);
    return fail(e, "only x, y, z or w may follow a '.'");
}

static vxs_constant read_name(evaluator *e, const vxs_token *name)
{
    if (name->named)
        return read_named(e, name->named);
    if (vxs_is_any(name, "true false"))
        return vxs_integer_constant(VXS_ELEMENT_INT, vxs_is(name, "true"));
    const bool is_standard = name->symbol->macro && name->symbol->macro->is_standard;
    if (e->place == VXS_IN_CONDITION)
        return is_standard ? fail(e, "a macro's value is known only to the device's compiler")
                           : vxs_integer_constant(VXS_ELEMENT_INT, 0);
    if (!vxs_is_any(name, "INFINITY HUGE_VALF HUGE_VAL NAN"))
        return fail(e, "it may hold only numbers, macros, operators and casts");
    vxs_constant value = vxs_integer_constant(VXS_ELEMENT_FLOAT, 0);
    value.lanes[0].real = vxs_is(name, "NAN") ? NAN : INFINITY;
    return value;
}

// Reads "type)" if that is what follows a '('.
static bool accept_cast(evaluator *e, vxs_type *type)
{
    if (e->place == VXS_IN_CONDITION)
        return false;
    vxs_token_range rest = e->rest;
    *type = vxs_read_type(&rest);
    if (type->element == VXS_ELEMENT_NONE || type->element == VXS_ELEMENT_HALF ||
        type->element > VXS_ELEMENT_DOUBLE || type->indirections > 0 ||
        (type->is_alias && e->place == VXS_IN_BODY) || rest.first == rest.end ||
        !vxs_is(rest.first, ")"))
        return false;
    e->rest.first = rest.first + 1;
    return true;
}

// The "1, 2, 3)" of "(float3)(1, 2, 3)".
static vxs_constant read_components(evaluator *e, const vxs_type *type)
{
    vxs_constant vector = {.element = type->element};
    do {
        vxs_constant part = read_conditional(e);
        check_value(e, vxs_convert(&part, type->element), &part);
        if (vector.components + part.components > type->components)
            return fail(e, "a vector has too many components");
        for (int i = 0; i < part.components; i++)
            vector.lanes[vector.components++] = part.lanes[i];
    } while (accept(e, ","));
    expect_close(e);
    return vector;
}

static vxs_constant read_bracketed(evaluator *e)
{
    vxs_type type;
    if (!accept_cast(e, &type)) {
        const vxs_constant value = read_conditional(e);
        expect_close(e);
        return value;
    }
    vxs_constant value =
        type.components > 1 && accept(e, "(") ? read_components(e, &type) : read_unary(e);
    check_value(e, vxs_convert(&value, type.element), &value);
    check_value(e, vxs_widen(&value, type.components), &value);
    return value;
}

static vxs_constant read_operand(evaluator *e)
{
    if (e->rest.first == e->rest.end)
        return fail(e, "a value is missing");
    const vxs_token *token = e->rest.first++;
    if (token->kind == VXS_TOKEN_NAME)
        return read_name(e, token);
    if (vxs_is(token, "("))
        return read_bracketed(e);
    vxs_constant value;
    if (token->kind == VXS_TOKEN_NUMBER || token->kind == VXS_TOKEN_CHARACTER) {
        const char *fault = vxs_read_literal(token, e->place == VXS_IN_CONDITION, &value);
        return fault ? fail(e, fault) : value;
    }
    if (!vxs_is_any(token, "+ - ~ !"))
        return fail(e, "a value is missing");
    value = read_unary(e);
    check_value(e, vxs_apply_unary(vxs_spelling(token)[0], &value), &value);
    return value;
}

static vxs_constant descend(evaluator *e, vxs_constant (*read)(evaluator *))
{
    if (e->depth == MAX_DEPTH)
        return fail(e, "it nests too deeply");
    e->depth++;
    vxs_constant value = read(e);
    e->depth--;
    check_value(e, NULL, &value);
    return value;
}

static vxs_constant read_unary(evaluator *e)
{
    return descend(e, read_operand);
}

static int next_precedence(const evaluator *e)
{
    return e->rest.first == e->rest.end ? 0 : vxs_binary_precedence(e->rest.first);
}

static vxs_constant read_binary(evaluator *e, int above)
{
    vxs_constant left = read_unary(e);
    for (int level; (level = next_precedence(e)) > above;) {
        const vxs_token *symbol = e->rest.first++;
        const bool was_skipped = e->is_skipped;
        e->is_skipped |= vxs_is(symbol, vxs_is_true(&left) ? "||" : "&&");
        const vxs_constant right = read_binary(e, level);
        e->is_skipped = was_skipped;
        check_value(e, vxs_apply_binary(vxs_spelling(symbol), &left, right), &left);
    }
    return left;
}

static vxs_constant read_branch(evaluator *e, bool is_taken)
{
    const bool was_skipped = e->is_skipped;
    e->is_skipped |= !is_taken;
    const vxs_constant value = descend(e, read_conditional);
    e->is_skipped = was_skipped;
    return value;
}

static vxs_constant read_conditional(evaluator *e)
{
    const vxs_constant test = read_binary(e, 0);
    if (!accept(e, "?"))
        return test;
    if (test.components > 1)
        return fail(e, "a vector cannot be a condition here");
    const bool holds = vxs_is_true(&test);
    vxs_constant yes = read_branch(e, holds);
    if (!accept(e, ":"))
        return fail(e, "a '?' has no ':'");
    vxs_constant no = read_branch(e, !holds);
    check_value(e, vxs_balance(&yes, &no), &yes);
    return holds ? yes : no;
}

const char *vxs_evaluate(vxs_token_range range, vxs_place place, vxs_constant *out)
{
    evaluator e = {.rest = range, .place = place};
    *out = read_conditional(&e);
    if (e.rest.first != e.rest.end)
        fail(&e, "an operator is missing");
    return e.fault;
}

int64_t vxs_constant_integer(const vxs_constant *value)
{
    const uint64_t bits = value->lanes[0].bits;
    return value->element == VXS_ELEMENT_ULONG && bits > INT64_MAX ? INT64_MAX : (int64_t)bits;
}
