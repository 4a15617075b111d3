// Finds the names that provably mean an integer constant. Declarations are not parsed in full. A
// name that stands anywhere but in an expression may be declared there, so its value is unknown
// from then on.
#include "lang/analyse/parsed.h"
#include "lang/preprocess/constant.h"

// What a name has been declared as, at file scope or in one stencil.
typedef struct vxs_meaning {
    const vxs_function *stencil;
    const vxs_token *scope_end; // NULL if the value is unknown.
    bool is_global;             // It is at file scope, so later functions see it too.
    vxs_named_value value;
    uint64_t bits;
} meaning;

typedef struct scanner {
    vxs_unit *unit;
    const vxs_function *stencil; // NULL at file scope.
    const vxs_token *file_end;   // The end of the part of the file scope that is being scanned.
} scanner;

// Recurses once for each level of brackets.
static vxs_status scan(scanner *s, vxs_token_range range, bool is_expression);

static meaning *find_meaning(const scanner *s, const vxs_symbol *symbol)
{
    meaning *local = symbol->in_stencil;
    return local && local->stencil == s->stencil ? local : symbol->in_file;
}

// Notes a possible declaration, which makes the name's value unknown. Sets `*first` to the new
// meaning if nothing has declared the name before, and else to NULL.
static vxs_status declare(scanner *s, const vxs_token *name, meaning **first)
{
    meaning *known = find_meaning(s, name->symbol);
    *first = NULL;
    if (known && known->stencil == s->stencil) {
        known->scope_end = NULL;
        return VXS_OK;
    }
    meaning *added = vxs_arena_take(&s->unit->symbols.arena, 1, sizeof *added);
    if (!added)
        return vxs_fail_memory();
    added->stencil = s->stencil;
    *(s->stencil ? &name->symbol->in_stencil : &name->symbol->in_file) = added;
    *first = known ? NULL : added;
    return VXS_OK;
}

static void define(const scanner *s, meaning *name, const vxs_constant *value,
                   const vxs_token *scope_end)
{
    if (!name)
        return;
    name->bits = value->lanes[0].bits;
    name->value =
        (vxs_named_value){.element = value->element, .components = 1, .entries = &name->bits};
    name->scope_end = scope_end;
    name->is_global = scope_end == s->file_end;
}

static vxs_status scan_name(scanner *s, const vxs_token *name, bool in_expression)
{
    if (name > s->unit->tokens.items && vxs_is_member(name))
        return VXS_OK;
    meaning *found;
    if (!in_expression)
        return declare(s, name, &found);
    found = find_meaning(s, name->symbol);
    if (found && found->scope_end && (name < found->scope_end || found->is_global))
        s->unit->tokens.items[name - s->unit->tokens.items].named = &found->value;
    return VXS_OK;
}

// Whether what follows, up to a ',' or ';', is an expression. A '*' may belong to a declarator.
static bool begins_expression(const vxs_token *token)
{
    return vxs_is_any(token, VXS_ASSIGNMENTS " + - / % < > <= >= == != << >> "
                                             "| || && ! ~ ? return case");
}

static bool holds_expression(const scanner *s, const vxs_token *open, bool in_expression)
{
    if (vxs_is(open, "[") || open == s->unit->tokens.items)
        return true;
    const vxs_token *before = open - 1;
    if (vxs_is(open, "{")) // Only an initializer's braces cannot hold declarations.
        return in_expression && vxs_is_any(before, "= , {");
    return in_expression || vxs_is_any(before, "if while switch");
}

static vxs_token_range phrase_from(const vxs_token *first, const vxs_token *end)
{
    const vxs_token *at = first;
    while (at < end && !vxs_is_any(at, ", ;"))
        at = vxs_skip(at);
    return (vxs_token_range){first, at};
}

static bool evaluate_integer(vxs_token_range range, vxs_constant *out)
{
    return !vxs_evaluate(range, VXS_IN_BODY, out) && !vxs_is_real(out->element) &&
           out->components == 1;
}

static bool is_initialized_name(vxs_token_range phrase)
{
    return phrase.end - phrase.first > 2 && phrase.first->kind == VXS_TOKEN_NAME &&
           vxs_is(phrase.first + 1, "=");
}

static vxs_status scan_enumerators(scanner *s, const vxs_token *open, const vxs_token *scope_end)
{
    const vxs_token *close = open + open->span;
    vxs_constant value = vxs_integer_constant(VXS_ELEMENT_INT, 0);
    bool is_known = true;
    for (const vxs_token *at = open + 1; at < close;) {
        const vxs_token_range phrase = phrase_from(at, close), given = {at + 2, phrase.end};
        meaning *name = NULL;
        if (is_initialized_name(phrase)) {
            VXS_TRY(scan(s, given, true));
            is_known = evaluate_integer(given, &value);
        } else if (phrase.end != at + 1 || at->kind != VXS_TOKEN_NAME) {
            return scan(s, (vxs_token_range){at, close}, false);
        }
        VXS_TRY(declare(s, at, &name));
        const int64_t number = is_known ? vxs_constant_integer(&value) : 0;
        is_known &= number >= INT32_MIN && number <= INT32_MAX;
        value = vxs_integer_constant(VXS_ELEMENT_INT, (uint64_t)number);
        define(s, is_known ? name : NULL, &value, scope_end);
        value = vxs_integer_constant(VXS_ELEMENT_LONG, (uint64_t)number + 1);
        at = phrase.end + 1;
    }
    return VXS_OK;
}

// Consumes "const int" or the like, and returns the type. Returns VXS_ELEMENT_NONE for anything
// else, typedefs included, since a variable may hide a typedef.
static vxs_element read_constant_type(vxs_token_range *phrase)
{
    vxs_token_range words = {phrase->first + vxs_is(phrase->first, "static"), NULL};
    words.end = words.first;
    while (words.end < phrase->end &&
           vxs_is_any(words.end, "const constant __constant private __private signed unsigned "
                                 "char uchar short ushort int uint long ulong"))
        words.end++;
    if (words.end == words.first)
        return VXS_ELEMENT_NONE;
    const vxs_type type = vxs_read_type(&words);
    if (words.first != words.end || type.element > VXS_ELEMENT_ULONG ||
        !(type.is_const || type.space == VXS_SPACE_CONSTANT))
        return VXS_ELEMENT_NONE;
    phrase->first = words.end;
    return type.element;
}

static vxs_status scan_constant(scanner *s, vxs_token_range phrase, vxs_element element,
                                const vxs_token *scope_end)
{
    const vxs_token_range given = {phrase.first + 2, phrase.end};
    meaning *name;
    vxs_constant value;
    VXS_TRY(declare(s, phrase.first, &name));
    VXS_TRY(scan(s, given, true));
    if (evaluate_integer(given, &value) && !vxs_convert(&value, element))
        define(s, name, &value, scope_end);
    return VXS_OK;
}

// Scans "const int a = 1, b = a + 1" as far as it has that form, and moves `*at` past it.
static vxs_status scan_constants(scanner *s, const vxs_token **at, const vxs_token *end)
{
    vxs_token_range rest = {*at, end};
    const vxs_element element = read_constant_type(&rest);
    while (element != VXS_ELEMENT_NONE) {
        const vxs_token_range phrase = phrase_from(rest.first, end);
        if (!is_initialized_name(phrase))
            break;
        VXS_TRY(scan_constant(s, phrase, element, end));
        *at = phrase.end;
        if (phrase.end == end || !vxs_is(phrase.end, ","))
            break;
        rest.first = phrase.end + 1;
    }
    return VXS_OK;
}

static vxs_status scan_group(scanner *s, const vxs_token *open, vxs_token_range around,
                             bool in_expression)
{
    const ptrdiff_t preceding = open - around.first;
    if (vxs_is(open, "{") && ((preceding > 0 && vxs_is(open - 1, "enum")) ||
                              (preceding > 1 && vxs_is(open - 2, "enum"))))
        return scan_enumerators(s, open, around.end);
    // A helper's parameters and variables hide nothing from a stencil.
    if (!s->stencil && !in_expression &&
        (vxs_is(open, "(") || (vxs_is(open, "{") && preceding > 0 && vxs_is(open - 1, ")"))))
        return VXS_OK;
    return scan(s, (vxs_token_range){open + 1, open + open->span},
                holds_expression(s, open, in_expression));
}

static vxs_status scan(scanner *s, vxs_token_range range, bool is_expression)
{
    bool in_expression = is_expression, in_label = false;
    for (const vxs_token *at = range.first; at < range.end; at = vxs_skip(at)) {
        if (!is_expression && (at == range.first || vxs_is_any(at - 1, "; }")))
            VXS_TRY(scan_constants(s, &at, range.end));
        if (at == range.end)
            break;
        if (at->span)
            VXS_TRY(scan_group(s, at, range, in_expression));
        else if (vxs_is_any(at, ", ;") || (in_label && vxs_is(at, ":")))
            in_expression = is_expression;
        else if (begins_expression(at))
            in_expression = true;
        else if (at->kind == VXS_TOKEN_NAME)
            VXS_TRY(scan_name(s, at, in_expression));
        in_label = vxs_is(at, "case") || (in_label && !vxs_is(at, ";"));
    }
    return VXS_OK;
}

vxs_status vxs_find_file_constants(vxs_unit *unit, const vxs_token *first, const vxs_token *end)
{
    scanner s = {.unit = unit, .file_end = end};
    return scan(&s, (vxs_token_range){first, end}, false);
}

vxs_status vxs_find_stencil_constants(vxs_unit *unit, const vxs_function *stencil)
{
    scanner s = {.unit = unit, .stencil = stencil};
    const vxs_function_body *body = stencil->body;
    for (size_t i = 0; i < stencil->param_count; i++) { // The lengths of array volumes.
        const vxs_token *open = body->sources[i].name + 1;
        if (vxs_is(open, "["))
            VXS_TRY(scan(&s, (vxs_token_range){open + 1, open + open->span}, true));
    }
    for (size_t i = 0; i < stencil->param_count; i++)
        VXS_TRY(scan_name(&s, body->sources[i].name, false));
    return scan(&s, (vxs_token_range){body->open_body + 1, body->end - 1}, false);
}
