// Warns of inputs that lie on different grids in space, because kernels pair voxels by index alone.
#include "support/alignment.h"
#include "job/setup/setup.h"
#include "support/matrix.h"
#include "support/number.h"
#include "support/text.h"

static const double cosine_tolerance = 1e-4; // Under one degree.

static bool is_turned(double map[3][4], const uint32_t size[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double length = vxs_column_length((const double(*)[4])map, axis);
        if (size[axis] > 1 && map[axis][axis] < (1 - cosine_tolerance) * length)
            return true;
    }
    return false;
}

// Appends the text of an operation that puts the other input on the first one's grid. If that only
// moves whole voxels, it uses nearest, which keeps their values.
static void add_operation(vxs_text *text, double map[3][4])
{
    bool is_whole = true;
    for (int i = 0; i < 12; i++)
        is_whole &= fabs(map[i / 4][i % 4] - round(map[i / 4][i % 4])) <
                    (i % 4 < 3 ? 1e-5 : VXS_ALIGNMENT_TOLERANCE);
    for (int i = 0; i < 12; i++) {
        const double digits = is_whole ? 1 : 1e7,
                     number = round(map[i / 4][i % 4] * digits) / digits;
        vxs_text_format(text, "%s%s", i ? "," : "affine:", vxs_double_text(number + 0.0).text);
    }
    vxs_text_add(text, is_whole ? ":nearest" : "");
}

static void compare(const vxs_job *job, const job_volume *first_volume, const job_volume *volume)
{
    const uint32_t size[3] = {first_volume->desc.nx, first_volume->desc.ny, first_volume->desc.nz};
    vxs_alignment a =
        vxs_alignment_of(&first_volume->input.geometry, &volume->input.geometry, size);
    // A volume of another size is sampled, and the kernel handles its extent. Only a rotation
    // matters.
    const bool has_same_size = vxs_job_have_same_size(first_volume, volume);
    if (has_same_size ? !(a.shift > VXS_ALIGNMENT_TOLERANCE) : !is_turned(a.map, size))
        return;

    vxs_text how = {0}, operation = {0};
    if (a.is_reoriented)
        vxs_text_format(&how, "is %s, and %s is %s", a.orientations[1], first_volume->input.path,
                        a.orientations[0]);
    else
        vxs_text_format(&how, "lies up to %s voxels from %s, by its %s",
                        vxs_double_text(round(100 * a.shift) / 100).text, first_volume->input.path,
                        a.are_placed ? "transform" : "spacing");
    add_operation(&operation, a.map);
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

// How well a volume suits as the reference; 0 if it has no geometry. A transform counts most, and
// then having the job's size.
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
