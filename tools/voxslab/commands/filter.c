// The command line of `voxslab filter`.
#include "commands/filter.h"

#include "cli/names.h"
#include "cli/phrase.h"
#include "cli/report.h"
#include "commands/commands.h"
#include "support/arguments.h"
#include "support/text.h"

#include <string.h>

enum { HELP_COLUMN = 32 };

static int read_boundary(const option *opt, const char *text)
{
    *(const char **)opt->target = text;
    const vxs_status status =
        vxs_boundary_parse("--boundary", text, VXS_FLOAT64, (uint32_t[3]){0}, &(double){0});
    return status == VXS_OK ? EXIT_DONE : fail_usage("%s", vxs_last_error());
}

static void write_summary(vxs_text *text, phrase *names)
{
    vxs_text_add(
        text,
        "Applies operations to every frame of IN, in order and on the device, with the\n"
        "values of scipy.ndimage. OUT is a volume file, or a .png picture.\n\n"
        "  voxslab filter head.nii.gz mask.nii.gz gaussian:1.5mm median:3 threshold:otsu\n"
        "  voxslab filter cells.tif labels.tif as:a gaussian:4 'expr:a-v' threshold:20 label\n\n"
        "Operations:\n");
    const vxs_op_info *op;
    for (size_t i = 0; (op = vxs_op_describe(i)); i++)
        if (op->parameters) {
            const int width = (int)(strlen(op->name) + strlen(op->parameters));
            const bool is_long = width >= HELP_COLUMN;
            vxs_text_format(text, "  %s%s%s%*s%s\n", op->name, op->parameters,
                            is_long ? "\n  " : "", HELP_COLUMN - (is_long ? 0 : width), "",
                            op->summary);
            phrase_add(names, op->name);
        }
    vxs_text_add(text,
                 "\nSIGMA, N and R are one number or x,y,z, in voxels or in a unit such as mm.\n"
                 "An expression may use the volumes that as: and --in have named.");
}

static int check_and_filter(const command_line *line, filter_options *options)
{
    file_options *files = &options->files;
    files->out = line->operands[1];
    options->operations = line->operands + 2;
    options->operation_count = line->operand_count - 2;
    if (picture_options_check(&files->picture, is_picture_path(files->out)) != EXIT_DONE)
        return EXIT_USAGE;
    for (size_t i = 0; i < options->operation_count; i++)
        if (vxs_op_check_text(options->operations[i]) != VXS_OK)
            return fail_usage("%s", vxs_last_error());
#if HAS_FILES
    input_file input;
    int status = input_file_open(&input, line->operands[0], &files->input, &files->common);
    if (status == EXIT_DONE)
        status = filter_file(&input, options);
    vxs_reader_destroy(input.reader);
    return status;
#else
    return fail_without_files(line->operands[0]);
#endif
}

int filter_command(int argc, char **argv)
{
    filter_options options = {{.input = INPUT_DEFAULTS, .store = STORE_NOT_CHOSEN},
                              .boundary = "reflect"};
    file_options *files = &options.files;
    const option table[] = {
        {"in", "NAME=PATH", read_setting, &options.inputs,
         .help = "load a further input, which operations can use as NAME"},
        {"boundary", "MODE[,MODE,MODE]", read_boundary, &options.boundary,
         .help = "the boundary rule, or one for each axis; default: reflect\n"
                 "constant:V sets the value outside to V",
         .choices = vxs_boundary_names},
        {"store", "TYPE", read_type, &files->store,
         .help = "round the input and every result to this type", .choices = type_choices()},
        SAMPLE_OPTIONS(files->samples,
                       "the type in OUT, or 'same' for IN's; default: usually float32"),
        RAW_SIZE_OPTION(files->input),
        INPUT_OPTIONS(files->input, 4),
        PICTURE_OPTIONS(files->picture),
        LABEL_OPTIONS(files->picture),
        {"profile", .target = &options.profile, .help = "show time, launches and bytes by kernel"},
        {0},
    };
    vxs_text summary = {0};
    phrase names = {""};
    write_summary(&summary, &names);
    command_line line = {.usage = "filter IN OUT OP... [OPTION...]",
                         .summary = vxs_text_string(&summary),
                         .options = table,
                         .max_operands = MAX_OPERANDS};
    int status;
    if (options_parse(&line, &files->common, argc, argv, &status))
        status = line.operand_count < 3
                     ? fail_usage("filter needs IN, OUT and at least one of: %s", names.text)
                     : check_and_filter(&line, &options);
    vxs_text_free(&summary);
    return status;
}
