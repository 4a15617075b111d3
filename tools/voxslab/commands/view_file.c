// `voxslab view`: checks, loads, draws and reports.
#include "commands/summary.h"
#include "commands/view.h"
#include "files.h"

typedef struct view {
    const view_options *options;
    const common_options *common;
    job_volume input;
    vxs_context *ctx;
    vxs_picture *picture;
} view;

static int open_input(view *v)
{
    const view_options *options = v->options;
    int status = input_open(&v->input, &options->input, v->common);
    if (status == EXIT_DONE)
        status = input_fit_volume(&v->input);
    if (status == EXIT_DONE)
        status = input_pick_frame(&v->input, options->input.frame);
    if (status != EXIT_DONE)
        return status;
    const vxs_file_info *file = v->input.file;
    if (options->input.frame == FRAME_NOT_CHOSEN && file->frames > 1)
        report_warning("%s has %u frames; using frame 0 (--frame picks another)", options->in,
                       file->frames);
    v->input.desc = *VXS_VOLUME_DESC(.nx = file->nx, .ny = file->ny, .nz = file->nz,
                                     .channels = file->channels, .type = options->store,
                                     .storage = v->common->storage, .label = options->in);
    return picture_options_fit(&options->picture, &v->input.desc, options->out);
}

static int draw(view *v)
{
    const vxs_context_desc context = options_context_desc(v->common);
    if (vxs_picture_check(v->options->out) != VXS_OK ||
        vxs_context_create(&context, &v->ctx) != VXS_OK ||
        vxs_volume_create(v->ctx, &v->input.desc, &v->input.volume) != VXS_OK)
        return fail_library();
    const int status = input_load(&v->input);
    if (status != EXIT_DONE)
        return status;
    const vxs_picture_desc desc =
        picture_options_desc(&v->options->picture, v->input.file->geometry);
    if (vxs_picture_create(v->input.volume, &desc, &v->picture) != VXS_OK ||
        vxs_picture_write(v->picture, v->options->out) != VXS_OK)
        return fail_library();
    return EXIT_DONE;
}

static void json_range(json_writer *json, const char *key, const float ends[2])
{
    if (ends[0] == ends[1]) {
        json_null(json, key);
        return;
    }
    json_open_list(json, key);
    json_number(json, NULL, ends[0]);
    json_number(json, NULL, ends[1]);
    json_close(json);
}

static void print_json(const view *v)
{
    const vxs_volume_info *volume = vxs_volume_describe(v->input.volume);
    const vxs_picture_info *picture = vxs_picture_describe(v->picture);
    json_writer json = json_begin(stdout);
    json_string(&json, "device", vxs_context_device(v->ctx)->name);
    json_size(&json, "size", (const uint32_t[]){volume->nx, volume->ny, volume->nz});
    summary_layout_json(&json, volume);
    summary_devices_json(&json, v->input.volume);
    json_uint(&json, "bytes", vxs_context_count(v->ctx, VXS_COUNT_DEVICE_BYTES));
    json_string(&json, "picture", picture_kinds[v->options->picture.desc.kind]);
    json_uint(&json, "width", picture->width);
    json_uint(&json, "height", picture->height);
    json_range(&json, "window", picture->window);
    json_range(&json, "opacity", picture->opacity);
    json_uint(&json, "uploaded_bytes", vxs_context_count(v->ctx, VXS_COUNT_UPLOADED_BYTES));
    json_uint(&json, "downloaded_bytes", vxs_context_count(v->ctx, VXS_COUNT_DOWNLOADED_BYTES));
    json_string(&json, "output", v->options->out);
    json_end(&json);
}

static void print_text(const view *v)
{
    const vxs_picture_info *picture = vxs_picture_describe(v->picture);
    summary_line("device", "%s", vxs_context_device(v->ctx)->name);
    summary_line("volume", "%s", shape_text(vxs_volume_describe(v->input.volume)).text);
    summary_line("window", "%g,%g", picture->window[0], picture->window[1]);
    if (picture->opacity[0] != picture->opacity[1])
        summary_line("opacity", "%g,%g", picture->opacity[0], picture->opacity[1]);
    summary_line("wrote", "%s, %ux%u pixels", v->options->out, picture->width, picture->height);
}

int view_file(const view_options *options, const common_options *common)
{
    view v = {.options = options, .common = common, .input.path = options->in};
    int status = open_input(&v);
    if (status == EXIT_DONE)
        status = draw(&v);
    if (status == EXIT_DONE)
        (common->json ? print_json : print_text)(&v);
    vxs_picture_destroy(v.picture);
    vxs_context_destroy(v.ctx);
    input_close(&v.input);
    return status;
}
