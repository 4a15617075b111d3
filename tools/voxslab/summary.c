#include "summary.h"

#include <stdarg.h>

void summary_line(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("%-9s ", label);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

phrase shape_text(const vxs_volume_info *volume)
{
    phrase out;
    snprintf(out.text, sizeof out.text, "%ux%ux%u, %u channel%s of %s", volume->nx, volume->ny,
             volume->nz, volume->channels, volume->channels == 1 ? "" : "s",
             type_names[volume->type]);
    return out;
}

phrase layout_text(const vxs_volume_info *volume)
{
    phrase out = {"a buffer"};
    if (volume->layout == VXS_LAYOUT_STRIP)
        snprintf(out.text, sizeof out.text, "a strip of %ux%u texels", volume->image_width,
                 volume->image_height);
    if (volume->layout == VXS_LAYOUT_TILED)
        snprintf(out.text, sizeof out.text, "a tiled image of %ux%u texels, %u slice%s a row",
                 volume->image_width, volume->image_height, volume->tile_columns,
                 volume->tile_columns == 1 ? "" : "s");
    if (volume->slabs > 1) {
        char slabs[32];
        snprintf(slabs, sizeof slabs, "in %u slabs", volume->slabs);
        phrase_add(&out, slabs);
    }
    return out;
}

void summary_layout_json(json_writer *json, const vxs_volume_info *volume)
{
    json_string(json, "layout", volume ? layout_name(volume->layout) : NULL);
    if (!volume) {
        json_null(json, "image_width");
        json_null(json, "image_height");
        json_null(json, "slabs");
        return;
    }
    json_uint(json, "image_width", volume->image_width);
    json_uint(json, "image_height", volume->image_height);
    json_uint(json, "slabs", volume->slabs);
}

// The stages of a step, or of `init` where no step runs.
static const vxs_stage_info *stage_at(const job *work, size_t index)
{
    const bool has_steps = work->kernels[JOB_STEP] && work->options->steps > 0;
    const vxs_kernel *kernel = work->kernels[has_steps ? JOB_STEP : JOB_INIT];
    return kernel ? vxs_kernel_stage(kernel, index) : NULL;
}

void summary_print_job(const job *work)
{
    for (size_t i = 0; i < work->volume_count; i++) {
        const vxs_volume_info *volume = vxs_volume_describe(work->volumes[i].volume);
        summary_line(i ? "" : "layout", "%s: %s, as %s", volume->label, shape_text(volume).text,
                     layout_text(volume).text);
    }
    const vxs_stage_info *stage;
    for (size_t i = 0; (stage = stage_at(work, i)); i++) {
        char repeat[32] = "", fuse[32] = "";
        if (stage->repeat > 1)
            snprintf(repeat, sizeof repeat, ", %u times a step", stage->repeat);
        if (stage->fuse > 1)
            snprintf(fuse, sizeof fuse, ", %u runs a pass", stage->fuse);
        summary_line(i ? "" : "schedule", "%s: %s%s%s", stage->name, schedule_name(stage->schedule),
                     repeat, fuse);
    }
    summary_line("memory", "%s on the device", bytes_text(work->bytes).text);
}

static const char *shared_schedule(const job *work)
{
    const vxs_stage_info *first = stage_at(work, 0), *stage;
    if (!first)
        return "none";
    for (size_t i = 1; (stage = stage_at(work, i)); i++)
        if (stage->schedule != first->schedule)
            return "mixed";
    return schedule_name(first->schedule);
}

static uint32_t deepest_fusion(const job *work)
{
    uint32_t deepest = 1;
    const vxs_stage_info *stage;
    for (size_t i = 0; (stage = stage_at(work, i)); i++)
        deepest = stage->fuse > deepest ? stage->fuse : deepest;
    return deepest;
}

static void volume_json(json_writer *json, const vxs_volume_info *volume)
{
    json_open_object(json, NULL);
    json_string(json, "name", volume->label);
    json_size(json, "size", (uint32_t[3]){volume->nx, volume->ny, volume->nz});
    json_uint(json, "channels", volume->channels);
    json_string(json, "type", type_names[volume->type]);
    summary_layout_json(json, volume);
    json_uint(json, "bytes", volume->bytes);
    json_close(json);
}

void summary_job_json(json_writer *json, const job *work)
{
    json_string(json, "schedule", shared_schedule(work));
    json_uint(json, "fuse", deepest_fusion(work));
    json_open_list(json, "volumes");
    for (size_t i = 0; i < work->volume_count; i++)
        volume_json(json, vxs_volume_describe(work->volumes[i].volume));
    json_close(json);

    json_open_list(json, "stages");
    const vxs_stage_info *stage;
    for (size_t i = 0; (stage = stage_at(work, i)); i++) {
        json_open_object(json, NULL);
        json_string(json, "name", stage->name);
        json_string(json, "schedule", schedule_name(stage->schedule));
        json_uint(json, "repeat", stage->repeat);
        json_uint(json, "fuse", stage->fuse);
        json_close(json);
    }
    json_close(json);
}
