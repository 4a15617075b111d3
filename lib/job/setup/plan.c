// Makes a job's volumes, and places them so that `init`, the steps and the output stencils all fit.
#include "job/setup/files.h"
#include "job/setup/setup.h"
#include "support/checked.h"

void vxs_job_note_memory(vxs_job *job)
{
    job->info.bytes = vxs_max(job->info.bytes, vxs_context_count(job->ctx, VXS_COUNT_DEVICE_BYTES));
}

// A run's temporary slabs are freed when it returns, so the peak memory must come from its plan.
static vxs_status plan_kernel(vxs_job *job, size_t which, uint32_t steps, uint64_t *bytes)
{
    *bytes = 0;
    const vxs_status status = vxs_kernel_plan(job->kernels[which], steps, bytes);
    job->info.bytes = vxs_max(job->info.bytes, *bytes);
    return status;
}

vxs_status vxs_job_prepare_kernel(vxs_job *job, size_t which, uint32_t steps)
{
    vxs_kernel *kernel = job->kernels[which];
    uint64_t planned;
    VXS_TRY(plan_kernel(job, which, steps, &planned));
    VXS_TRY(vxs_kernel_prepare(kernel, steps));
    // If the device turned out to have less memory, the earlier plans overstate the peak.
    uint64_t granted = vxs_context_count(job->ctx, VXS_COUNT_DEVICE_BYTES);
    if (granted < planned)
        VXS_TRY(vxs_kernel_plan(kernel, steps, &granted));
    if (granted < planned)
        job->info.bytes = granted;
    vxs_job_note_memory(job);
    return VXS_OK;
}

bool vxs_job_has_placement(const vxs_job *job, uint32_t placement)
{
    FOR_EACH_VOLUME (volume, job)
        if (vxs_volume_describe(volume->volume)->placement == placement)
            return true;
    return false;
}

// Whole volumes keep the second copies of all the kernels at once, so plan those together. If they
// do not fit, that is not an error: each kernel then allocates its own in turn.
static vxs_status plan_whole(vxs_job *job)
{
    uint64_t bytes = 0;
    const vxs_status status = vxs_kernel_plan(job->kernels[JOB_WHOLE], 1, &bytes);
    const bool must_fit = vxs_context_describe(job->ctx)->keep_whole;
    if (must_fit || (status == VXS_OK && !vxs_job_has_placement(job, VXS_PLACEMENT_SPLIT) &&
                     !vxs_job_has_placement(job, VXS_PLACEMENT_STREAMED)))
        job->info.bytes = vxs_max(job->info.bytes, bytes);
    return status == VXS_ERR_TOO_LARGE && !must_fit ? VXS_OK : status;
}

// The step is planned first, so that the other kernels keep its slabs. It is planned again last, so
// that the volumes end up where it wants them.
static vxs_status plan_kernels(vxs_job *job, uint32_t steps)
{
    uint64_t bytes;
    const size_t others = (job->kernels[JOB_INIT] != NULL) + job->kernel_count - JOB_OUTPUTS;
    if (others + (steps > 0) > 1)
        VXS_TRY(plan_whole(job));
    if (others && steps)
        VXS_TRY(plan_kernel(job, JOB_STEP, steps, &bytes));
    for (size_t which = 0; which < job->kernel_count; which++)
        if (job->kernels[which] && (which == JOB_INIT || which >= JOB_OUTPUTS))
            VXS_TRY(plan_kernel(job, which, 1, &bytes));
    return steps ? plan_kernel(job, JOB_STEP, steps, &bytes) : VXS_OK;
}

static vxs_status make_volume(const vxs_job *job, job_volume *volume)
{
    vxs_volume_desc *desc = &volume->desc;
    const bool needs_image = volume->param->is_texture && job->desc.storage == VXS_STORAGE_AUTO;
    desc->storage = needs_image ? VXS_STORAGE_IMAGE : job->desc.storage;
    desc->is_array = volume->param->is_array;
    if (!volume->is_callers)
        VXS_TRY(vxs_volume_create(job->ctx, desc, &volume->volume));
    return vxs_volume_set_faces(volume->volume, volume->faces);
}

// The direct schedule compiles several times as fast as the others. For one run on small volumes,
// that outweighs its lower speed.
static bool has_small_volumes(const vxs_job *job)
{
    enum { LARGE_VOXELS = 1 << 21 };
    FOR_EACH_VOLUME (volume, job)
        if ((double)volume->desc.nx * volume->desc.ny * volume->desc.nz >= LARGE_VOXELS)
            return false;
    return true;
}

static vxs_status bind_kernel(vxs_job *job, size_t which, vxs_progress_fn progress)
{
    vxs_kernel_desc desc = job->kernel_desc;
    desc.struct_size = sizeof desc;
    desc.progress = which == JOB_STEP ? progress : NULL;
    desc.progress_user = job;
    if (which != JOB_STEP && desc.tune == VXS_TUNE_THOROUGH)
        desc.tune = VXS_TUNE_AUTO;
    // Forcing a fusion depth on the other kernels would move volumes from where the step wants
    // them.
    if (which != JOB_STEP && which != JOB_WHOLE && desc.fuse > 1)
        desc.fuse = 0;
    if (which == JOB_INIT && desc.schedule == VXS_SCHEDULE_AUTO && has_small_volumes(job))
        desc.schedule = VXS_SCHEDULE_DIRECT;
    VXS_TRY(vxs_kernel_configure(job->kernels[which], &desc));
    FOR_EACH_VOLUME (volume, job)
        if (vxs_job_kernel_param(job->kernels[which], volume->desc.label))
            VXS_TRY(vxs_kernel_set_volume(job->kernels[which], volume->desc.label, volume->volume));
    return VXS_OK;
}

static vxs_volume *main_volume(const vxs_job *job)
{
    FOR_EACH_VOLUME (volume, job)
        if (job->kernels[JOB_STEP] ? volume->is_stepped : volume->param->is_written)
            return volume->volume;
    return job->volumes->volume;
}

vxs_status vxs_job_plan(vxs_job *job, uint32_t steps, vxs_progress_fn progress)
{
    const vxs_volume **list =
        vxs_arena_take(&job->arena, job->volume_count + 1, sizeof(vxs_volume *));
    if (!list)
        return vxs_fail_memory();
    for (size_t i = 0; i < job->volume_count; i++) {
        VXS_TRY(make_volume(job, &job->volumes[i]));
        list[i] = job->volumes[i].volume;
    }
    VXS_TRY(vxs_job_bind_placeholders(job));
    for (size_t which = 0; which < job->kernel_count; which++)
        if (job->kernels[which])
            VXS_TRY(bind_kernel(job, which, progress));
    VXS_TRY(vxs_job_points_attach(job));
    const vxs_status status = plan_kernels(job, steps);
    vxs_job_note_memory(job);
    if (status == VXS_OK) {
        job->info.volumes = list;
        job->info.main_volume = main_volume(job);
        job->info.kernel = job->kernels[steps ? JOB_STEP : JOB_INIT];
    }
    return status;
}
