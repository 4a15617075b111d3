// `voxslab convert`: copies a file, or one slice or frame of it.
#include "cli/progress.h"
#include "commands/file_commands.h"
#include "commands/summary.h"
#include "support/checked.h"

#include <string.h>

enum { PIECE_VALUES = 32 << 20 }; // Between two updates of the progress bar.

static vxs_geometry geometry_from(const input_file *input, uint32_t z)
{
    vxs_geometry geometry = *input->file->geometry;
    geometry.struct_size = sizeof geometry;
    geometry.time_origin += input->frame * geometry.time_step;
    for (int row = 0; row < 3; row++) {
        geometry.affine[row][3] += z * geometry.affine[row][2];
        geometry.rigid[row][3] += z * geometry.rigid[row][2];
    }
    return geometry;
}

static vxs_status copy(const input_file *input, uint32_t z, const vxs_writer_desc *desc,
                       vxs_writer *writer)
{
    progress bar = progress_start("slice");
    const uint64_t piece = vxs_div_up(PIECE_VALUES, (uint64_t)desc->nx * desc->ny * desc->channels);
    for (uint32_t frame = 0; frame < desc->frames; frame++) {
        VXS_TRY(vxs_reader_seek(input->reader, input->frame + frame, z));
        for (uint32_t slice = 0, count; slice < desc->nz; slice += count) {
            count = (uint32_t)vxs_min(piece, desc->nz - slice);
            progress_show(&bar, (uint64_t)frame * desc->nz + slice,
                          (uint64_t)desc->frames * desc->nz);
            VXS_TRY(vxs_writer_copy(writer, input->reader, count));
        }
    }
    progress_clear();
    VXS_TRY(vxs_reader_verify(input->reader));
    return vxs_writer_finish(writer);
}

static void report(const file_options *options, const vxs_writer_desc *d, uint32_t type)
{
    const uint32_t size[3] = {d->nx, d->ny, d->nz};
    if (!options->common.json) {
        summary_line("wrote", "%s, %s, %s of %s, %s", options->out, size_text(size).text,
                     count_text(d->channels, "channel").text, vxs_type_name(type),
                     count_text(d->frames, "frame").text);
        return;
    }
    json_writer json = json_begin(stdout);
    json_string(&json, "format", vxs_path_format(options->out));
    json_size(&json, "size", size);
    json_uint(&json, "channels", d->channels);
    json_uint(&json, "frames", d->frames);
    json_string(&json, "type", vxs_type_name(type));
    json_string(&json, "output", options->out);
    json_end(&json);
}

int convert_file(const input_file *input, const file_options *options)
{
    const vxs_file_info *file = input->file;
    const uint32_t z = options->slice == SLICE_NOT_CHOSEN ? 0 : options->slice;
    if (z >= file->nz)
        return fail("--slice %u: %s has slices 0 to %u", z, input->path, file->nz - 1);
    const vxs_geometry geometry = geometry_from(input, z);
    // Samples are copied with their slope and intercept, unless --type asks for the scaled values.
    vxs_writer_desc desc =
        *VXS_WRITER_DESC(.nx = file->nx, .ny = file->ny,
                         .nz = options->slice == SLICE_NOT_CHOSEN ? file->nz : 1,
                         .channels = file->channels,
                         .frames = options->input.frame == FRAME_NOT_CHOSEN ? file->frames : 1,
                         .type = file->type, .geometry = &geometry,
                         .slope = options->samples.type ? 0 : file->slope,
                         .intercept = file->intercept, .metadata = file->metadata,
                         .log = options_context_desc(&options->common).log);
    EXIT_TRY(output_options_apply(&options->samples, file, options->out, &desc));

    const char *format = vxs_path_format(options->out);
    // In the same format, the assumptions change nothing.
    if (format && strcmp(format, file->format) != 0)
        input_file_warn(input);

    int status = EXIT_DONE;
    vxs_writer *writer;
    const vxs_status opened = vxs_writer_open(options->out, &desc, &writer);
    if (opened == VXS_ERR_UNSUPPORTED && is_picture_path(options->out))
        status =
            fail("%s; use --slice, --frame, --channel and --type, or 'voxslab view' for a picture",
                 vxs_last_error());
    else if (opened != VXS_OK || copy(input, z, &desc, writer) != VXS_OK)
        status = fail_library();
    else
        report(options, &desc, vxs_writer_sample_type(writer));
    vxs_writer_destroy(writer);
    return status;
}
