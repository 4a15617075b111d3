#include "lang/analyse/sequence.h"

#include <string.h>

#include "lang/analyse/unit.h"
#include "lang/preprocess/words.h"

static const char blanks[] = " \t\r\n";

typedef struct reader {
    const char *text, *at;
    vxs_sequence *out;
    size_t opened; // Groups so far.
} reader;

static vxs_status read_members(reader *r, const char *file);

static bool is_next(reader *r, char symbol)
{
    r->at += strspn(r->at, blanks);
    return *r->at == symbol;
}

static bool accept(reader *r, char symbol)
{
    const bool is_there = is_next(r, symbol);
    r->at += is_there;
    return is_there;
}

// Takes the text up to `end`, without the blanks around it.
static vxs_status take(reader *r, const char *end, const char **out)
{
    const char *first = r->at + strspn(r->at, blanks);
    r->at = end;
    while (end > first && strchr(blanks, end[-1]))
        end--;
    const size_t length = end > first ? (size_t)(end - first) : 0;
    char *copy = vxs_arena_take(&r->out->arena, length + 1, 1);
    if (!copy)
        return vxs_fail_memory();
    *out = memcpy(copy, first, length);
    return VXS_OK;
}

static vxs_status take_name(reader *r, const char *end, const char **out)
{
    VXS_TRY(take(r, end, out));
    if (!**out)
        return vxs_fail(VXS_ERR_INVALID,
                        "a name is missing in the sequence \"%s\"; write it like "
                        "\"advect, fluid:jacobi*40\"",
                        r->text);
    return VXS_OK;
}

// Reads "*N". Leaves `*out` unchanged if there is no '*'.
static vxs_status read_repeat(reader *r, const char *after, uint32_t *out)
{
    const char *text;
    if (!accept(r, '*'))
        return VXS_OK;
    VXS_TRY(take(r, r->at + strcspn(r->at, ",)"), &text));
    uint64_t count = 0;
    const char *digit = text;
    for (; *digit >= '0' && *digit <= '9' && count <= VXS_MAX_REPEAT; digit++)
        count = 10 * count + (uint64_t)(*digit - '0');
    if (*digit || count < 1 || count > VXS_MAX_REPEAT)
        return vxs_fail(VXS_ERR_INVALID, "the count after \"%s*\" must be from 1 to %d, not \"%s\"",
                        after, VXS_MAX_REPEAT, text);
    *out = (uint32_t)count;
    return VXS_OK;
}

static vxs_status close_bracket(reader *r)
{
    if (accept(r, ')'))
        return VXS_OK;
    return vxs_fail(VXS_ERR_INVALID, "a '(' is never closed in the sequence \"%s\"; add a ')'%s",
                    r->text, *r->at ? " or a comma" : "");
}

static bool may_name_argument(const char *name)
{
    return *name > '9' && !name[vxs_word_length(name)] && !vxs_is_reserved(name) &&
           !vxs_is_keyword(name);
}

static vxs_status read_renamings(reader *r, vxs_sequence_item *item)
{
    size_t count = 0;
    do {
        vxs_renaming *renaming = vxs_arena_take(&r->out->arena, 1, sizeof *renaming);
        if (!renaming)
            return vxs_fail_memory();
        VXS_TRY(take(r, r->at + strcspn(r->at, "=,)"), &renaming->param));
        const bool has_name = accept(r, '=');
        VXS_TRY(take(r, r->at + strcspn(r->at, ",)"), &renaming->name));
        if (!has_name || !*renaming->param || !may_name_argument(renaming->name) ||
            ++count > VXS_MAX_PARAMS)
            return vxs_fail(VXS_ERR_INVALID,
                            "the brackets after '%s' rename its parameters, as in "
                            "\"%s(u=u1, k=k2)\"; they cannot set values",
                            item->name, item->name);
        for (const vxs_renaming *other = item->renamings; other; other = other->next)
            if (strcmp(other->param, renaming->param) == 0)
                return vxs_fail(VXS_ERR_INVALID, "'%s' of '%s' is renamed twice", other->param,
                                item->name);
        renaming->next = item->renamings;
        item->renamings = renaming;
    } while (accept(r, ','));
    return close_bracket(r);
}

static vxs_status read_item(reader *r, const char *file)
{
    if (r->out->count == VXS_MAX_STAGES)
        return vxs_fail(VXS_ERR_TOO_LARGE, "the sequence has more members than the limit of %d",
                        VXS_MAX_STAGES);
    vxs_sequence_item *item = &r->out->items[r->out->count++];
    item->file = file;
    VXS_TRY(take_name(r, r->at + strcspn(r->at, ",*()"), &item->name));
    if (strpbrk(item->name, blanks))
        return vxs_fail(VXS_ERR_INVALID,
                        "\"%s\" is not one name; separate the members of a sequence with commas",
                        item->name);
    if (accept(r, '('))
        VXS_TRY(read_renamings(r, item));
    return read_repeat(r, item->name, &item->repeat);
}

static vxs_status read_group(reader *r, const char *file)
{
    vxs_sequence *out = r->out;
    if (++r->opened > VXS_MAX_GROUPS)
        return vxs_fail(VXS_ERR_TOO_LARGE, "the sequence has more groups than the limit of %d",
                        VXS_MAX_GROUPS);
    vxs_group group = {.first = (uint32_t)out->count};
    VXS_TRY(read_members(r, file));
    VXS_TRY(close_bracket(r));
    VXS_TRY(read_repeat(r, ")", &group.repeat));
    group.end = (uint32_t)out->count;
    if (group.repeat > 1)
        out->groups[out->group_count++] = group;
    return VXS_OK;
}

// The colon of a member that starts with "FILE:", or NULL. A file's name may hold anything but a
// comma, and may even start with brackets, as in "(old) heat:step".
static const char *find_qualifier(const char *member)
{
    const char *colon = NULL;
    int depth = 0;
    for (const char *at = member; *at && *at != ','; at++) {
        depth += (*at == '(') - (*at == ')');
        if (*at != ':' || (*member == '(' && depth > 0))
            continue;
        colon = at;
        if (at[1 + strspn(at + 1, blanks)] == '(')
            break;
    }
    return colon;
}

static vxs_status read_members(reader *r, const char *outer_file)
{
    do {
        r->at += strspn(r->at, blanks);
        const char *file = outer_file, *colon = find_qualifier(r->at);
        if (colon) {
            VXS_TRY(take_name(r, colon, &file));
            r->at++;
        }
        VXS_TRY(accept(r, '(') ? read_group(r, file) : read_item(r, file));
    } while (accept(r, ','));
    return VXS_OK;
}

static vxs_status read_sequence(reader *r)
{
    vxs_sequence *out = r->out;
    out->items = vxs_arena_take(&out->arena, VXS_MAX_STAGES, sizeof *out->items);
    out->groups = vxs_arena_take(&out->arena, VXS_MAX_GROUPS, sizeof *out->groups);
    if (!out->items || !out->groups)
        return vxs_fail_memory();
    VXS_TRY(read_members(r, NULL));
    if (is_next(r, ')'))
        return vxs_fail(VXS_ERR_INVALID, "a ')' closes nothing in the sequence \"%s\"; add a '('",
                        r->text);
    if (*r->at)
        return vxs_fail(VXS_ERR_INVALID, "a comma is missing before \"%s\" in the sequence", r->at);
    return VXS_OK;
}

vxs_status vxs_sequence_parse(const char *text, vxs_sequence *out)
{
    *out = (vxs_sequence){0};
    const vxs_status status = read_sequence(&(reader){text, text, out, 0});
    if (status != VXS_OK)
        vxs_sequence_free(out);
    return status;
}

void vxs_sequence_free(vxs_sequence *sequence)
{
    vxs_arena_free(&sequence->arena);
    *sequence = (vxs_sequence){0};
}
