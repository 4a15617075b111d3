// Tokens, lists of them, and the table that holds each spelling once.
#pragma once

#include <string.h>

#include "support/arena.h"
#include "support/text.h"

enum { VXS_MAX_NESTING = 256 }; // Of brackets, statements, #ifs and macro calls.

// An interned spelling, and what each stage of reading has learnt about it.
typedef struct vxs_symbol {
    struct vxs_symbol *next;
    struct vxs_macro *macro;
    const struct vxs_type *alias; // What a typedef at file scope stands for.
    struct vxs_callable *helper;  // The function of this name, if it is not a stencil or kernel.
    struct vxs_meaning *in_file, *in_stencil; // For named.c: its declaration in each scope.
    struct vxs_variable *variable; // For expression.c: the declaration that is now in scope.
    // For counted.c: the latest body in which it may hold a voxel's value.
    const struct vxs_token *varies_in;
    bool at_file_scope;  // It occurs outside all brackets, stencils and kernels.
    bool names_volume;   // Some stencil has a volume of this name.
    bool names_function; // A stencil or a kernel.
    bool included_once;  // It is the path of a file that has #pragma once.
    bool was_read;       // It is the path of a file that has been read.
    size_t parameter;    // While a #define is read: its position among the parameters, from 1.
    size_t length;
    char text[];
} vxs_symbol;

typedef struct vxs_symbols {
    vxs_arena arena;
    vxs_symbol **buckets;
    size_t bucket_count, count;
} vxs_symbols;

vxs_status vxs_intern(vxs_symbols *symbols, const char *text, size_t length, vxs_symbol **out);
// Interns `text` and frees it. Fails if building `text` ran out of memory.
vxs_status vxs_intern_text(vxs_symbols *symbols, vxs_text *text, vxs_symbol **out);
// The formatted text, which lives as long as `symbols`. NULL if memory runs out.
const char *vxs_intern_vformat(vxs_symbols *symbols, const char *format, va_list args)
    VXS_PRINTF(2, 0);
void vxs_symbols_free(vxs_symbols *symbols);

typedef enum vxs_token_kind {
    VXS_TOKEN_END,
    VXS_TOKEN_NAME,
    VXS_TOKEN_NUMBER,
    VXS_TOKEN_CHARACTER,
    VXS_TOKEN_STRING,
    VXS_TOKEN_PUNCTUATOR,
    VXS_TOKEN_PRAGMA, // A whole "#pragma ..." line.
    VXS_TOKEN_STRAY,  // An invalid character. It is an error unless #if skips it.
} vxs_token_kind;

typedef struct vxs_token {
    vxs_symbol *symbol;                  // NULL at the end.
    const struct vxs_named_value *named; // The constant that this name provably means here.
    struct vxs_edit *edit;               // How it is to be rewritten, once the file is parsed.
    const char *file;
    int line;
    int column;    // From 1; 0 for what came out of a macro.
    uint32_t span; // For an opening bracket, the distance to its partner; else 0.
    uint8_t kind;
    bool starts_line, follows_space;
    bool frozen; // It was met inside its own macro, and never expands.
} vxs_token;

typedef struct vxs_tokens {
    vxs_token *items;
    size_t count, capacity;
} vxs_tokens;

vxs_status vxs_tokens_add(vxs_tokens *tokens, const vxs_token *token);
void vxs_tokens_free(vxs_tokens *tokens);

// From `first` up to, but not including, `end`.
typedef struct vxs_token_range {
    const vxs_token *first, *end;
} vxs_token_range;

static inline vxs_token_range vxs_tokens_range(const vxs_tokens *tokens)
{
    return (vxs_token_range){tokens->items,
                             tokens->count ? tokens->items + tokens->count : tokens->items};
}

static inline const char *vxs_spelling(const vxs_token *token)
{
    return token->symbol ? token->symbol->text : "";
}

static inline bool vxs_is(const vxs_token *token, const char *text)
{
    const char *spelling = vxs_spelling(token);
    return spelling[0] == text[0] && strcmp(spelling, text) == 0;
}

// Whether `word` is in a list separated by single spaces.
bool vxs_is_listed(const char *word, const char *list);

static inline bool vxs_is_any(const vxs_token *token, const char *list)
{
    return vxs_is_listed(vxs_spelling(token), list);
}

// The assignment operators, as a list for vxs_is_any().
#define VXS_ASSIGNMENTS "= += -= *= /= %= &= |= ^= <<= >>="

// C's precedence of a binary operator, from 1 for `||` up to `*`. 0 for any other token, which
// includes commas, assignments and `?`.
int vxs_binary_precedence(const vxs_token *token);

// Sets every `span`, or names the bracket that has no partner.
vxs_status vxs_pair_brackets(vxs_tokens *tokens);

// The next token, or the one after a whole bracketed group.
static inline const vxs_token *vxs_skip(const vxs_token *token)
{
    return token + token->span + 1;
}

// Splits what is inside the brackets at its commas. Returns the count, which may exceed `capacity`.
size_t vxs_split(const vxs_token *open, vxs_token_range *parts, size_t capacity);

void vxs_error_at(const vxs_token *token, const char *format, ...) VXS_PRINTF(2, 3);
#define vxs_fail_at(token, ...) (vxs_error_at(token, __VA_ARGS__), VXS_ERR_COMPILE)
