// Filters from file to file, a frame at a time.
#include "commands/filter.h"

#include "cli/progress.h"
#include "cli/report.h"
#include "support/arguments.h"
#include "support/checked.h"
#include "support/types.h"

#include <stdlib.h>
#include <string.h>

typedef struct filter {
    const filter_options *options;
    filter_input in, *further;
    size_t further_count;
    uint32_t written_type;
    vxs_context *ctx;
    vxs_chain *chain;
    vxs_geometry geometry;
    vxs_writer_desc out;
    vxs_writer *writer; // NULL for a picture.
    uint32_t done;      // Frames.
    progress bar;
    bool has_unreadable_file;
} filter;

static vxs_status read_weights(void *user, const char *path, uint32_t size[3], double *weights,
                               size_t capacity)
{
    const vxs_status status = vxs_read_weights(NULL, path, size, weights, capacity);
    ((filter *)user)->has_unreadable_file = status != VXS_OK && status != VXS_ERR_INVALID;
    return status;
}

static vxs_status read_grid(void *user, const char *path, uint32_t size[3], vxs_geometry *geometry)
{
    const vxs_status status = vxs_read_grid(NULL, path, size, geometry);
    ((filter *)user)->has_unreadable_file = status != VXS_OK;
    return status;
}

static vxs_status read_slices(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values)
{
    return filter_input_read(&((filter *)user)->in, cursor, z, count, values);
}

static vxs_status write_slices(void *user, uint32_t z, uint32_t count, const void *values)
{
    (void)z;
    const filter *f = user;
    return vxs_writer_write_as(f->writer, count, f->written_type, values);
}

static int show_progress(void *user, uint64_t done, uint64_t total)
{
    filter *f = user;
    progress_show(&f->bar, f->done * total + done, f->out.frames * total);
    return 0;
}

static int add_further_inputs(filter *f)
{
    size_t count = 0;
    for (const setting *flag = f->options->inputs; flag; flag = flag->next)
        count++;
    if (count && !(f->further = calloc(count, sizeof *f->further)))
        return fail_memory();
    for (const setting *flag = f->options->inputs; f->further_count < count; flag = flag->next)
        EXIT_TRY(filter_input_add(&f->further[f->further_count++], flag, &f->in, &f->options->files,
                                  f->chain));
    return EXIT_DONE;
}

static int build_chain(filter *f)
{
    const file_options *files = &f->options->files;
    const vxs_file_info *file = f->in.file.file;
    f->in.type = filter_type_to_read(file, files->store);
    vxs_chain_desc *desc =
        VXS_CHAIN_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz, .channels = file->channels,
                       .type = f->in.type, .dimensions = file->dimensions,
                       .storage = files->common.storage,
                       .has_stored_type = files->store != STORE_NOT_CHOSEN,
                       .stored_type = files->store, .geometry = file->geometry,
                       .log = options_context_desc(&files->common).log);
    const bool is_narrow = vxs_type_fits_float(desc->has_stored_type ? files->store : f->in.type);
    vxs_status status = vxs_boundary_parse("--boundary", f->options->boundary,
                                           is_narrow ? VXS_FLOAT32 : VXS_FLOAT64, desc->boundary,
                                           &desc->boundary_value);
    if (status == VXS_OK && vxs_chain_create(desc, &f->chain) != VXS_OK)
        return fail_library();
    if (status == VXS_OK)
        EXIT_TRY(add_further_inputs(f));
    for (size_t i = 0; status == VXS_OK && i < f->options->operation_count; i++) {
        const char *text = f->options->operations[i];
        status = vxs_chain_add(f->chain, VXS_OP_DESC(.text = text, .read_weights = read_weights,
                                                     .read_grid = read_grid, .user = f));
        // The message starts with the operation's whole text, and then names the file again. Only
        // the operation's name is kept of that text.
        if (f->has_unreadable_file)
            return fail("%.*s%s", (int)strcspn(text, ":"), text,
                        vxs_last_error() + vxs_min(strlen(text), strlen(vxs_last_error())));
    }
    if (status == VXS_ERR_NO_MEMORY)
        return fail_library();
    return status == VXS_OK ? EXIT_DONE : fail_usage("%s", vxs_last_error());
}

// The output's type without --type: float32, unless `type:` chose another, float32 would round the
// values, or the result holds labels.
static uint32_t default_type(const vxs_chain *chain)
{
    const vxs_chain_info *result = vxs_chain_describe(chain);
    for (size_t i = 0; vxs_chain_op(chain, i); i++)
        if (strcmp(vxs_chain_op(chain, i)->name, "type") == 0)
            return result->type;
    const uint32_t element = vxs_type_element(result->type);
    return result->holds_labels && vxs_type_find(element)->kind == 'f' ? VXS_UINT32 : element;
}

static bool keeps_type(const sample_options *samples)
{
    return samples->type && strcmp(samples->type, "same") == 0;
}

static int describe_output(filter *f, bool is_picture)
{
    const file_options *files = &f->options->files;
    const input_file *input = &f->in.file;
    const vxs_chain_info *result = vxs_chain_describe(f->chain);
    const uint32_t frames = files->input.frame == FRAME_NOT_CHOSEN ? input->file->frames : 1;
    if (is_picture && frames > 1)
        report_warning("%s has %u frames; showing frame 0 (--frame picks another)", input->path,
                       frames);
    f->geometry = *result->geometry;
    f->geometry.time_origin += input->frame * f->geometry.time_step;
    f->out = *VXS_WRITER_DESC(.nx = result->nx, .ny = result->ny, .nz = result->nz,
                              .channels = result->channels, .frames = is_picture ? 1 : frames,
                              .type = default_type(f->chain), .geometry = &f->geometry,
                              .metadata = input->file->metadata, .changes = result->changes,
                              .log = options_context_desc(&files->common).log);
    sample_options samples = files->samples;
    if (keeps_type(&samples))
        samples.type = vxs_type_name(input->file->value_type);
    const vxs_volume_desc *shown = VXS_VOLUME_DESC(.nx = result->nx, .ny = result->ny,
                                                   .nz = result->nz, .channels = result->channels);
    if ((is_picture &&
         picture_options_fit(&files->picture, shown, &f->geometry, files->out) != EXIT_DONE) ||
        output_options_apply(&samples, input->file, files->out, &f->out) != EXIT_DONE)
        return EXIT_USAGE;
    if ((is_picture ? vxs_picture_check(files->out) : vxs_writer_check(files->out, &f->out)) ==
        VXS_OK)
        return EXIT_DONE;
    const bool is_unknown = !is_picture && vxs_path_extension_length(files->out) == 0;
    return fail("%s%s", vxs_last_error(), is_unknown ? "; .png gives a picture" : "");
}

// A GPU rounds to a narrower integer type itself, so that fewer bytes cross the bus. Otherwise the
// writer converts, which needs no kernel to be compiled.
static uint32_t type_to_write(const filter *f)
{
    const uint32_t result = vxs_chain_describe(f->chain)->type;
    const vxs_type_info *out = vxs_type_find(f->out.type);
    const bool narrows = strchr("iu", out->kind) && out->bytes < vxs_type_bytes(result);
    return narrows && vxs_context_device(f->ctx)->type != VXS_DEVICE_CPU ? f->out.type : result;
}

static vxs_status filter_frames(filter *f, bool is_picture)
{
    const file_options *files = &f->options->files;
    vxs_context_desc context = options_context_desc(&files->common);
    context.profile = f->options->profile;
    VXS_TRY(vxs_context_create(&context, &f->ctx));
    f->bar = progress_start("slice");
    f->written_type = type_to_write(f);
    VXS_TRY(vxs_chain_prepare(f->chain, f->ctx,
                              VXS_STREAM_DESC(.type = f->written_type, .read = read_slices,
                                              .write = is_picture ? NULL : write_slices,
                                              .progress = f->bar.enabled ? show_progress : NULL,
                                              .user = f, .scratch_beside = files->out,
                                              .frames = f->out.frames, .name = files->out,
                                              .async_io = 1)));
    if (!is_picture)
        VXS_TRY(vxs_writer_open(files->out, &f->out, &f->writer));
    for (; f->done < f->out.frames; f->done++)
        VXS_TRY(vxs_chain_run(f->chain));
    VXS_TRY(vxs_reader_verify(f->in.file.reader));
    for (size_t i = 0; i < f->further_count; i++)
        VXS_TRY(vxs_reader_verify(f->further[i].file.reader));
    return is_picture ? picture_options_draw(&files->picture, vxs_chain_describe(f->chain)->volume,
                                             &f->geometry, files->out, NULL)
                      : vxs_writer_finish(f->writer);
}

// Whether to try again in float32, because the device refused a 64-bit or integer type that came
// from the file and that no option asked for. Release 0.1 ran such commands in float32, so they
// must keep working.
static bool may_narrow(const filter *f, vxs_status refusal)
{
    const file_options *files = &f->options->files;
    bool is_wide = !vxs_type_fits_float(f->in.type);
    for (size_t i = 0; i < f->further_count; i++)
        is_wide |= f->further[i].type == VXS_FLOAT64;
    return refusal == VXS_ERR_UNSUPPORTED && f->ctx && !vxs_chain_describe(f->chain)->legs &&
           is_wide && files->store == STORE_NOT_CHOSEN && !keeps_type(&files->samples);
}

int filter_file(const input_file *input, const filter_options *options)
{
    filter f = {options, .in = {*input, .done = &f.done}};
    bool narrows = false;
    const bool is_picture = is_picture_path(options->files.out);
    int status = input_file_check_channels(input);
    if (status == EXIT_DONE)
        status = build_chain(&f);
    if (status == EXIT_DONE)
        status = describe_output(&f, is_picture);
    if (status == EXIT_DONE) {
        const vxs_status filtered = filter_frames(&f, is_picture);
        progress_clear();
        if (filtered == VXS_OK)
            filter_report(options, input, f.out.frames, f.chain);
        else if ((narrows = may_narrow(&f, filtered)))
            report_warning("%s; so the values are rounded to float32, as by --store float32",
                           vxs_last_error());
        else if (filtered == VXS_ERR_COMPILE && !vxs_chain_describe(f.chain)->legs)
            status = fail_usage("%s", vxs_last_error()); // A faulty expression.
        else
            status = fail_library();
    }
    vxs_writer_destroy(f.writer);
    vxs_chain_destroy(f.chain);
    vxs_context_destroy(f.ctx);
    for (size_t i = 0; i < f.further_count; i++)
        vxs_reader_destroy(f.further[i].file.reader);
    free(f.further);
    filter_options narrowed = *options;
    narrowed.files.store = VXS_FLOAT32;
    return narrows ? filter_file(input, &narrowed) : status;
}
