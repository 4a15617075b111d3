// Parses a body's statements just enough to know where each ends. The driver's compiler reports
// errors.
#pragma once

#include "lang/analyse/parsed.h"

typedef struct vxs_statement {
    const vxs_token *prefix; // Labels, pragmas and attributes lie between here and `range`.
    vxs_token_range range;
    // The statements in a block, or the body of a keyword. An `if` lists all its "else if"
    // branches.
    struct vxs_statement *inner, *next;
    bool has_hint; // A pragma or attribute of the author's, such as "#pragma unroll".
    bool has_label;
    bool is_entered; // A jump from outside can land within `range`.
} vxs_statement;

vxs_status vxs_read_statements(vxs_arena *arena, const vxs_token *open_body, vxs_statement **out);

// Puts "#pragma unroll" before each `for` that contains a token with `needs_constants`.
vxs_status vxs_mark_loops(vxs_unit *unit, const vxs_token *open_body);
