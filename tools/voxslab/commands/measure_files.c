// Connects the files of `voxslab measure` to the library, a frame at a time.
#include "commands/measure.h"

#include "cli/progress.h"
#include "cli/report.h"

#include <string.h>

typedef struct measuring {
    const measure_options *options;
    input_file labels, image; // `image.reader` is NULL if there is no image.
    uint32_t frames, done;
    vxs_label_names *names;
    vxs_context *ctx;
    progress bar;
    measure_printer printer;
} measuring;

static uint32_t type_to_read(const vxs_file_info *file)
{
    return file->is_scaled ? VXS_FLOAT64 : file->type;
}

static vxs_status read_slices(void *user, uint32_t z, uint32_t count, void *values)
{
    (void)z;
    const input_file *input = user;
    return vxs_reader_read_as(input->reader, count, type_to_read(input->file), values);
}

static int show_progress(void *user, uint64_t done, uint64_t total)
{
    measuring *m = user;
    progress_show(&m->bar, m->done * total + done, m->frames * total);
    return 0;
}

static int open_file(const measure_options *options, const char *path, bool is_last,
                     input_file *input)
{
    input_options own = is_last ? options->files.input : (input_options)INPUT_DEFAULTS;
    own.frame = FRAME_NOT_CHOSEN;
    EXIT_TRY(input_file_open(input, path, &own, &options->files.common));
    input_file_warn(input);
    if (input->file->channels == 1)
        return EXIT_DONE;
    return fail("%s has %u channels; %s", path, input->file->channels,
                is_last ? "--channel picks one"
                        : "labels must have one; extract it with 'voxslab convert --channel N'");
}

// A file with one frame is paired with every frame of the other file.
static int choose_frames(measuring *m)
{
    input_file *longer = m->image.reader && m->image.file->frames > 1 ? &m->image : &m->labels;
    const uint32_t frames = longer->file->frames, own = m->labels.file->frames;
    if (own > 1 && own != frames)
        return fail("%s has %s but %s has %u", m->labels.path, count_text(own, "frame").text,
                    longer->path, frames);
    const uint32_t chosen = m->options->files.input.frame;
    m->frames = chosen == FRAME_NOT_CHOSEN ? frames : 1;
    longer->frame = chosen == FRAME_NOT_CHOSEN ? 0 : chosen;
    m->labels.frame = m->image.frame = longer->frame;
    return input_file_pick(longer, CHANNEL_NOT_CHOSEN);
}

static int open_files(measuring *m)
{
    const measure_options *o = m->options;
    EXIT_TRY(open_file(o, o->labels, !o->image, &m->labels));
    if (o->image) {
        EXIT_TRY(open_file(o, o->image, true, &m->image));
        const vxs_file_info *a = m->labels.file, *b = m->image.file;
        if (vxs_geometry_check_same((uint32_t[]){a->nx, a->ny, a->nz}, a->geometry,
                                    (uint32_t[]){b->nx, b->ny, b->nz}, b->geometry) != VXS_OK)
            return fail("%s and %s: %s; 'voxslab filter %s OUT like:%s:nearest' puts the labels "
                        "on the image's grid",
                        o->labels, o->image, vxs_last_error(), o->labels, o->image);
    }
    if (o->names && vxs_label_names_load(o->names, &m->names) != VXS_OK)
        return fail_library();
    return choose_frames(m);
}

static vxs_status rewind_file(const measuring *m, input_file *input, vxs_slices_desc *slices)
{
    const vxs_file_info *file = input->file;
    *slices = *VXS_SLICES_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz,
                               .type = type_to_read(file), .read = read_slices, .user = input);
    return vxs_reader_seek(input->reader, file->frames > 1 ? input->frame + m->done : 0, 0);
}

static vxs_status measure_frame(measuring *m, vxs_label_table **table)
{
    vxs_slices_desc labels, image;
    VXS_TRY(rewind_file(m, &m->labels, &labels));
    if (m->image.reader)
        VXS_TRY(rewind_file(m, &m->image, &image));
    VXS_TRY(vxs_measure_slices(m->ctx, &labels, m->image.reader ? &image : NULL,
                               VXS_MEASURE_DESC(.geometry = m->printer.geometry,
                                                .volume_unit = m->options->unit,
                                                .progress = show_progress, .user = m),
                               table));
    if (m->done + 1 == m->frames)
        VXS_TRY(vxs_reader_verify(m->labels.reader));
    if (m->done + 1 == m->frames && m->image.reader)
        VXS_TRY(vxs_reader_verify(m->image.reader));
    progress_clear();
    return measure_print(&m->printer, *table, m->labels.frame + m->done);
}

// The labels' geometry, unless the image's is more complete. The two grids are the same, but the
// labels' format may hold no spacing or unit.
static const vxs_geometry *best_geometry(const measuring *m)
{
    const vxs_geometry *own = m->labels.file->geometry;
    const vxs_geometry *other = m->image.reader ? m->image.file->geometry : own;
    return other->spacing[0] > 0 && (!(own->spacing[0] > 0) || (other->unit && !own->unit)) ? other
                                                                                            : own;
}

static vxs_status measure_frames(measuring *m)
{
    const vxs_context_desc context = options_context_desc(&m->options->files.common);
    VXS_TRY(vxs_context_create(&context, &m->ctx));
    m->bar = progress_start("slice");
    m->printer = (measure_printer){.is_json = m->options->files.common.json,
                                   .has_image = m->image.reader != NULL,
                                   .has_frames = m->frames > 1,
                                   .is_one_slice = m->labels.file->nz == 1,
                                   .geometry = best_geometry(m),
                                   .volume_unit = m->options->unit,
                                   .names = m->names};
    vxs_status status = VXS_OK;
    for (; status == VXS_OK && m->done < m->frames; m->done++) {
        vxs_label_table *table = NULL;
        status = measure_frame(m, &table);
        vxs_label_table_destroy(table);
    }
    progress_clear();
    if (m->printer.is_json && m->printer.has_begun) {
        json_close(&m->printer.json);
        if (status != VXS_OK) // A frame after the first has failed.
            json_string(&m->printer.json, "error", vxs_last_error());
        json_end(&m->printer.json);
        report_as_json = false;
    }
    return status;
}

// Adds the labels' path to an error about their values, since the library does not know it.
static int explain(const measuring *m, vxs_status status)
{
    const char *message = vxs_last_error();
    const size_t prefix = strlen("measure: ");
    message += strncmp(message, "measure: ", prefix) == 0 ? prefix : 0;
    return status == VXS_ERR_INVALID && m->ctx ? fail("%s: %s", m->labels.path, message)
                                               : fail("%s", message);
}

static int draw_figure(const measuring *m)
{
    const input_file *shown = m->image.reader ? &m->image : &m->labels;
    if (vxs_reader_seek(shown->reader, shown->file->frames > 1 ? shown->frame : 0, 0) != VXS_OK)
        return fail_library();
    if (m->frames > 1)
        report_warning("%s shows only frame 0 of %u (--frame picks another)", m->options->files.out,
                       m->frames);
    file_options files = m->options->files;
    files.input.frame = files.picture.labels_frame = m->labels.frame;
    files.picture.has_labels_frame = true;
    return draw_file(shown, &files);
}

int measure_files(const measure_options *options)
{
    measuring m = {.options = options};
    int status = open_files(&m);
    // The figure comes first, so that a failure to draw it does not follow a printed table.
    if (status == EXIT_DONE && options->files.out)
        status = draw_figure(&m);
    const vxs_status measured = status == EXIT_DONE ? measure_frames(&m) : VXS_OK;
    if (measured != VXS_OK)
        status = explain(&m, measured);
    vxs_context_destroy(m.ctx);
    vxs_label_names_destroy(m.names);
    vxs_reader_destroy(m.labels.reader);
    vxs_reader_destroy(m.image.reader);
    return status;
}
