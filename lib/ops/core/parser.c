#include "ops/core/parser.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "support/units.h"

enum { MOST_PLACE = 1 << 30 };

const char *vxs_comma_hint(const char *text)
{
    static const char digits[] = "0123456789";
    for (; *text; text++)
        if (strchr(digits, *text) && text[1] == ',' && strspn(text + 2, digits))
            return "; decimals take a point, not a comma";
    return "";
}

vxs_status vxs_parser_run(vxs_op *op, bool only_form)
{
    const vxs_operation *row = op->row;
    // Starting with a failed status suppresses the errors that depend on the input.
    vxs_parser p = {op->options.text + strlen(row->info.name), only_form ? VXS_ERR_INVALID : VXS_OK,
                    op};
    if (row->parse && (*p.at || row->info.parameters[0] != '[')) {
        vxs_parser_require(&p, vxs_parser_accept(&p, ":"));
        row->parse(&p, &op->options);
    }
    if (!p.at || *p.at)
        return vxs_fail(VXS_ERR_INVALID, "write %s%s, where %s%s", row->info.name,
                        row->info.parameters, row->parse ? row->rule : "there is no parameter",
                        p.at && *p.at == ',' ? vxs_comma_hint(p.at - 1) : "");
    return only_form ? VXS_OK : p.status;
}

void vxs_parser_require(vxs_parser *p, bool holds)
{
    p->at = holds ? p->at : NULL;
}

bool vxs_parser_accept(vxs_parser *p, const char *word)
{
    if (!p->at || !vxs_starts_ignoring_case(p->at, word))
        return false;
    p->at += strlen(word);
    return true;
}

const char *vxs_parser_rest(vxs_parser *p)
{
    const char *rest = p->at ? p->at : "";
    p->at = *rest ? "" : NULL;
    return rest;
}

uint32_t vxs_parser_index(vxs_parser *p, uint32_t absent)
{
    if (!p->at || *p->at < '0' || *p->at > '9')
        return absent;
    uint64_t index = 0;
    while (*p->at >= '0' && *p->at <= '9' && index <= MOST_PLACE)
        index = 10 * index + (uint64_t)(*p->at++ - '0');
    vxs_parser_require(p, index <= MOST_PLACE);
    return (uint32_t)index;
}

static double take_number(vxs_parser *p)
{
    const char *start = p->at ? p->at : "", *end;
    double number = vxs_parse_double(start, &end);
    const char *cross = start + strcspn(start, "xX");
    if (cross < end) { // A list such as 0x3x3 was parsed as a hexadecimal number.
        number = 0;
        end = cross;
    }
    p->at = end > start ? end + strspn(end, " ") : NULL;
    return number;
}

// What stands between the numbers for the axes: 1,1,3 or 1x1x3.
static bool accept_separator(vxs_parser *p)
{
    return vxs_parser_accept(p, ",") || vxs_parser_accept(p, "x");
}

size_t vxs_parser_numbers(vxs_parser *p, double *numbers, size_t most)
{
    size_t count = 0;
    do {
        numbers[count] = take_number(p);
        vxs_parser_require(p, fabs(numbers[count]) <= MOST_PLACE);
    } while (++count < most && accept_separator(p));
    return count;
}

void vxs_parser_values(vxs_parser *p, vxs_op_desc *options)
{
    double *values = options->values;
    const uint32_t channels = p->op->in.channels;
    uint32_t count = 0;
    do {
        values[count] = take_number(p);
        vxs_parser_require(p, !isfinite(values[count]) || fabs(values[count]) <= FLT_MAX);
    } while (++count < 4 && vxs_parser_accept(p, ","));
    if (count == 1)
        values[1] = values[2] = values[3] = values[0];
    else if (count != channels)
        vxs_parser_refuse(p, "there are %u values for %u channel%s%s", count, channels,
                          channels == 1 ? "" : "s",
                          count % 2 ? "" : vxs_comma_hint(p->op->options.text));
}

static void spread_over_axes(vxs_parser *p, double numbers[3], size_t count, bool takes_one)
{
    const uint32_t dimensions = p->op->in.dimensions;
    if (takes_one && count == 1)
        numbers[1] = numbers[2] = numbers[0];
    else if (count < dimensions)
        vxs_parser_refuse(p, "the file has %u axes, so give %s%s%s", dimensions,
                          takes_one ? "one number or " : "", dimensions == 2 ? "x,y" : "x,y,z",
                          takes_one ? vxs_comma_hint(p->op->options.text) : "");
    else if (count == 2 && dimensions == 1)
        vxs_log(&p->op->log, VXS_LOG_WARNING,
                "the file has one axis, so the second number is not used%s",
                vxs_comma_hint(p->op->options.text));
}

void vxs_parser_axes(vxs_parser *p, double numbers[3], bool takes_one)
{
    spread_over_axes(p, numbers, vxs_parser_numbers(p, numbers, 3), takes_one);
}

// Our name for the unit of length that comes next, or NULL if none does.
static const char *take_unit(vxs_parser *p)
{
    char name[16] = "";
    const size_t length = p->at ? strcspn(p->at, ",xX:") : 0;
    if (!length)
        return NULL;
    memcpy(name, p->at, length < sizeof name ? length : 0);
    p->at += length;
    vxs_parser_require(p, vxs_unit_factor(name, "m") > 0);
    return vxs_unit_canonical(name);
}

static double voxels_in(vxs_parser *p, const char *given_unit, uint32_t axis)
{
    const vxs_geometry *geometry = &p->op->in.geometry;
    const double spacing = geometry->spacing[axis];
    const uint32_t space = geometry->affine_space ? geometry->affine_space : geometry->rigid_space;
    // Many scans name no unit. The standard spaces are in mm, and by custom so are the others.
    const char *unit = geometry->unit ? geometry->unit : space != VXS_SPACE_NONE ? "mm" : "";
    const double scale = vxs_unit_factor(given_unit, unit);
    if (!(spacing > 0))
        vxs_parser_refuse(p, "the file has no spacing in %c; give the length in voxels",
                          'x' + axis);
    else if (scale == 0)
        vxs_parser_refuse(
            p, "the file's spacing of %s in %c has no known unit; give the length in voxels",
            vxs_float_text((float)spacing).text, 'x' + axis);
    p->op->assumes_mm = !geometry->unit && space != VXS_SPACE_MNI && space != VXS_SPACE_TALAIRACH;
    return p->status == VXS_OK ? scale / spacing : 0;
}

// "1,1,2mm" is three lengths in mm. In "1mm,1mm,2" the last is in voxels.
unsigned vxs_parser_lengths(vxs_parser *p, double voxels[3])
{
    double lengths[3] = {0};
    const char *units[3] = {0};
    size_t count = 0, unit_count = 0;
    do {
        lengths[count] = take_number(p);
        units[count] = take_unit(p);
        unit_count += units[count] != NULL;
        vxs_parser_require(p, isfinite(lengths[count]) && lengths[count] >= 0);
    } while (++count < 3 && accept_separator(p));
    if (!p->at)
        return 0;
    if (unit_count == 1 && units[count - 1])
        units[0] = units[1] = units[2] = units[count - 1];
    spread_over_axes(p, lengths, count, true);
    unsigned with_unit = 0;
    for (uint32_t axis = 0; axis < p->op->in.dimensions; axis++) {
        const bool has_unit = units[axis] && lengths[axis] > 0;
        voxels[axis] = lengths[axis] * (has_unit ? voxels_in(p, units[axis], axis) : 1);
        with_unit |= (unsigned)has_unit << axis;
    }
    return with_unit;
}

uint64_t vxs_parser_volume(vxs_parser *p)
{
    double voxels = take_number(p);
    vxs_parser_require(p, isfinite(voxels) && voxels >= 0);
    uint32_t power = 0;
    const char *unit = p->at ? vxs_unit_of_power(p->at, &power) : NULL;
    p->at = unit ? "" : p->at;
    if (!p->at)
        return 0;
    if (unit && power == 2 && p->op->in.size[2] > 1)
        vxs_parser_refuse(p, "the file has %u slices, so give a volume and not an area",
                          p->op->in.size[2]);
    for (uint32_t axis = 0; unit && axis < power; axis++)
        voxels *= voxels_in(p, unit, axis);
    // Files hold spacings as floats, whose rounding must not ask for one voxel more.
    if (unit && fabs(voxels - round(voxels)) <= 1e-6 * voxels)
        voxels = round(voxels);
    return voxels < 0x1p63 ? (uint64_t)ceil(voxels) : UINT64_MAX;
}

void vxs_parser_axis_set(vxs_parser *p, vxs_op_desc *options)
{
    static const char *const names[] = {"x", "y", "z"};
    options->axes = 0;
    for (int axis = 0; axis < 3; axis++)
        options->axes |= (uint32_t)vxs_parser_accept(p, names[axis]) << axis;
    vxs_parser_require(p, options->axes);
}

void vxs_parser_ranges(vxs_parser *p, double first[3], double last[3], bool must_be_inside)
{
    const uint32_t *size = p->op->in.size;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t start = 0, stop = size[axis];
        if (axis == 0 || vxs_parser_accept(p, ",")) {
            start = vxs_parser_index(p, start);
            vxs_parser_require(p, vxs_parser_accept(p, ":"));
            stop = vxs_parser_index(p, stop);
        }
        if (must_be_inside && (start >= size[axis] || stop > size[axis]))
            vxs_parser_refuse(p, "the range in %c is outside 0:%u; the volume is %s", 'x' + axis,
                              size[axis], vxs_size_name(size).text);
        if (start >= stop)
            vxs_parser_refuse(p, "the range %u:%u in %c is empty", start, stop, 'x' + axis);
        first[axis] = start;
        last[axis] = stop - 1.0;
    }
}
