// A body's statements, as far as it takes to know where each ends. Faulty ones are the vendor's to
// report.
#pragma once

#include "lang/analyse/parsed.h"

typedef struct vxs_statement {
    const vxs_token *prefix; // Its labels, pragmas and attributes go from here up to `range`.
    vxs_token_range range;
    // What a block holds, or what a keyword governs. An `if` has every branch of its "else if"s.
    struct vxs_statement *inner, *next;
    bool has_hint; // A pragma or attribute of the author's, such as "#pragma unroll".
    bool has_label;
    bool is_entered; // A jump from outside can land within `range`.
} vxs_statement;

vxs_status vxs_read_statements(vxs_arena *arena, const vxs_token *open_body, vxs_statement **out);

// Has the vendor unroll each `for` around a token that `needs_constants`.
vxs_status vxs_mark_loops(vxs_unit *unit, const vxs_token *open_body);
