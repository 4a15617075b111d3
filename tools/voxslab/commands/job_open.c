// Hands the flags to the library.
#include "cli/ranks.h"
#include "cli/report.h"
#include "commands/job_options.h"
#include "support/arguments.h"
#include "support/text.h"
#include "support/types.h"

#include <stdlib.h>
#include <string.h>

int job_setup_result(vxs_status status, const char *flag)
{
    if (status == VXS_OK)
        return EXIT_DONE;
    vxs_text text = report_with_flags(vxs_last_error());
    const char *message = vxs_text_string(&text);
    if (flag && status == VXS_ERR_INVALID && strncmp(message, flag, strlen(flag)) != 0)
        report_failure("%s: %s", flag, message);
    else
        report_failure("%s", message);
    vxs_text_free(&text);
    return status == VXS_ERR_INVALID ? EXIT_USAGE : EXIT_FAILED;
}

int job_result(vxs_status status)
{
    return job_setup_result(status, NULL) == EXIT_DONE ? EXIT_DONE : EXIT_FAILED;
}

const vxs_param_info *job_param(const vxs_job *job, const char *name)
{
    const vxs_param_info *param;
    for (size_t i = 0; (param = vxs_job_param(job, i)) && strcmp(param->name, name) != 0;)
        i++;
    return param;
}

static int set_scalar(vxs_job *job, const setting *item)
{
    const vxs_param_info *param = job_param(job, item->name);
    if (!param || param->kind == VXS_PARAM_VOLUME) // The library says what is wrong with the name.
        return job_setup_result(vxs_job_set_scalar(job, item->name, 0, NULL, 0), "--set");
    size_t count = 1;
    for (const char *c = item->value; *c; c++)
        count += *c == ',';
    if (param->kind != VXS_PARAM_TABLE && count != param->components)
        return fail_usage("--set %s takes %u value%s, and '%s' is %zu", param->name,
                          param->components, param->components == 1 ? "" : "s", item->value, count);
    const uint32_t type = param->element_type;
    void *values = calloc(count, vxs_type_bytes(type));
    if (!values)
        return fail_memory();
    const int status = vxs_values_parse(item->value, type, values, count) == VXS_OK
                           ? job_result(vxs_job_set_scalar(job, item->name, type, values, count))
                           : fail_usage("--set %s: %s", item->name, vxs_last_error());
    free(values);
    return status;
}

static int set_volumes(vxs_job *job, const setting_list *list, const char *flag,
                       vxs_job_volume_desc *desc, const char **field)
{
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < list->count; i++) {
        *field = list->items[i].value;
        status = job_setup_result(vxs_job_set_volume(job, list->items[i].name, desc), flag);
    }
    *field = NULL;
    return status;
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
    int status = job_result(ranks_open_context(&context, ctx));
    if (status == EXIT_DONE)
        status = job_setup_result(vxs_job_create(*ctx, &options->desc, job), NULL);
    for (size_t i = 0; status == EXIT_DONE && i < options->values.count; i++)
        status = set_scalar(*job, &options->values.items[i]);
    vxs_job_volume_desc volume = VXS_JOB_VOLUME_DESC_INIT;
    if (status == EXIT_DONE)
        status = set_volumes(*job, &options->boundaries, "--boundary", &volume, &volume.boundary);
    if (status == EXIT_DONE)
        status = set_volumes(*job, &options->stores, "--store", &volume, &volume.store);
    if (status == EXIT_DONE && vxs_job_describe(*job)->is_resumed) // The files may be gone.
        return set_volumes(*job, &options->inputs, "--in", &volume, &volume.input);
    return status == EXIT_DONE ? job_open_inputs(*job, options, common) : status;
}
