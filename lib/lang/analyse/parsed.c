#include "lang/analyse/parsed.h"

enum { MAX_WARNINGS = 100 };

vxs_status vxs_replace(vxs_unit *unit, vxs_target target, const vxs_token *token,
                       const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = vxs_intern_vformat(&unit->symbols, format, args);
    va_end(args);
    token->edit->text[target] = text;
    return text ? VXS_OK : vxs_fail_memory();
}

void vxs_drop(vxs_target target, vxs_token_range range)
{
    for (const vxs_token *token = range.first; token < range.end; token++)
        token->edit->text[target] = "";
}

vxs_status vxs_insert(vxs_unit *unit, vxs_rewriting when, vxs_side side, const vxs_token *token,
                      const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = vxs_intern_vformat(&unit->symbols, format, args);
    va_end(args);
    vxs_insertion *piece = vxs_arena_take(&unit->symbols.arena, 1, sizeof *piece);
    if (!text || !piece)
        return vxs_fail_memory();
    vxs_edit *edit = token->edit;
    *piece = (vxs_insertion){side == VXS_BEFORE ? edit->before : NULL, text, when};
    if (side == VXS_BEFORE) {
        edit->before = piece;
    } else {
        *(edit->after ? &edit->last_after->next : &edit->after) = piece;
        edit->last_after = piece;
    }
    return VXS_OK;
}

vxs_status vxs_warn_at(vxs_unit *unit, const vxs_token *where, const char *format, ...)
{
    vxs_warning **link = &unit->warnings;
    for (size_t count = 1; *link; link = &(*link)->next, count++)
        if (count == MAX_WARNINGS || ((*link)->kind == format && (*link)->file == where->file &&
                                      (*link)->line == where->line))
            return VXS_OK;
    va_list args;
    va_start(args, format);
    const char *text = vxs_intern_vformat(&unit->symbols, format, args);
    va_end(args);
    vxs_warning *added = vxs_arena_take(&unit->symbols.arena, 1, sizeof *added);
    if (!text || !added)
        return vxs_fail_memory();
    *added = (vxs_warning){.file = where->file, .line = where->line, .text = text, .kind = format};
    *link = added;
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
