#include "outputs.h"

#include "cli/ranks.h"
#include "cli/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *output_series_path(const output *out, uint32_t step)
{
    const size_t length = strlen(out->path), size = length + sizeof "_4294967295";
    const size_t extension =
        out->is_picture ? strlen(PICTURE_EXTENSION) : vxs_path_extension_length(out->path);
    char *path = malloc(size);
    if (path)
        snprintf(path, size, "%.*s_%06" PRIu32 "%s", (int)(length - extension), out->path, step,
                 out->path + length - extension);
    return path;
}

static bool has_geometry(const vxs_geometry *geometry)
{
    return geometry->affine_space || geometry->rigid_space || geometry->spacing[0] != 0;
}

static bool can_lend_geometry(const job_volume *input, const job_volume *volume)
{
    return input->file && has_geometry(input->file->geometry) &&
           input->desc.nx == volume->desc.nx && input->desc.ny == volume->desc.ny &&
           input->desc.nz == volume->desc.nz;
}

// A volume lies where its own input does, else where an input of its size does. One that shares
// the grid comes before one that is only sampled.
static const job_volume *geometry_source(const job *work, const job_volume *volume)
{
    if (can_lend_geometry(volume, volume))
        return volume;
    const job_volume *found = NULL;
    for (size_t i = 0; i < work->volume_count; i++) {
        const job_volume *input = &work->volumes[i];
        if (can_lend_geometry(input, volume) && (!found || (found->any_size && !input->any_size)))
            found = input;
    }
    return found;
}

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

static int describe(const job *work, output *out, const sample_options *samples)
{
    const vxs_volume_desc *volume = &out->source->desc;
    out->desc = *VXS_WRITER_DESC(.nx = volume->nx, .ny = volume->ny, .nz = volume->nz,
                                 .channels = volume->channels,
                                 .log = options_context_desc(work->common).log);
    const job_volume *input = geometry_source(work, out->source);
    if (!input)
        return output_apply_options(samples, NULL, out->path, &out->desc);
    out->geometry = *input->file->geometry;
    out->geometry.struct_size = sizeof out->geometry;
    out->geometry.time_origin += input->frame * out->geometry.time_step;
    out->desc.geometry = &out->geometry;
    return output_apply_options(samples, input->file, out->path, &out->desc);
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

static int check_series(output *out, uint32_t step)
{
    char *path = output_series_path(out, step);
    const int status = path ? output_check_path(out, path) : fail_memory();
    free(path);
    return status;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool stat_folder(const char *path, struct stat *folder)
{
    char *name = strndup(path, (size_t)(base_name(path) - path));
    const bool found = name && stat(*name ? name : ".", folder) == 0;
    free(name);
    return found;
}

// The files need not exist yet, so their folders are compared.
static bool is_same_file(const char *a, const char *b)
{
    struct stat folder_a, folder_b;
    return strcmp(base_name(a), base_name(b)) == 0 && stat_folder(a, &folder_a) &&
           stat_folder(b, &folder_b) && folder_a.st_dev == folder_b.st_dev &&
           folder_a.st_ino == folder_b.st_ino;
}

static bool is_in_series(const output *out, uint32_t every, uint32_t steps, const char *path)
{
    const char *number = path ? strrchr(base_name(path), '_') : NULL;
    const unsigned long step = number ? strtoul(number + 1, NULL, 10) : 0;
    if (step == 0 || step > steps || step % every != 0)
        return false;
    char *member = output_series_path(out, (uint32_t)step);
    const bool is_member = member && is_same_file(member, path);
    free(member);
    return is_member;
}

static int check_clash(const output *out, uint32_t every, uint32_t steps, const char *path)
{
    char *target = realpath(path, NULL);
    const bool clashes =
        is_in_series(out, every, steps, path) || is_in_series(out, every, steps, target);
    free(target);
    if (clashes)
        return fail_usage("the series of %s would overwrite %s; give --out another name", out->path,
                          path);
    return EXIT_DONE;
}

// A run that goes on from a snapshot counts its steps from 0 again.
static int check_clashes(const output *out, const job *work, const output_options *options)
{
    const uint32_t every = options->every, steps = work->options->steps;
    int status = EXIT_DONE;
    for (size_t i = 0; status == EXIT_DONE && i < work->volume_count; i++)
        if (work->volumes[i].path)
            status = check_clash(out, every, steps, work->volumes[i].path);
    for (size_t i = 0; status == EXIT_DONE && i < options->paths.count; i++)
        status = check_clash(out, every, steps, options->paths.items[i].value);
    return status;
}

static int add_output(output_set *outputs, const job *work, const output_options *options)
{
    const setting *item = &options->paths.items[outputs->count];
    for (size_t i = 0; i < outputs->count; i++)
        if (is_same_file(outputs->items[i].path, item->value))
            return fail_usage("--out names the file %s twice", item->value);
    output *out = &outputs->items[outputs->count++];
    *out = (output){.path = item->value,
                    .source = job_volume_named(work, "out", item->name),
                    .picture = options->picture,
                    .is_picture = is_picture_path(item->value)};
    if (!out->source || (out->is_picture && picture_options_fit(&out->picture, &out->source->desc,
                                                                out->path) != EXIT_DONE))
        return EXIT_USAGE;
    int status = describe(work, out, &options->samples);
    if (status == EXIT_DONE)
        status = output_check_path(out, out->path);
    if (status != EXIT_DONE || options->every == 0)
        return status;
    status = check_clashes(out, work, options);
    if (status == EXIT_DONE && ranks_is_first())
        status = collection_check(out);
    if (status != EXIT_DONE)
        return status;
    const uint32_t steps = work->options->steps; // The last name of a series is the longest.
    return check_series(out, steps - steps % options->every);
}

int outputs_create(const job *work, const output_options *options, output_set **out)
{
    *out = NULL;
    if (options->paths.count == 0) // A wrong --type is refused all the same.
        return output_apply_options(&options->samples, NULL, NULL, VXS_WRITER_DESC(.nx = 1));

    output_set *outputs = calloc(1, sizeof *outputs + options->paths.count * sizeof(output));
    if (!outputs)
        return fail_memory();
    outputs->every = options->every;
    int status = EXIT_DONE;
    while (status == EXIT_DONE && outputs->count < options->paths.count)
        status = add_output(outputs, work, options);
    if (status == EXIT_DONE)
        *out = outputs;
    else
        outputs_destroy(outputs);
    return status;
}

void outputs_destroy(output_set *outputs)
{
    if (outputs)
        series_close(outputs);
    free(outputs);
}

int outputs_write(output_set *outputs)
{
    const int status = series_wait(outputs);
    for (size_t i = 0; status == EXIT_DONE && i < outputs->count; i++)
        if (output_write(&outputs->items[i]) != VXS_OK)
            return fail_library();
    return status;
}
