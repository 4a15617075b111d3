#include "commands/summary.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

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
    return phrase_of("%ux%ux%u, %s of %s", volume->nx, volume->ny, volume->nz,
                     count_text(volume->channels, "channel").text, vxs_type_name(volume->type));
}

phrase layout_text(const vxs_volume_info *volume)
{
    phrase out = {"a buffer"};
    if (volume->layout == VXS_LAYOUT_STRIP)
        out = phrase_of("a strip of %ux%u texels", volume->image_width, volume->image_height);
    if (volume->layout == VXS_LAYOUT_TILED)
        out = phrase_of("a tiled image of %ux%u texels, %s a row", volume->image_width,
                        volume->image_height, count_text(volume->tile_columns, "slice").text);
    if (volume->placement == VXS_PLACEMENT_WHOLE)
        return out;
    return phrase_of("%s, %s in %s with a halo of %u", out.text, placement_names[volume->placement],
                     count_text(volume->slabs, "slab").text, volume->halo);
}

void summary_layout_json(json_writer *json, const vxs_volume_info *volume)
{
    json_string(json, "layout", volume ? layout_name(volume->layout) : NULL);
    json_string(json, "placement", volume ? placement_names[volume->placement] : NULL);
    if (!volume) {
        json_null(json, "image_width");
        json_null(json, "image_height");
        json_null(json, "slabs");
        json_null(json, "halo");
        return;
    }
    json_uint(json, "image_width", volume->image_width);
    json_uint(json, "image_height", volume->image_height);
    json_uint(json, "slabs", volume->slabs);
    json_uint(json, "halo", volume->halo);
}

// Sums the consecutive slabs from `*next` on that are on one device. Returns false after the last
// slab.
static bool next_share(const vxs_volume *volume, size_t *next, vxs_slab_info *share)
{
    const vxs_volume_info *info = vxs_volume_describe(volume);
    if (info->placement == VXS_PLACEMENT_STREAMED) {
        *share = (vxs_slab_info){.device = vxs_context_device(vxs_volume_context(volume)),
                                 .first_slice = info->first_slice,
                                 .slice_count = info->slice_count};
        return (*next)++ == 0;
    }
    const vxs_slab_info *slab = vxs_volume_slab(volume, *next);
    if (!slab)
        return false;
    *share = *slab;
    while ((slab = vxs_volume_slab(volume, ++*next)) && slab->device == share->device) {
        share->slice_count += slab->slice_count;
        share->bytes += slab->bytes;
    }
    return true;
}

void summary_devices_json(json_writer *json, const vxs_volume *volume)
{
    json_open_list(json, "devices");
    vxs_slab_info share;
    for (size_t next = 0; volume && next_share(volume, &next, &share);) {
        json_open_object(json, NULL);
        json_uint(json, "index", share.device->index);
        json_string(json, "name", share.device->name);
        json_uint(json, "first_slice", share.first_slice);
        json_uint(json, "slices", share.slice_count);
        json_uint(json, "bytes", share.bytes);
        json_close(json);
    }
    json_close(json);
}

size_t summary_device_count(const vxs_volume *volume)
{
    size_t count = 0;
    vxs_slab_info share;
    for (size_t next = 0; next_share(volume, &next, &share);)
        count++;
    return count;
}

void summary_print_devices(const vxs_volume *volume)
{
    if (summary_device_count(volume) < 2) {
        const vxs_slab_info *slab = vxs_volume_slab(volume, 0);
        summary_line("device", "%s",
                     (slab ? slab->device : vxs_context_device(vxs_volume_context(volume)))->name);
        return;
    }
    const char *label = "devices";
    vxs_slab_info share;
    for (size_t next = 0; next_share(volume, &next, &share); label = "")
        summary_line(label, "%s: slices %u to %u", share.device->name, share.first_slice,
                     share.first_slice + share.slice_count - 1);
}

void summary_print_memory(const vxs_volume *volume, uint64_t bytes)
{
    summary_line("memory", "%s on the device%s", bytes_text(bytes).text,
                 summary_device_count(volume) > 1 ? "s" : "");
}

void summary_print_job(const vxs_job_info *job)
{
    for (size_t i = 0; job->volumes[i]; i++) {
        const vxs_volume_info *volume = vxs_volume_describe(job->volumes[i]);
        summary_line(i ? "" : "layout", "%s: %s, as %s", volume->label, shape_text(volume).text,
                     layout_text(volume).text);
    }
    const vxs_stage_info *stage;
    for (size_t i = 0; (stage = vxs_kernel_stage(job->kernel, i)); i++)
        summary_line(i ? "" : "schedule", "%s: %s%s%s", stage->name, schedule_name(stage->schedule),
                     stage->repeat > 1 ? phrase_of(", %u times a step", stage->repeat).text : "",
                     stage->fuse > 1 ? phrase_of(", %u runs a pass", stage->fuse).text : "");
    summary_print_memory(job->main_volume, job->bytes);
}

static void volume_json(json_writer *json, const vxs_volume_info *volume)
{
    json_open_object(json, NULL);
    json_string(json, "name", volume->label);
    json_size(json, "size", (uint32_t[3]){volume->nx, volume->ny, volume->nz});
    json_uint(json, "channels", volume->channels);
    json_string(json, "type", vxs_type_name(volume->type));
    summary_layout_json(json, volume);
    json_uint(json, "bytes", volume->bytes);
    json_close(json);
}

void summary_job_json(json_writer *json, const vxs_job_info *job)
{
    const vxs_stage_info *first = vxs_kernel_stage(job->kernel, 0), *stage;
    const char *shared = first ? schedule_name(first->schedule) : "none";
    uint32_t deepest = 1;
    for (size_t i = 0; first && (stage = vxs_kernel_stage(job->kernel, i)); i++) {
        shared = stage->schedule == first->schedule ? shared : "mixed";
        deepest = stage->fuse > deepest ? stage->fuse : deepest;
    }
    json_string(json, "schedule", shared);
    json_uint(json, "fuse", deepest);
    json_open_list(json, "volumes");
    for (size_t i = 0; job->volumes[i]; i++)
        volume_json(json, vxs_volume_describe(job->volumes[i]));
    json_close(json);

    json_open_list(json, "stages");
    for (size_t i = 0; (stage = vxs_kernel_stage(job->kernel, i)); i++) {
        json_open_object(json, NULL);
        json_string(json, "name", stage->name);
        json_string(json, "schedule", schedule_name(stage->schedule));
        json_uint(json, "repeat", stage->repeat);
        json_uint(json, "fuse", stage->fuse);
        json_close(json);
    }
    json_close(json);
}

static double billions_a_second(uint64_t count, double seconds)
{
    return seconds > 0 ? 1e-9 * (double)count / seconds : 0;
}

void summary_print_profile(vxs_context *ctx)
{
    const vxs_profile_info *entry;
    int width = (int)strlen("kernel");
    double total = 0;
    for (size_t i = 0; (entry = vxs_context_profile(ctx, i)); i++) {
        const int length = (int)strlen(entry->name);
        width = length > width ? length : width;
        total += entry->seconds;
    }
    printf("\n%-*s %9s %9s %10s %6s %10s %9s %9s\n", width, "kernel", "launches", "runs", "seconds",
           "share", "moved", "GB/s", "Gvoxel/s");
    for (size_t i = 0; (entry = vxs_context_profile(ctx, i)); i++)
        printf("%-*s %9" PRIu64 " %9" PRIu64 " %10.6f %5.1f%% %10s %9.1f %9.2f\n", width,
               entry->name, entry->launches, entry->runs, entry->seconds,
               total > 0 ? 100 * entry->seconds / total : 0, bytes_text(entry->bytes).text,
               billions_a_second(entry->bytes, entry->seconds),
               billions_a_second(entry->voxels, entry->seconds));
}

void summary_profile_json(json_writer *json, vxs_context *ctx)
{
    const vxs_profile_info *entry;
    json_open_list(json, "profile");
    for (size_t i = 0; (entry = vxs_context_profile(ctx, i)); i++) {
        json_open_object(json, NULL);
        json_string(json, "name", entry->name);
        json_uint(json, "launches", entry->launches);
        json_uint(json, "runs", entry->runs);
        json_uint(json, "voxels", entry->voxels);
        json_uint(json, "bytes", entry->bytes);
        json_number(json, "seconds", entry->seconds);
        json_close(json);
    }
    json_close(json);
}

static double compile_seconds(vxs_context *ctx)
{
    return 1e-6 * (double)vxs_context_count(ctx, VXS_COUNT_COMPILE_MICROSECONDS);
}

void summary_print_compiling(vxs_context *ctx)
{
    if (compile_seconds(ctx) >= 1)
        summary_line("compiling", "%.3g s", compile_seconds(ctx));
}

void summary_compiling_json(json_writer *json, vxs_context *ctx)
{
    json_number(json, "compile_seconds", compile_seconds(ctx));
}
