// Parses a file's declarations and expressions, and gives them types where those are certain.
// Finding errors is left to the driver's compiler, so whatever is not understood here is skipped.
#pragma once

#include "lang/analyse/parsed.h"
#include "lang/preprocess/type.h"

// Anything that is declared: a variable, a parameter, a function or a typedef.
typedef struct vxs_variable {
    const vxs_token *name;        // NULL for a prototype's parameter without one.
    vxs_type type;                // For a function, the type of its result.
    struct vxs_variable *earlier; // The previous declaration that is still in scope.
    struct vxs_variable *hidden;  // What the name meant before.
    bool is_local, is_array, is_typedef, is_function, is_volume;

    // Functions.
    const vxs_function *function;             // NULL for a helper.
    struct vxs_variable *params, *next_param; // Of its latest definition.
    size_t definitions;

    // For warnings.c.
    const vxs_token *first_assignment;
    bool is_used; // Other than by assigning to it.

    // For table_checks.c.
    bool may_change_unseen;
    size_t unseen_uses;

    // For channels.c.
    bool splits_channels; // A function that does all its arithmetic one channel at a time.

    // For values.c.
    const struct vxs_named_value *value; // At the token being unrolled; NULL if unknown.
    bool is_assigned, is_exposed; // It is assigned by name; it could be changed through a pointer.
    bool is_from_table, is_index;
} vxs_variable;

typedef enum vxs_expression_kind {
    VXS_OPAQUE,   // A string, a list of values, sizeof, or what was not understood.
    VXS_NUMBER,   // `token`
    VXS_NAME,     // `token`, which means `variable` if that is declared
    VXS_GROUP,    // (`left`)
    VXS_CAST,     // (`type`)`left`
    VXS_UNARY,    // `token` `left`, or `left` `token`
    VXS_BINARY,   // `left` `token` `right`. "c ? a : b" is c ? (a : b).
    VXS_INDEX,    // `left`[`right`]
    VXS_MEMBER,   // `left`.`token`
    VXS_CALL,     // `token`(`left`, its `next_argument`, ...), which calls `variable` if declared
    VXS_DECLARED, // `variable` = `left`, which may be NULL
    VXS_FUNCTION, // The function `variable`, whose parameters open at `token`. `range` is any body.
} vxs_expression_kind;

typedef struct vxs_expression {
    struct vxs_expression *next; // The next in the file. Operands come before their operator.
    vxs_expression_kind kind;
    const vxs_token *token;
    vxs_token_range range;
    vxs_type type;
    vxs_variable *variable;
    vxs_variable *params; // Of a VXS_FUNCTION, as declared there.
    struct vxs_expression *left, *right, *next_argument, *parent;

    // For warnings.c.
    bool is_constant;
    const vxs_token *double_literal; // The literal without `f` that makes it a double.

    // For table_checks.c.
    const vxs_variable *origin; // The pointer from which this pointer is derived.
} vxs_expression;

// Sets `*out` to the first expression, or to NULL if there is none or the file nests too deeply.
// The expressions are allocated in `arena`, as is what each symbol's `variable` then points to.
vxs_status vxs_read_expressions(const vxs_unit *unit, vxs_arena *arena, vxs_expression **out);

// The type of an expression whose operands already have theirs. The caller sets a cast's type.
vxs_type vxs_expression_type(const vxs_expression *expression);

// Whether it is a known scalar or vector.
static inline bool vxs_is_arithmetic(vxs_type type)
{
    return type.element != VXS_ELEMENT_NONE && type.element <= VXS_ELEMENT_DOUBLE &&
           type.indirections == 0;
}

// The whole lvalue that starts with `name`: its brackets, indices and members, as in (a)[i].x.
static inline const vxs_expression *vxs_place_of(const vxs_expression *name)
{
    const vxs_expression *place = name;
    for (const vxs_expression *user;
         (user = place->parent) && user->left == place &&
         (user->kind == VXS_GROUP || user->kind == VXS_INDEX || user->kind == VXS_MEMBER);)
        place = user;
    return place;
}

static inline bool vxs_is_assignment(const vxs_expression *e)
{
    return (e->kind == VXS_UNARY || e->kind == VXS_BINARY) &&
           vxs_is_any(e->token, VXS_ASSIGNMENTS " ++ --");
}

static inline bool vxs_is_assigned(const vxs_expression *place)
{
    return place->parent && place->parent->left == place && vxs_is_assignment(place->parent);
}

// Adds warnings for code that is valid, or nearly so, but is hardly what the author meant.
vxs_status vxs_find_warnings(vxs_unit *unit, vxs_expression *first, bool has_fp64);

// Rewrites simple positions of vxs_at() one axis at a time; see positions.c.
vxs_status vxs_split_positions(vxs_unit *unit, const vxs_expression *first);

// Fills in the edits that split arithmetic on vectors, and finds the stencils that can use them.
vxs_status vxs_split_channels(vxs_unit *unit, const vxs_expression *first);

// Fills in the edits that make a checked run test each read of a table.
vxs_status vxs_add_table_checks(vxs_unit *unit, vxs_expression *first);
