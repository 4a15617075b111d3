#include "job/watch.h"

#include <stdlib.h>

#include "job/output_stencils.h"
#include "support/checked.h"
#include "support/convert.h"
#include "support/text.h"

static vxs_status refuse_name(const vxs_job *job, const char *name)
{
    job_volume *volume;
    const vxs_status status = vxs_job_volume_named(job, name, &volume);
    vxs_text scalars = {0};
    FOR_EACH_VALUE (value, job)
        if (value->param->is_written)
            vxs_text_list(&scalars, value->param->name);
    if (scalars.length)
        vxs_error_format("%s, and it computes %s", vxs_last_error(), vxs_text_string(&scalars));
    vxs_text_free(&scalars);
    return status;
}

vxs_status vxs_job_watch(vxs_job *job, const char *name)
{
    VXS_TRY(vxs_job_require_phase(job, 0));
    job_value *value = name ? vxs_job_find_value(job, name) : NULL;
    job_volume *volume = name ? vxs_job_find_volume(job->volumes, job->volume_count, name) : NULL;
    if (!value && !volume)
        return refuse_name(job, name);
    *(value ? &value->is_watched : &volume->is_watched) = true;
    return VXS_OK;
}

uint32_t vxs_job_watch_interval(const vxs_job *job, uint32_t step)
{
    enum { SAMPLES = 20 };
    bool is_watching = false;
    FOR_EACH_VOLUME (volume, job)
        is_watching |= volume->is_watched;
    FOR_EACH_VALUE (value, job)
        is_watching |= value->is_watched;
    uint32_t every = job->desc.watch_every ? job->desc.watch_every : job->info.every;
    if (!is_watching || every)
        return is_watching ? every : 0;
    if (!job->info.until)
        return job->info.steps / SAMPLES + (job->info.steps % SAMPLES != 0);
    // The length of the run is unknown, so the interval grows with the step number.
    for (every = 1; step / every >= 10;)
        every *= 10;
    return every;
}

// What has been seen of one volume or scalar.
typedef struct finding {
    bool is_watched, has_nan, has_infinity;
} finding;

static void report(const vxs_job *job, const vxs_watch_info *sample, finding *found)
{
    if (found->is_watched && job->desc.watch)
        job->desc.watch(job->desc.user, sample);
    found->has_nan |= sample->summary->nan_count > 0;
    found->has_infinity |= isinf(sample->summary->minimum) || isinf(sample->summary->maximum);
}

static void judge(vxs_job *job, const char *name, finding found, bool *is_not_finite)
{
    if ((!found.has_nan && !found.has_infinity) || *is_not_finite)
        return;
    *is_not_finite = true;
    job->info.is_finite = false;
    const char *held = !found.has_nan       ? "infinities"
                       : found.has_infinity ? "NaNs and infinities"
                                            : "NaNs";
    const uint32_t step = job->info.step;
    if (job->divergence) // The job's error already reports it.
        return;
    if (step == job->info.first_step)
        vxs_job_warn(job, "'%s' is not finite before the first step: it holds %s", name, held);
    else if (!found.is_watched)
        vxs_job_warn(job,
                     "'%s' is not finite after step %u: it holds %s; `watch` %s shows since when",
                     name, step, held, name);
    else
        vxs_job_warn(job, "'%s' is not finite after step %u: it holds %s, and did not at step %u",
                     name, step, held, job->last_watched_step);
}

// On a CPU device, scanning a small volume on the host is much faster than compiling a reduction.
static bool is_read_on_host(const vxs_job *job, const job_volume *volume)
{
    enum { MOST_VALUES = 1 << 21 };
    const vxs_volume_desc *d = &volume->desc;
    uint32_t ranks;
    vxs_context_rank(job->ctx, &ranks);
    return !volume->is_watched && ranks == 1 &&
           vxs_context_device(job->ctx)->type == VXS_DEVICE_CPU &&
           (double)d->nx * d->ny * d->nz * d->channels < MOST_VALUES;
}

static vxs_status search_on_host(const job_volume *volume, finding *found)
{
    enum { BATCH_VALUES = 1 << 16 };
    const vxs_volume_desc *d = &volume->desc;
    const size_t slice = (size_t)d->nx * d->ny * d->channels,
                 most = vxs_div_up(BATCH_VALUES, slice);
    double *values = malloc(most * slice * sizeof *values);
    vxs_status status = values ? VXS_OK : vxs_fail_memory();
    for (uint32_t z = 0, nz; status == VXS_OK && z < d->nz; z += nz) {
        nz = (uint32_t)vxs_min(most, d->nz - z);
        status = vxs_volume_read_array(volume->volume, VXS_BOX_DESC(.z = z, .nz = nz),
                                       VXS_ARRAY_DESC(.type = VXS_FLOAT64, .data = values,
                                                      .bytes = nz * slice * sizeof *values));
        for (size_t i = 0; status == VXS_OK && i < nz * slice; i++) {
            found->has_nan |= isnan(values[i]) != 0;
            found->has_infinity |= isinf(values[i]) != 0;
        }
    }
    free(values);
    return status;
}

static vxs_status summarise(vxs_job *job, const job_volume *volume, finding *found)
{
    const vxs_volume_desc *desc = &volume->desc;
    vxs_summary summary;
    vxs_watch_info sample = {.name = desc->label,
                             .step = job->info.step,
                             .channels = desc->channels,
                             .type = desc->type,
                             .summary = &summary};
    for (; sample.channel < sample.channels; sample.channel++) {
        VXS_TRY(vxs_op_summarise(volume->volume, sample.channel, &summary));
        report(job, &sample, found);
    }
    return VXS_OK;
}

static vxs_status examine_volume(vxs_job *job, job_volume *volume)
{
    const vxs_volume_desc *desc = &volume->desc;
    if (!vxs_job_is_current(job, desc->label))
        return VXS_OK;
    finding found = {.is_watched = volume->is_watched};
    VXS_TRY(is_read_on_host(job, volume) ? search_on_host(volume, &found)
                                         : summarise(job, volume, &found));
    judge(job, desc->label, found, &volume->is_not_finite);
    return VXS_OK;
}

static void examine_scalar(vxs_job *job, job_value *value)
{
    const vxs_param_info *param = value->param;
    if (!value->is_known)
        return;
    double numbers[VXS_LENGTH(value->bits)];
    vxs_convert_values(numbers, VXS_FLOAT64, value->bits, param->element_type, param->components);
    finding found = {.is_watched = value->is_watched};
    for (uint32_t i = 0; i < param->components; i++) {
        const double x = numbers[i];
        const bool is_nan = isnan(x);
        const vxs_summary summary = {is_nan ? 0 : x, x, x, x, !is_nan, is_nan};
        report(job,
               &(vxs_watch_info){param->name, job->info.step, i, param->components,
                                 param->element_type, &summary, .is_scalar = true, .value = x},
               &found);
    }
    // A least or greatest value may start as an infinity.
    found.has_infinity &= job->info.step > 0;
    if (param->is_written)
        judge(job, param->name, found, &value->is_not_finite);
}

vxs_status vxs_job_sample_watched(vxs_job *job)
{
    VXS_TRY(vxs_job_run_output_stencils(job, JOB_WATCHING));
    FOR_EACH_VOLUME (volume, job)
        if (volume->is_watched)
            VXS_TRY(examine_volume(job, volume));
    FOR_EACH_VALUE (value, job)
        if (value->is_watched)
            examine_scalar(job, value);
    job->last_watched_step = job->info.step;
    return VXS_OK;
}

vxs_status vxs_job_check_finite(vxs_job *job)
{
    FOR_EACH_VOLUME (volume, job) {
        const vxs_param_info *param =
            job->info.step || volume->is_derived
                ? volume->param
                : vxs_job_kernel_param(job->kernels[JOB_INIT], volume->desc.label);
        if (vxs_type_find(volume->desc.type)->kind == 'f' && param &&
            (param->is_written || volume->is_stepped) && !volume->is_watched)
            VXS_TRY(examine_volume(job, volume));
    }
    FOR_EACH_VALUE (value, job)
        if (!value->is_watched)
            examine_scalar(job, value);
    return VXS_OK;
}
