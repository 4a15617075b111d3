// Converts the positions, directions and times of a NRRD header into a vxs_geometry.
#include <math.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"
#include "support/units.h"

// Frames count as evenly spaced if no time is off by more than this fraction of a step.
#define TIME_TOLERANCE 0.02

static double or_zero(double value)
{
    return isfinite(value) ? value : 0;
}

// The signed distance between samples along the axis; 0 if unknown.
static double step_of(const nrrd_axis *axis)
{
    const double cells = (double)(axis->size - axis->is_node_centred);
    if (!isnan(axis->spacing))
        return axis->spacing;
    return cells > 0 ? or_zero((axis->max - axis->min) / cells) : 0;
}

static bool is_unit(const char *name)
{
    return name && *name && !vxs_nrrd_spells(name, strlen(name), "pixel|pixels|???");
}

// Makes the first of the three units the reader's, and gives the factors that convert each into it.
static void unify_units(vxs_reader *reader, const char *const names[3], double factors[3])
{
    const char *unit = NULL;
    bool is_mixed = false;
    for (int i = 0; i < 3; i++) {
        factors[i] = 1;
        if (!is_unit(names[i]))
            continue;
        unit = unit ? unit : names[i];
        if (strcmp(names[i], unit) != 0)
            factors[i] = vxs_unit_factor(names[i], unit);
        is_mixed |= factors[i] == 0;
    }
    if (is_mixed) {
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "its axes have units that cannot be converted into one, so they are ignored");
        factors[0] = factors[1] = factors[2] = 1;
    }
    vxs_reader_set_unit(reader, is_mixed ? NULL : unit);
}

// Finds the transform in the file's own coordinate system. The column of an axis whose step is
// unknown stays zero.
static void find_transform(vxs_reader *reader, const nrrd_header *h,
                           const nrrd_axis *const axes[NRRD_ROLES], double transform[3][4])
{
    const char *units[3];
    for (int i = 0; i < 3; i++) {
        const nrrd_axis *axis = axes[i];
        units[i] = is_unit(h->space_units[i]) || !axis ? h->space_units[i] : axis->unit;
        transform[i][3] = h->origin.at[i];
        if (!axis)
            continue;
        for (int row = 0; row < 3; row++)
            transform[row][i] = axis->direction.at[row];
        if (axis->direction.length > 0)
            continue;
        transform[i][i] = step_of(axis);
        if (h->origin.length == 0) // A minimum is the edge of the first cell.
            transform[i][3] = or_zero(axis->min + (axis->is_node_centred ? 0 : step_of(axis) / 2));
    }
    double factors[3];
    unify_units(reader, units, factors);
    for (int i = 0; i < 12; i++)
        transform[i / 4][i % 4] *= factors[i / 4];
}

static bool is_only_spacing(double transform[3][4])
{
    bool only = true;
    for (int i = 0; i < 12; i++)
        only &= i / 4 == i % 4 ? transform[i / 4][i % 4] >= 0 : transform[i / 4][i % 4] == 0;
    return only;
}

static void read_place(vxs_reader *reader, const nrrd_header *h,
                       const nrrd_axis *const axes[NRRD_ROLES])
{
    double transform[3][4] = {{0}};
    find_transform(reader, h, axes, transform);
    const bool is_anatomical = h->space != NRRD_UNNAMED && (h->has_directions || h->origin.length);
    if (!is_anatomical && is_only_spacing(transform)) {
        for (int axis = 0; axis < 3; axis++)
            reader->geometry.spacing[axis] = transform[axis][axis];
        return;
    }
    if (h->space == NRRD_UNNAMED)
        vxs_reader_assume(
            reader, VXS_REMEDY_NONE,
            "it names no anatomical space, so its coordinates are read as LPS, as ITK does");
    for (int axis = 0; axis < 3; axis++) {
        const bool is_unknown =
            transform[0][axis] == 0 && transform[1][axis] == 0 && transform[2][axis] == 0;
        if (is_unknown && axes[axis] && !h->has_directions)
            transform[axis][axis] = 1;
    }
    const bool runs_right = h->space == NRRD_RAS, runs_forward = runs_right || h->space == NRRD_LAS;
    for (int column = 0; column < 4; column++) { // Unlike -x, 0 - x never gives a negative zero.
        transform[0][column] = runs_right ? transform[0][column] : 0 - transform[0][column];
        transform[1][column] = runs_forward ? transform[1][column] : 0 - transform[1][column];
    }
    vxs_geometry_set_transform(&reader->geometry, (const double(*)[4])transform, VXS_SPACE_SCANNER);
}

// NRRD forbids an axis to have both a direction and a spacing, but some programs write both.
static void note_other_spacings(vxs_reader *reader, const nrrd_axis *const axes[NRRD_ROLES])
{
    bool differ = false;
    for (int i = NRRD_X; i <= NRRD_Z; i++) {
        if (!axes[i] || axes[i]->direction.length == 0)
            continue;
        const double *at = axes[i]->direction.at, stated = fabs(step_of(axes[i]));
        differ |= stated > 0 && vxs_lengths_differ(stated, hypot(hypot(at[0], at[1]), at[2]));
    }
    if (differ)
        vxs_reader_assume(
            reader, VXS_REMEDY_NONE,
            "the spacing is that of its space directions, though its spacings differ");
}

// In a locale with decimal commas, some programs print (0.5,0,0) as (0,5,0,0). The parser accepts
// extra zeros, so the only sign of this is that the vectors differ in length.
static void warn_of_uneven_vectors(const vxs_reader *reader, const nrrd_header *h)
{
    bool has_short = false, has_long = false;
    for (unsigned i = 0; i < h->dimension; i++) {
        has_short |= h->axes[i].direction.length == h->space_dimension;
        has_long |= h->axes[i].direction.length > h->space_dimension;
    }
    if (has_short && has_long)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "some of its space directions have too many numbers; a comma separates numbers, "
                "and is not a decimal mark");
}

static bool take_time(const char **text, double *time)
{
    const char *start = *text;
    *time = vxs_parse_double(start, text);
    return *text > start && isfinite(*time);
}

// 3D Slicer lists the time of each frame, or else its number.
static void read_frame_times(vxs_reader *reader, const char *times)
{
    const uint64_t frames = reader->shape.frames;
    double first = 0, last = 0;
    uint64_t count = 0;
    for (const char *text = times; count < frames && take_time(&text, &last); count++)
        first = count == 0 ? last : first;
    const double step = count == frames && frames > 1 ? (last - first) / (double)(frames - 1) : 0;
    if (step == 0 || !isfinite(step) || (first == 0 && step == 1 && !reader->geometry.time_unit))
        return;

    bool is_even = true;
    for (uint64_t i = 0; i < frames && take_time(&times, &last); i++)
        is_even &= fabs(last - first - (double)i * step) <= TIME_TOLERANCE * fabs(step);
    if (!is_even)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "its frames are unevenly spaced in time, and only their mean step is kept");
    reader->geometry.time_origin = first;
    reader->geometry.time_step = step;
}

static void read_time(vxs_reader *reader, const nrrd_header *h, const nrrd_axis *axis)
{
    vxs_geometry *g = &reader->geometry;
    for (unsigned i = 0; i < axis->direction.length; i++) {
        if (axis->direction.at[i] != 0) { // Time is a dimension of the space.
            vxs_reader_set_time_unit(reader, h->space_units[i]);
            g->time_step = axis->direction.at[i];
            g->time_origin = h->origin.at[i];
            return;
        }
    }
    vxs_reader_set_time_unit(reader, is_unit(axis->unit) ? axis->unit : NULL);
    g->time_step = step_of(axis);
    g->time_origin = or_zero(axis->min);
    if (g->time_step == 0 && h->frame_times)
        read_frame_times(reader, h->frame_times);
}

void vxs_nrrd_read_geometry(vxs_reader *reader, const nrrd_header *header,
                            const nrrd_axis *const axes[NRRD_ROLES])
{
    read_place(reader, header, axes);
    note_other_spacings(reader, axes);
    warn_of_uneven_vectors(reader, header);
    if (axes[NRRD_FRAMES])
        read_time(reader, header, axes[NRRD_FRAMES]);
}
