// The command line of `voxslab measure`.
#include "commands/measure.h"

#include "cli/report.h"
#include "commands/commands.h"
#include "support/units.h"

static int read_unit(const option *opt, const char *text)
{
    *(const char **)opt->target = text;
    return vxs_unit_of_power(text, &(uint32_t){0})
               ? EXIT_DONE
               : fail_usage("--volume-unit takes a unit such as l, ml, mm3 or um3, not '%s'", text);
}

int measure_command(int argc, char **argv)
{
    measure_options options = {.files.input = INPUT_DEFAULTS};
    const option table[] = {
        {"names", "FILE", read_text, &options.names,
         .help = "add a column with the labels' names, read from FILE"},
        {"volume-unit", "UNIT", read_unit, &options.unit,
         .help = "the unit of the volume column, such as l, ml or um3"},
        {"figure", "FILE.png", read_text, &options.files.out,
         .help = "also draw the labels, as outlines over IMAGE"},
        PICTURE_OPTIONS(options.files.picture),
        LABEL_FILL_OPTION(options.files.picture),
        RAW_SIZE_OPTION(options.files.input),
        INPUT_OPTIONS(options.files.input, 0),
        {0},
    };
    command_line line = {
        .usage = "measure LABELS [IMAGE] [OPTION...]",
        .summary =
            "Prints CSV, or JSON, with a row for each label except 0: its voxel count, volume,\n"
            "centroid and bounding box. With IMAGE, it adds the sum, mean, standard deviation,\n"
            "min and max of the image in each region. Positions are in voxels. Volumes are by\n"
            "default in the file's unit, cubed. --channel and the other options for reading\n"
            "a file apply to IMAGE, if there is one.\n\n"
            "  voxslab measure atlas.nii.gz scan.nii.gz --names atlas.txt > regions.csv",
        .options = table,
        .max_operands = 2,
    };
    int status;
    if (!options_parse(&line, &options.files.common, argc, argv, &status))
        return status;
    if (!line.operand_count)
        return fail_usage("measure needs a file of labels, and may take an image after it");
    options.labels = line.operands[0];
    options.image = line.operands[1];
    picture_options *picture = &options.files.picture;
    if (picture->desc.label_fill > 0 && !(options.files.out && options.image))
        return fail_usage("--label-fill needs --figure, and an image under the labels");
    if (options.files.out && picture->desc.kind == VXS_PICTURE_RAYCAST)
        return fail_usage("--figure draws labels on slices or a projection, not on a ray-cast");
    if (options.files.out && options.image)
        picture->labels = options.labels;
    else if (options.files.out && picture->desc.colours == VXS_COLOURS_AUTO)
        picture->desc.colours = VXS_COLOURS_LABELS;
    EXIT_TRY(picture_options_check(picture, options.files.out != NULL));
#if HAS_FILES
    return measure_files(&options);
#else
    return fail_without_files(options.labels);
#endif
}
