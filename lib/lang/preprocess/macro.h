// Defines and expands macros as C99 does.
#pragma once

#include "lang/preprocess/token.h"
#include "support/log.h"

enum {
    VXS_MAX_MACRO_PARAMS = 256,
    // The most tokens that one file's macros may copy. A long token counts once for every 8 bytes.
    VXS_MAX_EXPANSION = 1 << 22,
};

typedef struct vxs_macro_part {
    vxs_token token;
    size_t parameter; // From 1; 0 for any other token.
} vxs_macro_part;

typedef struct vxs_macro {
    const vxs_macro_part *body;
    size_t length, param_count;
    bool takes_arguments, is_variadic;
    bool is_standard; // OpenCL C defines it. The file may redefine it without a warning.
    bool is_active;   // Its expansion is being read.
} vxs_macro;

// Tokens that are read before the rest of the file.
typedef struct vxs_pending {
    vxs_tokens tokens;
    size_t next;
    vxs_macro *macro; // Whose expansion this is, or NULL.
    bool is_fence;    // Reading stops at its end, and does not go on with the rest.
} vxs_pending;

typedef struct vxs_expander {
    vxs_symbols *symbols;
    const vxs_logger *logger;
    vxs_status (*read_source)(void *source, vxs_token *out);
    void *source;
    vxs_pending pending[VXS_MAX_NESTING];
    size_t depth, work;
    bool in_condition; // In #if, where `defined` is an operator.
} vxs_expander;

// `directive` is the word "define", and `line` is the rest of the line.
vxs_status vxs_macro_define(vxs_expander *expander, const vxs_token *directive,
                            vxs_token_range line, bool is_standard);

// The next token of the source, with all macros expanded.
vxs_status vxs_expand_next(vxs_expander *expander, vxs_token *out);

// Appends the expansion of `range` on its own.
vxs_status vxs_expand_range(vxs_expander *expander, vxs_token_range range, vxs_tokens *out);

void vxs_expander_free(vxs_expander *expander);

// Appends the tokens' spellings, with one space where there was any.
void vxs_spell(vxs_token_range range, vxs_text *out);
