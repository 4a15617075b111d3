// The command lines of `voxslab stat` and `convert`.
#include "commands/host_commands.h"

#include "cli/report.h"
#include "commands/commands.h"

static const host_options defaults = {.input = INPUT_DEFAULTS, .slice = SLICE_NOT_CHOSEN};

int stat_command(int argc, char **argv)
{
    host_options options = defaults;
    const option table[] = {RAW_SIZE_OPTION(options.input), INPUT_OPTIONS(options.input, 0), {0}};
    command_line line = {
        .usage = "stat FILE [OPTION...]",
        .summary =
            "Describes a volume file, or a folder of TIFF slices: its size, type and geometry,\n"
            "what was assumed about it, and the values of its first frame.",
        .options = table,
        .max_operands = 1,
        .without_device = true,
    };
    int status;
    if (!options_parse(&line, &options.common, argc, argv, &status))
        return status;
    if (line.operand_count < 1)
        return fail_usage("stat needs a volume file; see 'voxslab stat --help'");
    options.in = line.operands[0];
    return stat_file(&options);
}

int convert_command(int argc, char **argv)
{
    host_options options = defaults;
    const option table[] = {
        SAMPLE_OPTIONS(options.samples, "the type in OUT; default: that of IN"),
        {"slice", "Z", read_uint32, &options.slice, .help = "only this slice, counted from 0",
         .max = SLICE_NOT_CHOSEN - 1},
        RAW_SIZE_OPTION(options.input),
        INPUT_OPTIONS(options.input, 0),
        {0},
    };
    command_line line = {
        .usage = "convert IN OUT [OPTION...]",
        .summary =
            "Copies a volume into the format that OUT's extension names: .npy, .nii, .nii.gz,\n"
            ".nrrd, .nhdr, .tif, .vti, .raw, or .png for one slice. Keeps the sample type,\n"
            "all frames and channels, and what geometry the format can hold.\n\n"
            "  voxslab convert cells.tif nuclei.nii.gz --channel 0",
        .options = table,
        .max_operands = 2,
        .without_device = true,
    };
    int status;
    if (!options_parse(&line, &options.common, argc, argv, &status))
        return status;
    if (line.operand_count < 2)
        return fail_usage("convert needs IN and OUT; see 'voxslab convert --help'");
    options.in = line.operands[0];
    options.out = line.operands[1];
    return convert_file(&options);
}
