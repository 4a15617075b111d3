// `voxslab view`: checks, loads, draws and reports.
#include "commands/file_commands.h"
#include "commands/summary.h"

typedef struct view {
    const file_options *options;
    vxs_context *ctx;
    vxs_volume *volume;
    vxs_picture_info picture;
} view;

static vxs_status draw(view *v, const input_file *input, const vxs_volume_desc *volume)
{
    const vxs_context_desc context = options_context_desc(&v->options->common);
    VXS_TRY(vxs_picture_check(v->options->out));
    VXS_TRY(vxs_context_create(&context, &v->ctx));
    VXS_TRY(vxs_volume_create(v->ctx, volume, &v->volume));
    VXS_TRY(vxs_reader_load(input->reader, v->volume));
    VXS_TRY(vxs_reader_verify(input->reader));
    return picture_options_draw(&v->options->picture, v->volume, input->file->geometry,
                                v->options->out, &v->picture);
}

static bool is_range(const float ends[2])
{
    return ends[0] != ends[1];
}

static void json_range(json_writer *json, const char *key, const float ends[2])
{
    json_numbers(json, key, is_range(ends) ? (const double[]){ends[0], ends[1]} : NULL, 2);
}

static void print_json(const view *v)
{
    const vxs_volume_info *volume = vxs_volume_describe(v->volume);
    const vxs_picture_info *picture = &v->picture;
    json_writer json = json_begin(stdout);
    json_string(&json, "device", vxs_context_device(v->ctx)->name);
    json_size(&json, "size", (const uint32_t[]){volume->nx, volume->ny, volume->nz});
    summary_layout_json(&json, volume);
    summary_devices_json(&json, v->volume);
    json_uint(&json, "bytes", vxs_context_count(v->ctx, VXS_COUNT_DEVICE_BYTES));
    json_string(&json, "picture", picture_kinds[v->options->picture.desc.kind]);
    json_uint(&json, "width", picture->width);
    json_uint(&json, "height", picture->height);
    json_range(&json, "window", picture->window);
    json_open_list(&json, "channel_windows");
    for (int c = 0; c < 3 && is_range(picture->channel_windows[c]); c++)
        json_range(&json, NULL, picture->channel_windows[c]);
    json_close(&json);
    json_range(&json, "opacity", picture->opacity);
    if (picture->scale_unit) {
        json_uint(&json, "scale_bar", (uint64_t)picture->scale_bar);
        json_string(&json, "scale_unit", picture->scale_unit);
    }
    json_uint(&json, "uploaded_bytes", vxs_context_count(v->ctx, VXS_COUNT_UPLOADED_BYTES));
    json_uint(&json, "downloaded_bytes", vxs_context_count(v->ctx, VXS_COUNT_DOWNLOADED_BYTES));
    json_string(&json, "output", v->options->out);
    json_end(&json);
}

static void print_text(const view *v)
{
    const vxs_picture_info *picture = &v->picture;
    summary_line("device", "%s", vxs_context_device(v->ctx)->name);
    summary_line("volume", "%s", shape_text(vxs_volume_describe(v->volume)).text);
    const float(*own)[2] = picture->channel_windows;
    phrase window = phrase_of("%g,%g", picture->window[0], picture->window[1]);
    for (int c = 0; c < 3 && is_range(own[c]); c++)
        window = phrase_of("%s%s%g,%g", c ? window.text : "", c ? "/" : "", own[c][0], own[c][1]);
    if (is_range(picture->window))
        summary_line("window", "%s", window.text);
    if (is_range(picture->opacity))
        summary_line("opacity", "%g,%g", picture->opacity[0], picture->opacity[1]);
    if (picture->scale_unit)
        summary_line("scale", "a bar of %g %s", picture->scale_bar, picture->scale_unit);
    summary_line("wrote", "%s, %ux%u pixels", v->options->out, picture->width, picture->height);
}

static int draw_and_report(const input_file *input, const file_options *options,
                           void (*report)(const view *))
{
    const vxs_file_info *file = input->file;
    EXIT_TRY(input_file_check_channels(input));
    if (options->input.frame == FRAME_NOT_CHOSEN && file->frames > 1)
        report_warning("%s has %u frames; using frame 0 (--frame picks another)", input->path,
                       file->frames);
    const bool keeps_labels =
        options->picture.desc.colours == VXS_COLOURS_LABELS && options->store == VXS_FLOAT32;
    const vxs_volume_desc *volume =
        VXS_VOLUME_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz, .channels = file->channels,
                        .type = keeps_labels ? label_type(file) : options->store,
                        .storage = options->common.storage, .label = input->path);
    EXIT_TRY(picture_options_fit(&options->picture, volume, file->geometry, options->out));
    view v = {.options = options};
    const int status = draw(&v, input, volume) == VXS_OK ? EXIT_DONE : fail_library();
    if (status == EXIT_DONE && report)
        report(&v);
    vxs_context_destroy(v.ctx);
    return status;
}

int view_file(const input_file *input, const file_options *options)
{
    return draw_and_report(input, options, options->common.json ? print_json : print_text);
}

int draw_file(const input_file *input, const file_options *options)
{
    return draw_and_report(input, options, NULL);
}
