#include "outputs.h"

#include "cli/ranks.h"
#include "cli/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int output_apply_options(const sample_options *options, const vxs_file_info *input,
                         const char *path, vxs_writer_desc *desc)
{
    if (options->type && vxs_sample_type_parse(options->type, &desc->type) != VXS_OK)
        return fail_usage("--type: %s", vxs_last_error());
    const char *format = vxs_path_format(path);
    const bool stays_nifti =
        input && format && strcmp(input->format, "nifti") == 0 && strcmp(format, "nifti") == 0;
    desc->encoding = options->encoding;
    desc->is_wide = options->wide || (stays_nifti && input->is_wide);
    return EXIT_DONE;
}

int output_check_path(output *out, const char *path)
{
    if (!ranks_is_first())
        return EXIT_DONE;
    const vxs_status status =
        out->is_picture ? vxs_picture_check(path) : vxs_writer_check(path, &out->desc);
    if (status == VXS_OK)
        return EXIT_DONE;
    const bool unknown_format = !out->is_picture && vxs_path_extension_length(path) == 0;
    return fail("%s%s", vxs_last_error(), unknown_format ? "; .png gives a picture" : "");
}

vxs_status output_take_picture(output *out, vxs_picture **picture)
{
    const vxs_picture_desc desc = picture_options_desc(&out->picture, out->desc.geometry);
    const vxs_status status = vxs_picture_create(out->source->volume, &desc, picture);
    if (status == VXS_OK) {
        const vxs_picture_info *info = vxs_picture_describe(*picture);
        memcpy(out->picture.desc.window, info->window, sizeof info->window);
        memcpy(out->picture.desc.opacity, info->opacity, sizeof info->opacity);
    }
    return status;
}

vxs_status output_write(output *out)
{
    if (!out->is_picture)
        return vxs_volume_save(out->source->volume, out->path, &out->desc);
    vxs_picture *picture;
    vxs_status status = output_take_picture(out, &picture);
    if (status == VXS_OK && ranks_is_first())
        status = vxs_picture_write(picture, out->path);
    vxs_picture_destroy(picture);
    return status;
}
