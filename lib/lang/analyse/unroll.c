// Copies a stencil's body with its counted loops unrolled: "for (A; B; C) D" becomes "{ A; D C; D
// C; ... }". In the copy, each name carries its value at that point, and each token whether it can
// be reached. The driver checks the original body, so an error is reported only once.
#include <inttypes.h>

#include "lang/analyse/statement.h"
#include "lang/analyse/values.h"

enum { MAX_HELPER_PARAM_TOKENS = 1024 }; // Bounds the time of is_array_param().

// Where `break` or `continue` leads in an unrolled loop.
typedef struct label {
    size_t number; // 0 until something jumps to it.
    bool is_reached;
} label;

typedef struct unroller {
    vxs_values *values;
    vxs_function_body *body;
    label *breaks, *continues; // NULL where the innermost loop is not unrolled.
    size_t label_count;
    bool is_dead; // What comes next cannot be reached.
} unroller;

static vxs_status copy_statement(unroller *u, const vxs_statement *s);

// Tokens ------------------------------------------------------------------------------------------

static vxs_status add(unroller *u, vxs_token token, vxs_edit edit)
{
    token.edit = vxs_arena_take(&u->values->unit->symbols.arena, 1, sizeof edit);
    if (!token.edit)
        return vxs_fail_memory();
    *token.edit = edit;
    u->values->work++;
    return vxs_tokens_add(&u->body->unrolled, &token);
}

static vxs_status add_punctuator(unroller *u, const vxs_token *place, const char *text)
{
    vxs_token token = {.kind = VXS_TOKEN_PUNCTUATOR, .file = place->file, .line = place->line};
    VXS_TRY(vxs_intern(&u->values->unit->symbols, text, strlen(text), &token.symbol));
    return add(u, token, (vxs_edit){0});
}

static const vxs_token *last_copy(const unroller *u)
{
    return &u->body->unrolled.items[u->body->unrolled.count - 1];
}

// The end of the operand after `?`, `:`, `&&` or `||` if that is not evaluated, or else NULL.
static const vxs_token *find_skipped(unroller *u, const vxs_token *symbol, const vxs_expression *e)
{
    if (e->kind != VXS_BINARY || e->token != symbol || !vxs_is_any(symbol, "? : && ||"))
        return NULL;
    const vxs_expression *condition = vxs_is(symbol, ":") ? e->parent->left : e->left;
    if (!vxs_is_certainly(u->values, condition, vxs_is_any(symbol, ": ||")))
        return NULL;
    return vxs_is(symbol, "?") && e->right->left ? e->right->left->range.end : e->range.end;
}

static vxs_status copy(unroller *u, const vxs_token *at, const vxs_token *end)
{
    for (const vxs_token *skipped_end = at; at < end; at++) {
        const vxs_expression *e = vxs_note_of(u->values, at)->expression;
        if (e && e->kind == VXS_DECLARED)
            VXS_TRY(vxs_follow_declaration(u->values, e));
        vxs_token token = *at;
        vxs_edit edit = *at->edit;
        token.named = vxs_value_at(u->values, at);
        edit.is_dead = u->is_dead || at < skipped_end;
        VXS_TRY(add(u, token, edit));
        const vxs_token *skipped = e && !edit.is_dead ? find_skipped(u, at, e) : NULL;
        skipped_end = skipped ? skipped : skipped_end;
    }
    return VXS_OK;
}

// Jumps -------------------------------------------------------------------------------------------

static vxs_status copy_jump(unroller *u, vxs_token_range range)
{
    label *target = vxs_is(range.first, "break")      ? u->breaks
                    : vxs_is(range.first, "continue") ? u->continues
                                                      : NULL;
    VXS_TRY(copy(u, range.first, range.first + 1));
    if (target) {
        target->number = target->number ? target->number : ++u->label_count;
        target->is_reached |= !u->is_dead;
        VXS_TRY(vxs_replace(u->values->unit, VXS_FOR_STENCIL, last_copy(u), "goto vxs_label_%zu",
                            target->number));
    }
    u->is_dead = true;
    return copy(u, range.first + 1, range.end);
}

static vxs_status add_label(unroller *u, const vxs_token *place, const label *target)
{
    if (!target->number)
        return VXS_OK;
    u->is_dead &= !target->is_reached;
    VXS_TRY(add_punctuator(u, place, ";"));
    return vxs_replace(u->values->unit, VXS_FOR_STENCIL, last_copy(u), " vxs_label_%zu:;",
                       target->number);
}

// Counted loops -----------------------------------------------------------------------------------

typedef struct counted_loop {
    const vxs_statement *statement;
    vxs_variable *counter;
    const vxs_expression *start, *test, *step;
} counted_loop;

// The expression that begins at `first` and is all of its clause, or NULL.
static const vxs_expression *read_clause(const unroller *u, const vxs_token *first, const char *end)
{
    const vxs_expression *e = vxs_note_of(u->values, first)->expression;
    return e && vxs_is(e->range.end, end) ? e : NULL;
}

// Whether the loop's body never changes the counter. Also false if it has a statement expression,
// "({ ... })", which could hide a `break`.
static bool leaves_alone(unroller *u, const vxs_statement *body, const vxs_variable *counter)
{
    for (const vxs_token *at = body->range.first; at < body->range.end; at++)
        if ((at->symbol == counter->name->symbol && vxs_note_of(u->values, at)->is_assigned) ||
            (vxs_is(at, "(") && vxs_is(at + 1, "{")))
            return false;
    return !counter->is_exposed;
}

static bool find_counter(unroller *u, const vxs_statement *s, counted_loop *loop)
{
    const vxs_token *open = s->range.first + 1, *first = open + 1;
    if (!vxs_is(s->range.first, "for") || !vxs_is(open, "(") || s->is_entered ||
        s->range.end - open > VXS_MAX_UNROLLED_TOKENS || vxs_is_exhausted(u->values))
        return false;
    while (first->kind == VXS_TOKEN_NAME && first[1].kind == VXS_TOKEN_NAME)
        first++;
    *loop = (counted_loop){.statement = s, .start = read_clause(u, first, ";")};
    loop->test = loop->start ? read_clause(u, loop->start->range.end + 1, ";") : NULL;
    loop->step = loop->test ? read_clause(u, loop->test->range.end + 1, ")") : NULL;
    if (!loop->step || loop->step->range.end != open + open->span)
        return false;
    loop->counter = loop->start->kind == VXS_DECLARED ? loop->start->variable
                                                      : vxs_note_of(u->values, first)->variable;
    return loop->counter && loop->counter->is_index && leaves_alone(u, s->inner, loop->counter);
}

// Copies the labels before an unrolled loop. Its pragmas and attributes would now apply to no loop.
static vxs_status copy_labels(unroller *u, const vxs_statement *s)
{
    const vxs_token *end = s->range.first;
    for (const vxs_token *at = s->prefix; (at = vxs_skip_attributes(at, end)) < end; at++)
        if (at->kind != VXS_TOKEN_PRAGMA || vxs_is_contraction_pragma(at))
            VXS_TRY(copy(u, at, at + 1));
    return VXS_OK;
}

static vxs_status copy_pass(unroller *u, const counted_loop *loop)
{
    const vxs_token_range step = loop->step->range;
    label next = {0};
    u->continues = &next;
    const vxs_status status = copy_statement(u, loop->statement->inner);
    u->continues = NULL;
    VXS_TRY(status);
    VXS_TRY(add_label(u, step.first, &next));
    VXS_TRY(copy(u, step.first, step.end));
    VXS_TRY(add_punctuator(u, step.end, ";"));
    return vxs_follow_count(u->values, loop->counter, loop->step);
}

// `*is_complete` stays false if the count is not constant, or the copies grow too long.
static vxs_status copy_passes(unroller *u, const counted_loop *loop, bool *is_complete)
{
    const vxs_token *keyword = loop->statement->range.first;
    const size_t limit = u->body->unrolled.count + VXS_MAX_UNROLLED_TOKENS;
    VXS_TRY(copy_labels(u, loop->statement));
    VXS_TRY(add_punctuator(u, keyword, "{"));
    VXS_TRY(copy(u, keyword + 2, loop->test->range.first));
    VXS_TRY(vxs_follow_count(u->values, loop->counter, loop->start));
    for (vxs_constant test; !u->is_dead;) {
        const bool is_too_long = u->body->unrolled.count > limit || vxs_is_exhausted(u->values);
        u->body->has_long_loop |= is_too_long;
        if (is_too_long || !loop->counter->value ||
            !vxs_evaluate_now(u->values, loop->test->range, &test))
            return VXS_OK;
        if (!vxs_is_true(&test))
            break;
        VXS_TRY(copy_pass(u, loop));
    }
    *is_complete = true;
    VXS_TRY(add_label(u, keyword, u->breaks));
    return add_punctuator(u, loop->statement->range.end - 1, "}");
}

static vxs_status try_unrolling(unroller *u, const counted_loop *loop, bool *is_unrolled)
{
    const unroller outside = *u;
    const size_t count = u->body->unrolled.count;
    label end = {0};
    u->breaks = &end;
    const vxs_status status = copy_passes(u, loop, is_unrolled);
    loop->counter->value = NULL;
    u->breaks = outside.breaks;
    u->continues = outside.continues;
    if (!*is_unrolled) {
        u->body->unrolled.count = count;
        u->is_dead = outside.is_dead;
    }
    return status;
}

// Other statements --------------------------------------------------------------------------------

static vxs_status copy_parts(unroller *u, const vxs_statement *s)
{
    const vxs_token *at = s->range.first;
    for (const vxs_statement *inner = s->inner; inner; inner = inner->next) {
        VXS_TRY(copy(u, at, inner->prefix));
        VXS_TRY(copy_statement(u, inner));
        at = inner->range.end;
    }
    return copy(u, at, s->range.end);
}

static vxs_status copy_if(unroller *u, const vxs_statement *s)
{
    bool is_settled = u->is_dead, ends_dead = true; // Settled: no further branch can be taken.
    const vxs_token *at = s->range.first;
    for (const vxs_statement *branch = s->inner; branch; branch = branch->next) {
        const vxs_token *word = at + vxs_is(at, "else");
        const bool is_last = word == branch->prefix;
        const vxs_expression *condition =
            !is_last && vxs_is(word + 1, "(") ? read_clause(u, word + 2, ")") : NULL;
        u->is_dead = is_settled;
        VXS_TRY(copy(u, at, branch->prefix));
        u->is_dead |= condition && vxs_is_certainly(u->values, condition, false);
        is_settled |= is_last || (condition && vxs_is_certainly(u->values, condition, true));
        VXS_TRY(copy_statement(u, branch));
        ends_dead &= u->is_dead;
        at = branch->range.end;
    }
    u->is_dead = ends_dead && is_settled;
    return VXS_OK;
}

// Copies a `switch`, or a loop that is not unrolled.
static vxs_status copy_breakable(unroller *u, const vxs_statement *s)
{
    const unroller outside = *u;
    const bool is_dead = u->is_dead = u->is_dead && !s->is_entered;
    u->breaks = NULL;
    u->continues = vxs_is(s->range.first, "switch") ? u->continues : NULL;
    VXS_TRY(copy(u, s->range.first, s->inner->prefix));
    VXS_TRY(copy_statement(u, s->inner));
    u->is_dead = is_dead;
    u->breaks = outside.breaks;
    u->continues = outside.continues;
    return copy(u, s->inner->range.end, s->range.end);
}

static vxs_status copy_statement(unroller *u, const vxs_statement *s)
{
    const vxs_token *first = s->range.first;
    counted_loop loop;
    bool is_unrolled = false;
    u->is_dead &= !s->has_label;
    if (find_counter(u, s, &loop))
        VXS_TRY(try_unrolling(u, &loop, &is_unrolled));
    if (is_unrolled)
        return VXS_OK;
    VXS_TRY(copy(u, s->prefix, first));
    if (vxs_is(first, "if"))
        return copy_if(u, s);
    if (vxs_is_any(first, "for while do switch"))
        return copy_breakable(u, s);
    return vxs_is_any(first, "break continue return goto") ? copy_jump(u, s->range)
                                                           : copy_parts(u, s);
}

// Tables ------------------------------------------------------------------------------------------

static bool may_be_addressed(const vxs_token *name)
{
    while (vxs_is(name - 1, "("))
        name--;
    return vxs_is(name - 1, "&");
}

// Replaces reads of constant tables by numbers, since a driver need not fold constant memory.
static vxs_status write_entries(vxs_unit *unit, vxs_token_range range)
{
    for (const vxs_token *at = range.first; at < range.end; at++) {
        if (!at->named || at->named->rank == 0 || may_be_addressed(at))
            continue;
        vxs_token_range entry = {at, at + 1};
        while (vxs_is(entry.end, "["))
            entry.end = vxs_skip(entry.end);
        entry.end += vxs_is(entry.end, ".") && entry.end[1].kind == VXS_TOKEN_NAME ? 2 : 0;
        vxs_constant value;
        const char *fault = vxs_evaluate(entry, VXS_IN_BODY, &value);
        // Only a warning, since a test at run time may guard the read.
        if (fault == vxs_outside_table && !at->edit->is_dead)
            VXS_TRY(vxs_warn_at(unit, at, "this reads outside the table '%s'; is an entry missing?",
                                vxs_spelling(at)));
        if (fault || value.components > 1)
            continue;
        const int64_t number = vxs_constant_integer(&value);
        if (number < -INT32_MAX || number > INT32_MAX)
            continue;
        vxs_drop(VXS_FOR_STENCIL, entry);
        VXS_TRY(vxs_replace(unit, VXS_FOR_STENCIL, at, "((%s)%" PRId64 ")",
                            vxs_type_of_element(value.element)->cl_name, number));
        at = entry.end - 1;
    }
    return VXS_OK;
}

vxs_status vxs_unroll(vxs_values *values, const vxs_function *stencil, vxs_function_body *body)
{
    if (!vxs_find_indices(values, stencil))
        return VXS_OK;
    vxs_statement *block;
    VXS_TRY(vxs_read_statements(values->arena, body->open_body, &block));
    VXS_TRY(copy_statement(&(unroller){.values = values, .body = body}, block));
    body->has_long_loop |= vxs_is_exhausted(values);
    VXS_TRY(vxs_pair_brackets(&body->unrolled));
    return write_entries(values->unit, vxs_tokens_range(&body->unrolled));
}

// Helpers -----------------------------------------------------------------------------------------

static bool is_array_param(const vxs_expression *helper, const vxs_token *name)
{
    for (const vxs_variable *param = helper->params; param; param = param->next_param)
        if (param->name && param->name->symbol == name->symbol)
            return param->type.indirections > 0 && param->type.space == VXS_SPACE_PRIVATE;
    return false;
}

vxs_status vxs_mark_helper_loops(vxs_unit *unit, const vxs_expression *first)
{
    for (const vxs_expression *e = first; e; e = e->next) {
        if (e->kind != VXS_FUNCTION || e->variable->function || e->range.first == e->range.end ||
            e->token->span > MAX_HELPER_PARAM_TOKENS)
            continue;
        for (const vxs_token *at = e->range.first; at < e->range.end; at++)
            at->edit->needs_constants = vxs_is(at + 1, "[") && is_array_param(e, at);
        VXS_TRY(vxs_mark_loops(unit, e->range.first));
    }
    return VXS_OK;
}
