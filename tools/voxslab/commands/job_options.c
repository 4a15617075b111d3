#include "commands/job_options.h"

#include "cli/names.h"
#include "cli/report.h"
#include "support/arena.h"
#include "support/arguments.h"
#include "support/array.h"
#include "support/text.h"

#include <string.h>

static vxs_arena settings; // They last as long as the command line does.

// Appends a setting to the option's list. `value` points into `text`, and whatever precedes its '='
// is the name.
static int append(const option *opt, const char *text, const char *value)
{
    if (value == text + 1 || !*value)
        return fail_usage("--%s takes %s, not '%s'", opt->name, opt->value, text);
    setting **end = opt->target;
    while (*end)
        end = &(*end)->next;
    const size_t length = (size_t)(value - text);
    if (!(*end = vxs_arena_take(&settings, 1, sizeof **end + length)))
        return fail_memory();
    **end = (setting){.name = length ? memcpy(*end + 1, text, length - 1) : NULL, .value = value};
    return EXIT_DONE;
}

static const char *value_of(const char *text)
{
    const char *equals = strchr(text, '=');
    return equals ? equals + 1 : text;
}

int read_setting(const option *opt, const char *text)
{
    return append(opt, text, strchr(text, '=') ? value_of(text) : "");
}

int read_name(const option *opt, const char *text)
{
    return append(opt, text, text);
}

// Finds the colon between two paths. Paths may hold colons too, as in C:\shot.npy, so a colon after
// ".npy" is preferred.
static const char *colon_between_paths(const char *text)
{
    for (const char *at = text; *at; at++)
        if (vxs_starts_ignoring_case(at, ".npy:"))
            return strchr(at, ':');
    const bool has_drive = text[0] && text[1] == ':' && (text[2] == '\\' || text[2] == '/');
    const char *later = has_drive ? strchr(text + 2, ':') : NULL;
    return later ? later : strchr(text, ':');
}

int read_two_paths(const option *opt, const char *text)
{
    const char *paths = value_of(text), *colon = colon_between_paths(paths);
    const bool has_both = paths != text && colon && colon > paths && colon[1];
    EXIT_TRY(append(opt, text, has_both ? paths : ""));
    setting *last = *(setting **)opt->target;
    while (last->next)
        last = last->next;
    char *first = vxs_arena_take(&settings, (size_t)(colon - paths) + 1, 1);
    if (!first)
        return fail_memory();
    last->value = memcpy(first, paths, (size_t)(colon - paths));
    last->second = colon + 1;
    return EXIT_DONE;
}

static int read_store(const option *opt, const char *text)
{
    if (vxs_type_parse("--store", value_of(text), &(uint32_t){0}) != VXS_OK)
        return fail_usage("%s", vxs_last_error());
    return append(opt, text, value_of(text));
}

static int read_boundary(const option *opt, const char *text)
{
    if (vxs_faces_parse("--boundary", value_of(text), VXS_FLOAT64, (vxs_face[6]){0}) != VXS_OK)
        return fail_usage("%s", vxs_last_error());
    return append(opt, text, value_of(text));
}

int read_job_size(const option *opt, const char *text)
{
    job_options *options = opt->target;
    option part = *opt;
    part.target = strchr(text, '=') ? (void *)&options->sizes : options->desc.size;
    return strchr(text, '=') ? read_setting(&part, text) : read_size(&part, text);
}

static int read_steps(const option *opt, const char *text)
{
    vxs_job_desc *desc = opt->target;
    desc->has_steps = true;
    return read_uint32(&(option){.name = opt->name, .target = &desc->steps}, text);
}

static int read_seed(const option *opt, const char *text)
{
    job_options *options = opt->target;
    options->desc.has_seed = true;
    return read_uint64(&(option){.name = opt->name, .target = &options->kernel.seed}, text);
}

void job_options_init(job_options *options)
{
    *options = (job_options){.desc = *VXS_JOB_DESC(.default_steps = 1, .kernel = &options->kernel),
                             .kernel = VXS_KERNEL_DESC_INIT,
                             .input = INPUT_DEFAULTS};
    const option table[JOB_OPTION_ROWS] = {
        {"in", "NAME=PATH", read_setting, &options->inputs,
         .help = "load a volume or a table from a file"},
        {"steps", "N", read_steps, &options->desc,
         .help = "the time steps to run; default: 1, or 1000000 with --until"},
        {"until", "CONDITION", read_text, &options->desc.until,
         .help = "stop when this holds, such as 'rr < 1e-16'; 'none' turns it off"},
        {"set", "NAME=VALUE", read_setting, &options->values,
         .help = "set a scalar, or a vector or table as 1,2,3"},
        {"boundary", "[NAME=]MODE[,MODE,MODE]", read_boundary, &options->boundaries,
         .help = "the boundary rule, or one for each axis; default: reflect\n"
                 "constant:V sets the value, and LOW/HIGH a rule for each face",
         .choices = vxs_boundary_names},
        {"store", "[NAME=]TYPE", read_store, &options->stores,
         .help = "the type on the device; default: the declared type", .choices = type_choices()},
        {"kernel", "SEQUENCE", read_text, &options->desc.sequence,
         .help = "what one step runs, such as (red,black)*40,project"},
        {"seed", "N", read_seed, options,
         .help = "the seed of vxs_random and vxs_normal; default: 0"},
        INPUT_OPTIONS(options->input, VXS_MAX_ARRAY_CHANNELS),
        {"fuse", "N", read_uint32, &options->kernel.fuse,
         .help = "time steps in one pass over memory; 1 turns fusion off", .min = 1, .max = 8},
        {"schedule", "SCHEDULE", read_choice, &options->kernel.schedule,
         .help = "how voxels are divided among work-items; default: auto",
         .choices = schedule_choices},
        {"checked", .target = &options->checked,
         .help = "fail on a read past reach() or outside a table"},
        {"fast-math", .target = &options->fast_math,
         .help = "allow faster arithmetic that is not bit-reproducible"},
    };
    memcpy(options->table, table, sizeof table);
}
