#include "lang/analyse/values.h"

enum { MAX_CONDITION_DEPTH = 32 };

// The variable's integer type, or VXS_ELEMENT_NONE. size_t counts as uint, which a counter fits.
static vxs_element element_of(const vxs_variable *variable)
{
    if (variable->is_function || variable->is_typedef)
        return VXS_ELEMENT_NONE;
    if (variable->is_local && vxs_is(variable->name - 1, "size_t"))
        return VXS_ELEMENT_UINT;
    return variable->type.element <= VXS_ELEMENT_ULONG ? variable->type.element : VXS_ELEMENT_NONE;
}

// Notes -------------------------------------------------------------------------------------------

static void note_name(vxs_values *values, const vxs_expression *name)
{
    vxs_variable *variable = name->variable;
    if (!variable->is_array && !element_of(variable))
        return;
    const vxs_expression *place = vxs_place_of(name), *user = place->parent;
    vxs_note *note = vxs_note_of(values, name->token);
    note->variable = variable;
    note->is_assigned = vxs_is_assigned(place);
    variable->is_assigned |= note->is_assigned;
    const bool is_pointed_to = place->type.indirections > 0 ||
                               (user && user->kind == VXS_UNARY && vxs_is(user->token, "&"));
    variable->is_exposed |=
        is_pointed_to && !variable->type.is_const && variable->type.space != VXS_SPACE_CONSTANT;
}

vxs_status vxs_values_start(vxs_values *values, vxs_unit *unit, vxs_arena *arena,
                            const vxs_expression *first)
{
    *values = (vxs_values){.unit = unit,
                           .arena = arena,
                           .notes = vxs_arena_take(arena, unit->tokens.count, sizeof(vxs_note))};
    if (!values->notes)
        return vxs_fail_memory();
    for (const vxs_expression *e = first; e; e = e->next) {
        if (e->range.first < e->range.end)
            vxs_note_of(values, e->range.first)->expression = e;
        if (e->kind == VXS_BINARY)
            vxs_note_of(values, e->token)->expression = e;
        if (e->kind == VXS_NAME && e->variable)
            note_name(values, e);
    }
    for (const vxs_expression *e = first; e; e = e->next)
        if (e->kind == VXS_DECLARED && !e->variable->is_local)
            VXS_TRY(vxs_follow_declaration(values, e));
    return VXS_OK;
}

// Indices -----------------------------------------------------------------------------------------

static bool names_table(const vxs_values *values, vxs_token_range range)
{
    for (const vxs_token *at = range.first; at < range.end; at++) {
        const vxs_variable *v = vxs_note_of(values, at)->variable;
        if (v && (v->is_from_table || (v->is_array && element_of(v) && !v->is_assigned)))
            return true;
    }
    return false;
}

static bool names_index(const vxs_values *values, vxs_token_range range)
{
    for (const vxs_token *at = range.first; at < range.end; at++)
        if (vxs_note_of(values, at)->variable && vxs_note_of(values, at)->variable->is_index)
            return true;
    return false;
}

static void mark_indices(vxs_values *values, vxs_token_range range)
{
    for (const vxs_token *at = range.first; at < range.end; at++)
        if (vxs_note_of(values, at)->variable)
            vxs_note_of(values, at)->variable->is_index = true;
}

static vxs_token_range inside(const vxs_token *open)
{
    return (vxs_token_range){open + 1, open + open->span};
}

static const vxs_expression *declaration_at(const vxs_values *values, const vxs_token *token)
{
    const vxs_expression *e = vxs_note_of(values, token)->expression;
    return e && e->kind == VXS_DECLARED && e->left && element_of(e->variable) ? e : NULL;
}

// Marks the variables that are used as indices. Returns whether some offset comes from a table. In
// a stencil with array volumes, the indices of every array count, since one computed index would
// keep that array out of registers.
static bool mark_uses(vxs_values *values, const vxs_function *stencil, bool has_arrays)
{
    bool has_table_offsets = false;
    for (const vxs_token *at = stencil->body->open_body; at < stencil->body->end - 1; at++) {
        const vxs_expression *declaration = declaration_at(values, at);
        const vxs_variable *variable = vxs_note_of(values, at)->variable;
        if (declaration)
            declaration->variable->is_from_table = names_table(values, declaration->left->range);
        if (has_arrays && variable && variable->is_array)
            for (const vxs_token *open = at + 1; vxs_is_any(open, "[ ("); open = vxs_skip(open))
                mark_indices(values, inside(open));
        if (vxs_is(at + 1, "(") && vxs_find_volume(stencil, at) >= 0 &&
            names_table(values, inside(at + 1))) {
            mark_indices(values, inside(at + 1));
            has_table_offsets = true;
        }
    }
    return has_table_offsets;
}

bool vxs_find_indices(vxs_values *values, const vxs_function *stencil)
{
    const vxs_function_body *body = stencil->body;
    // With reach(), the offsets need not be known, and the table may have unused entries beyond it.
    if (!body->has_arrays && stencil->has_promise)
        return false;
    if (!mark_uses(values, stencil, body->has_arrays) && !body->has_arrays)
        return false;
    for (const vxs_token *at = body->end - 2; at > body->open_body; at--) {
        const vxs_expression *declaration = declaration_at(values, at);
        if (declaration && declaration->variable->is_index)
            mark_indices(values, declaration->left->range);
        if (vxs_is(at, "for") && names_index(values, inside(at + 1)))
            mark_indices(values, inside(at + 1));
    }
    return true;
}

// Values ------------------------------------------------------------------------------------------

const vxs_named_value *vxs_value_at(const vxs_values *values, const vxs_token *token)
{
    const vxs_variable *variable = vxs_note_of(values, token)->variable;
    return variable ? variable->value : token->named;
}

bool vxs_evaluate_now(vxs_values *values, vxs_token_range range, vxs_constant *out)
{
    if (vxs_is_exhausted(values))
        return false;
    vxs_token *tokens = values->unit->tokens.items;
    for (const vxs_token *at = range.first; at < range.end; at++, values->work++)
        tokens[at - tokens].named = vxs_value_at(values, at);
    return !vxs_evaluate(range, VXS_IN_BODY, out);
}

static bool is_certainly(vxs_values *values, const vxs_expression *e, bool truth, int depth)
{
    if (depth > MAX_CONDITION_DEPTH || e->type.components > 1 || vxs_is_exhausted(values))
        return false;
    if (e->kind == VXS_GROUP || (e->kind == VXS_UNARY && vxs_is(e->token, "!")))
        return is_certainly(values, e->left, truth == (e->kind == VXS_GROUP), depth + 1);
    if (e->kind == VXS_BINARY && vxs_is_any(e->token, "&& ||")) {
        const bool left = is_certainly(values, e->left, truth, depth + 1);
        const bool right = is_certainly(values, e->right, truth, depth + 1);
        return vxs_is(e->token, truth ? "||" : "&&") ? left || right : left && right;
    }
    vxs_constant value;
    return vxs_evaluate_now(values, e->range, &value) && value.components == 1 &&
           vxs_is_true(&value) == truth;
}

bool vxs_is_certainly(vxs_values *values, const vxs_expression *condition, bool truth)
{
    return is_certainly(values, condition, truth, 0);
}

// Keeps `shape` and its first `count` entries as the variable's value.
static vxs_status keep(vxs_values *values, vxs_variable *variable, vxs_named_value shape,
                       size_t count)
{
    vxs_named_value *kept = vxs_arena_take(values->arena, 1, sizeof *kept);
    uint64_t *entries = vxs_arena_take(values->arena, count, sizeof *entries);
    if (!kept || !entries)
        return vxs_fail_memory();
    *kept = shape;
    kept->entries = memcpy(entries, shape.entries, count * sizeof *entries);
    variable->value = kept;
    values->work += count;
    return VXS_OK;
}

static vxs_status assign(vxs_values *values, vxs_variable *variable, vxs_constant value)
{
    const vxs_element element = element_of(variable);
    if (variable->type.indirections || vxs_convert(&value, element) ||
        vxs_widen(&value, variable->type.components))
        return VXS_OK;
    uint64_t lanes[VXS_MAX_COMPONENTS];
    for (int i = 0; i < value.components; i++)
        lanes[i] = value.lanes[i].bits;
    return keep(
        values, variable,
        (vxs_named_value){.element = element, .components = value.components, .entries = lanes},
        (size_t)value.components);
}

typedef struct table_reader {
    vxs_values *values;
    vxs_named_value shape;
    size_t sizes[VXS_MAX_TABLE_RANK + 2]; // Entries in the table, a row, ..., a vector, a lane.
    uint64_t entries[VXS_MAX_TABLE_ENTRIES];
} table_reader;

// Reads the braces of one `level`, from `*place` on. Inner braces may be left out, as in C.
static bool read_entries(table_reader *r, const vxs_expression *list, int level, size_t *place)
{
    const size_t end = *place + r->sizes[level];
    if (level > r->shape.rank || !vxs_is(list->range.first, "{"))
        return false;
    for (const vxs_expression *item = list->left; item; item = item->next_argument) {
        const size_t part = r->sizes[level + 1], first = *place;
        vxs_constant value;
        if (first == end)
            return false;
        if (vxs_is(item->range.first, "{")) {
            if (first % part || !read_entries(r, item, level + 1, place))
                return false;
            *place = first + part;
            continue;
        }
        if (!vxs_evaluate_now(r->values, item->range, &value) ||
            vxs_convert(&value, r->shape.element) ||
            value.components != (level < r->shape.rank ? r->shape.components : 1))
            return false;
        for (int i = 0; i < value.components; i++)
            r->entries[(*place)++] = value.lanes[i].bits;
    }
    return true;
}

// Reads the table's lengths. An empty first length, as in t[][3], becomes the most that fits.
static bool read_shape(table_reader *r, const vxs_variable *table)
{
    vxs_named_value *shape = &r->shape;
    for (const vxs_token *open = table->name + 1; vxs_is(open, "["); open = vxs_skip(open)) {
        vxs_constant length = vxs_integer_constant(VXS_ELEMENT_INT, 0);
        if (shape->rank == VXS_MAX_TABLE_RANK ||
            (open->span > 1 && !vxs_evaluate_now(r->values, inside(open), &length)) ||
            length.lanes[0].bits > VXS_MAX_TABLE_ENTRIES)
            return false;
        shape->lengths[shape->rank++] = (int)length.lanes[0].bits;
    }
    r->sizes[shape->rank + 1] = 1;
    r->sizes[shape->rank] = (size_t)shape->components;
    for (int level = shape->rank - 1; level >= 0; level--) {
        if (level == 0 && shape->lengths[0] == 0)
            shape->lengths[0] = (int)(VXS_MAX_TABLE_ENTRIES / r->sizes[1]);
        r->sizes[level] = r->sizes[level + 1] * (size_t)shape->lengths[level];
        if (r->sizes[level] == 0 || r->sizes[level] > VXS_MAX_TABLE_ENTRIES)
            return false;
    }
    return shape->rank == table->type.indirections;
}

static vxs_status follow_list(vxs_values *values, vxs_variable *table, const vxs_expression *list)
{
    table_reader r = {
        .values = values,
        .shape = {.element = element_of(table), .components = table->type.components}};
    size_t count = 0;
    values->work += VXS_MAX_TABLE_ENTRIES / 64; // The cost of zeroing `r`.
    if (!read_shape(&r, table) || !read_entries(&r, list, 0, &count))
        return VXS_OK;
    if (r.shape.rank > 0 && table->name[1].span == 1)
        r.shape.lengths[0] = (int)((count + r.sizes[1] - 1) / r.sizes[1]);
    r.shape.entries = r.entries;
    return keep(values, table, r.shape,
                r.shape.rank > 0 ? (size_t)r.shape.lengths[0] * r.sizes[1] : r.sizes[0]);
}

vxs_status vxs_follow_declaration(vxs_values *values, const vxs_expression *declaration)
{
    vxs_variable *variable = declaration->variable;
    const vxs_expression *given = declaration->left;
    vxs_constant value;
    variable->value = NULL;
    if (!given || !element_of(variable) || variable->is_assigned || variable->is_exposed ||
        vxs_is_exhausted(values))
        return VXS_OK;
    if (vxs_is(given->range.first, "{"))
        return follow_list(values, variable, given);
    return vxs_evaluate_now(values, given->range, &value) ? assign(values, variable, value)
                                                          : VXS_OK;
}

// The counter's value after "i += 2", "i++" or "i = i + 1".
static bool count(vxs_values *values, const vxs_expression *change, vxs_constant *out)
{
    if (vxs_is(change->token, "="))
        return vxs_evaluate_now(values, change->right->range, out);
    vxs_constant amount = vxs_integer_constant(VXS_ELEMENT_INT, 1);
    char operation[3] = {0};
    memcpy(operation, vxs_spelling(change->token), change->token->symbol->length - 1);
    return vxs_evaluate_now(values, change->left->range, out) &&
           (!change->right || vxs_evaluate_now(values, change->right->range, &amount)) &&
           !vxs_apply_binary(operation, out, amount);
}

vxs_status vxs_follow_count(vxs_values *values, vxs_variable *counter, const vxs_expression *change)
{
    vxs_constant value;
    const bool is_known =
        change->kind == VXS_DECLARED
            ? change->left && vxs_evaluate_now(values, change->left->range, &value)
            : vxs_is_assignment(change) && change->left->kind == VXS_NAME &&
                  change->left->variable == counter && count(values, change, &value);
    counter->value = NULL;
    return is_known && element_of(counter) ? assign(values, counter, value) : VXS_OK;
}
