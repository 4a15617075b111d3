// Binds the values of --set.
#include "cli/names.h"
#include "cli/report.h"
#include "job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_SIZE = 4, LONGEST_VECTOR = 16 }; // float, int32_t and uint32_t alike.

static const char *scan_integer(const char *text, long long min, long long max, long long *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end == text || errno == ERANGE || *value < min || *value > max)
        return NULL;
    return end + strspn(end, " ");
}

// Reads a number of the parameter's kind into values[index]. Returns what follows, or NULL.
static const char *scan_value(uint32_t kind, const char *text, void *values, size_t index)
{
    long long whole = 0;
    if (kind == VXS_PARAM_INT) {
        text = scan_integer(text, INT32_MIN, INT32_MAX, &whole);
        ((int32_t *)values)[index] = (int32_t)whole;
    } else if (kind == VXS_PARAM_UINT) {
        text = scan_integer(text, 0, UINT32_MAX, &whole);
        ((uint32_t *)values)[index] = (uint32_t)whole;
    } else {
        text = scan_float(text, (float *)values + index);
    }
    return text;
}

static const char *expected_value(uint32_t kind)
{
    if (kind == VXS_PARAM_INT)
        return "an int (a whole number from -2147483648 to 2147483647)";
    return kind == VXS_PARAM_UINT ? "a uint (a whole number from 0 to 4294967295)" : "a float";
}

static job_scalar *find_scalar(const job *work, const char *name)
{
    for (size_t i = 0; i < work->scalar_count; i++)
        if (strcmp(work->scalars[i].name, name) == 0)
            return &work->scalars[i];
    return NULL;
}

static int keep_values(job *work, const vxs_param_info *param, const void *values, size_t count)
{
    job_scalar *scalar = find_scalar(work, param->name);
    if (!scalar) {
        job_scalar *scalars = realloc(work->scalars, (work->scalar_count + 1) * sizeof *scalars);
        if (!scalars)
            return fail_memory();
        work->scalars = scalars;
        scalar = &scalars[work->scalar_count++];
        *scalar = (job_scalar){.name = param->name, .kind = param->kind};
    }
    free(scalar->values);
    scalar->values = calloc(count, VALUE_SIZE);
    scalar->count = count;
    if (!scalar->values)
        return fail_memory();
    memcpy(scalar->values, values, count * VALUE_SIZE);
    return EXIT_DONE;
}

int job_bind_scalar(job *work, const vxs_param_info *param, const void *values, size_t count)
{
    for (int i = 0; i < JOB_KERNELS; i++) {
        vxs_kernel *kernel = work->kernels[i];
        if (!kernel_param(kernel, param->name))
            continue;
        vxs_status status;
        if (param->kind == VXS_PARAM_INT)
            status = vxs_kernel_set_ints(kernel, param->name, values, count);
        else if (param->kind == VXS_PARAM_UINT)
            status = vxs_kernel_set_uints(kernel, param->name, values, count);
        else
            status = vxs_kernel_set_floats(kernel, param->name, values, count);
        if (status != VXS_OK)
            return fail_library();
    }
    return keep_values(work, param, values, count);
}

static int parse_values(const vxs_param_info *param, const char *text, void *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t length = strcspn(text, ",");
        if (scan_value(param->kind, text, values, i) != text + length)
            return fail_usage("--set %s: '%.*s' is not %s", param->name, (int)length, text,
                              expected_value(param->kind));
        text += length + 1;
    }
    return EXIT_DONE;
}

static int apply_setting(job *work, const setting *item)
{
    const vxs_param_info *param = job_param_named(work, "set", item->name, false);
    if (!param)
        return EXIT_USAGE;
    size_t count = 1;
    for (const char *c = item->value; *c; c++)
        count += *c == ',';
    if (param->kind != VXS_PARAM_TABLE && count != param->components)
        return fail_usage("--set %s takes %u value%s, and '%s' is %zu", param->name,
                          param->components, param->components == 1 ? "" : "s", item->value, count);

    void *values = calloc(count, VALUE_SIZE);
    if (!values)
        return fail_memory();
    int status = parse_values(param, item->value, values, count);
    if (status == EXIT_DONE)
        status = job_bind_scalar(work, param, values, count);
    free(values);
    return status;
}

// `init` and the step run apart, so a default in one does not serve the other.
static bool lacks_value(const job *work, const char *name)
{
    if (find_scalar(work, name))
        return false;
    const vxs_param_info *in_init = kernel_param(work->kernels[JOB_INIT], name);
    const vxs_param_info *in_step = kernel_param(work->kernels[JOB_STEP], name);
    return (in_init && !in_init->has_default) || (in_step && !in_step->has_default);
}

int job_check_scalars(job *work)
{
    static const uint32_t zeros[LONGEST_VECTOR];
    phrase missing = {""};
    const vxs_param_info *param;
    for (size_t i = 0; (param = vxs_kernel_param(work->kernels[JOB_WHOLE], i)); i++) {
        if (param->kind == VXS_PARAM_VOLUME || !lacks_value(work, param->name))
            continue;
        const size_t count = param->kind == VXS_PARAM_TABLE ? 1 : param->components;
        if (!work->options->plan_only)
            phrase_add(&missing, param->name);
        else if (job_bind_scalar(work, param, zeros, count) != EXIT_DONE)
            return EXIT_FAILED;
    }
    if (*missing.text)
        return fail_usage("no value and no default for %s; use --set NAME=VALUE", missing.text);
    return EXIT_DONE;
}

int job_read_scalars(job *work)
{
    const setting_list *values = &work->options->values;
    for (size_t i = 0; i < values->count; i++) {
        const int status = apply_setting(work, &values->items[i]);
        if (status != EXIT_DONE)
            return status;
    }
    return EXIT_DONE;
}
