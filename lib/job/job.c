// A job's life: it is created, checked, planned and started.
#include <stdlib.h>
#include <string.h>

#include "job/output_stencils.h"
#include "job/setup/files.h"
#include "job/setup/points.h"
#include "job/setup/setup.h"
#include "job/steps.h"
#include "support/checked.h"
#include "support/convert.h"
#include "support/desc.h"
#include "support/os.h"

static const double default_checkpoint_seconds = 600;

enum { DEFAULT_LIMIT = 1000000 }; // Of the steps under a condition.

static vxs_status choose_steps(vxs_job *job)
{
    vxs_job_desc *desc = &job->desc;
    vxs_job_info *info = &job->info;
    info->until = vxs_job_condition(job, desc->until);
    VXS_TRY(vxs_arena_keep_string(&job->arena, &info->until));
    const bool has_saved_limit = info->is_resumed && vxs_job_condition(job, job->saved_until);
    if (desc->steps == 0 && !desc->has_steps)
        desc->steps = !info->until      ? desc->default_steps
                      : has_saved_limit ? job->saved_steps
                                        : (uint32_t)vxs_max(DEFAULT_LIMIT, info->first_step);
    if (desc->steps < info->first_step)
        return vxs_fail(VXS_ERR_INVALID,
                        "`steps` is the total, and the checkpoint in %s is at step %u, past %u",
                        desc->checkpoint, info->first_step, desc->steps);
    info->step = info->first_step;
    info->steps = job->kernels[JOB_STEP] ? desc->steps : info->step;
    return vxs_job_bind_condition(job);
}

static vxs_status open_job(vxs_job *job, const vxs_job_desc *given)
{
    vxs_job_desc *desc = &job->desc;
    VXS_TRY(vxs_desc_copy(given, "vxs_job_desc", desc, sizeof *desc));
    VXS_TRY(
        vxs_desc_copy(desc->kernel, "vxs_kernel_desc", &job->kernel_desc, sizeof job->kernel_desc));
    if (!desc->program || !*desc->program)
        return vxs_fail(VXS_ERR_INVALID, "a job needs `program`");
    if (desc->unused)
        return vxs_fail(VXS_ERR_INVALID, "vxs_job_desc.unused must be zero");
    if (!desc->checkpoint && desc->resume)
        return vxs_fail(VXS_ERR_INVALID, "`resume` needs `checkpoint`");
    if (!(desc->checkpoint_seconds >= 0))
        return vxs_fail(VXS_ERR_INVALID, "`checkpoint_seconds` must be 0 or more");
    if (desc->checkpoint_seconds == 0)
        desc->checkpoint_seconds = default_checkpoint_seconds;
    for (int axis = 1; axis < 3; axis++)
        desc->size[axis] += desc->size[axis] == 0;
    const char **strings[] = {&desc->program, &desc->source, &desc->sequence, &desc->checkpoint,
                              &desc->until};
    for (size_t i = 0; i < VXS_LENGTH(strings); i++)
        VXS_TRY(vxs_arena_keep_string(&job->arena, strings[i]));

    job->info.is_finite = true;
    job->info.every = desc->every;
    job->uploaded_before = vxs_context_count(job->ctx, VXS_COUNT_UPLOADED_BYTES);
    job->downloaded_before = vxs_context_count(job->ctx, VXS_COUNT_DOWNLOADED_BYTES);
    job->tuning_before = vxs_job_tuning_seconds(job);
    VXS_TRY(vxs_job_checkpoint_open(job));
    VXS_TRY(vxs_job_load_program(job));
    return choose_steps(job);
}

vxs_status vxs_job_create(vxs_context *ctx, const vxs_job_desc *desc, vxs_job **out)
{
    if (out)
        *out = NULL;
    if (!ctx || !desc || !out)
        return vxs_fail(VXS_ERR_INVALID, "creating a job needs ctx, desc and out");
    vxs_job *job = calloc(1, sizeof *job);
    if (!job)
        return vxs_fail_memory();
    job->ctx = ctx;
    job->logger =
        (vxs_logger){vxs_context_describe(ctx)->log, vxs_context_describe(ctx)->log_user, NULL};
    const vxs_status status = open_job(job, desc);
    if (status == VXS_OK)
        *out = job;
    else
        vxs_job_destroy(job);
    return status;
}

void vxs_job_destroy(vxs_job *job)
{
    if (!job)
        return;
    for (size_t which = 0; which < job->kernel_count; which++)
        vxs_kernel_destroy(job->kernels[which]);
    for (size_t i = 0; i < job->volume_count; i++) {
        vxs_job_input_close(&job->volumes[i]);
        if (!job->volumes[i].is_callers && !job->volumes[i].is_taken)
            vxs_volume_destroy(job->volumes[i].volume);
    }
    for (size_t i = 0; i < job->scalar_count; i++)
        free(job->scalars[i].values);
    vxs_job_points_close(job);
    vxs_job_checkpoint_close(job);
    vxs_arena_free(&job->arena);
    free(job);
}

const vxs_param_info *vxs_job_param(const vxs_job *job, size_t index)
{
    return job && index < job->param_count ? &job->params[index] : NULL;
}

vxs_volume *vxs_job_volume(vxs_job *job, const char *name)
{
    if (!job || !name || !job->info.volumes)
        return NULL;
    job_volume *volume = vxs_job_find_volume(job->volumes, job->volume_count, name);
    if (!volume || (volume->is_derived && vxs_job_derive(job, name) != VXS_OK))
        return NULL;
    volume->is_shared = true;
    return volume->volume;
}

vxs_volume *vxs_job_take_volume(vxs_job *job, const char *name)
{
    vxs_volume *vol = vxs_job_volume(job, name);
    if (vol)
        vxs_job_find_volume(job->volumes, job->volume_count, name)->is_taken = true;
    return vol;
}

vxs_status vxs_job_get_scalar(vxs_job *job, const char *name, uint32_t type, void *values,
                              size_t count)
{
    const vxs_param_info *param;
    VXS_TRY(vxs_job_param_named(job, name, false, &param));
    const job_value *value = vxs_job_find_value(job, name);
    if (!value)
        return vxs_fail(VXS_ERR_INVALID, "'%s' is a table, which cannot be read back", name);
    if (!values || count != param->components || !vxs_type_find(type))
        return vxs_fail(VXS_ERR_INVALID, "reading '%s' needs a type, and room for %u of that", name,
                        param->components);
    if (value->is_derived)
        VXS_TRY(vxs_job_derive(job, name));
    if (!value->is_known)
        return vxs_fail(VXS_ERR_NOT_FOUND, "'%s' has no value yet", name);
    vxs_convert_values(values, type, value->bits, param->element_type, count);
    return VXS_OK;
}

const vxs_job_info *vxs_job_describe(const vxs_job *job)
{
    return job ? &job->info : NULL;
}

// Checking ----------------------------------------------------------------------------------------

// Each rank reads the files itself. Ranks that got different results would wait for each other for
// ever.
static vxs_status check_ranks(const vxs_job *job)
{
    const uint64_t seed = job->kernel_desc.seed;
    uint32_t digest = job->desc.steps ^ (uint32_t)(seed ^ seed >> 32) * 0x85EBCA6Bu;
    for (const char *c = job->info.until; c && *c; c++)
        digest = digest * 0x9E3779B1u + (unsigned char)*c;
    FOR_EACH_VOLUME (volume, job) {
        const vxs_volume_desc *d = &volume->desc;
        const uint32_t facts[] = {d->nx,
                                  d->ny,
                                  d->nz,
                                  d->channels,
                                  d->type,
                                  volume->faces[4].rule,
                                  volume->faces[5].rule};
        for (size_t i = 0; i < VXS_LENGTH(facts); i++)
            digest = digest * 0x9E3779B1u + facts[i];
    }
    FOR_EACH_POINTS (p, job)
        digest = (digest * 0x9E3779B1u + p->count) * 0x9E3779B1u + p->steps;
    uint32_t greatest = digest;
    VXS_TRY(vxs_job_greatest(job, &greatest));
    if (greatest != digest)
        return vxs_fail(VXS_ERR_IO, "the ranks differ in their volumes or steps; give all the same "
                                    "options and files");
    return VXS_OK;
}

// The boundary belongs to the volume. If two names share one, the last name's would silently apply
// to both.
static vxs_status check_aliases(const vxs_job *job)
{
    FOR_EACH_VOLUME (a, job)
        for (const job_volume *b = job->volumes; a->is_callers && b < a; b++)
            // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a NaN is to equal itself.
            if (a->volume == b->volume && memcmp(a->faces, b->faces, sizeof a->faces) != 0)
                return vxs_fail(VXS_ERR_INVALID,
                                "'%s' and '%s' are one volume, and so need the same `boundary`",
                                b->desc.label, a->desc.label);
    return VXS_OK;
}

static vxs_status check(vxs_job *job)
{
    if (job->info.is_resumed) {
        VXS_TRY(vxs_job_checkpoint_restore(job));
    } else {
        VXS_TRY(vxs_job_check_scalars(job));
        VXS_TRY(vxs_job_choose_sizes(job));
        FOR_EACH_VOLUME (volume, job)
            VXS_TRY(vxs_job_complete_volume(job, volume));
        vxs_job_check_alignment(job);
        VXS_TRY(vxs_job_points_check(job));
    }
    VXS_TRY(check_aliases(job));
    VXS_TRY(check_ranks(job));
    VXS_TRY(vxs_job_checkpoint_check(job));
    VXS_TRY(vxs_job_traces_check(job));
    return vxs_job_outputs_check(job);
}

// Phases ------------------------------------------------------------------------------------------

static vxs_status plan(vxs_job *job)
{
    return vxs_job_plan(job, vxs_job_longest_batch(job), vxs_job_follower(job));
}

// Compiles and allocates first, so that neither fails after a long load or is timed as stepping.
// The exception is a streamed step after an `init`. `init` may need the volumes whole, so preparing
// the step first would only move zeros back and forth.
static vxs_status start(vxs_job *job)
{
    vxs_kernel *init = job->kernels[JOB_INIT];
    const uint32_t batch = vxs_job_longest_batch(job);
    if (job->info.steps == 0 && job->desc.steps > 1)
        vxs_job_warn(job, "only init runs, so `steps` has no effect");
    if (!job->kernels[JOB_STEP] && job->desc.until && strcmp(job->desc.until, "none") != 0)
        vxs_job_warn(job, "only init runs, so `until` has no effect");
    if (job->info.every > job->info.steps)
        vxs_job_warn(job, "`every` %u is past the last step, so no series is written",
                     job->info.every);
    VXS_TRY(vxs_job_prepare_output_stencils(job));
    if (batch && !(init && vxs_job_has_placement(job, VXS_PLACEMENT_STREAMED)))
        VXS_TRY(vxs_job_prepare_kernel(job, JOB_STEP, batch));
    if (init)
        VXS_TRY(vxs_job_prepare_kernel(job, JOB_INIT, 1));
    FOR_EACH_VOLUME (volume, job)
        if (volume->reader) {
            VXS_TRY(vxs_job_input_load(volume));
            vxs_job_input_close(volume);
        }
    VXS_TRY(vxs_job_pass_values(job, JOB_INIT));
    if (init)
        VXS_TRY(vxs_kernel_run(init, 1));
    VXS_TRY(vxs_job_fetch_values(job, JOB_INIT));
    VXS_TRY(vxs_job_pass_values(job, JOB_STEP));
    VXS_TRY(vxs_job_bind_condition(job));
    VXS_TRY(vxs_job_checkpoint_load(job));
    VXS_TRY(vxs_context_finish(job->ctx));
    job->saved_at = vxs_seconds();
    return VXS_OK;
}

vxs_status vxs_job_prepare(vxs_job *job, uint32_t phase)
{
    static vxs_status (*const leave[])(vxs_job *) = {check, plan, start};
    VXS_TRY(vxs_job_require_phase(job, VXS_JOB_STARTED));
    if (phase < VXS_JOB_CHECKED || phase > VXS_JOB_STARTED)
        return vxs_fail(VXS_ERR_INVALID, "%u is not a VXS_JOB_* phase", phase);
    if (phase == VXS_JOB_STARTED && job->desc.plan_only)
        return vxs_fail(VXS_ERR_INVALID, "a job with `plan_only` cannot start");
    for (; job->phase < phase; job->phase++) {
        const vxs_status status = leave[job->phase](job);
        if (status != VXS_OK) {
            job->phase = job->phase ? JOB_FAILED : 0;
            return status;
        }
    }
    return VXS_OK;
}

vxs_status vxs_job_run(vxs_job *job)
{
    VXS_TRY(vxs_job_prepare(job, VXS_JOB_STARTED));
    if (!job->has_run && !job->info.is_resumed) // Until now, the caller could have filled a volume.
        vxs_job_warn_of_unset_volumes(job);
    job->has_run = true;
    return vxs_job_run_steps(job);
}
