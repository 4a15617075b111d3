// Works out each step's parameters in voxels, and its result's size and place.
#include "cli/names.h"
#include "filter.h"

#include <math.h>
#include <string.h>

// The library's limits, so that a step is refused before the ones ahead of it have run.
enum { MOST_SIGMA = 1000, MOST_SIDE = 8001, MOST_MEDIAN = 32768, MOST_AXIS = 1 << 29 };
static const double farthest_place = 0x1p30;

static char axis_name(uint32_t axis)
{
    return "xyz"[axis];
}

static int check_axes(const filter_op *op, const number_list *list, const filter_shape *in,
                      bool takes_one)
{
    if (list->count >= in->dimensions || (takes_one && list->count == 1))
        return EXIT_DONE;
    return filter_refuse(op, "the file has %u axes, so give %s%s", in->dimensions,
                         takes_one ? "one number or " : "", in->dimensions == 2 ? "x,y" : "x,y,z");
}

static size_t place_in_list(const filter_op *op, uint32_t axis)
{
    return op->numbers.count == 1 ? 0 : axis;
}

// Many scans name no unit. The standard spaces are in millimetres, and by custom so are the others.
static const char *unit_of(const vxs_geometry *geometry)
{
    static bool has_warned;
    const uint32_t space = geometry->affine_space ? geometry->affine_space : geometry->rigid_space;
    if (geometry->unit || space == VXS_SPACE_NONE)
        return geometry->unit;
    if (space != VXS_SPACE_MNI && space != VXS_SPACE_TALAIRACH && !has_warned) {
        report_warning("the file names no unit for its spacing, which is taken as mm");
        has_warned = true;
    }
    return "mm";
}

// Files have more units than operations take.
static double file_unit_metres(const char *unit)
{
    static const char *const others[] = {"km", "cm", "angstrom", "pm", "inch", NULL};
    static const double metres[] = {1e3, 1e-2, 1e-10, 1e-12, 0.0254};
    uint32_t index;
    return names_find(others, unit, strlen(unit), &index) ? metres[index]
                                                          : filter_unit_metres(unit, strlen(unit));
}

static int length_in_voxels(const filter_op *op, const filter_shape *in, uint32_t axis,
                            double *voxels)
{
    const double metres = op->metres[place_in_list(op, axis)];
    const double spacing = in->geometry.spacing[axis];
    *voxels = op->numbers.at[place_in_list(op, axis)];
    if (metres == 0 || *voxels == 0)
        return EXIT_DONE;
    if (!(spacing > 0))
        return filter_refuse(op, "the file has no spacing in %c; give the length in voxels",
                             axis_name(axis));
    const char *unit = unit_of(&in->geometry);
    const double unit_metres = unit ? file_unit_metres(unit) : 0;
    if (unit_metres == 0)
        return filter_refuse(op,
                             "the file's spacing of %g in %c has no known unit; give the length "
                             "in voxels",
                             spacing, axis_name(axis));
    *voxels *= metres / unit_metres / spacing;
    return EXIT_DONE;
}

static int plan_sigma(filter_step *step, uint32_t axis, double sigma)
{
    if (sigma > MOST_SIGMA)
        return filter_refuse(&step->op, "sigma in %c is %g voxels, and the limit is %d",
                             axis_name(axis), sigma, MOST_SIGMA);
    step->sigma[axis] = sigma;
    step->window[axis] = 2 * (uint32_t)(4 * sigma + 0.5) + 1;
    return EXIT_DONE;
}

static int plan_side(filter_step *step, uint32_t axis, double side)
{
    if (step->op.metres[place_in_list(&step->op, axis)] != 0 && side > 0)
        side = fmax(round(side), 1);
    if (side < 1 || side > MOST_SIDE || side != floor(side))
        return filter_refuse(&step->op,
                             "the size in %c is %g voxels, and must be a whole number from 1 to %d",
                             axis_name(axis), side, MOST_SIDE);
    step->window[axis] = (uint32_t)side;
    return EXIT_DONE;
}

static int plan_window(filter_step *step, const filter_shape *in)
{
    const filter_op *op = &step->op;
    int status = check_axes(op, &op->numbers, in, true);
    double taps = 1;
    for (uint32_t axis = 0; status == EXIT_DONE && axis < in->dimensions; axis++) {
        double length;
        status = length_in_voxels(op, in, axis, &length);
        if (status == EXIT_DONE)
            status = (op->kind == FILTER_GAUSSIAN ? plan_sigma : plan_side)(step, axis, length);
        taps *= step->window[axis];
        step->passes += op->kind != FILTER_MEDIAN && step->window[axis] > 1;
    }
    step->z_reach = (int32_t)(step->window[2] / 2);
    if (status == EXIT_DONE && op->kind == FILTER_MEDIAN && taps > MOST_MEDIAN)
        return filter_refuse(op, "the box has %.0f voxels, and the limit is %d", taps, MOST_MEDIAN);
    return status;
}

static int plan_values(filter_step *step)
{
    const number_list *values = &step->op.values;
    const uint32_t channels = step->out.channels;
    if (values->count > 1 && values->count != channels)
        return filter_refuse(&step->op, "there are %zu values for %u channel%s", values->count,
                             channels, channels == 1 ? "" : "s");
    for (uint32_t c = 0; c < channels; c++)
        step->values[c] = (float)values->at[values->count > 1 ? c : 0];
    return EXIT_DONE;
}

static int plan_channel(filter_step *step, const filter_shape *in)
{
    if (step->op.choice >= in->channels)
        return filter_refuse(&step->op, "the volume has %u channel%s, counted from 0", in->channels,
                             in->channels == 1 ? "" : "s");
    step->out.channels = 1;
    return EXIT_DONE;
}

static void compose(double transform[3][4], double matrix[3][4])
{
    for (int row = 0; row < 3; row++) {
        double product[4] = {0, 0, 0, transform[row][3]};
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 3; k++)
                product[column] += transform[row][k] * matrix[k][column];
        memcpy(transform[row], product, sizeof product);
    }
}

// Each voxel of the result lies where the place that it was taken from did.
static void move_geometry(filter_step *step, const filter_shape *in)
{
    vxs_geometry *geometry = &step->out.geometry;
    compose(geometry->affine, step->matrix);
    compose(geometry->rigid, step->matrix);
    for (int column = 0; column < 3; column++) {
        double length = 0;
        bool is_known = true;
        for (int row = 0; row < 3; row++) {
            length = hypot(length, in->geometry.spacing[row] * step->matrix[row][column]);
            is_known &= in->geometry.spacing[row] > 0 || step->matrix[row][column] == 0;
        }
        geometry->spacing[column] = is_known ? length : 0;
    }
}

static int plan_ranges(filter_step *step, const filter_shape *in)
{
    const filter_op *op = &step->op;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint32_t start = op->start[axis], length = in->size[axis];
        const uint32_t stop = op->stop[axis] == FILTER_TO_THE_END ? length : op->stop[axis];
        if (op->kind == FILTER_CROP && (start >= length || stop > length))
            return filter_refuse(op, "the range in %c is outside 0:%u; the volume is %s",
                                 axis_name(axis), length, size_text(in->size).text);
        if (start >= stop)
            return filter_refuse(op, "the range %u:%u in %c is empty", start, stop,
                                 axis_name(axis));
        step->corners[0][axis] = (int32_t)start;
        step->corners[1][axis] = (int32_t)stop - 1;
    }
    return EXIT_DONE;
}

static int plan_crop(filter_step *step, const filter_shape *in)
{
    const int status = plan_ranges(step, in);
    for (int axis = 0; axis < 3; axis++) {
        step->out.size[axis] = (uint32_t)(step->corners[1][axis] - step->corners[0][axis] + 1);
        step->matrix[axis][3] = step->corners[0][axis];
    }
    move_geometry(step, in);
    return status;
}

static int plan_zoom(filter_step *step, const filter_shape *in)
{
    const filter_op *op = &step->op;
    if (check_axes(op, &op->numbers, in, true) != EXIT_DONE)
        return EXIT_USAGE;
    for (uint32_t axis = 0; axis < in->dimensions; axis++) {
        const double from = in->size[axis];
        const double to = rint(from * op->numbers.at[place_in_list(op, axis)]); // Halves to even.
        if (to < 1 || to > MOST_AXIS)
            return filter_refuse(op, "%c would go from %.0f to %.0f voxels, and must have 1 to %d",
                                 axis_name(axis), from, to, MOST_AXIS);
        step->out.size[axis] = (uint32_t)to;
        // A single voxel has no distance from first to last, so the extent is kept instead.
        step->matrix[axis][axis] = from > 1 && to > 1 ? (from - 1) / (to - 1) : from / to;
        step->boundary[axis] = VXS_BOUNDARY_NEAREST; // No place is outside, but for rounding.
    }
    move_geometry(step, in);
    return EXIT_DONE;
}

static int plan_affine(filter_step *step, const filter_shape *in)
{
    const filter_op *op = &step->op;
    const size_t rows = op->numbers.count == 12 ? 3 : 2;
    uint32_t *size = step->out.size;
    if (op->size[0])
        memcpy(size, op->size, (rows == 3 ? 3 : 2) * sizeof *size);
    for (size_t row = 0; row < rows; row++) {
        const double *numbers = op->numbers.at + row * (rows + 1);
        memcpy(step->matrix[row], numbers, rows * sizeof *numbers);
        step->matrix[row][3] = numbers[rows];
        double farthest = fabs(numbers[rows]);
        for (size_t axis = 0; axis < rows; axis++)
            farthest += fabs(numbers[axis]) * fmax(size[axis] - 1, 1);
        if (farthest > farthest_place || size[row] > MOST_AXIS)
            return filter_refuse(op, "in %c the limits are 2^29 voxels, and places within 2^30",
                                 axis_name((uint32_t)row));
        if (size[row] > 1 && row >= step->out.dimensions)
            step->out.dimensions = (uint32_t)row + 1;
    }
    move_geometry(step, in);
    return EXIT_DONE;
}

uint32_t filter_affine_depth(const filter_step *step)
{
    const double *row = step->matrix[2];
    return (uint32_t)(fabs(row[0]) * (step->out.size[0] - 1) +
                      fabs(row[1]) * (step->out.size[1] - 1)) +
           1;
}

static int plan_line(filter_step *step, const filter_shape *in)
{
    const number_list *ends[] = {&step->op.numbers, &step->op.far_end};
    for (int end = 0; end < 2; end++) {
        if (check_axes(&step->op, ends[end], in, false) != EXIT_DONE)
            return EXIT_USAGE;
        for (size_t axis = 0; axis < ends[end]->count; axis++)
            step->points[end][axis] = (float)ends[end]->at[axis];
    }
    return plan_values(step);
}

static int plan_step(filter_step *step, const filter_shape *in)
{
    switch (step->op.kind) {
    case FILTER_GAUSSIAN:
    case FILTER_UNIFORM:
    case FILTER_MEDIAN:
    case FILTER_MINIMUM:
    case FILTER_MAXIMUM:
        return plan_window(step, in);
    case FILTER_LAPLACE:
    case FILTER_GRADIENT:
        step->z_reach = 1;
        return EXIT_DONE;
    case FILTER_CORRELATE:
    case FILTER_CONVOLVE:
        step->z_reach = (int32_t)(step->op.size[2] / 2);
        return EXIT_DONE;
    case FILTER_THRESHOLD:
        step->z_reach = step->op.values.count ? 0 : FILTER_UNBOUNDED;
        return plan_values(step);
    case FILTER_TYPE:
        step->out.type = step->op.choice;
        return EXIT_DONE;
    case FILTER_CHANNEL:
        return plan_channel(step, in);
    case FILTER_CROP:
        return plan_crop(step, in);
    case FILTER_ZOOM:
    case FILTER_AFFINE:
        step->z_reach = FILTER_UNBOUNDED;
        return (step->op.kind == FILTER_ZOOM ? plan_zoom : plan_affine)(step, in);
    case FILTER_FILL:
        return plan_values(step);
    case FILTER_BOX:
        return plan_ranges(step, in) == EXIT_DONE ? plan_values(step) : EXIT_USAGE;
    case FILTER_SPHERE:
    case FILTER_LINE:
        return plan_line(step, in);
    default:
        return EXIT_DONE;
    }
}

int filter_plan_steps(filter_plan *plan)
{
    const filter_shape *in = &plan->in;
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < plan->count; i++) {
        filter_step *step = &plan->steps[i];
        step->out = *in;
        for (uint32_t axis = 0; axis < 3; axis++) {
            // Under this rule an absent axis adds nothing to a difference or an interpolation.
            step->boundary[axis] =
                axis < in->dimensions ? plan->boundary[axis] : VXS_BOUNDARY_NEAREST;
            step->window[axis] = 1;
            step->matrix[axis][axis] = 1;
        }
        status = plan_step(step, in);
        in = &step->out;
    }
    return status;
}
