// Reads the files of sources and probes, and gives them to the step.
#include "job/setup/points.h"

#include <string.h>

#include "support/checked.h"
#include "support/desc.h"
#include "support/number.h"
#include "support/text.h"

vxs_status vxs_job_points_append(vxs_job *job, const job_points *p, job_points **out)
{
    job_points *copy = vxs_arena_take(&job->arena, 1, sizeof *copy), **end = &job->points;
    if (!copy)
        return vxs_fail_memory();
    *copy = *p;
    VXS_TRY(vxs_arena_keep_string(&job->arena, &copy->points_path));
    VXS_TRY(vxs_arena_keep_string(&job->arena, &copy->rows_path));
    while (*end)
        end = &(*end)->next;
    *out = *end = copy;
    p->volume->is_stepped |= p->is_source;
    return VXS_OK;
}

vxs_status vxs_job_add_points(vxs_job *job, const char *name, const vxs_job_points_desc *desc)
{
    job_points p = {0}, *added;
    vxs_job_points_desc given;
    VXS_TRY(vxs_job_volume_named(job, name, &p.volume));
    VXS_TRY(vxs_desc_copy(desc, "vxs_job_points_desc", &given, sizeof given));
    if (!given.points || !given.signal == !given.trace || given.unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_job_points_desc needs points, and either a signal or "
                                         "a trace, and `unused` must be zero");
    p.is_source = given.signal != NULL;
    p.points_path = given.points;
    p.rows_path = p.is_source ? given.signal : given.trace;
    if (!vxs_job_kernel_param(job->kernels[JOB_STEP], name))
        return vxs_fail(VXS_ERR_INVALID,
                        "a %s works after each step, and no step uses '%s'; name a volume of the "
                        "stencils that a step runs",
                        vxs_job_points_kind(&p), name);
    return vxs_job_points_append(job, &p, &added);
}

// Reading -----------------------------------------------------------------------------------------

// A file as an array of up to three axes, slowest first.
typedef struct array {
    const char *path;
    vxs_reader *reader;
    uint32_t axes[3], axis_count;
} array;

static vxs_status open_array(array *a)
{
    VXS_TRY(vxs_job_blame(vxs_reader_open(a->path, NULL, &a->reader), VXS_ERR_IO));
    const vxs_file_info *file = vxs_reader_describe(a->reader);
    if (file->channels > 1 || file->frames > 1)
        return vxs_fail_in(VXS_ERR_IO, a->path, "has too many axes for points or a signal");
    const uint32_t axes[] = {file->nz, file->ny, file->nx};
    a->axis_count = file->dimensions;
    for (uint32_t i = 0; i < 3; i++)
        a->axes[i] = i < a->axis_count ? axes[3 - a->axis_count + i] : 1;
    return VXS_OK;
}

static vxs_status refuse_shape(const array *a, const char *wanted)
{
    vxs_text shape = {0};
    for (uint32_t i = 0; i < a->axis_count; i++)
        vxs_text_format(&shape, "%s%u%s", i ? ", " : "", a->axes[i], a->axis_count == 1 ? "," : "");
    vxs_error_format_in(a->path, "has the shape (%s), and %s", vxs_text_string(&shape), wanted);
    vxs_text_free(&shape);
    return VXS_ERR_IO;
}

static vxs_status read_array(const array *a, uint32_t type, void **values)
{
    if (!(*values = vxs_allocate(vxs_product(a->axes), vxs_type_bytes(type))))
        return vxs_fail_in(VXS_ERR_NO_MEMORY, a->path, "out of host memory");
    return vxs_reader_read_as(a->reader, vxs_reader_describe(a->reader)->nz, type, *values);
}

static vxs_status check_inside(const job_points *p)
{
    const vxs_volume_desc *d = &p->volume->desc;
    for (uint32_t n = 0; n < p->count; n++) {
        const double *at = p->points + 3 * (size_t)n;
        if (!(at[0] >= 0 && at[1] >= 0 && at[2] >= 0 && at[0] <= d->nx - 1 && at[1] <= d->ny - 1 &&
              at[2] <= d->nz - 1))
            return vxs_fail_in(VXS_ERR_IO, p->points_path,
                               "the point in row %u, (%s, %s, %s), is outside '%s'; x, y and z are "
                               "in voxels, from (0, 0, 0) to (%u, %u, %u)",
                               n, vxs_double_text(at[0]).text, vxs_double_text(at[1]).text,
                               vxs_double_text(at[2]).text, d->label, d->nx - 1, d->ny - 1,
                               d->nz - 1);
    }
    return VXS_OK;
}

static vxs_status read_points(job_points *p, array *a)
{
    const vxs_status opened = open_array(a);
    if (opened != VXS_OK && !a->path[strspn(a->path, "0123456789.,+-() ")])
        vxs_error_format("%s; points come from a file of shape (N, 3), such as a .npy file with "
                         "x, y and z in each row",
                         vxs_last_error());
    VXS_TRY(opened);
    if (a->axis_count > 2 || a->axes[a->axis_count - 1] != 3)
        return refuse_shape(a, "points need (N, 3), with x, y and z in each row");
    p->count = a->axis_count == 2 ? a->axes[0] : 1;
    if (p->count > VXS_MAX_POINTS)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, a->path, "has %u points, and the limit is %d",
                           p->count, VXS_MAX_POINTS);
    void *values;
    const vxs_status status = read_array(a, VXS_FLOAT64, &values);
    p->points = values;
    return status == VXS_OK ? check_inside(p) : status;
}

static vxs_status read_rows(job_points *p, array *a)
{
    VXS_TRY(open_array(a));
    const uint32_t channels = p->volume->desc.channels;
    if ((a->axes[1] != p->count || a->axes[2] != channels) &&
        (p->count != 1 || a->axes[1] != channels || a->axes[2] != 1)) {
        vxs_text wanted = {0};
        vxs_text_format(&wanted, "a signal for the points of %s needs (steps, %u", p->points_path,
                        p->count);
        if (channels > 1)
            vxs_text_format(&wanted, ", %u", channels);
        vxs_text_add(&wanted, ")");
        refuse_shape(a, vxs_text_string(&wanted));
        vxs_text_free(&wanted);
        return VXS_ERR_IO;
    }
    p->steps = a->axes[0];
    return read_array(a, p->type, &p->rows);
}

vxs_status vxs_job_points_read(job_points *p, bool has_rows)
{
    vxs_job_points_free(p); // A job may be checked again.
    p->type = vxs_type_fits_float(p->volume->desc.type) ? VXS_FLOAT32 : VXS_FLOAT64;
    array points = {.path = p->points_path}, rows = {.path = p->rows_path};
    vxs_status status = read_points(p, &points);
    if (status == VXS_OK && has_rows)
        status = read_rows(p, &rows);
    vxs_reader_destroy(points.reader);
    vxs_reader_destroy(rows.reader);
    return status;
}

void vxs_job_points_free(job_points *p)
{
    free(p->points);
    free(p->rows);
    p->rows = p->points = NULL;
    p->steps = 0;
}

vxs_status vxs_job_points_check(vxs_job *job)
{
    for (job_points **place = &job->points; *place; place = &(*place)->next) {
        if ((*place)->is_from_checkpoint) { // Left by a failed check. They come last.
            for (job_points *p = *place; p; p = p->next)
                vxs_job_points_free(p);
            *place = NULL;
            break;
        }
        VXS_TRY(vxs_job_points_read(*place, (*place)->is_source));
    }
    return VXS_OK;
}

// Running -----------------------------------------------------------------------------------------

vxs_status vxs_job_points_attach(vxs_job *job)
{
    vxs_kernel *kernel = job->kernels[JOB_STEP];
    FOR_EACH_POINTS (p, job) {
        const vxs_volume_desc *volume = &p->volume->desc;
        const vxs_probe_desc *probe = VXS_PROBE_DESC(.count = p->count, .points = p->points);
        const vxs_source_desc *source =
            VXS_SOURCE_DESC(.count = p->count, .points = p->points, .signal = p->rows,
                            .steps = p->steps, .channels = volume->channels, .type = p->type);
        VXS_TRY(p->is_source ? vxs_kernel_add_source(kernel, volume->label, source)
                             : vxs_kernel_add_probe(kernel, volume->label, probe, &p->probe));
    }
    return VXS_OK;
}

void vxs_job_points_close(vxs_job *job)
{
    FOR_EACH_POINTS (p, job)
        vxs_job_points_free(p);
}
