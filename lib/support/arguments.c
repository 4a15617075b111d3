#include "support/arguments.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/convert.h"
#include "support/number.h"
#include "support/text.h"
#include "support/types.h"

const char *const vxs_boundary_names[] = {"reflect",  "nearest", "mirror",     "wrap",
                                          "constant", "odd",     "odd-mirror", NULL};

const char *vxs_parse_real(const char *text, uint32_t type, double *value)
{
    const char *end;
    *value = type == VXS_FLOAT32 ? vxs_parse_float(text, &end) : vxs_parse_double(text, &end);
    const bool overflows = isinf(*value) && text + strcspn(text, "iI") >= end; // Not "inf".
    if (end == text || overflows)
        return NULL;
    end += *end == 'f'; // Allows the suffix of a literal that was copied from a .cl file.
    return end + strspn(end, " ");
}

// Works on the digits, since a double would round a long fraction to a whole number.
const char *vxs_parse_whole(const char *text, uint64_t *value)
{
    static const char digits[] = "0123456789";
    enum { MOST_POWER = 99 };
    const size_t whole = strspn(text, digits);
    const bool has_point = text[whole] == '.';
    const char *last = text + whole + (has_point ? 1 + strspn(text + whole + 1, digits) : 0);
    const bool has_power =
        (*last == 'e' || *last == 'E') && strspn(last + 1 + (last[1] == '+'), digits);
    char *end = (char *)last;
    const long power = has_power ? strtol(last + 1, &end, 10) : 0;
    if (whole == 0 || power > MOST_POWER)
        return NULL;
    uint64_t number = 0;
    for (size_t place = 0; place < whole + (size_t)power || text < last; place++) {
        text += text < last && *text == '.';
        const unsigned digit = text < last ? (unsigned)(*text++ - '0') : 0;
        const bool is_fraction = place >= whole + (size_t)power;
        if (is_fraction ? digit != 0 : number > (UINT64_MAX - digit) / 10)
            return NULL;
        number = is_fraction ? number : 10 * number + digit;
    }
    *value = number;
    return end;
}

// Stores one value, and returns what follows it or NULL.
static const char *parse_value(const char *text, const vxs_type_info *type, void *value)
{
    if (type->kind == 'f') {
        double real;
        text = vxs_parse_real(text, type->number, &real);
        vxs_convert_values(value, type->number, &real, VXS_FLOAT64, 1);
        return text;
    }
    text += strspn(text, " \t\n\v\f\r");
    const bool has_minus = *text == '-';
    uint64_t size;
    const char *end = vxs_parse_whole(text + (has_minus || *text == '+'), &size);
    if (!end || (has_minus && size > UINT64_C(1) << 63))
        return NULL;
    const uint64_t bits = has_minus ? 0 - size : size;
    const uint32_t wide_type = has_minus ? VXS_INT64 : VXS_UINT64;
    uint64_t back;
    vxs_convert_values(value, type->number, &bits, wide_type, 1);
    vxs_convert_values(&back, wide_type, value, type->number, 1);
    return back == bits ? end + strspn(end, " ") : NULL;
}

vxs_status vxs_values_parse(const char *text, uint32_t type, void *values, size_t count)
{
    const char *wanted = type == VXS_FLOAT32   ? "a float"
                         : type == VXS_FLOAT64 ? "a double"
                         : type == VXS_INT32
                             ? "an int (a whole number from -2147483648 to 2147483647)"
                         : type == VXS_UINT32 ? "a uint (a whole number from 0 to 4294967295)"
                         : type == VXS_INT64  ? "a long"
                                              : "a ulong";
    for (size_t i = 0, length; i < count; i++, text += length + 1) {
        length = strcspn(text, ",");
        char *value = (char *)values + i * vxs_type_bytes(type);
        if (parse_value(text, vxs_type_find(type), value) != text + length)
            return vxs_fail(VXS_ERR_INVALID, "'%.*s' is not %s", (int)length, text, wanted);
    }
    return VXS_OK;
}

vxs_status vxs_type_parse(const char *option, const char *name, uint32_t *type)
{
    for (size_t i = 0; vxs_type_at(i); i++) {
        if (vxs_equals_ignoring_case(vxs_type_at(i)->name, name)) {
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

// Reads RULE or constant:V, which is the first `length` characters of `word`.
static vxs_status parse_face(const char *option, const char *word, int length, uint32_t type,
                             vxs_face *face)
{
    const size_t letters = strcspn(word, ":,/");
    const char *const *name = vxs_boundary_names;
    while (*name && (strlen(*name) != letters || !vxs_starts_ignoring_case(word, *name)))
        name++;
    *face = (vxs_face){.rule = (uint32_t)(name - vxs_boundary_names)};
    if (!*name)
        return vxs_fail(VXS_ERR_INVALID,
                        "%s takes odd, odd-mirror, reflect, nearest, mirror, wrap or constant, "
                        "not '%.*s'",
                        option, length, word);
    if (word[letters] != ':')
        return VXS_OK;
    if (face->rule != VXS_BOUNDARY_CONSTANT)
        return vxs_fail(VXS_ERR_INVALID, "%s %.*s: only constant takes a value", option, length,
                        word);
    if (vxs_parse_real(word + letters + 1, type, &face->value) != word + length)
        return vxs_fail(VXS_ERR_INVALID, "%s %.*s: the value must be a float, as in constant:0.5",
                        option, length, word);
    return VXS_OK;
}

// Reads RULE or LOW/HIGH, which is the first `length` characters of `word`.
static vxs_status parse_axis(const char *option, const char *word, int length, uint32_t type,
                             vxs_face faces[2])
{
    const int low = (int)strcspn(word, ",/");
    VXS_TRY(parse_face(option, word, low, type, &faces[0]));
    faces[1] = faces[0];
    if (low == length)
        return VXS_OK;
    const char *high = word + low + 1;
    if (high[strcspn(high, ",/")] == '/')
        return vxs_fail(VXS_ERR_INVALID, "%s %.*s: an axis has two faces, as in LOW/HIGH", option,
                        length, word);
    VXS_TRY(parse_face(option, high, length - low - 1, type, &faces[1]));
    if ((faces[0].rule == VXS_BOUNDARY_WRAP) != (faces[1].rule == VXS_BOUNDARY_WRAP))
        return vxs_fail(VXS_ERR_INVALID,
                        "%s %.*s: wrap takes both faces of an axis; write it without a '/'", option,
                        length, word);
    return VXS_OK;
}

vxs_status vxs_faces_parse(const char *option, const char *text, uint32_t type, vxs_face faces[6])
{
    size_t count = 0;
    const char *word = text;
    do {
        const size_t length = strcspn(word, ",");
        VXS_TRY(parse_axis(option, word, (int)length, type, &faces[2 * (count++ % 3)]));
        word += length;
    } while (*word++ == ',');

    if (count != 1 && count != 3)
        return vxs_fail(VXS_ERR_INVALID, "%s %s: give one mode, or three for x, y and z", option,
                        text);
    for (size_t face = 2 * count; face < 6; face++)
        faces[face] = faces[face % 2];
    return VXS_OK;
}

vxs_status vxs_boundary_parse(const char *option, const char *text, uint32_t type,
                              uint32_t modes[3], double *constant)
{
    vxs_face faces[6];
    VXS_TRY(vxs_faces_parse(option, text, type, faces));
    if (strchr(text, '/'))
        return vxs_fail(VXS_ERR_INVALID,
                        "%s %s: a chain of operations takes one mode for both faces of an axis; "
                        "only stencils take LOW/HIGH",
                        option, text);
    *constant = 0;
    for (size_t axis = 0, constants = 0; axis < 3; axis++) {
        const double value = faces[2 * axis].value;
        modes[axis] = faces[2 * axis].rule;
        if (modes[axis] != VXS_BOUNDARY_CONSTANT)
            continue;
        if (constants++ && value != *constant && !(isnan(value) && isnan(*constant)))
            return vxs_fail(VXS_ERR_INVALID,
                            "%s %s: in a chain of operations the constant axes share one value",
                            option, text);
        *constant = value;
    }
    return VXS_OK;
}
