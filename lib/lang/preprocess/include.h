// The stack of files that are being read.
#pragma once

#include "lang/preprocess/environment.h"
#include "lang/preprocess/token.h"

enum { VXS_MAX_INCLUDES = 4096, VXS_MAX_PATH_BYTES = 4096 };

typedef struct vxs_open_file {
    const char *path;
    vxs_symbol *identity; // The normalised path, for #pragma once and cycles.
    vxs_tokens tokens;
    size_t next;
    const char *shown_path; // #line sets this and `line_shift`.
    int line_shift;
    size_t outer_conditions; // The #ifs that were open when the file began.
} vxs_open_file;

typedef struct vxs_file_stack {
    const vxs_lang_environment *environment;
    vxs_symbols *symbols;
    vxs_open_file files[VXS_MAX_INCLUDE_DEPTH + 1];
    size_t depth, bytes, includes;
} vxs_file_stack;

vxs_status vxs_files_open(vxs_file_stack *stack, const char *path, const char *text, size_t length);

// Opens the file that a string literal names, unless #pragma once has been seen in it.
vxs_status vxs_files_include(vxs_file_stack *stack, const vxs_token *name);

void vxs_files_close(vxs_file_stack *stack);
