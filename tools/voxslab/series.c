// Writes the members of a series on a second thread, while the next steps run.
#include "cli/ranks.h"
#include "cli/report.h"
#include "outputs.h"

#include <stdlib.h>
#include <string.h>

static vxs_status write_host_copy(const output *out)
{
    float *values;
    vxs_writer *writer = NULL;
    vxs_status status = vxs_volume_wait(out->source->volume, &values);
    if (status == VXS_OK)
        status = vxs_writer_open(out->snapshot_path, &out->desc, &writer);
    if (status == VXS_OK)
        status = vxs_writer_write(writer, vxs_volume_describe(out->source->volume)->nz, values);
    if (status == VXS_OK)
        status = vxs_writer_finish(writer);
    vxs_writer_destroy(writer);
    return status;
}

static void *write_snapshots(void *user)
{
    output_set *outputs = user;
    for (size_t i = 0; i < outputs->count && !outputs->has_failed; i++) {
        const output *out = &outputs->items[i];
        vxs_status status = VXS_OK;
        if (out->snapshot_path)
            status = out->is_picture ? vxs_picture_write(out->snapshot_picture, out->snapshot_path)
                                     : write_host_copy(out);
        if (status == VXS_OK)
            status = collection_write(out, outputs->every, outputs->step);
        outputs->has_failed = status != VXS_OK;
    }
    if (outputs->has_failed)
        outputs->failure = strdup(vxs_last_error());
    return NULL;
}

static void drop_snapshot(output *out)
{
    free(out->snapshot_path);
    vxs_picture_destroy(out->snapshot_picture);
    out->snapshot_path = NULL;
    out->snapshot_picture = NULL;
}

static void join_writer(output_set *outputs)
{
    if (outputs->is_writing)
        pthread_join(outputs->writer, NULL);
    outputs->is_writing = false;
    for (size_t i = 0; i < outputs->count; i++)
        drop_snapshot(&outputs->items[i]);
}

int series_wait(output_set *outputs)
{
    join_writer(outputs);
    if (!outputs->has_failed)
        return EXIT_DONE;
    return outputs->failure ? fail("%s", outputs->failure) : fail_memory();
}

void series_close(output_set *outputs)
{
    join_writer(outputs);
    free(outputs->failure);
}

static bool is_downloading(const output_set *outputs, const output *out)
{
    for (const output *earlier = outputs->items; earlier < out; earlier++)
        if (earlier->source == out->source && !earlier->is_picture && earlier->snapshot_path)
            return true;
    return false;
}

// A volume that is not whole may be larger than the host's memory, and is saved at once, which
// needs only a few slices there.
static vxs_status begin_download(const output_set *outputs, output *out)
{
    vxs_volume *volume = out->source->volume;
    if (vxs_volume_describe(volume)->placement == VXS_PLACEMENT_WHOLE) {
        const vxs_status status =
            is_downloading(outputs, out) ? VXS_OK : vxs_volume_begin_download(volume);
        if (status != VXS_ERR_NO_MEMORY)
            return status;
    }
    const vxs_status status = vxs_volume_save(volume, out->snapshot_path, &out->desc);
    drop_snapshot(out);
    return status;
}

// Pictures come first, as reading their slices would wait for a download.
static vxs_status take_snapshots(output_set *outputs)
{
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < outputs->count; i++)
        if (outputs->items[i].is_picture)
            status = output_take_picture(&outputs->items[i], &outputs->items[i].snapshot_picture);
    for (size_t i = 0; status == VXS_OK && i < outputs->count; i++)
        if (!outputs->items[i].is_picture)
            status = begin_download(outputs, &outputs->items[i]);
    return status;
}

int outputs_begin_step(output_set *outputs, uint32_t step)
{
    const int status = series_wait(outputs);
    if (status != EXIT_DONE)
        return status;
    outputs->step = step;
    for (size_t i = 0; i < outputs->count; i++)
        if (!(outputs->items[i].snapshot_path = output_series_path(&outputs->items[i], step)))
            return fail_memory();
    if (take_snapshots(outputs) != VXS_OK)
        return fail_library();
    if (!ranks_is_first())
        return EXIT_DONE;
    outputs->is_writing = pthread_create(&outputs->writer, NULL, write_snapshots, outputs) == 0;
    if (!outputs->is_writing)
        write_snapshots(outputs);
    return EXIT_DONE;
}

size_t outputs_picture_scales(const output_set *outputs, picture_scale *scales)
{
    size_t count = 0;
    for (const output *out = outputs->items; out < outputs->items + outputs->count; out++) {
        const vxs_picture_desc *desc = &out->picture.desc;
        if (out->is_picture)
            scales[count++] = (picture_scale){out->source->param->name,
                                              base_name(out->path),
                                              desc->kind,
                                              {desc->window[0], desc->window[1]},
                                              {desc->opacity[0], desc->opacity[1]}};
    }
    return count;
}

static void take_over_scale(output *out, const picture_scale *scale)
{
    vxs_picture_desc *desc = &out->picture.desc;
    if (strcmp(scale->volume, out->source->param->name) != 0 ||
        strcmp(scale->name, base_name(out->path)) != 0 || scale->kind != desc->kind)
        return;
    if (desc->window[0] == desc->window[1])
        memcpy(desc->window, scale->window, sizeof desc->window);
    if (desc->opacity[0] == desc->opacity[1])
        memcpy(desc->opacity, scale->opacity, sizeof desc->opacity);
}

void outputs_resume(output_set *outputs, uint32_t step, const picture_scale *scales, size_t count)
{
    for (output *out = outputs->items; out < outputs->items + outputs->count; out++) {
        out->first_step = step;
        for (size_t i = 0; i < count; i++)
            take_over_scale(out, &scales[i]);
    }
}
