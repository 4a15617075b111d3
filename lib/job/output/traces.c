#include "job/output/traces.h"

#include "job/setup/failures.h"
#include "support/checked.h"
#include "support/convert.h"

static vxs_writer_desc describe_rows(const job_points *p, uint32_t steps)
{
    return *VXS_WRITER_DESC(.nx = p->count, .ny = steps, .channels = p->volume->desc.channels,
                            .type = p->type, .dimensions = 2);
}

// Checking ----------------------------------------------------------------------------------------

static vxs_status check_trace(const vxs_job *job, const job_points *p)
{
    if (!job->info.steps)
        return vxs_fail(VXS_ERR_INVALID,
                        "a probe samples after each step, and `steps` is 0; take a step, or leave "
                        "the probe out");
    // A condition may end the run long before its limit.
    const vxs_writer_desc desc = describe_rows(p, job->info.until ? 1 : job->info.steps);
    return vxs_job_is_first_rank(job)
               ? vxs_job_blame(vxs_writer_check(p->rows_path, &desc), VXS_ERR_IO)
               : VXS_OK;
}

vxs_status vxs_job_traces_check(const vxs_job *job)
{
    FOR_EACH_POINTS (p, job)
        if (vxs_job_writes_trace(p))
            VXS_TRY(check_trace(job, p));
    return VXS_OK;
}

// Collecting and writing --------------------------------------------------------------------------

vxs_status vxs_job_trace_grow(job_points *p, uint32_t steps)
{
    const size_t row_bytes = vxs_job_points_row_bytes(p), value_bytes = vxs_type_bytes(p->type);
    const uint64_t bytes = vxs_mul(steps, row_bytes);
    if (steps <= p->steps)
        return VXS_OK;
    char *rows = bytes > 0 && bytes <= PTRDIFF_MAX ? realloc(p->rows, (size_t)bytes) : NULL;
    if (!rows)
        return vxs_fail(VXS_ERR_NO_MEMORY, "no room in host memory for a trace of %s",
                        vxs_bytes_text(bytes).text);
    float nan = NAN;
    vxs_convert_via((vxs_strided){rows + p->steps * row_bytes, p->type, (ptrdiff_t)value_bytes},
                    (vxs_strided){(char *)&nan, VXS_FLOAT32, 0},
                    (steps - p->steps) * row_bytes / value_bytes, p->type);
    p->rows = rows;
    p->steps = steps;
    return VXS_OK;
}

vxs_status vxs_job_traces_collect(const vxs_job *job)
{
    FOR_EACH_POINTS (p, job) {
        const uint32_t first = p->steps;
        const uint32_t steps = p->probe ? (uint32_t)vxs_probe_describe(p->probe)->steps : 0;
        if (!steps)
            continue;
        VXS_TRY(vxs_job_trace_grow(p, first + steps));
        VXS_TRY(vxs_probe_read(p->probe, 0, steps, p->type,
                               (char *)p->rows + first * vxs_job_points_row_bytes(p)));
        vxs_probe_clear(p->probe);
    }
    return VXS_OK;
}

static vxs_status write_array(const char *path, const vxs_writer_desc *desc, const void *values)
{
    vxs_writer *writer;
    VXS_TRY(vxs_writer_open(path, desc, &writer));
    vxs_status status = vxs_writer_write_as(writer, 1, desc->type, values);
    if (status == VXS_OK)
        status = vxs_writer_finish(writer);
    vxs_writer_destroy(writer);
    return status;
}

vxs_status vxs_job_rows_write(const job_points *p, const char *path)
{
    const vxs_writer_desc desc = describe_rows(p, p->steps);
    return write_array(path, &desc, p->rows);
}

vxs_status vxs_job_points_write(const job_points *p, const char *path)
{
    return write_array(
        path, VXS_WRITER_DESC(.nx = 3, .ny = p->count, .type = VXS_FLOAT64, .dimensions = 2),
        p->points);
}

vxs_status vxs_job_traces_write(const vxs_job *job)
{
    vxs_failures failures = {0};
    VXS_TRY(vxs_job_traces_collect(job));
    FOR_EACH_POINTS (p, job)
        if (vxs_job_writes_trace(p) && vxs_job_is_first_rank(job))
            vxs_failures_add(&failures, vxs_job_rows_write(p, p->rows_path));
    return vxs_failures_end(&failures);
}
