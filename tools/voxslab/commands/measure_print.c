// Prints the rows of `voxslab measure`.
#include "commands/measure.h"

#include "cli/report.h"
#include "support/number.h"

#include <math.h>
#include <string.h>

// Starts a CSV cell. In the header row it prints the key and returns false.
static bool begin_csv_cell(measure_printer *p, const char *key)
{
    if (!p->is_first_cell)
        putchar(',');
    p->is_first_cell = false;
    if (p->is_header)
        fputs(key, stdout);
    return !p->is_header;
}

static void print_digits(measure_printer *p, const char *key, const char *digits)
{
    if (p->is_json)
        json_digits(&p->json, key, digits);
    else if (begin_csv_cell(p, key))
        fputs(digits, stdout);
}

// Prints a 128-bit integer, given in two's complement.
static void print_integer(measure_printer *p, const char *key, int64_t high, uint64_t low)
{
    uint64_t top = high < 0 ? ~(uint64_t)high + !low : (uint64_t)high;
    low = high < 0 ? 0 - low : low;
    char text[48], *at = text + sizeof text;
    *--at = '\0';
    do {
        const uint64_t middle = (top % 10) << 32 | low >> 32;
        const uint64_t bottom = (middle % 10) << 32 | (uint32_t)low;
        top /= 10;
        low = (middle / 10) << 32 | bottom / 10;
        *--at = (char)('0' + bottom % 10);
    } while (top || low);
    if (high < 0)
        *--at = '-';
    print_digits(p, key, at);
}

static void print_number(measure_printer *p, const char *key, double value)
{
    if (fabs(value) < 1e15 && value == floor(value)) // Much faster than the shortest text.
        print_integer(p, key, -(value < 0), (uint64_t)(int64_t)value);
    else if (p->is_json)
        json_number(&p->json, key, value);
    else
        print_digits(p, key, isnan(value) ? "nan" : vxs_double_text(value).text);
}

// A spreadsheet runs a cell that starts with =, +, - or @ as a formula, even in quotes. Such a name
// gets an apostrophe in front.
static void print_csv_text(const char *text)
{
    const char first = text[strspn(text, " ")];
    const bool looks_like_formula = first && strchr("=+-@\t\r\n", first);
    const bool needs_quotes = strpbrk(text, "\",;\t\r\n") || *text == ' ';
    printf("%s%s", needs_quotes ? "\"" : "", looks_like_formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    fputs(needs_quotes ? "\"" : "", stdout);
}

static void print_name(measure_printer *p, const char *name)
{
    if (p->is_json)
        json_string(&p->json, "name", name);
    else if (begin_csv_cell(p, "name") && name)
        print_csv_text(name);
}

static void print_values(measure_printer *p, const vxs_label_row *row)
{
    if (row->is_exact)
        print_integer(p, "sum", row->exact_sum_high, row->exact_sum_low);
    else
        print_number(p, "sum", row->sum);
    print_number(p, "mean", row->mean);
    print_number(p, "deviation", row->deviation);
    if (row->is_exact) {
        print_integer(p, "min", -(row->minimum < 0), row->exact_minimum);
        print_integer(p, "max", -(row->maximum < 0), row->exact_maximum);
    } else {
        print_number(p, "min", row->minimum);
        print_number(p, "max", row->maximum);
    }
}

static void print_row(measure_printer *p, const vxs_label_row *row, uint32_t frame)
{
    static const char *const keys[3][3] = {{"centroid_x", "centroid_y", "centroid_z"},
                                           {"min_x", "min_y", "min_z"},
                                           {"max_x", "max_y", "max_z"}};
    p->is_first_cell = true;
    if (p->is_json)
        json_open_object(&p->json, NULL);
    print_integer(p, "label", 0, row->label);
    if (p->names)
        print_name(p, vxs_label_names_find(p->names, row->label));
    if (p->has_frames)
        print_integer(p, "frame", 0, frame);
    print_integer(p, "count", 0, row->count);
    print_number(p, "volume", row->volume);
    for (int axis = 0; axis < 3; axis++)
        print_number(p, keys[0][axis], row->centroid[axis]);
    for (int axis = 0; axis < 3; axis++)
        print_integer(p, keys[1][axis], 0, row->first[axis]);
    for (int axis = 0; axis < 3; axis++)
        print_integer(p, keys[2][axis], 0, row->last[axis]);
    if (p->has_image)
        print_values(p, row);
    if (p->is_json)
        json_close(&p->json);
    else
        putchar('\n');
}

// CSV has no place for the unit, so that goes to stderr.
static void begin(measure_printer *p)
{
    const vxs_geometry *g = p->geometry;
    double spacing[3];
    bool has_spacing = false;
    for (int axis = 0; axis < 3; axis++) {
        has_spacing |= g->spacing[axis] > 0;
        spacing[axis] = g->spacing[axis] > 0 ? g->spacing[axis] : 1;
    }
    const char *unit = has_spacing ? g->unit : NULL;
    p->has_begun = true;
    if (p->volume_unit && !unit)
        report_warning("the file names no unit for its spacing, which is taken as mm");
    if (p->is_json) {
        p->json = json_begin(stdout);
        json_numbers(&p->json, "spacing", spacing, 3);
        json_bool(&p->json, "has_spacing", has_spacing);
        json_string(&p->json, "unit", unit);
        if (p->volume_unit)
            json_string(&p->json, "volume_unit", p->volume_unit);
        json_open_list(&p->json, "labels");
        return;
    }
    const int power = p->is_one_slice && !(g->spacing[2] > 0) ? 2 : 3;
    const phrase voxel = power == 2 ? phrase_of("%g x %g", spacing[0], spacing[1])
                                    : phrase_of("%g x %g x %g", spacing[0], spacing[1], spacing[2]);
    if (p->volume_unit)
        report_note("volume is in %s; a voxel is %s %s", p->volume_unit, voxel.text,
                    unit ? unit : "mm");
    else if (unit)
        report_note("volume is in %s^%d; a voxel is %s %s", unit, power, voxel.text, unit);
    else if (has_spacing)
        report_note(
            "a voxel is %s, and the file names no unit%s", voxel.text,
            g->affine_space || g->rigid_space
                ? phrase_of("; by convention that means mm, so volume is in mm^%d", power).text
                : "");
    p->is_header = true;
    print_row(p, &(vxs_label_row){0}, 0);
    p->is_header = false;
}

vxs_status measure_print(measure_printer *printer, const vxs_label_table *table, uint32_t frame)
{
    if (!printer->has_begun)
        begin(printer);
    for (uint64_t i = 0; i < vxs_label_table_length(table) && !ferror(stdout); i++) {
        vxs_label_row row;
        VXS_TRY(vxs_label_table_read(table, i, 1, &row, sizeof row));
        print_row(printer, &row, frame);
    }
    return VXS_OK;
}
