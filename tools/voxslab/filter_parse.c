// Reads the words that name operations. What depends on the file is left to filter_plan.c.
#include "cli/names.h"
#include "filter.h"

#include <voxslab/ops.h>

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLACE = 1 << 30 };

// Each scanner returns what follows the text that it took, or NULL, and passes a NULL on.
typedef const char *scanner(const char *text, filter_op *op);

static const char *skip(const char *text, char sign)
{
    return text && *text == sign ? text + 1 : NULL;
}

double filter_unit_metres(const char *unit, size_t length)
{
    // The micro sign and the Greek letter look the same.
    static const char *const units[] = {"m", "mm", "um", "\xc2\xb5m", "\xce\xbcm", "nm", NULL};
    static const double metres[] = {1, 1e-3, 1e-6, 1e-6, 1e-6, 1e-9};
    uint32_t index;
    return names_find(units, unit, length, &index) ? metres[index] : 0;
}

static const char *scan_number(const char *text, double *number)
{
    if (!text)
        return NULL;
    char *end;
    *number = strtod(text, &end);
    // strtod() would take the size 0x3x3 for a hexadecimal number.
    const bool is_decimal = strcspn(text, "xX") >= (size_t)(end - text);
    return end > text && is_decimal ? end + strspn(end, " ") : NULL;
}

static const char *scan_list(const char *text, size_t most, number_list *list)
{
    for (list->count = 0; list->count < most; text++) {
        text = scan_number(text, &list->at[list->count++]);
        if (!text || *text != ',')
            return text;
    }
    return NULL;
}

static const char *scan_places(const char *text, size_t most, number_list *list)
{
    text = scan_list(text, most, list);
    for (size_t i = 0; text && i < list->count; i++)
        if (!(fabs(list->at[i]) <= MOST_PLACE))
            return NULL;
    return text;
}

static const char *scan_values(const char *text, filter_op *op)
{
    text = scan_list(text, 4, &op->values);
    for (size_t i = 0; text && i < op->values.count; i++)
        if (isfinite(op->values.at[i]) && fabs(op->values.at[i]) > FLT_MAX)
            return NULL;
    return text;
}

// Leaves `index` alone if there are no digits.
static const char *scan_index(const char *text, uint32_t *index)
{
    if (!text || !isdigit((unsigned char)*text))
        return text;
    char *end;
    const unsigned long long number = strtoull(text, &end, 10);
    *index = (uint32_t)number;
    return number <= MOST_PLACE ? end : NULL;
}

// "1,1,2mm" is three lengths in mm. In "1mm,1mm,2" the last is in voxels.
static const char *scan_lengths(const char *text, filter_op *op)
{
    size_t units = 0;
    for (size_t i = 0; i < 3; i++, text++) {
        text = scan_number(text, &op->numbers.at[i]);
        if (!text || !isfinite(op->numbers.at[i]) || op->numbers.at[i] < 0)
            return NULL;
        const size_t length = strcspn(text, ",");
        op->metres[i] = filter_unit_metres(text, length);
        if (length > 0 && op->metres[i] == 0)
            return NULL;
        units += length > 0;
        text += length;
        if (*text)
            continue;
        op->numbers.count = i + 1;
        if (units == 1 && length > 0)
            op->metres[0] = op->metres[1] = op->metres[i];
        return text;
    }
    return NULL;
}

static const char *scan_rest(const char *text, filter_op *op)
{
    op->text = text;
    return text && *text ? text + strlen(text) : NULL;
}

static const char *scan_level(const char *text, filter_op *op)
{
    return text && strcmp(text, "otsu") == 0 ? "" : scan_values(text, op);
}

static const char *scan_type(const char *text, filter_op *op)
{
    return text && names_find(type_names, text, strlen(text), &op->choice) ? "" : NULL;
}

static const char *scan_channel(const char *text, filter_op *op)
{
    return text && *text ? scan_index(text, &op->choice) : NULL;
}

static const char *scan_ranges(const char *text, filter_op *op)
{
    op->stop[0] = op->stop[1] = op->stop[2] = FILTER_TO_THE_END;
    for (int axis = 0; axis < 3; axis++, text++) {
        text = scan_index(skip(scan_index(text, &op->start[axis]), ':'), &op->stop[axis]);
        if (!text || *text != ',')
            return text;
    }
    return NULL;
}

static const char *scan_interpolation(const char *text, filter_op *op)
{
    static const char *const names[] = {
        [VXS_INTERPOLATE_LINEAR] = "linear", [VXS_INTERPOLATE_NEAREST] = "nearest", NULL};
    const char *word = skip(text, ':');
    const size_t length = word ? strcspn(word, ":") : 0;
    return word && names_find(names, word, length, &op->choice) ? word + length : text;
}

static const char *scan_zoom(const char *text, filter_op *op)
{
    return scan_interpolation(scan_places(text, 3, &op->numbers), op);
}

static const char *scan_affine(const char *text, filter_op *op)
{
    text = scan_interpolation(scan_places(text, FILTER_MOST_NUMBERS, &op->numbers), op);
    if (op->numbers.count != 12 && op->numbers.count != 6)
        return NULL;
    return skip(text, ':') ? scan_interpolation(scan_size(text + 1, op->size), op) : text;
}

static const char *scan_paint(const char *text, filter_op *op)
{
    op->values = (number_list){.at = {1}, .count = 1};
    return skip(text, '=') ? scan_values(text + 1, op) : text;
}

static const char *scan_radius(const char *text, filter_op *op)
{
    text = scan_number(skip(text, ':'), &op->radius);
    return op->radius >= 0 && op->radius <= MOST_PLACE ? scan_paint(text, op) : NULL;
}

static const char *scan_box(const char *text, filter_op *op)
{
    return scan_paint(scan_ranges(text, op), op);
}

static const char *scan_sphere(const char *text, filter_op *op)
{
    text = scan_places(text, 3, &op->numbers);
    op->far_end = op->numbers;
    return scan_radius(text, op);
}

static const char *scan_line(const char *text, filter_op *op)
{
    text = skip(scan_places(text, 3, &op->numbers), ':');
    return scan_radius(scan_places(text, 3, &op->far_end), op);
}

#define LENGTHS " is one length or x,y,z, not negative, in voxels or in m, mm, um or nm"
#define RANGES "each range is START:STOP in voxels from 0, without STOP, and either may be left out"
#define VALUES "one number or one for each channel"

static const struct syntax {
    const char *name, *parameters;
    scanner *scan;
    const char *help, *rule;
} syntaxes[FILTER_KINDS] = {
    [FILTER_GAUSSIAN] = {"gaussian", ":SIGMA", scan_lengths, "smooth", "SIGMA" LENGTHS},
    [FILTER_UNIFORM] = {"uniform", ":N", scan_lengths, "the mean in a box", "N" LENGTHS},
    [FILTER_MEDIAN] = {"median", ":N", scan_lengths, "the middle value in a box", "N" LENGTHS},
    [FILTER_MINIMUM] = {"minimum", ":N", scan_lengths, "the least value in a box", "N" LENGTHS},
    [FILTER_MAXIMUM] = {"maximum", ":N", scan_lengths, "the greatest value in a box", "N" LENGTHS},
    [FILTER_LAPLACE] = {"laplace", "", NULL, "the sum of the second differences",
                        "there is no parameter"},
    [FILTER_GRADIENT] = {"gradient", "", NULL, "the length of the central differences",
                         "there is no parameter"},
    [FILTER_CORRELATE] = {"correlate", ":WEIGHTS.npy", scan_rest, "a weighted sum of neighbours",
                          "WEIGHTS.npy is a file"},
    [FILTER_CONVOLVE] = {"convolve", ":WEIGHTS.npy", scan_rest, "the same, with mirrored weights",
                         "WEIGHTS.npy is a file"},
    [FILTER_EXPR] = {"expr", ":EXPRESSION", scan_rest, "of v, x, y, z and c, such as 'sqrt(v)*2'",
                     "the volume is v, as in expr:'sqrt(v)*2'"},
    [FILTER_THRESHOLD] = {"threshold", ":LEVEL", scan_level, "1 above a number or otsu, else 0",
                          "LEVEL is otsu, or " VALUES},
    [FILTER_TYPE] = {"type", ":TYPE", scan_type, "change the type, from here to the file",
                     "TYPE is float32, float16, uint8, uint16 or int16"},
    [FILTER_CHANNEL] = {"channel", ":C", scan_channel, "keep one channel", "C counts from 0"},
    [FILTER_CROP] = {"crop", ":X0:X1,Y0:Y1,Z0:Z1", scan_ranges, "keep a box, without X1, Y1 and Z1",
                     RANGES},
    [FILTER_ZOOM] = {"zoom", ":FACTOR[:nearest]", scan_zoom, "resample, by default linearly",
                     "FACTOR is one number or x,y,z, and :linear is the default"},
    [FILTER_AFFINE] = {"affine", ":MATRIX[:nearest][:SIZE]", scan_affine,
                       "take each voxel from MATRIX * (x,y,z,1)",
                       "MATRIX is three rows of four numbers, or two of three, all separated by "
                       "commas, and :linear is the default"},
    [FILTER_FILL] = {"fill", ":V", scan_values, "set every voxel", "V is " VALUES},
    [FILTER_BOX] = {"box", ":X0:X1,Y0:Y1,Z0:Z1[=V]", scan_box, "draw a box, by default of ones",
                    RANGES},
    [FILTER_SPHERE] = {"sphere", ":X,Y,Z:RADIUS[=V]", scan_sphere, "draw a ball",
                       "lengths are in voxels, and V is " VALUES},
    [FILTER_LINE] = {"line", ":X,Y,Z:X,Y,Z:RADIUS[=V]", scan_line, "draw a thick line",
                     "lengths are in voxels, and V is " VALUES},
};

const char *filter_name(filter_kind kind)
{
    return syntaxes[kind].name;
}

void filter_print_operations(FILE *stream)
{
    enum { HELP_COLUMN = 34 };
    for (const struct syntax *s = syntaxes; s < syntaxes + FILTER_KINDS; s++) {
        const int column = fprintf(stream, "  %s%s", s->name, s->parameters);
        fprintf(stream, "%*s%s\n", HELP_COLUMN - column, "", s->help);
    }
}

static phrase choices(void)
{
    phrase list = {""};
    for (int kind = 0; kind < FILTER_KINDS; kind++)
        phrase_add(&list, syntaxes[kind].name);
    return list;
}

int filter_refuse_no_operation(void)
{
    return fail_usage("filter needs IN, OUT and at least one of: %s", choices().text);
}

int filter_parse(const char *word, filter_op *op)
{
    const size_t length = strcspn(word, ":");
    for (int kind = 0; kind < FILTER_KINDS; kind++) {
        const struct syntax *s = &syntaxes[kind];
        if (strlen(s->name) != length || memcmp(s->name, word, length) != 0)
            continue;
        *op = (filter_op){.kind = (filter_kind)kind, .word = word};
        const char *rest = s->scan ? s->scan(skip(word + length, ':'), op) : word + length;
        if (!rest || *rest)
            return filter_refuse(op, "write %s%s, where %s", s->name, s->parameters, s->rule);
        return EXIT_DONE;
    }
    return fail_usage("'%.*s' is not an operation; there are: %s", (int)length, word,
                      choices().text);
}
