// What the files of lib/lang share about a unit: its tokens, and how each is to be rewritten.
//
// The analysis never changes the list of tokens. It attaches an *edit* to each token, and emit.c
// applies the edits when it writes OpenCL C.
#pragma once

#include "lang/analyse/unit.h"
#include "lang/preprocess/token.h"

enum {
    VXS_MAX_FUNCTIONS = 1024,
    VXS_MAX_TAPS = 1024, // For one volume. Further constant offsets are read from memory.
    VXS_MAX_UNROLLED_TOKENS = 1 << 16, // A loop that would need more stays a loop.
};

// The two texts of emit.h: the whole file, which checks it, and one stencil's program.
typedef enum vxs_target { VXS_FOR_UNIT, VXS_FOR_STENCIL } vxs_target;

typedef enum vxs_side { VXS_BEFORE, VXS_AFTER } vxs_side;

// Text to write before or after a token. It is a list, since joining the pieces as they come would
// take quadratic time and memory.
typedef struct vxs_insertion {
    struct vxs_insertion *next;
    const char *text;
    vxs_rewriting when;
} vxs_insertion;

// In an edit for a stencil's text, this marks the number of a parameter or plane that follows it.
// emit.c translates that number when the stencil is a member of a compound.
#define VXS_NUMBERED "\1"

typedef struct vxs_edit {
    const char *text[2];  // For each target: NULL keeps the token, and "" drops it.
    bool unroll;          // A `for` that gets "#pragma unroll" in a stencil's text.
    bool needs_constants; // It indexes an array that stays in registers only if loops unroll.
    bool is_dead;         // In an unrolled body: it cannot be reached.
    bool is_split;        // An operator that VXS_IF_SPLIT replaces with its insertions.
    vxs_insertion *before, *after, *last_after; // Two lists, in the order of writing.
} vxs_edit;

typedef struct vxs_param_source {
    const vxs_token *name;
    bool is_const;
    vxs_param *planes;
} vxs_param_source;

typedef struct vxs_function_body {
    const vxs_token *first, *name, *open_params, *open_body, *end;
    vxs_param *params;
    vxs_param_source *sources;
    bool uses_pos, uses_size, returns, has_arrays;
    vxs_tokens unrolled; // Empty unless vxs_unroll() has copied the body.
    bool has_long_loop;  // Some loop was too long to unroll.
} vxs_function_body;

struct vxs_unit {
    vxs_symbols symbols;
    vxs_tokens tokens; // The last is a VXS_TOKEN_END.
    vxs_function *functions;
    vxs_function_body *bodies;
    size_t function_count;
    struct vxs_compound *compounds;
    vxs_warning *warnings;
    vxs_pragma_info *pragmas;
    size_t pragma_count;
    bool fast_math;
};

// The tokens of a stencil's body from the '{' on: the unrolled copy, if there is one.
static inline vxs_token_range vxs_final_body(const vxs_function_body *body)
{
    return body->unrolled.count ? vxs_tokens_range(&body->unrolled)
                                : (vxs_token_range){body->open_body, body->end};
}

vxs_status vxs_replace(vxs_unit *unit, vxs_target target, const vxs_token *token,
                       const char *format, ...) VXS_PRINTF(4, 5);
void vxs_drop(vxs_target target, vxs_token_range range);

// The new text goes outside the token's earlier insertions, since operands are rewritten first.
vxs_status vxs_insert(vxs_unit *unit, vxs_rewriting when, vxs_side side, const vxs_token *token,
                      const char *format, ...) VXS_PRINTF(5, 6);

// Adds a warning to the unit, unless that line already has one with this `format`.
vxs_status vxs_warn_at(vxs_unit *unit, const vxs_token *where, const char *format, ...)
    VXS_PRINTF(3, 4);

// Whether a name follows `.` or `->`, and so belongs to a struct or a vector.
static inline bool vxs_is_member(const vxs_token *name)
{
    return vxs_is(name - 1, ".") || vxs_is(name - 1, "->");
}

// Whether a comma stands between digits, as in "0,5".
bool vxs_is_decimal_comma(const vxs_token *comma);

// The index of the parameter of this name, or -1.
int vxs_find_param(const vxs_function *function, const vxs_token *name);

// The index of the volume that a name in the stencil's body means, or -1.
int vxs_find_volume(const vxs_function *stencil, const vxs_token *name);

bool vxs_is_contraction_pragma(const vxs_token *token);

// Refuses a vxs_ name, and a call of a volume, stencil or kernel. Callers first handle the uses
// that are valid in their context.
vxs_status vxs_check_name(const vxs_token *name, bool in_brackets);

// Notes a use of vxs_pos, vxs_size or vxs_step. False for any other token.
bool vxs_note_geometry(vxs_function *function, vxs_function_body *body, const vxs_token *name);

// Lists the `#pragma voxslab` lines, and drops them from the text that the driver gets.
vxs_status vxs_read_pragmas(vxs_unit *unit);

// These fill in a function whose body has `first`, `name` and `open_params`.
vxs_status vxs_read_stencil_signature(vxs_unit *unit, vxs_function *stencil,
                                      vxs_function_body *body);
vxs_status vxs_read_kernel_signature(vxs_unit *unit, vxs_function *kernel, vxs_function_body *body);

// Gives array volumes their planes. Call it after the constants are found, as a length may name
// one.
vxs_status vxs_read_array_lengths(vxs_unit *unit, const vxs_function *stencil,
                                  vxs_function_body *body);

// These need every signature of the file.
vxs_status vxs_read_stencil_body(vxs_unit *unit, vxs_function *stencil, vxs_function_body *body);
vxs_status vxs_read_kernel_body(vxs_unit *unit, vxs_function *kernel, vxs_function_body *body);

// These set each token's `named`. The first takes the tokens between two functions. Call both in
// the file's order.
vxs_status vxs_find_file_constants(vxs_unit *unit, const vxs_token *first, const vxs_token *end);
vxs_status vxs_find_stencil_constants(vxs_unit *unit, const vxs_function *stencil);

// Refuses the `constant` and `local` variables that only a plain kernel's body may declare.
vxs_status vxs_check_variables(const vxs_token *open_body);

// Refuses recursion, undefined helpers and a stencil that reaches a work-item function. Sets each
// stencil's `extra_operations`, `may_not_repeat`, `prints`, `indexes` and `branches`.
vxs_status vxs_check_calls(vxs_unit *unit);

// The first `for` whose length may depend on voxels' values, or NULL. `function` is NULL for a
// helper, any of whose parameters may hold such a value.
const vxs_token *vxs_find_open_for(const vxs_function *function, const vxs_token *open_params,
                                   const vxs_token *open_body);

// The first token at which the body may index memory by a voxel's value or position, or NULL. Call
// vxs_find_open_for() on that body first.
const vxs_token *vxs_find_open_index(const vxs_token *open_body);

// Chooses between taps and memory for each read in the final body, and so finds the reach.
vxs_status vxs_plan_reads(vxs_unit *unit, vxs_function *stencil, vxs_function_body *body);
