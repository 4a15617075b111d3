#include "lang/analyse/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "lang/analyse/unit.h"

static const char blanks[] = " \t\r\n";

static char *trim(char *text)
{
    text += strspn(text, blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

// Returns 0 unless `text` is a count within the limit.
static uint32_t read_repeat(const char *text)
{
    uint64_t count = 0;
    for (; *text >= '0' && *text <= '9' && count <= VXS_MAX_REPEAT; text++)
        count = 10 * count + (uint64_t)(*text - '0');
    return *text || count > VXS_MAX_REPEAT ? 0 : (uint32_t)count;
}

// Cuts `item` up in place. A file's name may hold anything but a comma.
static vxs_status read_item(const char *sequence, char *item, vxs_sequence_item *out)
{
    char *colon = strrchr(item, ':');
    if (colon) {
        *colon = '\0';
        out->file = trim(item);
        item = colon + 1;
    }
    char *star = strchr(item, '*');
    if (star)
        *star = '\0';
    out->name = trim(item);
    if (!*out->name || (out->file && !*out->file))
        return vxs_fail(VXS_ERR_INVALID,
                        "a name is missing in the sequence \"%s\"; write it like "
                        "\"advect, fluid:jacobi*40\"",
                        sequence);
    if (strpbrk(out->name, blanks))
        return vxs_fail(VXS_ERR_INVALID,
                        "\"%s\" is not one name; separate the members of a "
                        "sequence with commas",
                        out->name);
    if (star && !(out->repeat = read_repeat(trim(star + 1))))
        return vxs_fail(VXS_ERR_INVALID, "the count after \"%s*\" must be from 1 to %d, not \"%s\"",
                        out->name, VXS_MAX_REPEAT, trim(star + 1));
    return VXS_OK;
}

vxs_status vxs_sequence_parse(const char *text, vxs_sequence *out)
{
    *out = (vxs_sequence){0};
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    if (count > VXS_MAX_STAGES)
        return vxs_fail(VXS_ERR_TOO_LARGE, "the sequence has %zu members, and the limit is %d",
                        count, VXS_MAX_STAGES);
    out->strings = vxs_string_copy(text);
    out->items = calloc(count, sizeof *out->items);
    vxs_status status = out->strings && out->items ? VXS_OK : vxs_fail_memory();
    for (char *item = out->strings; status == VXS_OK && out->count < count;) {
        char *end = item + strcspn(item, ",");
        *end = '\0';
        status = read_item(text, item, &out->items[out->count++]);
        item = end + 1;
    }
    if (status != VXS_OK)
        vxs_sequence_free(out);
    return status;
}

void vxs_sequence_free(vxs_sequence *sequence)
{
    free(sequence->items);
    free(sequence->strings);
    *sequence = (vxs_sequence){0};
}
