// The command lines of `voxslab stat`, `convert` and `view`.
#include "commands/file_commands.h"

#include "cli/names.h"
#include "cli/report.h"
#include "commands/commands.h"

static const file_options defaults = {.input = INPUT_DEFAULTS, .slice = SLICE_NOT_CHOSEN};

#if HAS_FILES
static int run_on(const char *path, const file_options *options,
                  int (*work)(const input_file *, const file_options *))
{
    input_file input;
    int status = input_file_open(&input, path, &options->input, &options->common);
    if (status == EXIT_DONE)
        status = work(&input, options);
    vxs_reader_destroy(input.reader);
    return status;
}
#else
#define run_on(path, options, work) fail_without_files(path)
#endif

int stat_command(int argc, char **argv)
{
    file_options options = defaults;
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
    return run_on(line.operands[0], &options, stat_file);
}

int convert_command(int argc, char **argv)
{
    file_options options = defaults;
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
    options.out = line.operands[1];
    return run_on(line.operands[0], &options, convert_file);
}

int view_command(int argc, char **argv)
{
    file_options options = defaults;
    const option table[] = {
        PICTURE_OPTIONS(options.picture),
        RAW_SIZE_OPTION(options.input),
        INPUT_OPTIONS(options.input, 4),
        {"store", "TYPE", read_type, &options.store,
         .help = "the type on the device; default: float32", .choices = type_choices()},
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
    if (!options_parse(&line, &options.common, argc, argv, &status))
        return status;
    if (line.operand_count < 2)
        return fail_usage("view needs a volume file and a .png; see 'voxslab view --help'");
    options.out = line.operands[1];
    status = picture_options_check(&options.picture, true);
    return status == EXIT_DONE ? run_on(line.operands[0], &options, view_file) : status;
}
