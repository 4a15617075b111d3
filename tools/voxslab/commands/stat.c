// `voxslab stat`: a file's header, and the values of one frame.
#include "commands/host_commands.h"
#include "commands/summary.h"
#include "files.h"
#include "support/checked.h"
#include "support/convert.h"
#include "support/types.h"

#include <inttypes.h>
#include <math.h>

typedef struct survey {
    const vxs_file_info *file;
    uint32_t type; // In which the values are read.
    double min, max;
    uint64_t least, greatest; // The exact extremes of 64-bit integers, as in order_bit().
    long double sum;
    uint64_t count, nans;
} survey;

// Short partial sums keep the rounding small however many values there are.
static void observe(survey *s, const double *values, size_t count)
{
    double min = s->min, max = s->max, sum = 0;
    size_t nans = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        min = value < min ? value : min;
        max = value > max ? value : max;
        if (isnan(value))
            nans++;
        else
            sum += value;
    }
    s->min = min;
    s->max = max;
    s->sum += sum;
    s->count += count - nans;
    s->nans += nans;
}

// With this bit flipped, signed integers are in the order of unsigned ones.
static uint64_t order_bit(uint32_t type)
{
    return (uint64_t)(type == VXS_INT64) << 63;
}

static phrase extreme_text(const survey *s, bool is_max)
{
    const uint64_t bits = (is_max ? s->greatest : s->least) ^ order_bit(s->type);
    const bool is_negative = bits & order_bit(s->type);
    phrase out;
    if (s->type == VXS_FLOAT64)
        snprintf(out.text, sizeof out.text, "%.10g", is_max ? s->max : s->min);
    else
        snprintf(out.text, sizeof out.text, "%s%" PRIu64, is_negative ? "-" : "",
                 is_negative ? 0 - bits : bits);
    return out;
}

static vxs_status observe_slices(void *user, uint32_t slices, const void *values)
{
    enum { PART = 1024 };
    survey *s = user;
    const size_t count = (size_t)slices * s->file->nx * s->file->ny * s->file->channels;
    const uint64_t *words = values;
    for (size_t at = 0; at < count; at += PART) {
        double part[PART];
        const size_t length = vxs_min(count - at, PART);
        vxs_convert_values(part, VXS_FLOAT64, words + at, s->type, length);
        observe(s, part, length);
    }
    for (size_t i = 0; s->type != VXS_FLOAT64 && i < count; i++) {
        s->least = vxs_min(s->least, words[i] ^ order_bit(s->type));
        s->greatest = vxs_max(s->greatest, words[i] ^ order_bit(s->type));
    }
    return VXS_OK;
}

static double mean_of(const survey *s)
{
    return s->count ? (double)(s->sum / s->count) : NAN;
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
        const double length = hypot(hypot(m[0][axis], m[1][axis]), m[2][axis]);
        p.has_spacing |= g->spacing[axis] > 0;
        p.spacing[axis] = g->spacing[axis] > 0 ? g->spacing[axis] : 1;
        p.origin[axis] = m[axis][3] + 0.0; // Adding zero drops the sign of a zero.
        int nearest = 0;
        for (int row = 0; row < 3; row++) {
            p.direction[axis][row] = length > 0 ? m[row][axis] / length + 0.0 : 0;
            nearest = fabs(m[row][axis]) > fabs(m[nearest][axis]) ? row : nearest;
        }
        p.orientation[axis] = (m[nearest][axis] < 0 ? "LPI" : "RAS")[nearest];
    }
    return p;
}

static void json_triple(json_writer *json, const char *key, const double values[3])
{
    json_open_list(json, key);
    for (int i = 0; i < 3; i++)
        json_number(json, NULL, values[i]);
    json_close(json);
}

static void json_geometry(json_writer *json, const vxs_geometry *g)
{
    const placement p = place(g);
    json_triple(json, "spacing", p.spacing);
    json_bool(json, "has_spacing", p.has_spacing);
    json_string(json, "unit", g->unit);
    if (p.has_transform) {
        json_triple(json, "origin", p.origin);
        json_open_list(json, "direction");
        for (int axis = 0; axis < 3; axis++)
            json_triple(json, NULL, p.direction[axis]);
        json_close(json);
    } else {
        json_null(json, "origin");
        json_null(json, "direction");
    }
    json_string(json, "orientation", p.has_transform ? p.orientation : NULL);
    json_number(json, "time_step", g->time_step != 0 ? g->time_step : NAN);
    json_string(json, "time_unit", g->time_unit);
}

static void print_json(const survey *s)
{
    const vxs_file_info *file = s->file;
    json_writer json = json_begin(stdout);
    json_string(&json, "format", file->format);
    json_size(&json, "size", (const uint32_t[]){file->nx, file->ny, file->nz});
    json_uint(&json, "channels", file->channels);
    json_uint(&json, "frames", file->frames);
    json_string(&json, "type", vxs_sample_type_name(file->type));
    json_number(&json, "slope", file->slope);
    json_number(&json, "intercept", file->intercept);
    json_geometry(&json, file->geometry);
    if (s->type == VXS_FLOAT64) {
        json_number(&json, "min", s->min);
        json_number(&json, "max", s->max);
    } else {
        json_digits(&json, "min", extreme_text(s, false).text);
        json_digits(&json, "max", extreme_text(s, true).text);
    }
    json_number(&json, "mean", mean_of(s));
    json_uint(&json, "nans", s->nans);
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
    phrase out;
    snprintf(out.text, sizeof out.text, "%s", text);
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
    if (file->frames > 1 && g->time_step != 0)
        summary_line("time step", "%g %s", g->time_step,
                     printable(g->time_unit ? g->time_unit : "(no unit)").text);
}

static void print_text(const survey *s, uint32_t frame)
{
    const vxs_file_info *file = s->file;
    summary_line("format", "%s%s", file->format, file->is_wide ? ", wide" : "");
    summary_line("size", "%ux%ux%u, %u channel%s of %s, %u frame%s", file->nx, file->ny, file->nz,
                 file->channels, file->channels == 1 ? "" : "s", vxs_sample_type_name(file->type),
                 file->frames, file->frames == 1 ? "" : "s");
    if (file->is_scaled)
        summary_line("scaling", "slope %g, intercept %g", file->slope, file->intercept);
    print_geometry(file);
    char which[32] = "";
    if (file->frames > 1)
        snprintf(which, sizeof which, " in frame %u", frame);
    if (s->count)
        summary_line("values", "min %s, max %s, mean %.10g%s", extreme_text(s, false).text,
                     extreme_text(s, true).text, mean_of(s), which);
    if (s->nans)
        summary_line("NaNs", "%" PRIu64 "%s, left out", s->nans, which);
    for (uint32_t i = 0; i < file->assumption_count; i++) {
        const char *flag = file->assumptions[i].flag;
        summary_line(i ? "" : "assumed", "%s%s%s%s", printable(file->assumptions[i].text).text,
                     flag ? "; " : "", flag ? flag : "", flag ? " changes that" : "");
    }
}

static int survey_frame(const job_volume *input, survey *s)
{
    const vxs_file_info *file = input->file;
    const bool is_past_double = vxs_type_is_long_integer(file->type) && !file->is_scaled;
    *s = (survey){.file = file,
                  .type = is_past_double ? file->type : VXS_FLOAT64,
                  .min = INFINITY,
                  .max = -INFINITY,
                  .least = UINT64_MAX};
    const int status = input_stream(input, (input_range){input->frame, 0, input->file->nz}, s->type,
                                    observe_slices, s);
    return status == EXIT_DONE && vxs_reader_verify(input->reader) != VXS_OK ? fail_library()
                                                                             : status;
}

int stat_file(const host_options *options)
{
    job_volume input = {.path = options->in};
    survey s;
    int status = input_open(&input, &options->input, &options->common);
    if (status == EXIT_DONE)
        status = input_pick_frame(&input, options->input.frame);
    if (status == EXIT_DONE)
        status = survey_frame(&input, &s);
    if (status == EXIT_DONE && options->common.json)
        print_json(&s);
    else if (status == EXIT_DONE)
        print_text(&s, input.frame);
    input_close(&input);
    return status;
}
