#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/common/format.h"

static vxs_status find_format(vxs_reader *reader)
{
    if (reader->desc.raw_size[0]) {
        reader->format = &vxs_format_raw;
        const bool is_packed = vxs_path_has_extension(reader->path, ".gz");
        return vxs_reader_use_data(reader, NULL, 0,
                                   is_packed ? VXS_SOURCE_DETECT : VXS_SOURCE_PLAIN);
    }
    if (vxs_path_kind_of(reader->path) == VXS_PATH_FOLDER)
        return vxs_format_for_folder(reader->path, &reader->format);
    VXS_TRY(vxs_nifti_find_header(reader));
    if (!reader->source)
        VXS_TRY(vxs_source_open(reader->path, &reader->source));
    return vxs_format_by_content(reader->path, reader->source, &reader->format);
}

static vxs_status check_choices(const vxs_reader *reader)
{
    if (reader->desc.unused)
        return vxs_fail_in(VXS_ERR_INVALID, reader->path, "vxs_reader_desc.unused must be zero");
    if (reader->desc.pages > VXS_PAGES_CHANNELS)
        return vxs_fail_in(VXS_ERR_INVALID, reader->path, "vxs_reader_desc.pages is unknown");
    if (!reader->format->has_pages && (reader->desc.series || reader->desc.pages))
        return vxs_fail_in(VXS_ERR_INVALID, reader->path, "a %s file has no %s to choose",
                           reader->format->name, reader->desc.series ? "series" : "pages");
    return VXS_OK;
}

static vxs_status open_file(vxs_reader *reader, const vxs_reader_desc *desc)
{
    VXS_TRY(
        vxs_io_resolve(reader->path, "vxs_reader_desc", desc, &reader->desc, sizeof reader->desc));
    reader->log = (vxs_logger){reader->desc.log, reader->desc.log_user, reader->path};
    reader->geometry.struct_size = sizeof reader->geometry;
    reader->scaling = VXS_UNSCALED;
    reader->dimensions = 3;
    VXS_TRY(find_format(reader));
    VXS_TRY(check_choices(reader));
    VXS_TRY((reader->source ? reader->format->open : reader->format->open_folder)(reader));
    if (vxs_io_resolve_geometry(reader->path, &reader->geometry, &(vxs_geometry){0}) != VXS_OK)
        return VXS_ERR_IO;
    VXS_TRY(vxs_metadata_end(reader));

    const bool is_scaled = vxs_scaling_is_set(reader->scaling);
    const uint32_t type = reader->type->number;
    reader->info = (vxs_file_info){
        .nx = (uint32_t)reader->shape.nx,
        .ny = (uint32_t)reader->shape.ny,
        .nz = (uint32_t)reader->shape.nz,
        .channels = (uint32_t)reader->shape.channels,
        .frames = (uint32_t)reader->shape.frames,
        .type = type,
        .is_scaled = is_scaled,
        .format = reader->format->name,
        .geometry = &reader->geometry,
        .dimensions = reader->dimensions,
        .assumption_count = reader->assumption_count,
        .assumptions = reader->assumptions,
        .is_wide = reader->is_wide,
        .slope = reader->scaling.slope,
        .intercept = reader->scaling.intercept,
        .metadata = reader->metadata.data,
        .value_type = is_scaled && type != VXS_FLOAT64 ? VXS_FLOAT32 : type,
    };
    return VXS_OK;
}

vxs_status vxs_reader_open(const char *path, const vxs_reader_desc *desc, vxs_reader **out)
{
    if (out)
        *out = NULL;
    if (!path || !out)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "opening a reader needs path and out");
    vxs_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return vxs_io_no_memory(path);
    reader->path = vxs_string_copy(path);
    const vxs_status status = reader->path ? open_file(reader, desc) : vxs_io_no_memory(path);
    if (status == VXS_OK)
        *out = reader;
    else
        vxs_reader_destroy(reader);
    return status;
}

void vxs_reader_destroy(vxs_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->format->close_reader(reader);
    vxs_source_close(reader->source);
    for (size_t i = 0; i < VXS_CHAIN_CURSORS - 1; i++)
        vxs_reader_destroy(reader->cursors[i]);
    vxs_text_free(&reader->doubts);
    vxs_text_free(&reader->metadata);
    free(reader->dense.buffer);
    free(reader->samples);
    free(reader->picked);
    free(reader->batch);
    free(reader->path);
    free(reader);
}

const vxs_file_info *vxs_reader_describe(const vxs_reader *reader)
{
    return reader ? &reader->info : NULL;
}

// Whether an assumption deserves a warning. Those that gave an ordinary volume, such as taking
// pages as slices, do not.
static bool is_worth_telling(const vxs_file_info *file, const vxs_assumption *assumption)
{
    const char *text = assumption->text, *flag = assumption->flag;
    const bool looks_like_colours = file->nx <= 4 && file->ny > 16;
    return flag && ((file->channels > 1 && strstr(text, "channels")) ||
                    (file->frames > 1 && strstr(text, "frames")) ||
                    (looks_like_colours && strstr(flag, "--channels")));
}

const char *vxs_reader_warning(vxs_reader *reader)
{
    if (!reader)
        return NULL;
    vxs_text *text = &reader->doubts;
    vxs_text_free(text);
    for (uint32_t i = 0; i < reader->assumption_count; i++) {
        const vxs_assumption *assumption = &reader->assumptions[i];
        if (is_worth_telling(&reader->info, assumption))
            vxs_text_format(text, "%s%s; %s changes that", text->length ? "; " : "",
                            assumption->text, assumption->flag);
    }
    return text->length ? text->data : NULL;
}

// Points `*samples` at the slice, or at its picked channel.
static vxs_status fetch_slice(vxs_reader *reader, uint64_t index, const void **samples)
{
    const size_t size = reader->type->bytes, count = vxs_reader_slice_values(reader);
    const bool picks = reader->info.channels < reader->shape.channels;
    if (!reader->samples)
        reader->samples = vxs_allocate(vxs_shape_slice_samples(&reader->shape), size);
    if (picks && !reader->picked)
        reader->picked = vxs_allocate(count, size);
    *samples = picks ? reader->picked : reader->samples;
    if (!reader->samples || !*samples)
        return vxs_io_no_memory(reader->path);
    VXS_TRY(reader->format->read_slice(reader, index, reader->samples));
    if (picks)
        vxs_samples_copy(reader->picked, 1, (const char *)reader->samples + reader->channel * size,
                         reader->shape.channels, size, count);
    return VXS_OK;
}

static vxs_status read_slice(vxs_reader *reader, uint64_t index, vxs_scaling scaling,
                             const vxs_type_info *type, void *values)
{
    if (type == reader->type && !vxs_scaling_is_set(scaling) &&
        reader->info.channels == reader->shape.channels)
        return reader->format->read_slice(reader, index, values);

    const void *samples;
    VXS_TRY(fetch_slice(reader, index, &samples));
    vxs_losses losses = {0};
    vxs_samples_convert(reader->type, samples, vxs_reader_slice_values(reader), scaling, type,
                        values, &losses);
    if ((losses.rounded || losses.out_of_range) && !reader->told_of_rounding) {
        reader->told_of_rounding = true;
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "some of its %s values do not fit %s, and are rounded", reader->type->name,
                type->name);
    }
    return VXS_OK;
}

vxs_status vxs_reader_read_as(vxs_reader *reader, uint32_t slices, uint32_t type, void *values)
{
    if (!reader || !values)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "reading slices needs reader and values");
    const vxs_type_info *wanted = reader->type;
    if (type != VXS_AS_STORED)
        VXS_TRY(vxs_io_find_type(reader->path, type, &wanted));
    const uint64_t left = vxs_shape_slices(&reader->shape) - reader->next_slice;
    if (slices > left)
        return vxs_fail_in(VXS_ERR_INVALID, reader->path,
                           "cannot read %" PRIu32 " slices: %" PRIu64 " are left", slices, left);

    const vxs_scaling scaling = type == VXS_AS_STORED ? VXS_UNSCALED : reader->scaling;
    const size_t bytes = vxs_reader_slice_values(reader) * wanted->bytes;
    for (size_t i = 0; i < slices; i++)
        VXS_TRY(read_slice(reader, reader->next_slice + i, scaling, wanted,
                           (char *)values + i * bytes));
    if (slices == left)
        VXS_TRY(vxs_reader_verify(reader));
    reader->next_slice += slices;
    return VXS_OK;
}

vxs_status vxs_reader_read(vxs_reader *reader, uint32_t slices, float *values)
{
    return vxs_reader_read_as(reader, slices, VXS_FLOAT32, values);
}

static vxs_status check_index(const vxs_reader *reader, const char *noun, uint32_t index,
                              uint64_t count)
{
    if (index < count)
        return VXS_OK;
    return vxs_fail_in(VXS_ERR_INVALID, reader->path,
                       "has no %s %" PRIu32 "; its %ss are 0 to %" PRIu64, noun, index, noun,
                       count - 1);
}

vxs_status vxs_reader_seek(vxs_reader *reader, uint32_t frame, uint32_t z)
{
    if (!reader)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "seeking needs a reader");
    VXS_TRY(check_index(reader, "frame", frame, reader->shape.frames));
    VXS_TRY(check_index(reader, "slice", z, reader->shape.nz));
    reader->next_slice = frame * reader->shape.nz + z;
    return VXS_OK;
}

vxs_status vxs_reader_pick_channel(vxs_reader *reader, uint32_t channel)
{
    if (!reader)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "picking a channel needs a reader");
    VXS_TRY(check_index(reader, "channel", channel, reader->shape.channels));
    reader->channel = channel;
    reader->info.channels = 1;
    return VXS_OK;
}

vxs_status vxs_reader_verify(vxs_reader *reader)
{
    if (!reader)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "verifying needs a reader");
    const vxs_status status = reader->format->verify ? reader->format->verify(reader) : VXS_OK;
    return status == VXS_OK && reader->source ? vxs_source_verify(reader->source) : status;
}
