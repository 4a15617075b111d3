// Reads a #define.
#include "lang/preprocess/macro.h"
#include "lang/preprocess/words.h"

typedef struct parameter_list {
    vxs_symbol *names[VXS_MAX_MACRO_PARAMS];
    size_t count;
} parameter_list;

static vxs_status add_parameter(parameter_list *list, const vxs_token *where, vxs_symbol *name)
{
    if (name->parameter)
        return vxs_fail_at(where, "the macro has two parameters named '%s'", name->text);
    if (list->count == VXS_MAX_MACRO_PARAMS)
        return vxs_fail_at(where, "a macro may have at most %d parameters", VXS_MAX_MACRO_PARAMS);
    list->names[list->count++] = name;
    name->parameter = list->count;
    return VXS_OK;
}

// Moves `line` from the '(' to just past the ')'.
static vxs_status read_parameters(vxs_symbols *symbols, vxs_token_range *line, vxs_macro *macro,
                                  parameter_list *list)
{
    const vxs_token *open = line->first, *at = open + 1;
    bool closed = at < line->end && vxs_is(at, ")");
    at += closed;
    while (!closed && line->end - at >= 2) {
        vxs_symbol *name = at->symbol;
        if (vxs_is(at, "...")) {
            VXS_TRY(vxs_intern(symbols, "__VA_ARGS__", strlen("__VA_ARGS__"), &name));
            macro->is_variadic = true;
        } else if (at->kind != VXS_TOKEN_NAME) {
            break;
        } else if (vxs_is(at + 1, "...") && line->end - at >= 3) { // GNU's named form.
            macro->is_variadic = true;
            at++;
        }
        VXS_TRY(add_parameter(list, at, name));
        closed = vxs_is(at + 1, ")");
        if (!closed && (macro->is_variadic || !vxs_is(at + 1, ",")))
            break;
        at += 2;
    }
    if (!closed)
        return vxs_fail_at(open, "a macro's parameters are names between commas, then ')'");
    macro->param_count = list->count;
    line->first = at;
    return VXS_OK;
}

static vxs_status read_body(vxs_arena *arena, vxs_token_range line, vxs_macro *macro)
{
    macro->length = (size_t)(line.end - line.first);
    vxs_macro_part *body = vxs_arena_take(arena, macro->length, sizeof *body);
    if (!body)
        return vxs_fail_memory();
    for (size_t i = 0; i < macro->length; i++) {
        const vxs_token *token = line.first + i;
        const bool is_last = i + 1 == macro->length;
        if (vxs_is(token, "##") && (i == 0 || is_last))
            return vxs_fail_at(token, "'##' needs a token on each side");
        if (macro->takes_arguments && vxs_is(token, "#") &&
            (is_last || !token[1].symbol->parameter))
            return vxs_fail_at(token, "'#' must be followed by a parameter of the macro");
        body[i] = (vxs_macro_part){*token, token->symbol->parameter};
    }
    macro->body = body;
    return VXS_OK;
}

static bool same_definition(const vxs_macro *a, const vxs_macro *b)
{
    if (a->length != b->length || a->param_count != b->param_count ||
        a->takes_arguments != b->takes_arguments)
        return false;
    for (size_t i = 0; i < a->length; i++) {
        if (a->body[i].token.symbol != b->body[i].token.symbol)
            return false;
    }
    return true;
}

static vxs_status read_definition(vxs_symbols *symbols, vxs_token_range line, vxs_macro *macro)
{
    parameter_list list = {0};
    vxs_status status = VXS_OK;
    macro->takes_arguments =
        line.first < line.end && vxs_is(line.first, "(") && !line.first->follows_space;
    if (macro->takes_arguments)
        status = read_parameters(symbols, &line, macro, &list);
    if (status == VXS_OK)
        status = read_body(&symbols->arena, line, macro);
    for (size_t i = 0; i < list.count; i++)
        list.names[i]->parameter = 0;
    return status;
}

vxs_status vxs_macro_define(vxs_expander *expander, const vxs_token *directive,
                            vxs_token_range line, bool is_standard)
{
    const vxs_token *name = line.first;
    if (name == line.end || name->kind != VXS_TOKEN_NAME || vxs_is(name, "defined"))
        return vxs_fail_at(directive, "#define needs a macro's name");
    if (vxs_is_reserved(vxs_spelling(name)))
        return vxs_fail_at(name,
                           "'%s' cannot be a macro: names that start with vxs_ or VXS_ are "
                           "reserved",
                           vxs_spelling(name));
    vxs_macro *macro = vxs_arena_take(&expander->symbols->arena, 1, sizeof *macro);
    if (!macro)
        return vxs_fail_memory();
    macro->is_standard = is_standard;
    VXS_TRY(read_definition(expander->symbols, (vxs_token_range){name + 1, line.end}, macro));

    const vxs_macro *older = name->symbol->macro;
    if (older && !older->is_standard && !same_definition(older, macro))
        vxs_log(expander->logger, VXS_LOG_WARNING, "%s:%d: macro '%s' is redefined", name->file,
                name->line, vxs_spelling(name));
    name->symbol->macro = macro;
    return VXS_OK;
}
