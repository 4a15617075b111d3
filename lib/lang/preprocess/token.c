#include "lang/preprocess/token.h"

#include <stdlib.h>

static size_t hash_of(const char *text, size_t length)
{
    uint32_t hash = 2166136261U; // FNV-1a.
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return hash ^ (hash >> 15);
}

static vxs_status grow_table(vxs_symbols *symbols)
{
    const size_t count = symbols->bucket_count ? 4 * symbols->bucket_count : 1024;
    vxs_symbol **buckets = calloc(count, sizeof(vxs_symbol *));
    if (!buckets)
        return vxs_fail_memory();
    for (size_t i = 0; i < symbols->bucket_count; i++) {
        while (symbols->buckets[i]) {
            vxs_symbol *moved = symbols->buckets[i];
            vxs_symbol **bucket = &buckets[hash_of(moved->text, moved->length) % count];
            symbols->buckets[i] = moved->next;
            moved->next = *bucket;
            *bucket = moved;
        }
    }
    free(symbols->buckets);
    symbols->buckets = buckets;
    symbols->bucket_count = count;
    return VXS_OK;
}

vxs_status vxs_intern(vxs_symbols *symbols, const char *text, size_t length, vxs_symbol **out)
{
    if (symbols->count == symbols->bucket_count)
        VXS_TRY(grow_table(symbols));
    vxs_symbol **bucket = &symbols->buckets[hash_of(text, length) % symbols->bucket_count];
    vxs_symbol *symbol = *bucket;
    while (symbol && (symbol->length != length || memcmp(symbol->text, text, length) != 0))
        symbol = symbol->next;
    if (!symbol) {
        symbol = vxs_arena_take(&symbols->arena, 1, sizeof *symbol + length + 1);
        if (!symbol)
            return vxs_fail_memory();
        memcpy(symbol->text, text, length);
        symbol->length = length;
        symbol->next = *bucket;
        *bucket = symbol;
        symbols->count++;
    }
    *out = symbol;
    return VXS_OK;
}

vxs_status vxs_intern_text(vxs_symbols *symbols, vxs_text *text, vxs_symbol **out)
{
    const vxs_status status = text->failed
                                  ? vxs_fail_memory()
                                  : vxs_intern(symbols, vxs_text_string(text), text->length, out);
    vxs_text_free(text);
    return status;
}

const char *vxs_intern_vformat(vxs_symbols *symbols, const char *format, va_list args)
{
    vxs_text text = {0};
    vxs_symbol *kept;
    vxs_text_vformat(&text, format, args);
    return vxs_intern_text(symbols, &text, &kept) == VXS_OK ? kept->text : NULL;
}

void vxs_symbols_free(vxs_symbols *symbols)
{
    free(symbols->buckets);
    vxs_arena_free(&symbols->arena);
    *symbols = (vxs_symbols){0};
}

vxs_status vxs_tokens_add(vxs_tokens *tokens, const vxs_token *token)
{
    if (tokens->count == tokens->capacity) {
        const size_t capacity = 2 * tokens->capacity + 4;
        vxs_token *items = realloc(tokens->items, capacity * sizeof *items);
        if (!items)
            return vxs_fail_memory();
        tokens->items = items;
        tokens->capacity = capacity;
    }
    tokens->items[tokens->count++] = *token;
    return VXS_OK;
}

void vxs_tokens_free(vxs_tokens *tokens)
{
    free(tokens->items);
    *tokens = (vxs_tokens){0};
}

bool vxs_is_listed(const char *word, const char *list)
{
    const size_t length = strlen(word);
    if (length == 0)
        return false;
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word)) {
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return false;
}

int vxs_binary_precedence(const vxs_token *token)
{
    static const char *const levels[] = {"||",    "&&",        "|",     "^",   "&",
                                         "== !=", "< > <= >=", "<< >>", "+ -", "* / %"};
    for (size_t i = 0; i < VXS_LENGTH(levels); i++)
        if (vxs_is_any(token, levels[i]))
            return (int)i + 1;
    return 0;
}

static char closer_of(const vxs_token *open)
{
    const char bracket = vxs_spelling(open)[0];
    return (char)(bracket == '(' ? ')' : bracket == '[' ? ']' : '}');
}

vxs_status vxs_pair_brackets(vxs_tokens *tokens)
{
    vxs_token *open[VXS_MAX_NESTING];
    size_t depth = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        vxs_token *token = &tokens->items[i];
        const char first = vxs_spelling(token)[0];
        if (first == '(' || first == '[' || first == '{') {
            if (depth == VXS_MAX_NESTING)
                return vxs_fail_at(token, "brackets nest more than %d deep", VXS_MAX_NESTING);
            open[depth++] = token;
        } else if (first == ')' || first == ']' || first == '}') {
            if (depth == 0)
                return vxs_fail_at(token, "this '%c' closes nothing", first);
            vxs_token *partner = open[--depth];
            if (closer_of(partner) != first)
                return vxs_fail_at(partner, "this '%s' has no '%c' before the '%c' in line %d",
                                   vxs_spelling(partner), closer_of(partner), first, token->line);
            partner->span = (uint32_t)(token - partner);
        }
    }
    if (depth > 0)
        return vxs_fail_at(open[depth - 1], "this '%s' is never closed",
                           vxs_spelling(open[depth - 1]));
    return VXS_OK;
}

size_t vxs_split(const vxs_token *open, vxs_token_range *parts, size_t capacity)
{
    const vxs_token *close = open + open->span, *first = open + 1;
    if (first == close)
        return 0;
    size_t count = 0;
    for (const vxs_token *token = first; token <= close; token = vxs_skip(token)) {
        if (token != close && !vxs_is(token, ","))
            continue;
        if (count < capacity)
            parts[count] = (vxs_token_range){first, token};
        count++;
        first = token + 1;
    }
    return count;
}

void vxs_error_at(const vxs_token *token, const char *format, ...)
{
    vxs_text cause = {0};
    va_list args;
    va_start(args, format);
    vxs_text_vformat(&cause, format, args);
    va_end(args);
    vxs_error_format("%s:%d: %s", token->file, token->line,
                     cause.failed ? "out of host memory" : vxs_text_string(&cause));
    vxs_text_free(&cause);
}
