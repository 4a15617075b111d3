// Refuses names and declarations that are not allowed where they stand. A driver's compiler would
// accept some of them, and explain none.
#include "lang/analyse/parsed.h"
#include "lang/preprocess/type.h"
#include "lang/preprocess/words.h"

static vxs_status fail_reserved(const vxs_token *name)
{
    const char *text = vxs_spelling(name);
    if (vxs_is_any(name, "vxs_pos vxs_size vxs_step"))
        return vxs_fail_at(name,
                           "%s exists only in the body of a stencil or kernel; pass it to a "
                           "helper as an argument",
                           text);
    if (vxs_is_any(name, "vxs_run vxs_length vxs_random vxs_normal"))
        return vxs_fail_at(name,
                           "%s works only in the body of a stencil or once function, or in a "
                           "macro used there; pass its value to a helper as an argument, and to "
                           "a plain kernel in a scalar or volume",
                           text);
    if (vxs_is_any(name, "vxs_at vxs_sample vxs_size_of"))
        return vxs_fail_at(name,
                           "%s works only in the body of a stencil, or in a macro used "
                           "there; helpers take values",
                           text);
    if (vxs_is(name, "vxs_texel"))
        return vxs_fail_at(name, "vxs_texel works only in the body of a plain kernel");
    return vxs_fail_at(name,
                       "'%s' is unknown, and names that start with vxs_ or VXS_ are "
                       "reserved; there are vxs_pos, vxs_size, vxs_step, vxs_run, vxs_at, "
                       "vxs_sample, vxs_size_of, vxs_length, vxs_random, vxs_normal and vxs_texel",
                       text);
}

vxs_status vxs_check_name(const vxs_token *name, bool in_brackets)
{
    const vxs_symbol *symbol = name->symbol;
    if (name->kind != VXS_TOKEN_NAME)
        return VXS_OK;
    if (vxs_is_reserved(symbol->text))
        return fail_reserved(name);
    // Some drivers accept a call of an undeclared function, and fail only at the launch.
    if (!in_brackets || !(symbol->names_volume || symbol->names_function) ||
        symbol->at_file_scope || !vxs_is(name + 1, "(") || vxs_is_member(name) ||
        vxs_is_built_in_function(symbol->text))
        return VXS_OK;
    if (symbol->names_volume)
        return vxs_fail_at(name,
                           "'%s' is not a volume here: reads work only in the body of a stencil "
                           "that has it as a parameter, or in a macro used there; helpers "
                           "take values",
                           symbol->text);
    return vxs_fail_at(name,
                       "'%s' is a stencil or kernel, and cannot be called; move the shared "
                       "code to a helper function, or run both as a sequence",
                       symbol->text);
}

// The `constant` or `local` of a statement that declares such a variable, or NULL. "constant float
// *p" gives NULL, since there the word describes what p points to.
static const vxs_token *find_address_space(const vxs_token *at, const vxs_token *end)
{
    const vxs_token *space = NULL;
    for (; (at = vxs_skip_attributes(at, end))->kind == VXS_TOKEN_NAME; at++) {
        if (vxs_is_any(at, "typedef extern"))
            return NULL;
        if (vxs_is_any(at, "constant __constant local __local"))
            space = at;
    }
    return vxs_is_any(at, "= [ , ;") ? space : NULL;
}

vxs_status vxs_check_variables(const vxs_token *open_body)
{
    const vxs_token *close = open_body + open_body->span;
    for (const vxs_token *at = open_body; at < close; at++) {
        if (!vxs_is_any(at, "{ } ;") && at->kind != VXS_TOKEN_PRAGMA)
            continue;
        const vxs_token *space = find_address_space(at + 1, close);
        if (!space)
            continue;
        return vxs_fail_at(space, "a stencil or helper cannot declare a '%s' variable; %s",
                           vxs_spelling(space),
                           vxs_is_any(space, "local __local")
                               ? "leave the word out, or write a plain kernel"
                               : "write 'const' instead, or move it out of the function");
    }
    return VXS_OK;
}
