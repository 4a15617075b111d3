#include "job.h"

#include "cli/names.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const vxs_param_info *kernel_param(const vxs_kernel *kernel, const char *name)
{
    const vxs_param_info *param;
    for (size_t i = 0; kernel && (param = vxs_kernel_param(kernel, i)); i++)
        if (strcmp(param->name, name) == 0)
            return param;
    return NULL;
}

const vxs_param_info *job_param_named(const job *work, const char *flag, const char *name,
                                      bool is_volume)
{
    const vxs_kernel *whole = work->kernels[JOB_WHOLE];
    const vxs_param_info *found = kernel_param(whole, name), *param;
    if (found && (found->kind == VXS_PARAM_VOLUME) == is_volume)
        return found;
    if (found) {
        report_failure("--%s: '%s' is %s", flag, name,
                       is_volume ? "not a volume; give it a value with --set"
                                 : "a volume; load it with --in");
        return NULL;
    }
    phrase choices = {""};
    for (size_t i = 0; (param = vxs_kernel_param(whole, i)); i++)
        if ((param->kind == VXS_PARAM_VOLUME) == is_volume)
            phrase_add(&choices, param->name);
    report_failure("--%s: the run has no %s '%s'; it has %s", flag, is_volume ? "volume" : "scalar",
                   name, *choices.text ? choices.text : "none");
    return NULL;
}

job_volume *job_volume_named(const job *work, const char *flag, const char *name)
{
    if (!job_param_named(work, flag, name, true))
        return NULL;
    job_volume *volume = work->volumes;
    while (strcmp(volume->param->name, name) != 0)
        volume++;
    return volume;
}

const vxs_volume *job_main_volume(const job *work)
{
    const vxs_kernel *step = work->kernels[JOB_STEP];
    for (size_t i = 0; i < work->volume_count; i++) {
        const vxs_param_info *param = work->volumes[i].param;
        if (step)
            param = kernel_param(step, param->name);
        if (param && param->is_written)
            return work->volumes[i].volume;
    }
    return work->volumes[0].volume;
}

static int load_file(job *work)
{
    const char *path = work->options->file;
    struct stat entry;
    if (stat(path, &entry) == 0 && S_ISDIR(entry.st_mode))
        return fail("%s is a folder; name one .cl file", path);
    vxs_context_desc desc = options_context_desc(work->common);
    desc.fast_math = work->options->fast_math;
    desc.profile = work->options->profile;
    if (ranks_open_context(&desc, &work->ctx) != VXS_OK ||
        vxs_context_load(work->ctx, path) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

// Each rank reads the files for itself, and ranks that disagree would wait for each other.
int job_check_ranks(const job *work)
{
    uint64_t digest = work->options->steps;
    for (size_t i = 0; i < work->volume_count; i++) {
        const vxs_volume_desc *d = &work->volumes[i].desc;
        const uint32_t facts[] = {d->nx, d->ny, d->nz, d->channels, d->type, d->boundary[2]};
        for (size_t k = 0; k < sizeof facts / sizeof *facts; k++)
            digest = digest * UINT64_C(0x9E3779B97F4A7C15) + facts[k];
    }
    uint64_t largest = digest;
    if (ranks_take_largest(&largest) != VXS_OK)
        return fail_library();
    if (largest != digest)
        return fail("the ranks differ in their volumes or steps; give all the same options and "
                    "files");
    return EXIT_DONE;
}

int job_open_kernels(job *work, const job_options *options, const common_options *common)
{
    *work = (job){.options = options, .common = common};
    const int status = load_file(work);
    return status == EXIT_DONE ? job_choose_kernels(work) : status;
}

int job_open_arguments(job *work)
{
    int status = job_read_scalars(work);
    if (status == EXIT_DONE)
        status = job_check_scalars(work);
    return status == EXIT_DONE ? job_describe_volumes(work) : status;
}

int job_open(job *work, const job_options *options, const common_options *common)
{
    int status = job_open_kernels(work, options, common);
    if (status == EXIT_DONE)
        status = job_open_arguments(work);
    return status == EXIT_DONE ? job_check_ranks(work) : status;
}

void job_close(job *work)
{
    for (size_t i = 0; i < work->volume_count; i++)
        input_close(&work->volumes[i]);
    free(work->volumes);
    for (size_t i = 0; i < work->scalar_count; i++)
        free(work->scalars[i].values);
    free(work->scalars);
    ranks_close_context(work->ctx);
}

static uint32_t tune_of(const job *work, const vxs_kernel *kernel)
{
    if (work->options->no_tune)
        return VXS_TUNE_OFF;
    const bool repeats = kernel == work->kernels[JOB_STEP];
    return work->options->tune && repeats ? VXS_TUNE_THOROUGH : VXS_TUNE_AUTO;
}

vxs_status job_configure(const job *work, vxs_kernel *kernel, vxs_progress_fn progress, void *user)
{
    const job_options *options = work->options;
    // Asking `init` for a depth would move volumes away from where the step wants them.
    const bool is_free = kernel == work->kernels[JOB_INIT] && options->fuse > 1;
    const uint32_t fuse = is_free ? 0 : options->fuse;
    return vxs_kernel_configure(
        kernel, VXS_KERNEL_DESC(.schedule = options->schedule, .checked = options->checked,
                                .fuse = fuse, .tune = tune_of(work, kernel), .progress = progress,
                                .progress_user = user));
}

static vxs_status bind_volumes(const job *work, vxs_kernel *kernel)
{
    vxs_status status = job_configure(work, kernel, NULL, NULL);
    for (size_t i = 0; status == VXS_OK && i < work->volume_count; i++) {
        const job_volume *volume = &work->volumes[i];
        if (kernel_param(kernel, volume->param->name))
            status = vxs_kernel_set_volume(kernel, volume->param->name, volume->volume);
    }
    return status;
}

static void raise_peak(job *work, uint64_t bytes)
{
    if (bytes > work->bytes)
        work->bytes = bytes;
}

void job_note_memory(job *work)
{
    raise_peak(work, vxs_context_count(work->ctx, VXS_COUNT_DEVICE_BYTES));
}

// Slabs that visit a device are gone when a call returns, so only a plan tells of them.
static vxs_status plan_kernel(job *work, vxs_kernel *kernel, uint32_t steps)
{
    uint64_t bytes = 0;
    const vxs_status status = vxs_kernel_plan(kernel, steps, &bytes);
    raise_peak(work, bytes);
    return status;
}

vxs_status job_prepare(job *work, vxs_kernel *kernel, uint32_t steps)
{
    vxs_status status = plan_kernel(work, kernel, steps);
    if (status == VXS_OK)
        status = vxs_kernel_prepare(kernel, steps);
    job_note_memory(work);
    return status;
}

bool job_has_placement(const job *work, uint32_t placement)
{
    for (size_t i = 0; i < work->volume_count; i++)
        if (vxs_volume_describe(work->volumes[i].volume)->placement == placement)
            return true;
    return false;
}

// Whole volumes keep the second copies of both `init` and the step. Where those do not fit
// together, the two take turns.
static vxs_status plan_both(job *work)
{
    uint64_t bytes = 0;
    const vxs_status status = vxs_kernel_plan(work->kernels[JOB_WHOLE], 1, &bytes);
    const bool must_fit = work->common->keep_whole;
    if (must_fit || (status == VXS_OK && !job_has_placement(work, VXS_PLACEMENT_SPLIT) &&
                     !job_has_placement(work, VXS_PLACEMENT_STREAMED)))
        raise_peak(work, bytes);
    return status == VXS_ERR_TOO_LARGE && !must_fit ? VXS_OK : status;
}

// The step comes before `init`, which then keeps its slabs, and after it, to have the last word.
static vxs_status plan_init_and_step(job *work, uint32_t steps)
{
    vxs_status status = plan_both(work);
    if (status == VXS_OK)
        status = plan_kernel(work, work->kernels[JOB_STEP], steps);
    if (status == VXS_OK)
        status = plan_kernel(work, work->kernels[JOB_INIT], 1);
    return status == VXS_OK ? plan_kernel(work, work->kernels[JOB_STEP], steps) : status;
}

vxs_status job_plan(job *work, uint32_t steps)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < work->volume_count; i++)
        status = vxs_volume_create(work->ctx, &work->volumes[i].desc, &work->volumes[i].volume);
    for (int i = 0; status == VXS_OK && i < JOB_KERNELS; i++)
        if (work->kernels[i])
            status = bind_volumes(work, work->kernels[i]);
    if (status != VXS_OK)
        return status;

    vxs_kernel *init = work->kernels[JOB_INIT], *step = steps ? work->kernels[JOB_STEP] : NULL;
    work->has_steps = step != NULL;
    if (init && step)
        status = plan_init_and_step(work, steps);
    else if (init || step)
        status = init ? plan_kernel(work, init, 1) : plan_kernel(work, step, steps);
    job_note_memory(work);
    return status;
}
