// `voxslab view`: its command line.
#include "commands/view.h"

#include "cli/names.h"
#include "cli/report.h"
#include "commands/commands.h"

int view_command(int argc, char **argv)
{
    common_options common = {0};
    view_options options = {.input = INPUT_DEFAULTS};
    const option table[] = {
        PICTURE_OPTIONS(options.picture),
        RAW_SIZE_OPTION(options.input),
        INPUT_OPTIONS(options.input, 4),
        {"store", "TYPE", read_choice, &options.store,
         .help = "the type on the device; default: float32", .choices = type_names},
        {0},
    };
    command_line line = {
        .usage = "view IN OUT.png [OPTION...]",
        .summary =
            "Draws slices, projections or a shaded ray-cast of a volume, true to its spacing\n"
            "and orientation.\n\n"
            "  voxslab view head.nii.gz face.png --picture raycast --camera -45,20",
        .options = table,
        .max_operands = 2,
    };
    int status;
    if (!options_parse(&line, &common, argc, argv, &status))
        return status;
    if (line.operand_count < 2)
        return fail_usage("view needs a volume file and a .png; see 'voxslab view --help'");
    options.in = line.operands[0];
    options.out = line.operands[1];
    status = picture_options_check(&options.picture, true);
    return status == EXIT_DONE ? view_file(&options, &common) : status;
}
