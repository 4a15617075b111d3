// Warns of inputs that lie differently in space. Kernels pair voxels by their indices alone.
#include <string.h>

#include "job/setup/setup.h"
#include "support/matrix.h"
#include "support/number.h"
#include "support/text.h"
#include "support/units.h"

static const double tolerance = 0.02; // In voxels. Headers round to float32 or to few digits.
static const double cosine_tolerance = 1e-4; // Under one degree.

typedef struct grid {
    bool is_placed; // Else only the spacing is known, and is 0 where it is not.
    double axes[3][3], origin[3], spacing[3];
    char orientation[4];
} grid;

// The file's lengths are multiplied by `factor`.
static grid grid_of(const job_volume *volume, double factor)
{
    const vxs_geometry *g = &volume->input.geometry;
    const double(*m)[4] = g->affine_space ? g->affine : g->rigid;
    grid out = {.is_placed = g->affine_space || g->rigid_space};
    for (int axis = 0; axis < 3; axis++) {
        for (int row = 0; row < 3; row++)
            out.axes[row][axis] = factor * m[row][axis];
        out.orientation[axis] = vxs_orientation_letter(m, axis);
        out.origin[axis] = factor * m[axis][3];
        out.spacing[axis] = factor * g->spacing[axis];
    }
    return out;
}

// Takes a voxel of `first` to the voxel of `other` at the same place.
static void map_voxels(const grid *first, grid *other, double map[3][4])
{
    double inverse[3][3];
    const bool are_placed =
        first->is_placed && other->is_placed && vxs_matrix_invert(other->axes, inverse);
    memset(map, 0, 3 * sizeof *map);
    for (int row = 0; row < 3; row++) {
        const bool has_spacings = first->spacing[row] > 0 && other->spacing[row] > 0;
        if (!are_placed)
            map[row][row] = has_spacings ? first->spacing[row] / other->spacing[row] : 1;
        for (int k = 0; are_placed && k < 3; k++) {
            for (int axis = 0; axis < 3; axis++)
                map[row][axis] += inverse[row][k] * first->axes[k][axis];
            map[row][3] += inverse[row][k] * (first->origin[k] - other->origin[k]);
        }
    }
}

// The most, along any axis, by which two voxels of the same index lie apart.
static double greatest_shift(double map[3][4], const uint32_t size[3])
{
    double most = 0;
    for (int row = 0; row < 3; row++)
        for (int corner = 0; corner < 8; corner++) {
            double shift = map[row][3];
            for (int axis = 0; axis < 3; axis++)
                shift += (map[row][axis] - (row == axis)) * (corner >> axis & 1) * (size[axis] - 1);
            most = fmax(most, fabs(shift));
        }
    return most;
}

static bool is_turned(double map[3][4], const uint32_t size[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double length = vxs_column_length((const double(*)[4])map, axis);
        if (size[axis] > 1 && map[axis][axis] < (1 - cosine_tolerance) * length)
            return true;
    }
    return false;
}

// The operation that puts the other input on the first one's grid. If that only moves whole voxels,
// it keeps their values.
static void add_operation(vxs_text *text, double map[3][4])
{
    bool is_whole = true;
    for (int i = 0; i < 12; i++)
        is_whole &=
            fabs(map[i / 4][i % 4] - round(map[i / 4][i % 4])) < (i % 4 < 3 ? 1e-5 : tolerance);
    for (int i = 0; i < 12; i++) {
        const double digits = is_whole ? 1 : 1e7,
                     number = round(map[i / 4][i % 4] * digits) / digits;
        vxs_text_format(text, "%s%s", i ? "," : "affine:", vxs_double_text(number + 0.0).text);
    }
    vxs_text_add(text, is_whole ? ":nearest" : "");
}

// From the unit of `other` to that of `first`. A file without a unit may share the other's, or be
// in millimetres, as ITK's are. Whichever makes the two voxels more alike is taken.
static double unit_factor(const vxs_geometry *first, const vxs_geometry *other)
{
    const double factor =
        vxs_unit_factor(other->unit ? other->unit : "mm", first->unit ? first->unit : "mm");
    if (factor == 0 || (first->unit && other->unit))
        return factor ? factor : 1;
    const double ratio = other->spacing[0] / first->spacing[0];
    return fabs(log(ratio * factor)) < fabs(log(ratio)) ? factor : 1;
}

static void compare(const vxs_job *job, const job_volume *first_volume, const job_volume *volume)
{
    const grid first = grid_of(first_volume, 1);
    grid other =
        grid_of(volume, unit_factor(&first_volume->input.geometry, &volume->input.geometry));
    const uint32_t size[3] = {first_volume->desc.nx, first_volume->desc.ny, first_volume->desc.nz};
    double map[3][4];
    map_voxels(&first, &other, map);
    // A volume of another size is sampled, so its extent is for the kernel to allow for.
    const bool has_same_size = vxs_job_have_same_size(first_volume, volume);
    const double shift = greatest_shift(map, size);
    if (has_same_size ? !(shift > tolerance) : !is_turned(map, size))
        return;

    vxs_text how = {0}, operation = {0};
    if (first.is_placed && other.is_placed && strcmp(first.orientation, other.orientation) != 0)
        vxs_text_format(&how, "is %s, and %s is %s", other.orientation, first_volume->input.path,
                        first.orientation);
    else
        vxs_text_format(&how, "lies up to %s voxels from %s, by its %s",
                        vxs_double_text(round(100 * shift) / 100).text, first_volume->input.path,
                        first.is_placed && other.is_placed ? "transform" : "spacing");
    add_operation(&operation, map);
    if (!has_same_size)
        vxs_text_format(&operation, ":%ux%ux%u", size[0], size[1], size[2]);
    vxs_log(&(vxs_logger){job->logger.callback, job->logger.user, volume->input.path},
            VXS_LOG_WARNING,
            "its geometry differs: it %s, but kernels pair voxels by index; to put it on the same "
            "grid, filter it first with %s",
            vxs_text_string(&how), vxs_text_string(&operation));
    vxs_text_free(&how);
    vxs_text_free(&operation);
}

// 0 for a volume without geometry. One that is placed comes first, then one on the job's grid.
static int rank_as_reference(const job_volume *volume)
{
    const vxs_geometry *g = &volume->input.geometry;
    const int known = g->affine_space || g->rigid_space ? 4 : g->spacing[0] > 0 ? 2 : 0;
    return known ? known + !volume->any_size : 0;
}

void vxs_job_check_alignment(const vxs_job *job)
{
    const job_volume *first = job->volumes;
    FOR_EACH_VOLUME (volume, job)
        first = rank_as_reference(volume) > rank_as_reference(first) ? volume : first;
    FOR_EACH_VOLUME (volume, job)
        if (volume != first && rank_as_reference(volume))
            compare(job, first, volume);
}
