#include "lang/analyse/statement.h"

typedef struct walker {
    vxs_arena *arena;
    const vxs_token *at;
    // Counts of those passed so far. A `switch` that ends takes its cases back.
    size_t labels, cases;
    int depth;
} walker;

static vxs_status read_statement(walker *w, vxs_statement **out);

static bool at_block_end(const walker *w)
{
    return vxs_is(w->at, "}");
}

// Passes one token or bracketed group, but never the end of the enclosing block.
static void pass(walker *w)
{
    if (!at_block_end(w))
        w->at = vxs_skip(w->at);
}

static void pass_through(walker *w, const char *last)
{
    while (!at_block_end(w) && !vxs_is(w->at, last))
        pass(w);
    pass(w);
}

static void read_prefix(walker *w, vxs_statement *s)
{
    for (s->prefix = w->at;;) {
        if (w->at->kind == VXS_TOKEN_PRAGMA) {
            s->has_hint |= !vxs_is_contraction_pragma(w->at);
            pass(w);
        } else if (vxs_is(w->at, "__attribute__")) {
            s->has_hint = true;
            pass(w);
            pass(w);
        } else if (vxs_is(w->at, "case") ||
                   (w->at->kind == VXS_TOKEN_NAME && vxs_is(w->at + 1, ":"))) {
            s->has_label = true;
            ++*(vxs_is_any(w->at, "case default") ? &w->cases : &w->labels);
            pass_through(w, ":");
        } else {
            return;
        }
    }
}

// A keyword, its brackets, and the statement that it governs.
static vxs_status read_governed(walker *w, vxs_statement **out)
{
    pass(w);
    pass(w);
    return read_statement(w, out);
}

static vxs_status read_branches(walker *w, vxs_statement **link)
{
    do { // A long chain of "else if" does not nest.
        VXS_TRY(read_governed(w, link));
        link = &(*link)->next;
        if (!vxs_is(w->at, "else"))
            return VXS_OK;
        pass(w);
    } while (vxs_is(w->at, "if"));
    return read_statement(w, link);
}

static vxs_status read_block(walker *w, vxs_statement **link)
{
    for (w->at++; !at_block_end(w); link = &(*link)->next)
        VXS_TRY(read_statement(w, link));
    w->at++;
    return VXS_OK;
}

static vxs_status read_statement(walker *w, vxs_statement **out)
{
    if (w->depth++ > VXS_MAX_NESTING)
        return vxs_fail_at(w->at, "statements nest more than %d deep", VXS_MAX_NESTING);
    vxs_statement *s = *out = vxs_arena_take(w->arena, 1, sizeof *s);
    if (!s)
        return vxs_fail_memory();
    read_prefix(w, s);
    const vxs_token *first = w->at;
    const size_t labels = w->labels, cases = w->cases;
    if (vxs_is(first, "{")) {
        VXS_TRY(read_block(w, &s->inner));
    } else if (vxs_is(first, "if")) {
        VXS_TRY(read_branches(w, &s->inner));
    } else if (vxs_is_any(first, "for while switch")) {
        VXS_TRY(read_governed(w, &s->inner));
    } else {
        if (vxs_is(first, "do")) {
            pass(w);
            VXS_TRY(read_statement(w, &s->inner));
        }
        pass_through(w, ";");
    }
    if (vxs_is(first, "switch"))
        w->cases = cases;
    s->range = (vxs_token_range){first, w->at};
    s->is_entered = w->labels > labels || w->cases > cases;
    w->depth--;
    return VXS_OK;
}

vxs_status vxs_read_statements(vxs_arena *arena, const vxs_token *open_body, vxs_statement **out)
{
    return read_statement(&(walker){.arena = arena, .at = open_body}, out);
}

static bool needs_constants(const vxs_token *at, const vxs_token *end)
{
    while (at < end && !at->edit->needs_constants)
        at++;
    return at < end;
}

// Returns whether the statement has a token that needs constants.
static bool mark_loops(const vxs_statement *s)
{
    bool found = false;
    const vxs_token *at = s->range.first;
    for (const vxs_statement *inner = s->inner; inner; inner = inner->next) {
        found |= needs_constants(at, inner->prefix);
        found |= mark_loops(inner);
        at = inner->range.end;
    }
    found |= needs_constants(at, s->range.end);
    s->range.first->edit->unroll = found && !s->has_hint && vxs_is(s->range.first, "for");
    return found;
}

vxs_status vxs_mark_loops(vxs_unit *unit, const vxs_token *open_body)
{
    vxs_statement *block;
    VXS_TRY(vxs_read_statements(&unit->symbols.arena, open_body, &block));
    mark_loops(block);
    return VXS_OK;
}
