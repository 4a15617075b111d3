// Lays tokens out on the author's lines, and in the author's columns where there is room.
#pragma once

#include "lang/preprocess/token.h"

typedef struct vxs_token_writer {
    vxs_text *out;
    const char *file; // Of the current line; NULL in generated code.
    int line;
    size_t line_start;         // In `out`.
    const vxs_token *previous; // The last token written, or NULL if that was replaced text.
} vxs_token_writer;

// Begins with generated code.
vxs_token_writer vxs_token_writer_start(vxs_text *out);

void vxs_write_token(vxs_token_writer *writer, const vxs_token *token);

// Writes `text` in the place of `token`. More may be appended to `out`, without line breaks.
void vxs_write_at(vxs_token_writer *writer, const vxs_token *token, const char *text);

// Writes a directive on a line of its own, which gets the line number of `token`.
void vxs_write_directive(vxs_token_writer *writer, const vxs_token *token, const char *text);

// Starts a line of generated code; whole lines may then be appended to `out`.
void vxs_write_generated(vxs_token_writer *writer);
