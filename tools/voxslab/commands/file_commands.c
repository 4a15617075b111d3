// The command lines of `voxslab stat`, `convert` and `view`.
#include "commands/file_commands.h"

#include "cli/names.h"
#include "cli/report.h"
#include "commands/commands.h"

static const file_options defaults = {.input = INPUT_DEFAULTS, .slice = SLICE_NOT_CHOSEN};

#if !HAS_FILES
#define stat_file NULL
#define convert_file NULL
#define view_file NULL
#endif

static int run_command_line(command_line *line, file_options *options, int argc, char **argv,
                            int (*work)(const input_file *, const file_options *))
{
    int status;
    if (!options_parse(line, &options->common, argc, argv, &status))
        return status;
    options->out = line->operands[1];
    EXIT_TRY(picture_options_check(&options->picture, true));
#if HAS_FILES
    input_file input;
    status = input_file_open(&input, line->operands[0], &options->input, &options->common);
    if (status == EXIT_DONE)
        status = work(&input, options);
    vxs_reader_destroy(input.reader);
    return status;
#else
    (void)work;
    return fail_without_files(line->operands[0]);
#endif
}

int stat_command(int argc, char **argv)
{
    file_options options = defaults;
    const option table[] = {RAW_SIZE_OPTION(options.input), INPUT_OPTIONS(options.input, 0), {0}};
    command_line line = {
        .usage = "stat FILE [OPTION...]",
        .summary =
            "Describes a volume file, or a folder of TIFF slices: its size, type and geometry,\n"
            "what voxslab had to assume about it, and statistics of its first frame.",
        .options = table,
        .max_operands = 1,
        .without_device = true,
        .needs = "a volume file",
    };
    return run_command_line(&line, &options, argc, argv, stat_file);
}

int convert_command(int argc, char **argv)
{
    file_options options = defaults;
    const option table[] = {
        SAMPLE_OPTIONS(options.samples, "the type in OUT; default: that of IN"),
        {"slice", "Z", read_uint32, &options.slice, .help = "write only this slice, counted from 0",
         .max = SLICE_NOT_CHOSEN - 1},
        RAW_SIZE_OPTION(options.input),
        INPUT_OPTIONS(options.input, 0),
        {0},
    };
    command_line line = {
        .usage = "convert IN OUT [OPTION...]",
        .summary =
            "Copies a volume into another format, which OUT's extension selects: .npy, .nii,\n"
            ".nii.gz, .nrrd, .nhdr, .tif, .vti, .raw, or .png for one slice. Keeps the data type,\n"
            "all frames and channels, and as much of the geometry as the format can hold.\n\n"
            "  voxslab convert cells.tif nuclei.nii.gz --channel 0",
        .options = table,
        .max_operands = 2,
        .without_device = true,
        .needs = "IN and OUT",
    };
    return run_command_line(&line, &options, argc, argv, convert_file);
}

int view_command(int argc, char **argv)
{
    file_options options = defaults;
    const option table[] = {
        PICTURE_OPTIONS(options.picture),
        LABEL_OPTIONS(options.picture),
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
            "  voxslab view head.nii.gz face.png --picture raycast --camera -45,20\n"
            "  voxslab view ct.nrrd lungs.png --window lung --labels lungs.nrrd --scale-bar",
        .options = table,
        .max_operands = 2,
        .needs = "a volume file and a .png",
    };
    return run_command_line(&line, &options, argc, argv, view_file);
}
