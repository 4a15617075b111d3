// Builds a file's call graph, to find recursion and what each stencil reaches.
#include "lang/analyse/parsed.h"
#include "lang/preprocess/type.h"
#include "lang/preprocess/words.h"
#include "support/checked.h"

enum { MAX_NAMED_IN_CYCLE = 8 };

// What a function does, itself or through the helpers that it calls.
typedef enum effect {
    SEES_SCHEDULE,
    MAY_NOT_REPEAT,
    PRINTS,
    BRANCHES,
    INDEXES,
    EFFECT_COUNT
} effect;

typedef struct call {
    const vxs_token *name;
    struct vxs_callable *caller, *callee;
    struct call *next_made, *next_received;
} call;

// A stencil, a kernel, or all helpers of one name.
typedef struct vxs_callable {
    struct vxs_callable *next;
    const vxs_token *name;
    call *made, *received;
    const vxs_token *causes[EFFECT_COUNT]; // The token that causes the effect, or NULL.
    uint64_t operations; // See `extra_operations` in unit.h. Includes its callees' once visited.
    size_t definitions;
    bool is_overloaded;

    // The graph searches link their stacks through this, so that a long chain of calls cannot
    // overflow the C stack.
    struct vxs_callable *below;
    const call *following; // The call that the search is following, while it is on the path.
    bool was_visited;
} callable;

typedef struct definition {
    struct definition *next;
    callable *owner;
    const vxs_token *open_params, *open_body;
    const vxs_function *function; // NULL for a helper.
} definition;

typedef struct graph {
    vxs_unit *unit;
    callable *callables;
    definition *definitions, **last_link; // In the file's order.
} graph;

static vxs_status add_callable(graph *g, const vxs_token *name, callable **out)
{
    *out = vxs_arena_take(&g->unit->symbols.arena, 1, sizeof **out);
    if (!*out)
        return vxs_fail_memory();
    **out = (callable){.next = g->callables, .name = name};
    g->callables = *out;
    return VXS_OK;
}

static vxs_status declare_helper(graph *g, const vxs_token *name)
{
    return name->symbol->helper ? VXS_OK : add_callable(g, name, &name->symbol->helper);
}

static vxs_status add_definition(graph *g, definition found)
{
    definition *added = vxs_arena_take(&g->unit->symbols.arena, 1, sizeof *added);
    if (!added)
        return vxs_fail_memory();
    *added = found;
    *g->last_link = added;
    g->last_link = &added->next;
    found.owner->definitions++;
    return VXS_OK;
}

// The '(' of "name(" or "(name)(", or NULL.
static const vxs_token *find_arguments(const graph *g, const vxs_token *name)
{
    if (name->kind != VXS_TOKEN_NAME)
        return NULL;
    const vxs_token *start = g->unit->tokens.items, *before = name, *after = name + 1;
    for (; before > start && vxs_is(before - 1, "(") && vxs_is(after, ")"); after++)
        before--;
    if (before != name && before > start && vxs_is_any(before - 1, "if for while switch"))
        return NULL;
    return vxs_is(after, "(") ? after : NULL;
}

// Moves `*at` past the next function declarator and returns its name, or returns NULL.
static const vxs_token *next_declarator(const graph *g, const vxs_token **at, const vxs_token *end)
{
    while ((*at = vxs_skip_attributes(*at, end)) < end && !vxs_is_any(*at, "= typedef")) {
        const vxs_token *name = *at, *open = find_arguments(g, name);
        // No function returns a function or an array, so the `real` of "real (f)(int)" is a type.
        if (open && !vxs_is_keyword(vxs_spelling(name)) && !vxs_is_any(vxs_skip(open), "( [")) {
            *at = vxs_skip(open);
            return name;
        }
        *at = vxs_is(name, "[") ? vxs_skip(name) : name + 1;
    }
    return NULL;
}

// `end` is the ';' or '{' that follows a declaration at file scope.
static vxs_status note_declaration(graph *g, const vxs_token *first, const vxs_token *end)
{
    bool is_overloaded = false;
    for (const vxs_token *at = first; at < end; at++)
        is_overloaded |= vxs_is_any(at, "overloadable __overloadable__");
    for (const vxs_token *name; (name = next_declarator(g, &first, end));) {
        VXS_TRY(declare_helper(g, name));
        callable *helper = name->symbol->helper;
        helper->is_overloaded |= is_overloaded;
        if (vxs_is(end, "{"))
            return add_definition(g, (definition){.owner = helper,
                                                  .open_params = find_arguments(g, name),
                                                  .open_body = end});
    }
    return VXS_OK;
}

static vxs_status find_helpers(graph *g, const vxs_token *first, const vxs_token *end)
{
    for (const vxs_token *at = first; at < end; at = vxs_skip(at)) {
        if (vxs_is_any(at, "; {")) {
            VXS_TRY(note_declaration(g, first, at));
            first = vxs_skip(at);
        }
    }
    return VXS_OK;
}

static vxs_status find_definitions(graph *g)
{
    const vxs_tokens *tokens = &g->unit->tokens;
    const vxs_token *at = tokens->items;
    for (size_t i = 0; i < g->unit->function_count; i++) {
        const vxs_function_body *body = &g->unit->bodies[i];
        VXS_TRY(find_helpers(g, at, body->first));
        definition found = {.open_params = body->open_params,
                            .open_body = body->open_body,
                            .function = &g->unit->functions[i]};
        VXS_TRY(add_callable(g, body->name, &found.owner));
        VXS_TRY(add_definition(g, found));
        at = body->end;
    }
    return find_helpers(g, at, tokens->items + tokens->count - 1);
}

// Tells a prototype inside a body from a call.
static bool follows_type(const vxs_token *name)
{
    const vxs_token *type = name - 1;
    if (type->symbol->alias)
        return true;
    while (vxs_is(type, "*"))
        type--;
    return vxs_is(type, "void") || vxs_type_named(vxs_spelling(type)).element != VXS_ELEMENT_NONE;
}

static void note_effect(callable *owner, effect kind, const vxs_token *word)
{
    if (!owner->causes[kind])
        owner->causes[kind] = word;
}

static vxs_status note_call(graph *g, callable *caller, const vxs_token *name)
{
    callable *callee = name->symbol->helper;
    if (!callee || !callee->definitions || callee->is_overloaded) {
        if (vxs_is_schedule_function(vxs_spelling(name)))
            note_effect(caller, SEES_SCHEDULE, name);
        if (vxs_is(name, "printf"))
            note_effect(caller, PRINTS, name);
    }
    if (!callee)
        return VXS_OK;
    if (!callee->definitions && !vxs_is_built_in_function(vxs_spelling(name)))
        return vxs_fail_at(name,
                           "'%s' is declared at %s:%d but never defined; each file is its own "
                           "program, so define it here or #include its definition",
                           vxs_spelling(name), callee->name->file, callee->name->line);
    call *added = vxs_arena_take(&g->unit->symbols.arena, 1, sizeof *added);
    if (!added)
        return vxs_fail_memory();
    *added = (call){name, caller, callee, caller->made, callee->received};
    caller->made = callee->received = added;
    return VXS_OK;
}

// A rough cost of one token, in additions.
static uint32_t operations_of(const vxs_token *at, bool is_in_helper)
{
    enum { DIVISION = 8, TRANSCENDENTAL = 16, DRAW = 80 };
    const bool is_called = at->kind == VXS_TOKEN_NAME && vxs_is(at + 1, "(");
    if (vxs_is_any(at, "/ /="))
        return at[-1].kind == VXS_TOKEN_NUMBER ? 0 : DIVISION; // Like 1.0f / h, it is done once.
    if (is_called && vxs_is_any(at, "sqrt rsqrt length distance normalize hypot fmod"))
        return DIVISION;
    if (is_called && vxs_is_any(at, "exp exp2 expm1 log log2 log10 log1p pow powr sin cos tan tanh "
                                    "asin acos atan atan2 erf cbrt"))
        return TRANSCENDENTAL;
    if (vxs_is_any(at, "vxs_random vxs_normal"))
        return DRAW;
    return is_in_helper && (is_called || vxs_is_any(at, "+ - * += -= *= ?"));
}

static vxs_status find_calls(graph *g, const definition *d)
{
    note_effect(d->owner, MAY_NOT_REPEAT,
                vxs_find_open_for(d->function, d->open_params, d->open_body));
    note_effect(d->owner, INDEXES, vxs_find_open_index(d->open_body));
    for (const vxs_token *at = d->open_body + 1; at < vxs_skip(d->open_body); at++) {
        d->owner->operations += operations_of(at, !d->function);
        if (vxs_is_any(at, "while do goto"))
            note_effect(d->owner, MAY_NOT_REPEAT, at);
        if (vxs_is_any(at, "if switch"))
            note_effect(d->owner, BRANCHES, at);
        if (!find_arguments(g, at) || vxs_is_member(at) ||
            (d->function && vxs_find_param(d->function, at) >= 0))
            continue;
        VXS_TRY(follows_type(at) ? declare_helper(g, at) : note_call(g, d->owner, at));
    }
    return VXS_OK;
}

static vxs_status fail_cycle(const call *closing)
{
    vxs_text cycle = {0};
    const callable *member = closing->callee;
    int count = 0;
    do {
        if (count <= MAX_NAMED_IN_CYCLE)
            vxs_text_format(&cycle, "%s -> ",
                            count++ < MAX_NAMED_IN_CYCLE ? vxs_spelling(member->name) : "...");
        member = member->following->callee;
    } while (member != closing->callee);
    vxs_error_at(closing->name, "OpenCL C has no recursion (%s%s); write it as a loop",
                 vxs_text_string(&cycle), vxs_spelling(member->name));
    vxs_text_free(&cycle);
    return VXS_ERR_COMPILE;
}

// Whether the name is overloaded, so that only the driver's compiler knows which function is
// called.
static bool is_ambiguous(const callable *helper)
{
    return helper->is_overloaded &&
           (helper->definitions > 1 || vxs_is_built_in_function(vxs_spelling(helper->name)));
}

static vxs_status refuse_cycles_from(callable *top)
{
    top->was_visited = true;
    top->below = NULL;
    while (top) {
        top->following = top->following ? top->following->next_made : top->made;
        if (!top->following) {
            for (const call *c = top->made; c; c = c->next_made)
                top->operations = vxs_add(top->operations, c->callee->operations);
            top = top->below;
            continue;
        }
        callable *callee = top->following->callee;
        if (is_ambiguous(callee))
            continue;
        if (callee->following)
            return fail_cycle(top->following);
        if (!callee->was_visited) {
            callee->was_visited = true;
            callee->below = top;
            top = callee;
        }
    }
    return VXS_OK;
}

static void spread_to_callers(const graph *g, effect kind)
{
    callable *top = NULL;
    for (callable *c = g->callables; c; c = c->next) {
        if (c->causes[kind]) {
            c->below = top;
            top = c;
        }
    }
    while (top) {
        const callable *callee = top;
        top = top->below;
        for (const call *c = callee->received; c; c = c->next_received) {
            if (!c->caller->causes[kind]) {
                c->caller->causes[kind] = callee->causes[kind];
                c->caller->below = top;
                top = c->caller;
            }
        }
    }
}

static vxs_status settle_stencil(vxs_function *stencil, const callable *node)
{
    const vxs_token *word = node->causes[SEES_SCHEDULE];
    if (word)
        return vxs_fail_at(word,
                           "stencil '%s' and its helpers cannot use %s, since work-items are not "
                           "voxels and differ between schedules; use vxs_pos and vxs_size, or "
                           "write a plain kernel",
                           stencil->name, vxs_spelling(word));
    stencil->extra_operations = (uint32_t)vxs_min(node->operations, UINT16_MAX);
    stencil->prints = node->causes[PRINTS] != NULL;
    stencil->indexes = node->causes[INDEXES] != NULL;
    stencil->branches = stencil->indexes || node->causes[BRANCHES];
    stencil->may_not_repeat = stencil->prints || node->causes[MAY_NOT_REPEAT];
    return VXS_OK;
}

vxs_status vxs_check_calls(vxs_unit *unit)
{
    graph g = {.unit = unit, .last_link = &g.definitions};
    VXS_TRY(find_definitions(&g));
    for (const definition *d = g.definitions; d; d = d->next) {
        if (!d->function || d->function->is_stencil)
            VXS_TRY(vxs_check_variables(d->open_body));
        VXS_TRY(find_calls(&g, d));
    }
    for (const definition *d = g.definitions; d; d = d->next) {
        if (!d->owner->was_visited)
            VXS_TRY(refuse_cycles_from(d->owner));
    }
    for (effect kind = 0; kind < EFFECT_COUNT; kind++)
        spread_to_callers(&g, kind);
    for (const definition *d = g.definitions; d; d = d->next) {
        if (d->function && d->function->is_stencil)
            VXS_TRY(settle_stencil(&unit->functions[d->function - unit->functions], d->owner));
    }
    return VXS_OK;
}
