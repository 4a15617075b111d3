// Cuts text into C's preprocessing tokens.
#pragma once

#include "lang/preprocess/token.h"

// Appends the tokens of `text`, which begins at `line` of `file`, and then a VXS_TOKEN_END.
// Every token keeps the pointer `file`.
vxs_status vxs_lex(vxs_symbols *symbols, const char *file, int line, const char *text,
                   size_t length, vxs_tokens *out);

// Refuses a name or number that is not UTF-8, or that holds a typographic minus, quote or the like.
vxs_status vxs_check_characters(const vxs_token *token);

// Appends the bytes that the inside of a string or character literal stands for.
void vxs_unescape(const char *text, size_t length, vxs_text *out);

// Appends `text` as a string literal in plain ASCII.
void vxs_quote(const char *text, vxs_text *out);

// 0 to 15, or 16 for a character that is not a digit.
unsigned vxs_digit_value(int character);
