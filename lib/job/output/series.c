// Writes the members of a series on a second thread, while the next steps run.
#include <stdlib.h>
#include <string.h>

#include "job/output/outputs.h"
#include "job/setup/failures.h"
#include "support/checked.h"
#include "support/os.h"

// While the thread runs, no other thread uses this struct or the outputs' member_* fields.
typedef struct job_series {
    const vxs_job *job;
    vxs_thread *thread;
    uint32_t step;
    job_output *current; // Is being written.
    vxs_failures failures;
    vxs_text messages; // To be logged on the caller's thread. Each is a level, its text and a NUL.
} job_series;

// Keeps a writer's message, "PATH: REASON", for later. Warnings about lost geometry and metadata
// are the same for every member, so only the first member's are kept. A reason that starts with a
// digit counts changed values, and is always kept.
static void hold_message(void *user, uint32_t level, const char *message)
{
    job_series *series = user;
    const job_output *out = series->current;
    const char *reason = message + vxs_min(strlen(message), out->member_path.length + strlen(": "));
    if (out->written_step && !(*reason >= '0' && *reason <= '9'))
        return;
    vxs_text_append(&series->messages, &(char){(char)level}, 1);
    vxs_text_append(&series->messages, message, strlen(message) + 1);
}

static vxs_writer_desc begin_member(job_series *series, job_output *out)
{
    series->current = out;
    vxs_writer_desc desc = out->desc;
    desc.log = hold_message;
    desc.log_user = series;
    return desc;
}

static vxs_status write_values(job_series *series, job_output *out)
{
    float *host_copy = NULL;
    if (!out->member_values)
        VXS_TRY(vxs_volume_wait(out->source->volume, &host_copy));
    const vxs_writer_desc desc = begin_member(series, out);
    vxs_writer *writer;
    VXS_TRY(vxs_writer_open(out->member_path.data, &desc, &writer));
    vxs_status status = host_copy ? vxs_writer_write(writer, desc.nz, host_copy)
                                  : vxs_writer_write_as(writer, desc.nz, out->source->desc.type,
                                                        out->member_values);
    if (status == VXS_OK)
        status = vxs_writer_finish(writer);
    vxs_writer_destroy(writer);
    return status;
}

static vxs_status write_member(job_series *series, job_output *out)
{
    if (out->is_picture)
        VXS_TRY(vxs_picture_write(out->member_picture, out->member_path.data));
    else if (out->member_path.length)
        VXS_TRY(write_values(series, out));
    else if (out->written_step != series->step)
        return VXS_OK; // Capturing it has failed.
    out->written_step = series->step;
    return vxs_job_pvd_update(series->job, out, false);
}

static void run_writer(void *user)
{
    job_series *series = user;
    FOR_EACH_OUTPUT (out, series->job)
        vxs_failures_add(&series->failures, write_member(series, out));
}

vxs_status vxs_job_series_wait(vxs_job *job, vxs_status status)
{
    job_series *series = job->series;
    if (!series)
        return status;
    vxs_thread_join(&series->thread);
    const char *messages = series->messages.data;
    for (size_t at = 0; at < series->messages.length; at += strlen(messages + at) + 1)
        vxs_log(&job->logger, (uint32_t)messages[at], "%s", messages + at + 1);
    if (status == VXS_OK)
        status = vxs_failures_end(&series->failures);
    FOR_EACH_OUTPUT (out, job) {
        vxs_text_free(&out->member_path);
        vxs_picture_destroy(out->member_picture);
        out->member_picture = NULL;
    }
    vxs_text_free(&series->messages);
    vxs_text_free(&series->failures.messages);
    free(series);
    job->series = NULL;
    return status;
}

vxs_status vxs_job_series_end(vxs_job *job, vxs_status status)
{
    vxs_failures failures = {0};
    vxs_failures_add(&failures, vxs_job_series_wait(job, status));
    FOR_EACH_OUTPUT (out, job)
        if (vxs_job_is_first_rank(job))
            vxs_failures_add(&failures, vxs_job_pvd_update(job, out, true));
    return vxs_failures_end(&failures);
}

// If floats hold the type, this uses the volume's host copy, whose download overlaps with the next
// steps. Otherwise it reads the values now.
static vxs_status download(vxs_job *job, job_output *out)
{
    const vxs_volume_desc *desc = &out->source->desc;
    if (vxs_type_fits_float(desc->type) && !out->source->is_shared)
        return vxs_volume_begin_download(out->source->volume);
    const size_t rows = (size_t)desc->ny * desc->nz;
    const size_t row_bytes = (size_t)desc->nx * desc->channels * vxs_type_bytes(desc->type);
    if (!out->member_values && !(out->member_values = vxs_arena_take(&job->arena, rows, row_bytes)))
        return vxs_fail_memory();
    return vxs_volume_read_array(
        out->source->volume, NULL,
        VXS_ARRAY_DESC(.type = desc->type, .data = out->member_values, .bytes = rows * row_bytes));
}

static vxs_status take_values(vxs_job *job, job_output *out)
{
    for (const job_output *earlier = job->outputs; earlier != out; earlier = earlier->next) {
        if (earlier->source == out->source && !earlier->is_picture && earlier->member_path.length) {
            out->member_values = earlier->member_values;
            return VXS_OK;
        }
    }
    // A volume that is not whole may be larger than the host's memory. It is saved at once, which
    // needs only a few slices there.
    vxs_volume *volume = out->source->volume;
    const bool is_whole = vxs_volume_describe(volume)->placement == VXS_PLACEMENT_WHOLE;
    vxs_status status = is_whole ? download(job, out) : VXS_ERR_NO_MEMORY;
    if (status == VXS_ERR_NO_MEMORY) {
        const vxs_writer_desc member = begin_member(job->series, out);
        status = vxs_volume_save(volume, out->member_path.data, &member);
        vxs_text_free(&out->member_path);
        out->written_step = status == VXS_OK ? job->info.step : out->written_step;
    }
    return status;
}

static vxs_status take_picture(job_output *out)
{
    VXS_TRY(vxs_picture_create(out->source->volume, &out->picture, &out->member_picture));
    const vxs_picture_info *info = vxs_picture_describe(out->member_picture);
    memcpy(out->picture.window, info->window, sizeof info->window);
    memcpy(out->picture.channel_windows, info->channel_windows, sizeof info->channel_windows);
    memcpy(out->picture.opacity, info->opacity, sizeof info->opacity);
    return VXS_OK;
}

vxs_status vxs_job_series_begin(vxs_job *job)
{
    VXS_TRY(vxs_job_series_wait(job, VXS_OK));
    if (!(job->series = malloc(sizeof *job->series)))
        return vxs_fail_memory();
    *job->series = (job_series){.job = job, .step = job->info.step};
    // Pictures come first, as reading their slices would wait for a download.
    FOR_EACH_OUTPUT (out, job) {
        vxs_job_member_path(out, job->info.step, &out->member_path);
        VXS_TRY(vxs_text_status(&out->member_path));
        if (out->is_picture)
            VXS_TRY(take_picture(out));
    }
    vxs_failures failures = {0};
    FOR_EACH_OUTPUT (out, job)
        if (!out->is_picture && vxs_failures_add(&failures, take_values(job, out)) != VXS_OK)
            vxs_text_free(&out->member_path);
    if (vxs_job_is_first_rank(job))
        job->series->thread = vxs_thread_start(run_writer, job->series);
    return vxs_failures_end(&failures);
}
