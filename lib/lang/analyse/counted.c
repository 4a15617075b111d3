// Finds the `for` loops whose length, and the indices whose value, may depend on voxels' values. A
// fused pass runs the body on invalid values at a block's rim, which is safe only without those.
//
// A name *varies* if it may hold a voxel's value or position. Names are compared by spelling,
// without scopes, so all variables of one name vary if one does.
#include "lang/analyse/parsed.h"
#include "lang/preprocess/type.h"
#include "lang/preprocess/words.h"

static bool is_type(const vxs_token *token)
{
    return token->symbol->alias || vxs_type_named(vxs_spelling(token)).element != VXS_ELEMENT_NONE;
}

static bool is_variable(const vxs_token *token)
{
    return token->kind == VXS_TOKEN_NAME && !vxs_is_member(token) && !is_type(token) &&
           !vxs_is_keyword(vxs_spelling(token));
}

static bool begins_for(const vxs_token *token)
{
    return vxs_is(token, "for") && vxs_is(token + 1, "(");
}

static bool is_initialized(const vxs_token *name)
{
    return is_type(name - 1) && vxs_is(name + 1, "=");
}

// An indexed name counts as written, since any call could write the array.
static bool may_be_written(const vxs_token *name)
{
    const vxs_token *before = name - 1, *after = name + 1;
    while (vxs_is(before, "("))
        before--;
    while (vxs_is_any(after, ") .") || vxs_is_member(after))
        after++;
    return vxs_is_any(before, "++ -- &") || vxs_is_any(after, VXS_ASSIGNMENTS " ++ -- [");
}

static bool varies(const vxs_token *name, const vxs_token *open_body)
{
    if (vxs_is(name - 1, "(") && vxs_is_any(name - 2, "vxs_length vxs_size_of"))
        return false;
    return name->symbol->varies_in == open_body ||
           vxs_is_any(name, "vxs_pos vxs_random vxs_normal");
}

// Whether a name in the clause varies. Sets `*end` to the ';' or closing bracket that ends it.
static bool clause_varies(const vxs_token *at, const vxs_token *open_body, const vxs_token **end)
{
    bool found = false;
    for (; !vxs_is_any(at, "; ) ] }"); at = vxs_skip(at)) {
        for (const vxs_token *inner = at; inner < vxs_skip(at); inner++)
            found |= is_variable(inner) && varies(inner, open_body);
    }
    *end = at;
    return found;
}

// Whether a `for` only counts: no clause names anything that varies, the second compares, and the
// third is not empty.
static bool only_counts(const vxs_token *open, const vxs_token *open_body)
{
    const vxs_token *first, *second, *third;
    if (clause_varies(open + 1, open_body, &first) || !vxs_is(first, ";") ||
        clause_varies(first + 1, open_body, &second) || !vxs_is(second, ";") ||
        clause_varies(second + 1, open_body, &third) || third == second + 1)
        return false;
    while (first < second && !vxs_is_any(first, "< <= > >= !="))
        first++;
    return first < second;
}

static void mark_parameters(const vxs_function *function, const vxs_token *open_params,
                            const vxs_token *open_body)
{
    for (const vxs_token *at = open_params; at < vxs_skip(open_params); at++) {
        const int place = function ? vxs_find_param(function, at) : -1;
        if (!function || (place >= 0 && function->params[place].form == VXS_FORM_FIELD))
            at->symbol->varies_in = open_body;
    }
}

// Marks each written variable as varying. only_counts() judges the writes in a `for`'s own
// brackets.
static void mark_written(const vxs_token *open_body)
{
    for (const vxs_token *at = open_body + 1; at < vxs_skip(open_body); at++) {
        if (begins_for(at))
            at += 1 + at[1].span;
        else if (is_variable(at) && !is_initialized(at) && may_be_written(at))
            at->symbol->varies_in = open_body;
    }
}

const vxs_token *vxs_find_open_for(const vxs_function *function, const vxs_token *open_params,
                                   const vxs_token *open_body)
{
    mark_parameters(function, open_params, open_body);
    mark_written(open_body);
    const vxs_token *judged = open_body; // Each declaration is read once, for all of its names.
    bool is_derived = false;
    for (const vxs_token *at = open_body + 1; at < vxs_skip(open_body); at++) {
        if (begins_for(at) && !only_counts(at + 1, open_body))
            return at;
        if (!is_variable(at) || !is_initialized(at))
            continue;
        if (at > judged)
            is_derived = clause_varies(at + 1, open_body, &judged);
        if (is_derived)
            at->symbol->varies_in = open_body;
    }
    return NULL;
}

// We do not track what pointers point to, so any access through one counts.
static bool goes_through_pointer(const vxs_token *at)
{
    const bool follows_operand =
        vxs_is_any(at - 1, ") ]") || at[-1].kind == VXS_TOKEN_NUMBER ||
        (at[-1].kind == VXS_TOKEN_NAME && !vxs_is_any(at - 1, "return else"));
    return vxs_is(at, "->") || (vxs_is(at, "*") && !follows_operand) ||
           (vxs_is(at, "*") && vxs_is(at - 1, ")") && is_type(at - 2)) ||
           vxs_starts_with(vxs_spelling(at), "vload") ||
           vxs_starts_with(vxs_spelling(at), "vstore");
}

const vxs_token *vxs_find_open_index(const vxs_token *open_body)
{
    for (const vxs_token *at = open_body + 1, *end; at < vxs_skip(open_body); at++)
        if (vxs_is(at, "[") ? clause_varies(at + 1, open_body, &end) : goes_through_pointer(at))
            return at;
    return NULL;
}
