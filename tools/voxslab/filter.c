// `voxslab filter`: its command line.
#include "filter.h"

#include "cli/names.h"
#include "commands/commands.h"
#include "support/arguments.h"

#include <stdlib.h>
#include <string.h>

static int read_rules(const option *opt, const char *text)
{
    filter_plan *plan = opt->target;
    double value;
    if (vxs_boundary_parse("--boundary", text, VXS_FLOAT32, plan->boundary, &value) != VXS_OK)
        return fail_usage("%s", vxs_last_error());
    plan->boundary_value = (float)value;
    return EXIT_DONE;
}

// NULL if memory runs out.
static char *write_summary(void)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    fputs("Applies operations to every frame of IN, in order and on the device, with the\n"
          "values of scipy.ndimage. OUT is a volume file, or a .png picture.\n\n"
          "  voxslab filter head.nii.gz mask.nii.gz gaussian:1.5mm median:3 threshold:otsu\n\n"
          "Operations:\n",
          stream);
    filter_print_operations(stream);
    fputs("\nSIGMA and N are one number or x,y,z, in voxels or in m, mm, um or nm.", stream);
    fclose(stream);
    return text;
}

static int parse_and_filter(const command_line *line, filter_options *options, filter_plan *plan)
{
    if (line->operand_count < 3)
        return filter_refuse_no_operation();
    options->in = line->operands[0];
    options->out = line->operands[1];
    if (picture_options_check(&options->picture, is_picture_path(options->out)) != EXIT_DONE)
        return EXIT_USAGE;
    plan->count = line->operand_count - 2;
    plan->steps = calloc(plan->count, sizeof *plan->steps);
    if (!plan->steps)
        return fail_memory();
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < plan->count; i++)
        status = filter_parse(line->operands[i + 2], &plan->steps[i].op);
    if (status == EXIT_DONE)
        status = filter_file(options, plan);
    for (size_t i = 0; i < plan->count; i++)
        free(plan->steps[i].op.weights);
    free(plan->steps);
    return status;
}

int filter_command(int argc, char **argv)
{
    filter_options options = {.input = INPUT_DEFAULTS};
    filter_plan plan = {0};
    const option table[] = {
        {"boundary", "MODE[,MODE,MODE]", read_rules, &plan,
         .help = "default: reflect; constant:V gives a value", .choices = vxs_boundary_names},
        {"store", "TYPE", read_choice, &options.store,
         .help = "the type on the device; default: float32", .choices = type_names},
        SAMPLE_OPTIONS(options.samples, "the type in OUT; default: the last type:, or float32"),
        RAW_SIZE_OPTION(options.input),
        INPUT_OPTIONS(options.input, 4),
        PICTURE_OPTIONS(options.picture),
        {"profile", .target = &options.profile, .help = "show time, launches and bytes by kernel"},
        {0},
    };
    char *summary = write_summary();
    if (!summary)
        return fail_memory();
    command_line line = {.usage = "filter IN OUT OP... [OPTION...]",
                         .summary = summary,
                         .options = table,
                         .max_operands = MAX_OPERANDS};
    int status;
    if (options_parse(&line, &options.common, argc, argv, &status))
        status = parse_and_filter(&line, &options, &plan);
    free(summary);
    return status;
}
