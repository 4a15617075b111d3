// ImageJ's description: lines of key=value. SCIFIO writes the same, and lists of its own.
#include <string.h>

#include "io/formats/tiff/description.h"

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

enum { STRAIGHT_LINE = 0, NO_FUNCTION = 20 };

// Where the key's value starts; "" if there is none.
static const char *find(const char *text, const char *key)
{
    for (const char *line = text; *line; line += strcspn(line, LINE_ENDS)) {
        line += strspn(line, BLANKS LINE_ENDS);
        if (!vxs_starts_ignoring_case(line, key))
            continue;
        const char *rest = line + strlen(key);
        rest += strspn(rest, BLANKS);
        if (*rest == '=') {
            rest += 1 + strspn(rest + 1, BLANKS);
            return strchr(LINE_ENDS, *rest) ? "" : rest;
        }
    }
    return "";
}

// Where the next item of a comma-separated list starts; "" after the last.
static const char *next_item(const char *item)
{
    item += strcspn(item, "," LINE_ENDS);
    return *item == ',' ? item + 1 + strspn(item + 1, BLANKS) : "";
}

static uint64_t find_count(const char *text, const char *key)
{
    const char *end;
    return vxs_tiff_parse_count(find(text, key), &end);
}

static double find_real(const char *text, const char *key)
{
    return vxs_tiff_parse_real(find(text, key));
}

static void read_axes(const char *text, const vxs_tiff_kind *kind, vxs_tiff_description *out)
{
    const uint64_t images = out->images = find_count(text, "images");
    const uint64_t slices = find_count(text, "slices");
    uint64_t channels = find_count(text, "channels"), frames = find_count(text, "frames");
    frames += frames == 0;
    // Bio-Formats counts a colour's samples as channels.
    if (channels == 0 ||
        (channels == kind->samples && images == vxs_mul(slices ? slices : 1, frames)))
        channels = 1;
    const uint64_t others = vxs_mul(channels, frames);

    vxs_tiff_description_add(out, 'T', frames);
    if (slices)
        vxs_tiff_description_add(out, 'Z', slices);
    else if (images && images % others == 0)
        vxs_tiff_description_add(out, '?', images / others);
    vxs_tiff_description_add(out, 'C', channels);
}

static void read_calibration(const char *text, const vxs_tiff_kind *kind, vxs_tiff_description *out)
{
    static const char *const unit_keys[] = {"unit", "yunit", "zunit"};
    static const char *const origin_keys[] = {"xorigin", "yorigin", "zorigin"};
    for (int axis = 0; axis < 3; axis++) {
        vxs_tiff_parse_unit(find(text, unit_keys[axis]), LINE_ENDS, out->units[axis]);
        out->origin[axis] = find_real(text, origin_keys[axis]);
    }
    out->uses_resolution = out->implies_spacing = true;
    out->spacing[2] = find_real(text, "spacing");
    out->is_y_inverted = vxs_starts_ignoring_case(find(text, "inverty"), "true");
    out->time_step = find_real(text, "finterval");
    const char *time_unit = find(text, "tunit");
    vxs_tiff_parse_unit(*time_unit ? time_unit : "s", LINE_ENDS, out->time_unit);

    const char *value_unit = find(text, "vunit");
    // That is ImageJ's default.
    if (*value_unit && !vxs_starts_ignoring_case(value_unit, "Gray Value"))
        out->notes |= 1u << VXS_TIFF_VALUE_UNIT;

    // ImageJ saves int16 as uint16 with a linear calibration. It does not calibrate samples of more
    // than 16 bits.
    const uint64_t function = *find(text, "cf") ? find_count(text, "cf") : NO_FUNCTION;
    if (function == NO_FUNCTION || kind->bits > 16 || kind->format != 1)
        return;
    out->has_curve = function != STRAIGHT_LINE;
    if (function == STRAIGHT_LINE) {
        out->intercept = find_real(text, "c0");
        out->slope = find_real(text, "c1");
        out->clips_at_zero = vxs_starts_ignoring_case(find(text, "zeroclip"), "true") &&
                             (out->intercept < 0 || out->slope < 0);
    }
}

static char scifio_axis(const char *item)
{
    static const char *const names[] = {"X", "Y", "Z", "Channel", "Time"};
    char name[VXS_UNIT_SIZE];
    vxs_tiff_parse_text(item, "," LINE_ENDS, name);
    for (size_t i = 0; i < VXS_LENGTH(names); i++) {
        if (vxs_equals_ignoring_case(name, names[i]))
            return names[i][0];
    }
    return '?';
}

// SCIFIO's lists start with the fastest axis, and take precedence over ImageJ's keys.
static void read_scifio(const char *text, const vxs_tiff_kind *kind, vxs_tiff_description *out)
{
    const char *name = find(text, "axes"), *length = find(text, "lengths"), *end;
    const char *scale = find(text, "scales"), *unit = find(text, "units");
    vxs_tiff_axis array[VXS_TIFF_MAX_AXES];
    size_t first = VXS_TIFF_MAX_AXES;
    while (*name && *length && first > 0) {
        const char axis = scifio_axis(name);
        array[--first] = (vxs_tiff_axis){axis, vxs_tiff_parse_count(length, &end)};
        if (axis >= 'X' && axis <= 'Z' && vxs_tiff_parse_real(scale) != 0) {
            out->spacing[axis - 'X'] = vxs_tiff_parse_real(scale);
            vxs_tiff_parse_unit(unit, "," LINE_ENDS, out->units[axis - 'X']);
            out->uses_resolution = out->implies_spacing = false;
        } else if (axis == 'T' && vxs_tiff_parse_real(scale) != 0) {
            out->time_step = vxs_tiff_parse_real(scale);
            vxs_tiff_parse_unit(unit, "," LINE_ENDS, out->time_unit);
        }
        name = next_item(name), length = next_item(length);
        scale = next_item(scale), unit = next_item(unit);
    }
    vxs_tiff_description listed = *out;
    vxs_tiff_description_fit(&listed, array + first, VXS_TIFF_MAX_AXES - first, kind, 0);
    listed.images = 0;
    if (first < VXS_TIFF_MAX_AXES && !listed.is_stale)
        *out = listed;
}

void vxs_tiff_parse_imagej(const char *text, const vxs_tiff_kind *kind, vxs_tiff_description *out)
{
    *out = (vxs_tiff_description){0};
    const bool is_scifio = vxs_starts_ignoring_case(text, "SCIFIO=");
    if (!is_scifio &&
        !(vxs_starts_ignoring_case(text, "ImageJ") && text[6 + strspn(text + 6, BLANKS)] == '='))
        return;
    out->author = is_scifio ? "SCIFIO" : "ImageJ";
    read_axes(text, kind, out);
    read_calibration(text, kind, out);
    if (is_scifio)
        read_scifio(text, kind, out);
}
