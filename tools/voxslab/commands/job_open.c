// Creates a job, and passes the flags to it.
#include "cli/ranks.h"
#include "cli/report.h"
#include "commands/job_options.h"

#include <string.h>

int job_setup_result(vxs_status status, const char *flag)
{
    if (status != VXS_ERR_INVALID)
        return status == VXS_OK ? EXIT_DONE : fail_library();
    if (!flag || *vxs_last_error() == '`') // It starts with the flag already.
        return fail_usage("%s", vxs_last_error());
    return fail_usage("%s: %s", flag, vxs_last_error());
}

const vxs_param_info *job_param(const vxs_job *job, const char *name)
{
    const vxs_param_info *param;
    for (size_t i = 0; (param = vxs_job_param(job, i)) && strcmp(param->name, name) != 0;)
        i++;
    return param;
}

uint32_t job_claimed_channels(const input_options *given, const vxs_param_info *param)
{
    const uint32_t wanted = param->components;
    const bool picks = wanted == 1 && given->channel != CHANNEL_NOT_CHOSEN;
    const bool takes_any = wanted == 0 && given->channels <= 4;
    return takes_any || wanted == given->channels || picks ? given->channels : 0;
}

static int check_input_flags(const vxs_job *job, const input_options *given)
{
    if (!given->raw_type && (given->raw_endian || given->raw_offset || given->raw_frames))
        return fail_usage("--raw-endian, --raw-offset and --raw-frames need --raw-type");
    const vxs_param_info *param, *first = NULL;
    for (size_t i = 0; (param = vxs_job_param(job, i)); i++) {
        if (param->kind == VXS_PARAM_VOLUME &&
            job_claimed_channels(given, param) == given->channels)
            return EXIT_DONE;
        first = first || param->kind != VXS_PARAM_VOLUME ? first : param;
    }
    if (first && !first->components)
        return fail_usage("--channels %u: only an array volume has more than 4", given->channels);
    return first ? fail_usage("--channels %u: no volume of the run has that many; '%s' has %u",
                              given->channels, first->name, first->components)
                 : EXIT_DONE;
}

static int set_volume(vxs_job *job, const char *flag, const char *name,
                      const vxs_job_volume_desc *desc)
{
    return job_setup_result(vxs_job_set_volume(job, name, desc), flag);
}

// Loads the --in files that are tables, and removes them from the list, so that only volume files
// remain.
static int load_tables(vxs_job *job, setting **inputs, const setting *values)
{
    while (*inputs) {
        const setting *s = *inputs;
        const vxs_param_info *param = job_param(job, s->name);
        if (!param || param->kind != VXS_PARAM_TABLE) {
            inputs = &(*inputs)->next;
            continue;
        }
        for (const setting *value = values; value; value = value->next)
            if (strcmp(value->name, s->name) == 0)
                return fail_usage("table '%s' has both --in and --set; give it one", s->name);
        EXIT_TRY(job_setup_result(vxs_job_load_table(job, s->name, s->value), "--in"));
        *inputs = s->next;
    }
    return EXIT_DONE;
}

int job_open(job_options *options, const common_options *common, vxs_context **ctx, vxs_job **job)
{
    vxs_context_desc context = options_context_desc(common);
    report_size_flag = options->desc.plan_only ? "--fit" : "--size";
    context.fast_math = options->fast_math;
    context.profile = options->profile;
    options->kernel.checked = options->checked;
    options->desc.storage = common->storage;
    options->desc.channels = options->input.channels;
    if (ranks_open_context(&context, ctx) != VXS_OK)
        return fail_library();
    EXIT_TRY(job_setup_result(vxs_job_create(*ctx, &options->desc, job), NULL));
    for (const setting *s = options->values; s; s = s->next)
        EXIT_TRY(job_setup_result(vxs_job_parse_scalar(*job, s->name, s->value), "--set"));
    for (const setting *s = options->boundaries; s; s = s->next)
        EXIT_TRY(
            set_volume(*job, "--boundary", s->name, VXS_JOB_VOLUME_DESC(.boundary = s->value)));
    for (const setting *s = options->stores; s; s = s->next)
        EXIT_TRY(set_volume(*job, "--store", s->name, VXS_JOB_VOLUME_DESC(.store = s->value)));
    for (const setting *s = options->sizes; s; s = s->next)
        EXIT_TRY(set_volume(*job, "--size", s->name, VXS_JOB_VOLUME_DESC(.own_size = s->value)));
    EXIT_TRY(load_tables(*job, &options->inputs, options->values));
    // On resuming, the files may be gone.
    const bool reads_inputs = !vxs_job_describe(*job)->is_resumed;
    if (reads_inputs)
        EXIT_TRY(check_input_flags(*job, &options->input));
#if HAS_FILES
    if (reads_inputs)
        return job_open_inputs(*job, options, common);
#endif
    for (const setting *s = options->inputs; s; s = s->next)
        EXIT_TRY(set_volume(*job, "--in", s->name, VXS_JOB_VOLUME_DESC(.input = s->value)));
    return EXIT_DONE;
}
