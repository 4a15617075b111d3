// Parses by recursive descent, and keeps track of what each name means.
#include "lang/analyse/expression.h"

#include "lang/preprocess/words.h"

enum { MAX_DEPTH = 4 * VXS_MAX_NESTING, MAX_TYPE_WORDS = 16 };
enum { NO_OPERATOR, COMMA, ASSIGNMENT, CONDITIONAL };

static const char storage_words[] =
    "typedef static extern inline __inline register kernel __kernel";

typedef struct parser {
    const vxs_token *at, *end;
    vxs_arena *arena;
    vxs_expression **last_link;
    vxs_variable *latest; // The latest declaration that is in scope.
    bool in_function;
    int depth;
    // After too much nesting or a lack of memory, the parser moves to the end and returns these
    // spares in place of new objects. So its functions need no error checks.
    bool has_stopped, lacks_memory;
    vxs_expression spare;
    vxs_variable spare_variable;
} parser;

static vxs_expression *read_expression(parser *p, int least_precedence);
static vxs_expression *read_operand(parser *p);
static void read_statement(parser *p);
static void read_function(parser *p, vxs_variable *function);

static void move_to(parser *p, const vxs_token *token)
{
    p->at = p->has_stopped || token > p->end ? p->end : token;
}

static bool accept(parser *p, const char *text)
{
    const bool is_there = vxs_is(p->at, text);
    p->at += is_there;
    return is_there;
}

static void stop(parser *p)
{
    p->has_stopped = true;
    p->at = p->end;
}

static void descend(parser *p)
{
    if (++p->depth > MAX_DEPTH)
        stop(p);
}

static void *take(parser *p, size_t size, void *spare)
{
    void *taken = p->has_stopped ? spare : vxs_arena_take(p->arena, 1, size);
    if (taken)
        return taken;
    p->lacks_memory = true;
    stop(p);
    return spare;
}

// Adds an expression that began at `first` and ends at the parser's position.
static vxs_expression *add(parser *p, const vxs_token *first, vxs_expression made)
{
    vxs_expression *added = take(p, sizeof *added, &p->spare);
    if (p->has_stopped)
        return added;
    *added = made;
    added->range = (vxs_token_range){first, p->at};
    added->type = vxs_expression_type(added);
    for (vxs_expression *operand = added->left; operand; operand = operand->next_argument)
        operand->parent = added;
    if (added->right)
        added->right->parent = added;
    *p->last_link = added;
    p->last_link = &added->next;
    return added;
}

// Names and types ---------------------------------------------------------------------------------

static vxs_variable *declare(parser *p, vxs_variable declared)
{
    vxs_variable *added = take(p, sizeof *added, &p->spare_variable);
    if (p->has_stopped)
        return added;
    *added = declared;
    added->is_local = p->in_function;
    if (added->name) {
        added->earlier = p->latest;
        added->hidden = added->name->symbol->variable;
        added->name->symbol->variable = p->latest = added;
    }
    return added;
}

static void leave_scope(parser *p, const vxs_variable *latest_outside)
{
    for (; p->latest != latest_outside; p->latest = p->latest->earlier)
        p->latest->name->symbol->variable = p->latest->hidden;
}

static bool begins_type(const vxs_token *token)
{
    if (token->kind != VXS_TOKEN_NAME)
        return false;
    if (token->symbol->variable)
        return token->symbol->variable->is_typedef;
    const char *word = vxs_spelling(token);
    return vxs_type_named(word).element != VXS_ELEMENT_NONE ||
           (vxs_is_keyword(word) && !vxs_is_listed(word, "sizeof vec_step true false"));
}

// Declares them only so that they hide other names. named.c finds their values.
static void declare_enumerators(parser *p, const vxs_token *open)
{
    for (const vxs_token *at = open + 1; at < open + open->span; at = vxs_skip(at))
        if (at->kind == VXS_TOKEN_NAME && (at == open + 1 || vxs_is(at - 1, ",")))
            declare(p, (vxs_variable){.name = at,
                                      .type = {.element = VXS_ELEMENT_OTHER, .components = 1}});
}

// Reads up to a declarator.
static vxs_type read_specifiers(parser *p)
{
    while (vxs_is_any(p->at = vxs_skip_attributes(p->at, p->end), storage_words))
        p->at++;
    vxs_token_range words = {p->at, p->at};
    for (int count = 0; count < MAX_TYPE_WORDS; count++) {
        words.end = vxs_skip_attributes(words.end, p->end);
        words.end += words.end->kind == VXS_TOKEN_NAME;
    }
    vxs_type type = vxs_read_type(&words);
    for (; p->at < words.first; p->at++) {
        const vxs_variable *meaning = p->at->symbol->variable;
        if (meaning && meaning->is_local) // It may hide the typedef that vxs_read_type() knows.
            type.element = VXS_ELEMENT_OTHER;
    }
    for (; p->at < words.end || vxs_is(p->at, "{"); p->at = vxs_skip(p->at)) {
        if (p->at < words.end && (p->at->symbol->variable || !begins_type(p->at)))
            break;
        if (p->in_function && vxs_is(p->at, "{") &&
            (vxs_is(p->at - 1, "enum") || vxs_is(p->at - 2, "enum")))
            declare_enumerators(p, p->at);
        type.element = VXS_ELEMENT_OTHER;
    }
    return type;
}

static vxs_variable read_declarator(parser *p, vxs_type type)
{
    vxs_variable found = {.type = type};
    for (; vxs_is_any(p->at = vxs_skip_attributes(p->at, p->end),
           "* const volatile restrict __restrict __restrict__ private __private "
           "constant __constant");
         p->at++)
        found.type.indirections += vxs_is(p->at, "*");
    if (vxs_is(p->at, "(")) {
        found.type.element = VXS_ELEMENT_OTHER;
        for (const vxs_token *inner = p->at; inner < vxs_skip(p->at) && !found.name; inner++)
            found.name = inner->kind == VXS_TOKEN_NAME && !begins_type(inner) ? inner : NULL;
        p->at = vxs_skip(p->at);
    } else if (p->at->kind == VXS_TOKEN_NAME) {
        found.name = p->at++;
    }
    for (; vxs_is(p->at, "["); p->at = vxs_skip(p->at)) {
        found.type.indirections++;
        found.is_array = true;
    }
    p->at = vxs_skip_attributes(p->at, p->end);
    return found;
}

// Expressions -------------------------------------------------------------------------------------

// Reads what brackets hold, and links the items. If `least_precedence` is COMMA, there is one item.
static vxs_expression *read_items(parser *p, int least_precedence)
{
    const vxs_token *close = p->at + p->at->span;
    vxs_expression *first = NULL, **link = &first;
    for (p->at++; p->at < close;) {
        *link = read_expression(p, least_precedence);
        link = &(*link)->next_argument;
        accept(p, ",");
    }
    move_to(p, close + 1);
    return first;
}

static vxs_expression *read_cast(parser *p)
{
    const vxs_token *open = p->at++, *close = open + open->span;
    vxs_type type = read_declarator(p, read_specifiers(p)).type;
    if (p->at != close)
        type.element = VXS_ELEMENT_OTHER;
    move_to(p, close + 1);
    if (vxs_is_any(open - 1, "sizeof vec_step"))
        return add(p, open, (vxs_expression){0});
    const bool may_be_vector = type.components > 1 || type.element == VXS_ELEMENT_OTHER;
    if (vxs_is(p->at, "(") && may_be_vector && !type.indirections && !begins_type(p->at + 1)) {
        read_items(p, ASSIGNMENT);
        return add(p, open, (vxs_expression){.type = type});
    }
    descend(p); // A cast takes as much stack as two levels, and Windows threads may have 1 MiB.
    vxs_expression *operand = read_operand(p);
    p->depth--;
    return add(p, open, (vxs_expression){.kind = VXS_CAST, .type = type, .left = operand});
}

// Consumes at least one token, unless the next one ends the expression.
static vxs_expression *read_primary(parser *p)
{
    const vxs_token *first = p->at;
    vxs_expression made = {.token = first};
    if (vxs_is(first, "(") && begins_type(first + 1))
        return read_cast(p);
    if (first->span) {
        const bool is_group = vxs_is(first, "(");
        made.left = read_items(p, is_group ? COMMA : ASSIGNMENT);
        made.kind = is_group && made.left && !made.left->next_argument ? VXS_GROUP : VXS_OPAQUE;
    } else if (first->kind == VXS_TOKEN_NAME) {
        made.variable = p->at++->symbol->variable;
        made.kind = vxs_is(p->at, "(") ? VXS_CALL : VXS_NAME;
        made.left = made.kind == VXS_CALL ? read_items(p, ASSIGNMENT) : NULL;
    } else if (first != p->end && !vxs_is_any(first, ") ] }")) {
        made.kind = p->at++->kind == VXS_TOKEN_NUMBER ? VXS_NUMBER : VXS_OPAQUE;
    }
    return add(p, first, made);
}

static vxs_expression *read_postfixes(parser *p, const vxs_token *first, vxs_expression *operand)
{
    while (vxs_is_any(p->at, "[ ( . -> ++ --")) {
        vxs_expression made = {.token = p->at, .left = operand};
        if (p->at->span) {
            const bool is_index = vxs_is(p->at, "[");
            made.right = read_items(p, is_index ? COMMA : ASSIGNMENT);
            made.kind = is_index && made.right ? VXS_INDEX : VXS_OPAQUE;
            if (!is_index && operand->kind == VXS_INDEX) // A neighbour, as in f[i](1, 0, 0).
                made.type = operand->type;
        } else if (vxs_is_any(p->at++, "++ --")) {
            made.kind = VXS_UNARY;
        } else if (p->at->kind == VXS_TOKEN_NAME) {
            made.kind = VXS_MEMBER;
            made.token = p->at++;
        }
        operand = add(p, first, made);
    }
    return operand;
}

static vxs_expression *read_operand(parser *p)
{
    descend(p);
    const vxs_token *first = p->at;
    vxs_expression *operand;
    if (vxs_is_any(first, "+ - ! ~ * & ++ -- sizeof vec_step")) {
        p->at++;
        operand = read_operand(p);
        const vxs_expression_kind kind = first->kind == VXS_TOKEN_NAME ? VXS_OPAQUE : VXS_UNARY;
        operand = add(p, first, (vxs_expression){.kind = kind, .token = first, .left = operand});
    } else {
        operand = read_postfixes(p, first, read_primary(p));
    }
    p->depth--;
    return operand;
}

static int precedence_of(const vxs_token *token)
{
    const int binary = vxs_binary_precedence(token);
    return binary                               ? CONDITIONAL + binary
           : vxs_is(token, "?")                 ? CONDITIONAL
           : vxs_is_any(token, VXS_ASSIGNMENTS) ? ASSIGNMENT
           : vxs_is(token, ",")                 ? COMMA
                                                : NO_OPERATOR;
}

static vxs_expression *add_binary(parser *p, vxs_expression *left, const vxs_token *symbol,
                                  vxs_expression *right)
{
    return add(p, left->range.first,
               (vxs_expression){.kind = VXS_BINARY, .token = symbol, .left = left, .right = right});
}

static vxs_expression *read_expression(parser *p, int least_precedence)
{
    descend(p);
    vxs_expression *left = read_operand(p);
    for (int level; (level = precedence_of(p->at)) >= least_precedence;) {
        const vxs_token *symbol = p->at++;
        vxs_expression *right =
            read_expression(p, level == CONDITIONAL ? COMMA : level + (level != ASSIGNMENT));
        const vxs_token *colon = p->at;
        if (level == CONDITIONAL && accept(p, ":"))
            right = add_binary(p, right, colon, read_expression(p, CONDITIONAL));
        left = add_binary(p, left, symbol, right);
    }
    p->depth--;
    return left;
}

// Declarations and statements ---------------------------------------------------------------------

static vxs_variable *declare_helper(parser *p, vxs_variable found)
{
    vxs_variable *known = found.name->symbol->variable;
    found.is_function = true;
    if (!known || !known->is_function)
        known = declare(p, found);
    if (known->type.element != found.type.element ||
        known->type.components != found.type.components ||
        vxs_is_built_in_function(vxs_spelling(found.name)))
        known->type.element = VXS_ELEMENT_OTHER; // It is overloaded.
    return known;
}

static void read_declaration(parser *p)
{
    const bool is_typedef = vxs_is(p->at, "typedef");
    const vxs_type type = read_specifiers(p);
    do {
        const vxs_token *first = p->at;
        vxs_variable found = read_declarator(p, type);
        found.is_typedef = is_typedef;
        if (!found.name) {
            if (vxs_is(first - 1, ",") && first->kind == VXS_TOKEN_NUMBER) // "float a = 0,5".
                add_binary(p, add(p, first - 1, (vxs_expression){0}), first - 1, read_operand(p));
        } else if (vxs_is(p->at, "(")) {
            read_function(p, declare_helper(p, found));
        } else {
            vxs_expression made = {.kind = VXS_DECLARED, .variable = declare(p, found)};
            made.left = accept(p, "=") ? read_expression(p, ASSIGNMENT) : NULL;
            add(p, first, made);
        }
    } while (accept(p, ","));
}

static void read_statements(parser *p)
{
    const vxs_token *close = p->at + p->at->span;
    for (p->at++; p->at < close;)
        read_statement(p);
    move_to(p, close + 1);
}

// Reads one piece of a statement. "if (a) b; else c;" is five pieces, since only blocks and `for`
// have scopes, and nothing else about the structure matters here.
static void read_statement(parser *p)
{
    descend(p);
    const vxs_token *first = p->at;
    const vxs_variable *latest_outside = p->latest;
    if (vxs_is(first, "{")) {
        read_statements(p);
        leave_scope(p, latest_outside);
    } else if (vxs_is_any(first, "for if while switch") && vxs_is(first + 1, "(")) {
        p->at++;
        read_statements(p);
        for (bool goes_on = vxs_is(first, "for"); goes_on;) {
            const vxs_token *before = p->at;
            read_statement(p);
            goes_on = p->at > before && (!vxs_is_any(p->at - 1, "; }") || vxs_is(p->at, "else"));
        }
        leave_scope(p, latest_outside);
    } else if (first->kind == VXS_TOKEN_PRAGMA ||
               vxs_is_any(first, "; : else do return break continue goto case default")) {
        p->at++;
    } else if (begins_type(first) ||
               (first->kind == VXS_TOKEN_NAME && first[1].kind == VXS_TOKEN_NAME)) {
        read_declaration(p);
    } else {
        read_expression(p, COMMA);
    }
    p->depth--;
}

static vxs_variable *declare_helper_params(parser *p)
{
    const vxs_token *close = p->at + p->at->span;
    vxs_variable *first = NULL, **link = &first;
    while (p->at < close && ++p->at < close) {
        vxs_variable found = read_declarator(p, read_specifiers(p));
        found.is_array = false;
        *link = declare(p, found);
        link = &(*link)->next_param;
        while (p->at < close && !vxs_is(p->at, ","))
            p->at = vxs_skip(p->at);
    }
    return first;
}

static vxs_variable *declare_params(parser *p, const vxs_function *function)
{
    vxs_variable *first = NULL, **link = &first;
    for (size_t i = 0; i < function->param_count; i++) {
        const vxs_param *param = &function->params[i];
        vxs_type type = vxs_type_named(vxs_vector_name(param->type, param->components).text);
        type.space = param->form == VXS_FORM_TABLE ? VXS_SPACE_CONSTANT : VXS_SPACE_PRIVATE;
        const bool is_array = param->array_length > 0;
        type.indirections =
            is_array || param->form == VXS_FORM_TABLE || param->form == VXS_FORM_POINTER;
        if (function->unusable || param->form == VXS_FORM_IMAGE)
            type.element = VXS_ELEMENT_OTHER;
        *link = declare(p, (vxs_variable){.name = function->body->sources[i].name,
                                          .type = type,
                                          .is_array = is_array,
                                          .is_volume = param->form == VXS_FORM_FIELD});
        link = &(*link)->next_param;
    }
    return first;
}

// Starts at the '(' of the function's parameters.
static void read_function(parser *p, vxs_variable *function)
{
    const vxs_token *open = p->at, *body = vxs_skip_attributes(vxs_skip(open), p->end);
    const vxs_variable *latest_outside = p->latest;
    const bool was_in_function = p->in_function;
    p->in_function = true;
    vxs_variable *params =
        function->function ? declare_params(p, function->function) : declare_helper_params(p);
    move_to(p, body);
    if (vxs_is(p->at, "{") && !was_in_function) {
        function->params = params;
        function->definitions++;
        read_statements(p);
    }
    add(p, body,
        (vxs_expression){
            .kind = VXS_FUNCTION, .token = open, .variable = function, .params = params});
    p->in_function = was_in_function;
    leave_scope(p, latest_outside);
}

vxs_status vxs_read_expressions(const vxs_unit *unit, vxs_arena *arena, vxs_expression **out)
{
    const vxs_tokens *tokens = &unit->tokens;
    parser p = {.at = tokens->items,
                .end = tokens->items + tokens->count - 1,
                .arena = arena,
                .last_link = out};
    *out = NULL;
    const vxs_function *next = unit->functions, *end = next + unit->function_count;
    while (p.at < p.end) {
        const vxs_token *first = p.at;
        if (next < end && first >= next->body->first) {
            p.at = next->body->open_params;
            read_function(&p, declare(&p, (vxs_variable){.is_function = true, .function = next++}));
        } else if (first->kind == VXS_TOKEN_NAME) {
            read_declaration(&p);
        }
        if (p.at == first)
            move_to(&p, vxs_skip(first));
    }
    if (p.has_stopped)
        *out = NULL;
    return p.lacks_memory ? vxs_fail_memory() : VXS_OK;
}
