// Finds the stencils, kernels and typedefs among a file's declarations.
#include <stdlib.h>

#include "lang/analyse/values.h"
#include "lang/preprocess/preprocess.h"
#include "lang/preprocess/type.h"

static const vxs_token *last_token(const vxs_unit *unit)
{
    return &unit->tokens.items[unit->tokens.count - 1];
}

// Records "typedef TYPE name;". Any more complex typedef stays an unknown type.
static vxs_status note_typedef(vxs_unit *unit, vxs_token_range declaration)
{
    vxs_type type;
    const vxs_token *name = vxs_read_declaration(&declaration, &type);
    if (!name || declaration.first != declaration.end)
        return VXS_OK;
    vxs_type *alias = vxs_arena_take(&unit->symbols.arena, 1, sizeof *alias);
    if (!alias)
        return vxs_fail_memory();
    *alias = type;
    name->symbol->alias = alias;
    return VXS_OK;
}

// Whether some parameter begins like "out float x", which is not valid C.
static bool has_direction(const vxs_token *open)
{
    for (const vxs_token *at = open + 1; at < open + open->span; at = vxs_skip(at))
        if (vxs_is_any(at - 1, "( ,") && vxs_is_any(at, "in out inout") &&
            at[1].kind == VXS_TOKEN_NAME && at[2].kind == VXS_TOKEN_NAME)
            return true;
    return false;
}

// "stencil" and "once" are ordinary names elsewhere, and may even be types of the author's.
static bool is_stencil_keyword(const vxs_token *first, const vxs_token *word)
{
    if (!vxs_is_any(word, "stencil once") || word[1].kind != VXS_TOKEN_NAME ||
        vxs_skip_attributes(word + 1, word + 3) != word + 1)
        return false;
    if (vxs_is(word + 2, "(") && has_direction(word + 2))
        return true;
    return !word->symbol->at_file_scope &&
           (word == first || !vxs_is_any(word - 1, "struct union enum"));
}

static vxs_status find_name(const vxs_unit *unit, const vxs_token *keyword, bool is_stencil,
                            const vxs_token **out)
{
    const vxs_token *at = keyword + 1, *end = last_token(unit);
    while (!is_stencil && vxs_is_any(at = vxs_skip_attributes(at, end), "void inline extern"))
        at++;
    *out = at;
    if (at->kind == VXS_TOKEN_NAME && vxs_is(at + 1, "("))
        return VXS_OK;
    if (vxs_is(keyword, "once"))
        return vxs_fail_at(keyword, "a once function begins 'once name(', with no return type");
    if (is_stencil)
        return vxs_fail_at(keyword, "a stencil begins 'stencil name(', with no return type");
    return vxs_fail_at(keyword, "a kernel begins 'kernel void name('");
}

static vxs_status add_function(vxs_unit *unit, const vxs_function_body *found, bool is_stencil)
{
    const vxs_token *name = found->name;
    VXS_TRY(vxs_check_name(name, false));
    for (size_t i = 0; i < unit->function_count; i++) {
        const vxs_function *other = &unit->functions[i];
        if (other->name == vxs_spelling(name))
            return vxs_fail_at(name, "'%s' is already defined at %s:%d", other->name, other->file,
                               other->line);
    }
    if (unit->function_count == VXS_MAX_FUNCTIONS)
        return vxs_fail_at(name, "a file may have at most %d stencils and kernels",
                           VXS_MAX_FUNCTIONS);
    name->symbol->names_function = true;

    vxs_function_body *body = &unit->bodies[unit->function_count];
    vxs_function *function = &unit->functions[unit->function_count++];
    *body = *found;
    *function = (vxs_function){.name = vxs_spelling(name),
                               .file = name->file,
                               .line = name->line,
                               .is_stencil = is_stencil,
                               .repeat = 1,
                               .body = body};
    return is_stencil ? vxs_read_stencil_signature(unit, function, body)
                      : vxs_read_kernel_signature(unit, function, body);
}

// Moves `*at` from the keyword to the end of the function.
static vxs_status read_function(vxs_unit *unit, const vxs_token *first, const vxs_token **at)
{
    const bool is_stencil = vxs_is_any(*at, "stencil once");
    vxs_function_body body = {.first = first};
    VXS_TRY(find_name(unit, *at, is_stencil, &body.name));
    body.open_params = body.name + 1;
    body.open_body = vxs_skip_attributes(vxs_skip(body.open_params), last_token(unit));
    if (!vxs_is_any(body.open_body, "{ ;"))
        return vxs_fail_at(body.name, "a '{' must follow the parameters of '%s'",
                           vxs_spelling(body.name));
    *at = body.end = vxs_skip(body.open_body);
    if (vxs_is(body.open_body, "{"))
        return add_function(unit, &body, is_stencil);
    if (is_stencil)
        return vxs_fail_at(body.name, "%s '%s' has no body", vxs_spelling(body.name - 1),
                           vxs_spelling(body.name));
    // Drops a kernel's prototype, since nothing may call a kernel.
    vxs_drop(VXS_FOR_UNIT, (vxs_token_range){first, body.end});
    vxs_drop(VXS_FOR_STENCIL, (vxs_token_range){first, body.end});
    return VXS_OK;
}

static vxs_status find_functions(vxs_unit *unit)
{
    const vxs_token *first = unit->tokens.items;
    for (const vxs_token *at = first; at->kind != VXS_TOKEN_END;) {
        if (vxs_is_any(at, "kernel __kernel") || is_stencil_keyword(first, at)) {
            VXS_TRY(read_function(unit, first, &at));
            first = at;
            continue;
        }
        if (vxs_is(at, ";") && vxs_is(first, "typedef"))
            VXS_TRY(note_typedef(unit, (vxs_token_range){first + 1, at}));
        if (!vxs_is_any(at, "; {") && at->kind != VXS_TOKEN_PRAGMA) {
            at = vxs_skip(at);
            continue;
        }
        for (; first < at; first = vxs_skip(first))
            first->symbol->at_file_scope = true;
        first = at = vxs_skip(at);
    }
    return VXS_OK;
}

// Checks what lies between two functions.
static vxs_status check_helpers(const vxs_token *at, const vxs_token *end)
{
    for (; at < end; at = vxs_skip(at)) {
        for (const vxs_token *inner = at; inner < vxs_skip(at); inner++) {
            if (!inner->edit->text[VXS_FOR_UNIT])
                VXS_TRY(vxs_check_name(inner, inner != at));
        }
    }
    return VXS_OK;
}

static vxs_status read_bodies(vxs_unit *unit)
{
    const vxs_token *at = unit->tokens.items;
    for (size_t i = 0; i < unit->function_count; i++) {
        vxs_function *function = &unit->functions[i];
        vxs_function_body *body = &unit->bodies[i];
        VXS_TRY(check_helpers(at, body->first));
        VXS_TRY(vxs_find_file_constants(unit, at, body->first));
        VXS_TRY(function->is_stencil ? vxs_read_stencil_body(unit, function, body)
                                     : vxs_read_kernel_body(unit, function, body));
        at = body->end;
    }
    return check_helpers(at, last_token(unit));
}

// Refuses a type that the device lacks. Its compiler would give no reason, or might compute in
// float instead. Dropped tokens, such as those of a default, do not count, since it never sees
// them.
static vxs_status refuse_type(const vxs_unit *unit, vxs_element element, const char *need)
{
    for (const vxs_token *token = unit->tokens.items; token->kind != VXS_TOKEN_END; token++)
        if (vxs_type_named(vxs_spelling(token)).element == element &&
            !token->edit->text[VXS_FOR_UNIT]) {
            vxs_error_at(token,
                         "'%s' needs %s, and this device has none; use a 32-bit type, or choose "
                         "another device",
                         vxs_spelling(token), need);
            return VXS_ERR_UNSUPPORTED;
        }
    return VXS_OK;
}

// Must come last, since unrolling copies a body with the edits that it has so far.
static vxs_status plan_stencils(vxs_unit *unit, vxs_arena *arena, const vxs_expression *first)
{
    vxs_values values;
    bool has_arrays = false;
    VXS_TRY(vxs_split_positions(unit, first));
    VXS_TRY(vxs_split_channels(unit, first));
    VXS_TRY(vxs_values_start(&values, unit, arena, first));
    for (size_t i = 0; i < unit->function_count; i++) {
        if (!unit->functions[i].is_stencil)
            continue;
        VXS_TRY(vxs_unroll(&values, &unit->functions[i], &unit->bodies[i]));
        VXS_TRY(vxs_plan_reads(unit, &unit->functions[i], &unit->bodies[i]));
        has_arrays |= unit->bodies[i].has_arrays;
    }
    return has_arrays ? vxs_mark_helper_loops(unit, first) : VXS_OK;
}

static vxs_status analyse_expressions(vxs_unit *unit, bool has_fp64)
{
    vxs_arena arena = {0};
    vxs_expression *first;
    vxs_status status = vxs_read_expressions(unit, &arena, &first);
    if (status == VXS_OK)
        status = vxs_find_warnings(unit, first, has_fp64);
    if (status == VXS_OK)
        status = vxs_add_table_checks(unit, first);
    if (status == VXS_OK)
        status = plan_stencils(unit, &arena, first);
    vxs_arena_free(&arena);
    return status;
}

static vxs_status parse(vxs_unit *unit, const vxs_dialect *dialect)
{
    VXS_TRY(vxs_pair_brackets(&unit->tokens));
    size_t keywords = 0;
    for (size_t i = 0; i < unit->tokens.count && keywords < VXS_MAX_FUNCTIONS; i++)
        keywords += vxs_is_any(&unit->tokens.items[i], "stencil once kernel __kernel");
    vxs_arena *arena = &unit->symbols.arena;
    vxs_edit *edits = vxs_arena_take(arena, unit->tokens.count, sizeof *edits);
    unit->functions = vxs_arena_take(arena, keywords, sizeof *unit->functions);
    unit->bodies = vxs_arena_take(arena, keywords, sizeof *unit->bodies);
    if (!edits || !unit->functions || !unit->bodies)
        return vxs_fail_memory();
    for (size_t i = 0; i < unit->tokens.count; i++)
        unit->tokens.items[i].edit = &edits[i];
    VXS_TRY(vxs_read_pragmas(unit));
    VXS_TRY(find_functions(unit));
    VXS_TRY(read_bodies(unit));
    VXS_TRY(vxs_check_calls(unit));
    const char *extensions = dialect->extensions ? dialect->extensions : "";
    const bool has_fp64 = vxs_is_listed("cl_khr_fp64", extensions);
    if (!has_fp64)
        VXS_TRY(refuse_type(unit, VXS_ELEMENT_DOUBLE, "fp64 (cl_khr_fp64)"));
    if (dialect->embedded_profile && !vxs_is_listed("cles_khr_int64", extensions)) {
        VXS_TRY(refuse_type(unit, VXS_ELEMENT_LONG, "64-bit integers (cles_khr_int64)"));
        VXS_TRY(refuse_type(unit, VXS_ELEMENT_ULONG, "64-bit integers (cles_khr_int64)"));
    }
    return analyse_expressions(unit, has_fp64);
}

vxs_status vxs_unit_read(const vxs_lang_environment *environment, const char *path,
                         const char *source, size_t length, vxs_unit **out)
{
    *out = NULL;
    vxs_unit *unit = calloc(1, sizeof *unit);
    if (!unit)
        return vxs_fail_memory();
    unit->fast_math = environment->dialect.fast_math;
    vxs_status status = vxs_preprocess(environment, &unit->symbols, path, length ? source : "",
                                       length, &unit->tokens);
    if (status == VXS_OK)
        status = parse(unit, &environment->dialect);
    if (status == VXS_OK)
        *out = unit;
    else
        vxs_unit_destroy(unit);
    return status;
}

void vxs_unit_destroy(vxs_unit *unit)
{
    if (!unit)
        return;
    for (size_t i = 0; i < unit->function_count; i++)
        vxs_tokens_free(&unit->bodies[i].unrolled);
    vxs_tokens_free(&unit->tokens);
    vxs_symbols_free(&unit->symbols);
    free(unit);
}

const vxs_function *vxs_unit_function(const vxs_unit *unit, size_t index)
{
    return index < unit->function_count ? &unit->functions[index] : NULL;
}

const vxs_warning *vxs_unit_warnings(const vxs_unit *unit)
{
    return unit->warnings;
}

void vxs_unit_find_place(const vxs_unit *unit, uint32_t place, const char **file, int *line)
{
    if (place >= unit->tokens.count)
        return;
    *file = unit->tokens.items[place].file;
    *line = unit->tokens.items[place].line;
}
