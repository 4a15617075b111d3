// Hands the flags to the library, and puts them into its messages.
#include "cli/ranks.h"
#include "cli/report.h"
#include "commands/job_options.h"
#include "support/arguments.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static const char *size_flag = "--size";
static vxs_log_fn plain_log;

static vxs_text with_flags(const char *message)
{
    const char *const flags[][2] = {
        {"`allow_changes`", "--allow-changes"},
        {"`boundary`", "--boundary"},
        {"`channels`", "--channels"},
        {"`checkpoint`", "--checkpoint"},
        {"`colours`", "--colours"},
        {"`every`", "--every"},
        {"`fast_math`", "--fast-math"},
        {"`frame`", "--frame"},
        {"`input`", "--in"},
        {"`pick_channel`", "--channel"},
        {"`position`", "--position"},
        {"`resume`", "--resume"},
        {"`sequence`", "--kernel"},
        {"`set_scalar`", "--set"},
        {"`size`", size_flag},
        {"`steps`", "--steps"},
        {"`store`", "--store"},
        {"`watch`", "--watch"},
    };
    vxs_text text = {0};
    while (*message) {
        size_t i = 0;
        while (i < VXS_LENGTH(flags) && strncmp(message, flags[i][0], strlen(flags[i][0])) != 0)
            i++;
        const bool is_flag = i < VXS_LENGTH(flags);
        vxs_text_append(&text, is_flag ? flags[i][1] : message, is_flag ? strlen(flags[i][1]) : 1);
        message += is_flag ? strlen(flags[i][0]) : 1;
    }
    return text;
}

static void log_with_flags(void *user, uint32_t level, const char *message)
{
    vxs_text text = with_flags(message);
    plain_log(user, level, vxs_text_string(&text));
    vxs_text_free(&text);
}

int job_setup_result(vxs_status status, const char *flag)
{
    if (status == VXS_OK)
        return EXIT_DONE;
    vxs_text text = with_flags(vxs_last_error());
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

// Reads the value that is the first `length` characters of `text`.
static int parse_value(const vxs_param_info *param, const char *text, size_t length, double *value)
{
    const uint32_t type = param->element_type;
    const char *wanted = type == VXS_FLOAT32   ? "a float"
                         : type == VXS_FLOAT64 ? "a double"
                         : type == VXS_INT32
                             ? "an int (a whole number from -2147483648 to 2147483647)"
                             : "a uint (a whole number from 0 to 4294967295)";
    const char *rest = NULL;
    if (type == VXS_FLOAT32 || type == VXS_FLOAT64) {
        rest = vxs_parse_real(text, type, value);
    } else {
        char *end;
        *value = (double)strtoll(text, &end, 10);
        const double least = type == VXS_INT32 ? INT32_MIN : 0;
        if (end != text && *value >= least && *value <= least + UINT32_MAX)
            rest = end + strspn(end, " ");
    }
    if (rest != text + length)
        return fail_usage("--set %s: '%.*s' is not %s", param->name, (int)length, text, wanted);
    return EXIT_DONE;
}

static int set_scalar(vxs_job *job, const setting *item)
{
    const vxs_param_info *param = job_param(job, item->name);
    if (!param || param->kind == VXS_PARAM_VOLUME) // The library says what is wrong with the name.
        return job_setup_result(vxs_job_set_scalar(job, item->name, NULL, 0), "--set");
    size_t count = 1;
    for (const char *c = item->value; *c; c++)
        count += *c == ',';
    if (param->kind != VXS_PARAM_TABLE && count != param->components)
        return fail_usage("--set %s takes %u value%s, and '%s' is %zu", param->name,
                          param->components, param->components == 1 ? "" : "s", item->value, count);
    double *values = calloc(count, sizeof *values);
    int status = values ? EXIT_DONE : fail_memory();
    for (size_t i = 0, at = 0, length; status == EXIT_DONE && i < count; i++, at += length + 1) {
        length = strcspn(item->value + at, ",");
        status = parse_value(param, item->value + at, length, &values[i]);
    }
    if (status == EXIT_DONE)
        status = job_result(vxs_job_set_scalar(job, item->name, values, count));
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
    plain_log = context.log;
    size_flag = options->desc.plan_only ? "--fit" : "--size";
    context.log = log_with_flags;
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
    if (status != EXIT_DONE || vxs_job_describe(*job)->is_resumed)
        return status ? status
                      : set_volumes(*job, &options->inputs, "--in", &volume, &volume.input);
    return job_open_inputs(*job, options, common);
}
