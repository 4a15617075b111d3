// `voxslab stat`: a file's header, and the values of one frame.
#include "commands/file_commands.h"
#include "commands/summary.h"
#include "support/matrix.h"

#include <inttypes.h>
#include <math.h>

static phrase extreme_text(const vxs_file_info *file, const vxs_frame_info *values, bool is_max)
{
    if (!values->is_exact)
        return phrase_of("%.10g", is_max ? values->maximum : values->minimum);
    const uint64_t bits = is_max ? values->exact_maximum : values->exact_minimum;
    return file->type == VXS_INT64 ? phrase_of("%" PRId64, (int64_t)bits)
                                   : phrase_of("%" PRIu64, bits);
}

typedef struct placement {
    bool has_spacing, has_transform;
    double spacing[3], origin[3];
    double direction[3][3]; // For each axis, a unit vector.
    char orientation[4];    // Where each axis points most nearly, such as "LAS".
} placement;

static placement place(const vxs_geometry *g)
{
    placement p = {.has_transform = g->affine_space || g->rigid_space};
    const double(*m)[4] = g->affine_space ? g->affine : g->rigid;
    for (int axis = 0; axis < 3; axis++) {
        const double length = vxs_column_length(m, axis);
        p.has_spacing |= g->spacing[axis] > 0;
        p.spacing[axis] = g->spacing[axis] > 0 ? g->spacing[axis] : 1;
        p.origin[axis] = m[axis][3] + 0.0; // Adding zero drops the sign of a zero.
        for (int row = 0; row < 3; row++)
            p.direction[axis][row] = length > 0 ? m[row][axis] / length + 0.0 : 0;
        p.orientation[axis] = vxs_orientation_letter(m, axis);
    }
    return p;
}

static void json_geometry(json_writer *json, const vxs_geometry *g)
{
    const placement p = place(g);
    json_numbers(json, "spacing", p.spacing, 3);
    json_bool(json, "has_spacing", p.has_spacing);
    json_string(json, "unit", g->unit);
    json_numbers(json, "origin", p.has_transform ? p.origin : NULL, 3);
    if (p.has_transform) {
        json_open_list(json, "direction");
        for (int axis = 0; axis < 3; axis++)
            json_numbers(json, NULL, p.direction[axis], 3);
        json_close(json);
    } else {
        json_null(json, "direction");
    }
    json_string(json, "orientation", p.has_transform ? p.orientation : NULL);
    json_number(json, "time_step", g->time_step != 0 ? g->time_step : NAN);
    json_string(json, "time_unit", g->time_unit);
}

static void print_json(const vxs_file_info *file, const vxs_frame_info *values)
{
    json_writer json = json_begin(stdout);
    json_string(&json, "format", file->format);
    json_size(&json, "size", (const uint32_t[]){file->nx, file->ny, file->nz});
    json_uint(&json, "channels", file->channels);
    json_uint(&json, "frames", file->frames);
    json_string(&json, "type", vxs_sample_type_name(file->type));
    json_number(&json, "slope", file->slope);
    json_number(&json, "intercept", file->intercept);
    json_geometry(&json, file->geometry);
    if (!values->is_exact) {
        json_number(&json, "min", values->minimum);
        json_number(&json, "max", values->maximum);
    } else {
        json_digits(&json, "min", extreme_text(file, values, false).text);
        json_digits(&json, "max", extreme_text(file, values, true).text);
    }
    json_number(&json, "mean", values->mean);
    json_uint(&json, "nans", values->nan_count);
    json_open_list(&json, "assumptions");
    for (uint32_t i = 0; i < file->assumption_count; i++) {
        json_open_object(&json, NULL);
        json_string(&json, "text", file->assumptions[i].text);
        json_string(&json, "flag", file->assumptions[i].flag);
        json_close(&json);
    }
    json_end(&json);
}

// A file's own text may hold line breaks and terminal escapes.
static phrase printable(const char *text)
{
    phrase out = phrase_of("%s", text);
    for (char *c = out.text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    return out;
}

static void print_geometry(const vxs_file_info *file)
{
    const vxs_geometry *g = file->geometry;
    const placement p = place(g);
    if (p.has_spacing)
        summary_line("spacing", "%g, %g, %g %s", p.spacing[0], p.spacing[1], p.spacing[2],
                     printable(g->unit ? g->unit : "(no unit)").text);
    else
        summary_line("spacing", "none; taken as 1");
    if (p.has_transform)
        summary_line("origin", "%g, %g, %g (right, anterior, superior)", p.origin[0], p.origin[1],
                     p.origin[2]);
    for (int axis = 0; p.has_transform && axis < 3; axis++)
        summary_line(axis ? "" : "direction", "%c to %c: %g, %g, %g", "xyz"[axis],
                     p.orientation[axis], p.direction[axis][0], p.direction[axis][1],
                     p.direction[axis][2]);
    if (p.has_transform)
        summary_line("", "orientation %s", p.orientation);
    if (file->frames > 1 && g->time_step != 0)
        summary_line("time step", "%g %s", g->time_step,
                     printable(g->time_unit ? g->time_unit : "(no unit)").text);
}

static void print_text(const vxs_file_info *file, const vxs_frame_info *values, uint32_t frame)
{
    summary_line("format", "%s%s", file->format, file->is_wide ? ", wide" : "");
    summary_line("size", "%ux%ux%u, %s of %s, %s", file->nx, file->ny, file->nz,
                 count_text(file->channels, "channel").text, vxs_type_name(file->type),
                 count_text(file->frames, "frame").text);
    if (file->is_scaled)
        summary_line("scaling", "slope %g, intercept %g", file->slope, file->intercept);
    print_geometry(file);
    const phrase which = file->frames > 1 ? phrase_of(" in frame %u", frame) : (phrase){""};
    if (values->number_count)
        summary_line("values", "min %s, max %s, mean %.10g%s",
                     extreme_text(file, values, false).text, extreme_text(file, values, true).text,
                     without_nan_sign(values->mean), which.text);
    if (values->nan_count)
        summary_line("NaNs", "%" PRIu64 "%s, left out", values->nan_count, which.text);
    for (uint32_t i = 0; i < file->assumption_count; i++) {
        const char *flag = file->assumptions[i].flag;
        summary_line(i ? "" : "assumed", "%s%s%s%s", printable(file->assumptions[i].text).text,
                     flag ? "; " : "", flag ? flag : "", flag ? " changes that" : "");
    }
}

int stat_file(const input_file *input, const file_options *options)
{
    const vxs_frame_info *values;
    if (vxs_reader_summarise(input->reader, &values) != VXS_OK ||
        vxs_reader_verify(input->reader) != VXS_OK)
        return fail_library();
    if (options->common.json)
        print_json(input->file, values);
    else
        print_text(input->file, values, input->frame);
    return EXIT_DONE;
}
