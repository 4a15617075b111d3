// Splits `#pragma voxslab` lines into a key and a text. lib/job interprets the texts.
#include "lang/analyse/parsed.h"
#include "lang/analyse/sequence.h"
#include "lang/preprocess/preprocess.h"

enum { MAX_PRAGMAS = 1024, MAX_QUOTED = 40 };

static const struct key {
    const char *name, *example;
    bool is_single;
} keys[] = {
    {"boundary", "u=wrap", false}, {"kernel", "(red, black)*10", true},
    {"until", "rr < 1e-12", true}, {"store", "u=float16", false},
    {"size", "u=64x64x64", false},
};

static bool is_own_pragma(const vxs_token *token)
{
    return token->kind == VXS_TOKEN_PRAGMA && vxs_starts_with(token->symbol->text, VXS_OWN_PRAGMA);
}

static vxs_status find_key(const vxs_token *token, const struct key **out)
{
    static const char choices[] = "boundary, kernel, until, store or size";
    const char *word = token->symbol->text + strlen(VXS_OWN_PRAGMA);
    const size_t length = strcspn(word, " ");
    for (*out = keys; *out < keys + VXS_LENGTH(keys); ++*out)
        if (strlen((*out)->name) == length && strncmp((*out)->name, word, length) == 0)
            return VXS_OK;
    if (length == 0)
        return vxs_fail_at(token, "#pragma voxslab needs a key: %s", choices);
    return vxs_fail_at(token, "#pragma voxslab takes %s, and not '%.*s'", choices,
                       length < MAX_QUOTED ? (int)length : MAX_QUOTED, word);
}

static vxs_status check_sequence(const vxs_token *token, const char *text)
{
    vxs_sequence sequence;
    const vxs_status status = vxs_sequence_parse(text, &sequence);
    if (status == VXS_OK)
        vxs_sequence_free(&sequence);
    if (status == VXS_OK || status == VXS_ERR_NO_MEMORY)
        return status;
    return vxs_fail_at(token, "#pragma voxslab kernel: %s", vxs_last_error());
}

static vxs_status add_pragma(vxs_unit *unit, const vxs_token *token)
{
    const struct key *key;
    VXS_TRY(find_key(token, &key));
    const char *text = token->symbol->text + strlen(VXS_OWN_PRAGMA) + strlen(key->name) + 1;
    if (!*text)
        return vxs_fail_at(token, "#pragma voxslab %s needs a value, such as '%s'", key->name,
                           key->example);
    for (size_t i = 0; key->is_single && i < unit->pragma_count; i++) {
        const vxs_pragma_info *other = &unit->pragmas[i];
        if (other->key == key->name)
            return vxs_fail_at(token, "#pragma voxslab %s is already given at %s:%u; keep one",
                               key->name, other->path, other->line);
    }
    if (strcmp(key->name, "kernel") == 0)
        VXS_TRY(check_sequence(token, text));
    unit->pragmas[unit->pragma_count++] =
        (vxs_pragma_info){key->name, text, token->file, (uint32_t)token->line};
    return VXS_OK;
}

vxs_status vxs_read_pragmas(vxs_unit *unit)
{
    const vxs_token *end = unit->tokens.items + unit->tokens.count - 1, *first = end;
    while (first > unit->tokens.items && is_own_pragma(first - 1))
        first--;
    if (end - first > MAX_PRAGMAS)
        return vxs_fail_at(first + MAX_PRAGMAS,
                           "a file may have at most %d lines of #pragma voxslab", MAX_PRAGMAS);
    unit->pragmas =
        vxs_arena_take(&unit->symbols.arena, (size_t)(end - first), sizeof *unit->pragmas);
    if (!unit->pragmas)
        return vxs_fail_memory();
    for (const vxs_token *token = first; token < end; token++)
        VXS_TRY(add_pragma(unit, token));
    vxs_drop(VXS_FOR_UNIT, (vxs_token_range){first, end});
    vxs_drop(VXS_FOR_STENCIL, (vxs_token_range){first, end});
    return VXS_OK;
}

const vxs_pragma_info *vxs_unit_pragma(const vxs_unit *unit, size_t index)
{
    return index < unit->pragma_count ? &unit->pragmas[index] : NULL;
}
