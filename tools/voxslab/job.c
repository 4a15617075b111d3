#include "job.h"

#include "files.h"
#include "names.h"
#include "ranks.h"
#include "report.h"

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

const vxs_volume_info *job_main_volume(const job *work)
{
    const vxs_kernel *step = work->kernels[JOB_STEP];
    for (size_t i = 0; i < work->volume_count; i++) {
        const vxs_param_info *param = work->volumes[i].param;
        if (step)
            param = kernel_param(step, param->name);
        if (param && param->is_written)
            return vxs_volume_describe(work->volumes[i].volume);
    }
    return vxs_volume_describe(work->volumes[0].volume);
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

int job_open(job *work, const job_options *options, const common_options *common)
{
    *work = (job){.options = options, .common = common};
    int status = load_file(work);
    if (status == EXIT_DONE)
        status = job_choose_kernels(work);
    if (status == EXIT_DONE)
        status = job_set_scalars(work);
    if (status == EXIT_DONE)
        status = job_describe_volumes(work);
    return status;
}

void job_close(job *work)
{
    for (size_t i = 0; i < work->volume_count; i++)
        input_close(&work->volumes[i]);
    free(work->volumes);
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
    return vxs_kernel_configure(
        kernel, VXS_KERNEL_DESC(.schedule = options->schedule, .checked = options->checked,
                                .fuse = options->fuse, .tune = tune_of(work, kernel),
                                .progress = progress, .progress_user = user));
}

static vxs_status plan_kernel(job *work, vxs_kernel *kernel, uint64_t steps)
{
    vxs_status status = job_configure(work, kernel, NULL, NULL);
    for (size_t i = 0; status == VXS_OK && i < work->volume_count; i++) {
        const job_volume *volume = &work->volumes[i];
        if (kernel_param(kernel, volume->param->name))
            status = vxs_kernel_set_volume(kernel, volume->param->name, volume->volume);
    }
    uint64_t bytes = 0;
    if (status == VXS_OK)
        status = vxs_kernel_plan(kernel, steps, &bytes);
    if (bytes > work->bytes)
        work->bytes = bytes;
    return status;
}

vxs_status job_plan(job *work)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < work->volume_count; i++)
        status = vxs_volume_create(work->ctx, &work->volumes[i].desc, &work->volumes[i].volume);
    if (status != VXS_OK)
        return status;

    work->bytes = vxs_context_count(work->ctx, VXS_COUNT_DEVICE_BYTES);
    vxs_kernel *init = work->kernels[JOB_INIT];
    vxs_kernel *step = work->options->steps ? work->kernels[JOB_STEP] : NULL;
    if (init && step)
        status = plan_kernel(work, work->kernels[JOB_WHOLE], 1);
    if (init && status == VXS_OK)
        status = plan_kernel(work, init, 1);
    if (step && status == VXS_OK)
        status = plan_kernel(work, step, work->options->steps);
    return status;
}
