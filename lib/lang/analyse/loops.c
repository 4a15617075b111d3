// Follows statements just far enough to know where each `for` ends. Faulty ones are the vendor's
// to report.
#include "lang/analyse/parsed.h"

typedef struct walker {
    vxs_unit *unit;
    const vxs_token *at;
    size_t box_reads; // Passed so far.
    int depth;
} walker;

static vxs_status pass_statement(walker *w);

static bool at_block_end(const walker *w)
{
    return vxs_is(w->at, "}");
}

// Passes one token or bracketed group, but never the end of the enclosing block.
static void pass(walker *w)
{
    if (at_block_end(w))
        return;
    for (const vxs_token *end = vxs_skip(w->at); w->at < end; w->at++)
        w->box_reads += vxs_edit_of(w->unit, w->at)->reads_box;
}

static void pass_through(walker *w, const char *last)
{
    while (!at_block_end(w) && !vxs_is(w->at, last))
        pass(w);
    pass(w);
}

// Passes labels, pragmas and attributes. Returns whether the author gave a hint of their own.
static bool pass_prefixes(walker *w)
{
    for (bool has_hint = false;;) {
        if (w->at->kind == VXS_TOKEN_PRAGMA) {
            has_hint |= !vxs_contains_ignoring_case(vxs_spelling(w->at), "contract");
            pass(w);
        } else if (vxs_is(w->at, "__attribute__")) {
            has_hint = true;
            pass(w);
            pass(w);
        } else if (vxs_is(w->at, "case") ||
                   (w->at->kind == VXS_TOKEN_NAME && vxs_is(w->at + 1, ":"))) {
            pass_through(w, ":");
        } else {
            return has_hint;
        }
    }
}

// A keyword, its brackets, and the statement that it governs.
static vxs_status pass_governed(walker *w)
{
    pass(w);
    pass(w);
    return pass_statement(w);
}

static vxs_status pass_if(walker *w)
{
    do { // A long chain of "else if" does not nest.
        VXS_TRY(pass_governed(w));
        if (!vxs_is(w->at, "else"))
            return VXS_OK;
        pass(w);
    } while (vxs_is(w->at, "if"));
    return pass_statement(w);
}

static vxs_status pass_block(walker *w)
{
    w->at++;
    while (!at_block_end(w))
        VXS_TRY(pass_statement(w));
    w->at++;
    return VXS_OK;
}

static vxs_status pass_statement(walker *w)
{
    if (++w->depth > VXS_MAX_NESTING)
        return vxs_fail_at(w->at, "statements nest more than %d deep", VXS_MAX_NESTING);
    const bool has_hint = pass_prefixes(w);
    const vxs_token *first = w->at;
    const size_t reads_before = w->box_reads;
    if (vxs_is(first, "{")) {
        VXS_TRY(pass_block(w));
    } else if (vxs_is(first, "if")) {
        VXS_TRY(pass_if(w));
    } else if (vxs_is_any(first, "for while switch")) {
        VXS_TRY(pass_governed(w));
    } else {
        if (vxs_is(first, "do")) {
            pass(w);
            VXS_TRY(pass_statement(w));
        }
        pass_through(w, ";");
    }
    if (vxs_is(first, "for") && !has_hint && w->box_reads > reads_before)
        vxs_edit_of(w->unit, first)->unroll = true;
    w->depth--;
    return VXS_OK;
}

vxs_status vxs_mark_loops(vxs_unit *unit, const vxs_token *open_body)
{
    return pass_block(&(walker){.unit = unit, .at = open_body});
}
