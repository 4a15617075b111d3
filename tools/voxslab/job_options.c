#include "job_options.h"

#include "cli/names.h"
#include "cli/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Takes a setting whose value is a part of `text`. Whatever comes before the '=' is its name.
static int append(const option *opt, const char *text, setting item)
{
    if (item.value == text + 1 || !*item.value)
        return fail_usage("--%s takes %s, not '%s'", opt->name, opt->value, text);
    setting_list *list = opt->target;
    setting *items = realloc(list->items, (list->count + 1) * sizeof *items);
    if (!items)
        return fail_memory();
    list->items = items;
    if (item.value != text && !(item.name = strndup(text, (size_t)(item.value - text) - 1)))
        return fail_memory();
    items[list->count++] = item;
    return EXIT_DONE;
}

static const char *value_of(const char *text)
{
    const char *equals = strchr(text, '=');
    return equals ? equals + 1 : text;
}

int read_setting(const option *opt, const char *text)
{
    if (!strchr(text, '='))
        return fail_usage("--%s takes %s, not '%s'", opt->name, opt->value, text);
    return append(opt, text, (setting){.value = value_of(text)});
}

int read_name(const option *opt, const char *text)
{
    return append(opt, text, (setting){.value = text});
}

static int read_store(const option *opt, const char *text)
{
    setting item = {.value = value_of(text)};
    if (!names_find(type_names, item.value, strlen(item.value), &item.type))
        return fail_usage("--store takes %s, not '%s'", names_text(type_names).text, item.value);
    return append(opt, text, item);
}

// Reads MODE or constant:V, and moves `text` to the comma or the end that follows.
static int scan_mode(const char **text, uint32_t *mode, float *value)
{
    const char *word = *text;
    const size_t length = strcspn(word, ":,");
    const int whole = (int)strcspn(word, ",");
    *text += whole;
    *value = 0;
    if (!names_find(boundary_names, word, length, mode))
        return fail_usage("--boundary takes %s, not '%.*s'", names_text(boundary_names).text, whole,
                          word);
    if (word[length] != ':')
        return EXIT_DONE;
    if (*mode != VXS_BOUNDARY_CONSTANT)
        return fail_usage("--boundary %.*s: only constant takes a value", whole, word);
    if (scan_float(word + length + 1, value) != *text)
        return fail_usage("--boundary %.*s: the value must be a float, as in constant:0.5", whole,
                          word);
    return EXIT_DONE;
}

int parse_boundary(const char *text, const char *rest, uint32_t boundary[3], float *constant)
{
    size_t modes = 0, constants = 0;
    do {
        uint32_t mode;
        float value;
        const int status = scan_mode(&rest, &mode, &value);
        if (status != EXIT_DONE)
            return status;
        if (modes < 3)
            boundary[modes] = mode;
        modes++;
        if (mode != VXS_BOUNDARY_CONSTANT)
            continue;
        if (constants++ && value != *constant && !(isnan(value) && isnan(*constant)))
            return fail_usage("--boundary %s: a volume's constant axes share one value", text);
        *constant = value;
    } while (*rest++ == ',');

    if (modes != 1 && modes != 3)
        return fail_usage("--boundary %s: give one mode, or three for x, y and z", text);
    if (modes == 1)
        boundary[1] = boundary[2] = boundary[0];
    return EXIT_DONE;
}

static int read_boundary(const option *opt, const char *text)
{
    setting item = {.value = value_of(text)};
    const int status = parse_boundary(text, item.value, item.boundary, &item.boundary_value);
    return status == EXIT_DONE ? append(opt, text, item) : status;
}

static int read_steps(const option *opt, const char *text)
{
    job_options *options = opt->target;
    options->has_steps = true;
    return read_uint32(&(option){.name = opt->name, .target = &options->steps}, text);
}

const setting *setting_find(const setting_list *list, const char *name)
{
    const setting *unnamed = NULL;
    for (size_t i = list->count; i-- > 0;) {
        const setting *item = &list->items[i];
        if (item->name && name && strcmp(item->name, name) == 0)
            return item;
        if (!item->name && !unnamed)
            unnamed = item;
    }
    return unnamed;
}

void setting_list_free(setting_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
}

void job_options_init(job_options *options)
{
    *options = (job_options){.steps = 1, .input = INPUT_DEFAULTS};
    const option table[JOB_OPTION_ROWS] = {
        {"in", "NAME=PATH", read_setting, &options->inputs, .help = "load a volume from a file"},
        {"steps", "N", read_steps, options, .help = "default: 1"},
        {"set", "NAME=VALUE", read_setting, &options->values,
         .help = "a scalar, or 1,2,3 for a vector or table"},
        {"boundary", "[NAME=]MODE[,MODE,MODE]", read_boundary, &options->boundaries,
         .help = "default: reflect; constant:V gives a value", .choices = boundary_names},
        {"store", "[NAME=]TYPE", read_store, &options->stores,
         .help = "the type on the device; default: float32", .choices = type_names},
        {"kernel", "SEQUENCE", read_text, &options->sequence,
         .help = "what one step runs, such as advect,jacobi*40"},
        INPUT_OPTIONS(options->input, 4),
        {"fuse", "N", read_uint32, &options->fuse,
         .help = "steps in one pass over memory; 1 turns fusion off", .min = 1, .max = 8},
        {"schedule", "SCHEDULE", read_choice, &options->schedule,
         .help = "how stencils are laid over the device", .choices = schedule_choices},
        {"checked", .target = &options->checked, .help = "fail on a read that breaks reach()"},
        {"fast-math", .target = &options->fast_math, .help = "trade reproducible bits for speed"},
    };
    memcpy(options->table, table, sizeof table);
}

void job_options_free(job_options *options)
{
    setting_list_free(&options->inputs);
    setting_list_free(&options->values);
    setting_list_free(&options->boundaries);
    setting_list_free(&options->stores);
}
