// Follows the values of integer variables and tables through a stencil's body, so that unrolling a
// loop makes its offsets and components constant.
#pragma once

#include "lang/analyse/expression.h"
#include "lang/preprocess/constant.h"

enum {
    VXS_MAX_TABLE_ENTRIES = 4096,
    VXS_MAX_UNROLLING_WORK = 1 << 20, // Tokens and entries that one file may copy or evaluate.
};

// What the parsed expressions say about one token.
typedef struct vxs_note {
    vxs_variable *variable; // The integer, or array of anything, that a name means.
    // The largest that begins here; for a binary operator, its own.
    const vxs_expression *expression;
    bool is_assigned; // The token is a name that is assigned to here.
} vxs_note;

typedef struct vxs_values {
    vxs_unit *unit;
    vxs_arena *arena;
    vxs_note *notes; // One for each token.
    size_t work;
} vxs_values;

static inline vxs_note *vxs_note_of(const vxs_values *values, const vxs_token *token)
{
    return &values->notes[token - values->unit->tokens.items];
}

static inline bool vxs_is_exhausted(const vxs_values *values)
{
    return values->work > VXS_MAX_UNROLLING_WORK;
}

// Fills in the notes, and finds the values at file scope. It allocates in `arena`.
vxs_status vxs_values_start(vxs_values *values, vxs_unit *unit, vxs_arena *arena,
                            const vxs_expression *first);

// Sets `is_index` for the variables that choose a component of an array volume, or an offset from a
// table. Returns whether the stencil needs unrolling.
bool vxs_find_indices(vxs_values *values, const vxs_function *stencil);

// The constant that a token means now, or NULL.
const vxs_named_value *vxs_value_at(const vxs_values *values, const vxs_token *token);

// Evaluates with the variables' present values. False if that gives no constant.
bool vxs_evaluate_now(vxs_values *values, vxs_token_range range, vxs_constant *out);

// Whether a condition is certain to equal `truth`. "i < 3 && u > 0" is certainly false if i is 3.
bool vxs_is_certainly(vxs_values *values, const vxs_expression *condition, bool truth);

// Gives the variable its initializer's value, if that is constant and the variable never changes.
vxs_status vxs_follow_declaration(vxs_values *values, const vxs_expression *declaration);

// Follows "int i = 0", "i += 2" or "i++". Leaves `counter` without a value for anything else.
vxs_status vxs_follow_count(vxs_values *values, vxs_variable *counter,
                            const vxs_expression *change);

// Sets the `unrolled` tokens of a stencil's body, if it has array volumes or takes offsets from
// tables. Their `named` values are in the arena.
vxs_status vxs_unroll(vxs_values *values, const vxs_function *stencil, vxs_function_body *body);

// Puts "#pragma unroll" before loops over a helper's array parameters, which may be array volumes.
vxs_status vxs_mark_helper_loops(vxs_unit *unit, const vxs_expression *first);
