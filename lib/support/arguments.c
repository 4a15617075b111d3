#include "support/arguments.h"

#include <math.h>
#include <string.h>

#include "support/number.h"
#include "support/text.h"
#include "support/types.h"

const char *const vxs_boundary_names[] = {"reflect", "nearest", "mirror", "wrap", "constant", NULL};

const char *vxs_parse_real(const char *text, uint32_t type, double *value)
{
    const char *end;
    *value = type == VXS_FLOAT32 ? vxs_parse_float(text, &end) : vxs_parse_double(text, &end);
    const bool overflows = isinf(*value) && text + strcspn(text, "iI") >= end; // Not "inf".
    if (end == text || overflows)
        return NULL;
    end += *end == 'f'; // As copied from a .cl file.
    return end + strspn(end, " ");
}

vxs_status vxs_type_parse(const char *option, const char *name, uint32_t *type)
{
    for (size_t i = 0; vxs_type_at(i); i++) {
        if (strcmp(vxs_type_at(i)->name, name) == 0) {
            *type = vxs_type_at(i)->number;
            return VXS_OK;
        }
    }
    vxs_text names = {0};
    for (size_t i = 0; vxs_type_at(i); i++)
        vxs_text_format(&names, "%s%s",
                        !i                   ? ""
                        : vxs_type_at(i + 1) ? ", "
                                             : " or ",
                        vxs_type_at(i)->name);
    vxs_error_format("%s takes %s, not '%.64s'", option, vxs_text_string(&names), name);
    vxs_text_free(&names);
    return VXS_ERR_INVALID;
}

// Reads MODE or constant:V, which is the first `length` characters of `word`.
static vxs_status parse_mode(const char *option, const char *word, int length, uint32_t type,
                             uint32_t *mode, double *value)
{
    const size_t letters = strcspn(word, ":,");
    const char *const *name = vxs_boundary_names;
    while (*name && (strncmp(*name, word, letters) != 0 || (*name)[letters]))
        name++;
    *mode = (uint32_t)(name - vxs_boundary_names);
    *value = 0;
    if (!*name)
        return vxs_fail(VXS_ERR_INVALID,
                        "%s takes reflect, nearest, mirror, wrap or constant, not '%.*s'", option,
                        length, word);
    if (word[letters] == ':' && *mode != VXS_BOUNDARY_CONSTANT)
        return vxs_fail(VXS_ERR_INVALID, "%s %.*s: only constant takes a value", option, length,
                        word);
    if (word[letters] == ':' && vxs_parse_real(word + letters + 1, type, value) != word + length)
        return vxs_fail(VXS_ERR_INVALID, "%s %.*s: the value must be a float, as in constant:0.5",
                        option, length, word);
    return VXS_OK;
}

vxs_status vxs_boundary_parse(const char *option, const char *text, uint32_t type,
                              uint32_t modes[3], double *constant)
{
    size_t count = 0, constants = 0;
    const char *word = text;
    *constant = 0;
    do {
        const size_t length = strcspn(word, ",");
        uint32_t *mode = &modes[count++ % 3];
        double value;
        VXS_TRY(parse_mode(option, word, (int)length, type, mode, &value));
        word += length;
        if (*mode != VXS_BOUNDARY_CONSTANT)
            continue;
        if (constants++ && value != *constant && !(isnan(value) && isnan(*constant)))
            return vxs_fail(VXS_ERR_INVALID, "%s %s: a volume's constant axes share one value",
                            option, text);
        *constant = value;
    } while (*word++ == ',');

    if (count != 1 && count != 3)
        return vxs_fail(VXS_ERR_INVALID, "%s %s: give one mode, or three for x, y and z", option,
                        text);
    if (count == 1)
        modes[1] = modes[2] = modes[0];
    return VXS_OK;
}
