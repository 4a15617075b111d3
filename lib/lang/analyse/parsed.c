#include "lang/analyse/parsed.h"

#include "lang/preprocess/type.h"
#include "lang/preprocess/words.h"

vxs_status vxs_replace(vxs_unit *unit, vxs_target target, const vxs_token *token,
                       const char *format, ...)
{
    vxs_symbol *kept;
    va_list args;
    va_start(args, format);
    const vxs_status status = vxs_intern_vformat(&unit->symbols, format, args, &kept);
    va_end(args);
    VXS_TRY(status);
    token->edit->text[target] = kept->text;
    return VXS_OK;
}

void vxs_drop(vxs_target target, vxs_token_range range)
{
    for (const vxs_token *token = range.first; token < range.end; token++)
        token->edit->text[target] = "";
}

vxs_status vxs_insert(vxs_unit *unit, vxs_rewriting when, vxs_side side, const vxs_token *token,
                      const char *format, ...)
{
    vxs_symbol *kept;
    va_list args;
    va_start(args, format);
    const vxs_status status = vxs_intern_vformat(&unit->symbols, format, args, &kept);
    va_end(args);
    VXS_TRY(status);
    vxs_insertion *piece = vxs_arena_take(&unit->symbols.arena, 1, sizeof *piece);
    if (!piece)
        return vxs_fail_memory();
    vxs_edit *edit = token->edit;
    *piece = (vxs_insertion){side == VXS_BEFORE ? edit->before : NULL, kept->text, when};
    if (side == VXS_BEFORE) {
        edit->before = piece;
    } else {
        *(edit->after ? &edit->last_after->next : &edit->after) = piece;
        edit->last_after = piece;
    }
    return VXS_OK;
}

bool vxs_is_decimal_comma(const vxs_token *comma)
{
    const char *whole = vxs_spelling(comma - 1), *fraction = vxs_spelling(comma + 1);
    return vxs_is(comma, ",") && !comma->follows_space && !comma[1].follows_space &&
           comma[-1].kind == VXS_TOKEN_NUMBER && !whole[strspn(whole, "0123456789")] &&
           comma[1].kind == VXS_TOKEN_NUMBER && !strpbrk(fraction, ".xX");
}

int vxs_find_param(const vxs_function *function, const vxs_token *name)
{
    for (size_t i = 0; i < function->param_count; i++) {
        if (function->params[i].name == vxs_spelling(name))
            return (int)i;
    }
    return -1;
}

int vxs_find_volume(const vxs_function *stencil, const vxs_token *name)
{
    const int index =
        name->symbol->names_volume && !vxs_is_member(name) ? vxs_find_param(stencil, name) : -1;
    return index >= 0 && stencil->params[index].form == VXS_FORM_FIELD ? index : -1;
}

bool vxs_is_contraction_pragma(const vxs_token *token)
{
    return token->kind == VXS_TOKEN_PRAGMA &&
           vxs_contains_ignoring_case(vxs_spelling(token), "contract");
}

bool vxs_note_geometry(vxs_function *function, vxs_function_body *body, const vxs_token *name)
{
    bool *used = vxs_is(name, "vxs_pos")    ? &body->uses_pos
                 : vxs_is(name, "vxs_size") ? &body->uses_size
                 : vxs_is(name, "vxs_step") ? &function->uses_step
                                            : NULL;
    if (used)
        *used = true;
    return used != NULL;
}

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
                           "'%s' is no volume here: reads work only in the body of a stencil "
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
