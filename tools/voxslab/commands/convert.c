// `voxslab convert`: copies a file a few slices at a time.
#include "cli/progress.h"
#include "commands/host_commands.h"
#include "commands/summary.h"
#include "outputs.h"

typedef struct conversion {
    const host_options *options;
    job_volume input;
    vxs_geometry geometry;
    vxs_writer_desc desc;
    vxs_writer *writer;
    uint32_t z;            // The first slice.
    uint32_t carried_type; // Of the values between reader and writer.
    uint64_t slices_copied;
    progress bar;
} conversion;

static int choose_part(conversion *c)
{
    const host_options *options = c->options;
    const vxs_file_info *file = c->input.file;
    c->z = options->slice == SLICE_NOT_CHOSEN ? 0 : options->slice;
    if (c->z >= file->nz)
        return fail("--slice %u: %s has slices 0 to %u", c->z, options->in, file->nz - 1);
    const int status = input_pick_frame(&c->input, options->input.frame);

    c->geometry = *file->geometry;
    c->geometry.struct_size = sizeof c->geometry;
    c->geometry.time_origin += c->input.frame * c->geometry.time_step;
    for (int row = 0; row < 3; row++) {
        c->geometry.affine[row][3] += c->z * c->geometry.affine[row][2];
        c->geometry.rigid[row][3] += c->z * c->geometry.rigid[row][2];
    }
    c->desc =
        *VXS_WRITER_DESC(.nx = file->nx, .ny = file->ny,
                         .nz = options->slice == SLICE_NOT_CHOSEN ? file->nz : 1,
                         .channels = file->channels,
                         .frames = options->input.frame == FRAME_NOT_CHOSEN ? file->frames : 1,
                         .type = file->type, .geometry = &c->geometry,
                         .log = options_context_desc(&options->common).log);
    return status;
}

// Samples travel as they are, with their scaling. Only a --type makes scaled ones values.
static int choose_type(conversion *c)
{
    const vxs_file_info *file = c->input.file;
    const bool applies_scaling = file->is_scaled && c->options->samples.type;
    c->carried_type = applies_scaling ? VXS_FLOAT64 : VXS_AS_STORED;
    if (!applies_scaling) {
        c->desc.slope = file->slope;
        c->desc.intercept = file->intercept;
    }
    return output_apply_options(&c->options->samples, file, c->options->out, &c->desc);
}

static vxs_status write_slices(void *user, uint32_t slices, const void *values)
{
    conversion *c = user;
    progress_show(&c->bar, c->slices_copied, (uint64_t)c->desc.nz * c->desc.frames);
    c->slices_copied += slices;
    const uint32_t type = c->carried_type == VXS_AS_STORED ? c->input.file->type : c->carried_type;
    return vxs_writer_write_as(c->writer, slices, type, values);
}

static int copy(conversion *c)
{
    const vxs_status opened = vxs_writer_open(c->options->out, &c->desc, &c->writer);
    if (opened == VXS_ERR_UNSUPPORTED && is_picture_path(c->options->out))
        return fail(
            "%s; use --slice, --frame, --channel and --type, or 'voxslab view' for a picture",
            vxs_last_error());
    if (opened != VXS_OK)
        return fail_library();

    const bool is_one_run = c->desc.nz == c->input.file->nz;
    const uint32_t runs = is_one_run ? 1 : c->desc.frames;
    const uint64_t slices = is_one_run ? (uint64_t)c->desc.nz * c->desc.frames : 1;
    int status = EXIT_DONE;
    c->bar = progress_start("slice");
    for (uint32_t run = 0; status == EXIT_DONE && run < runs; run++)
        status = input_stream(&c->input, (input_range){c->input.frame + run, c->z, slices},
                              c->carried_type, write_slices, c);
    progress_clear();
    if (status == EXIT_DONE &&
        (vxs_reader_verify(c->input.reader) != VXS_OK || vxs_writer_finish(c->writer) != VXS_OK))
        return fail_library();
    return status;
}

static void report(const conversion *c)
{
    const vxs_writer_desc *d = &c->desc;
    const uint32_t size[3] = {d->nx, d->ny, d->nz};
    const char *type = vxs_sample_type_name(vxs_writer_sample_type(c->writer));
    if (!c->options->common.json) {
        summary_line("wrote", "%s, %s, %u channel%s of %s, %u frame%s", c->options->out,
                     size_text(size).text, d->channels, d->channels == 1 ? "" : "s", type,
                     d->frames, d->frames == 1 ? "" : "s");
        return;
    }
    json_writer json = json_begin(stdout);
    json_string(&json, "format", vxs_path_format(c->options->out));
    json_size(&json, "size", size);
    json_uint(&json, "channels", d->channels);
    json_uint(&json, "frames", d->frames);
    json_string(&json, "type", type);
    json_string(&json, "output", c->options->out);
    json_end(&json);
}

int convert_file(const host_options *options)
{
    conversion c = {.options = options, .input.path = options->in};
    int status = input_open(&c.input, &options->input, &options->common);
    if (status == EXIT_DONE)
        status = choose_part(&c);
    if (status == EXIT_DONE)
        status = choose_type(&c);
    if (status == EXIT_DONE)
        status = copy(&c);
    if (status == EXIT_DONE)
        report(&c);
    vxs_writer_destroy(c.writer);
    input_close(&c.input);
    return status;
}
