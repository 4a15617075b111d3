#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/common/format.h"

static vxs_status check_encoding(const vxs_writer *writer)
{
    static const char *const names[] = {"auto", "raw", "compressed", "text"};
    if (writer->encoding >= VXS_LENGTH(names))
        return vxs_fail_in(VXS_ERR_INVALID, writer->path, "vxs_writer_desc.encoding is unknown");
    const bool is_packed = vxs_path_has_extension(writer->path, ".gz");
    const unsigned implied = 1u << (is_packed ? VXS_ENCODING_COMPRESSED : VXS_ENCODING_RAW);
    const unsigned offered = writer->format->encodings ? writer->format->encodings : implied;
    if (writer->encoding == VXS_ENCODING_AUTO || offered >> writer->encoding & 1)
        return VXS_OK;
    const char *extension = strchr(writer->path, '\0') - vxs_path_extension_length(writer->path);
    return vxs_fail_in(VXS_ERR_UNSUPPORTED, writer->path,
                       "a %s file has no %s encoding; only NRRD and TIFF files offer a choice, and "
                       ".nii.gz and .raw.gz are always compressed",
                       extension, names[writer->encoding]);
}

static vxs_status take_scaling(vxs_writer *writer, const vxs_writer_desc *d)
{
    if (!isfinite(d->slope) || !isfinite(d->intercept))
        return vxs_fail_in(VXS_ERR_INVALID, writer->path, "the slope or intercept is not finite");
    writer->scaling = d->slope != 0 ? (vxs_scaling){d->slope, d->intercept} : VXS_UNSCALED;
    if (!vxs_scaling_is_set(writer->scaling) || writer->format->has_scaling)
        return VXS_OK;
    const vxs_type_info *asked = writer->type;
    writer->type = vxs_type_find(vxs_type_fits_float(asked->number) ? VXS_FLOAT32 : VXS_FLOAT64);
    if (writer->type != asked)
        vxs_log(&writer->log, VXS_LOG_WARNING,
                "the format has no slope and intercept, so it holds the scaled %s values as %s",
                asked->name, writer->type->name);
    return VXS_OK;
}

static vxs_status create_file(vxs_writer *writer, const vxs_writer_desc *desc, bool is_quiet)
{
    vxs_writer_desc d;
    vxs_geometry geometry;
    VXS_TRY(vxs_io_resolve(writer->path, "vxs_writer_desc", desc, &d, sizeof d));
    VXS_TRY(vxs_io_resolve_geometry(writer->path, d.geometry, &geometry));
    if (d.unused)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path, "vxs_writer_desc.unused must be zero");
    VXS_TRY(vxs_io_find_type(writer->path, d.type, &writer->type));

    writer->log = (vxs_logger){is_quiet ? NULL : d.log, d.log_user, writer->path};
    writer->progress = d.progress;
    writer->encoding = d.encoding;
    writer->dimensions = d.dimensions && d.frames <= 1 ? (uint32_t)vxs_min(d.dimensions, 3) : 3;
    writer->is_wide = d.is_wide != 0;
    writer->shape = (vxs_shape){vxs_max(d.nx, 1), vxs_max(d.ny, 1), vxs_max(d.nz, 1),
                                vxs_max(d.channels, 1), vxs_max(d.frames, 1)};
    VXS_TRY(vxs_shape_check(writer->path, &writer->shape));
    if (vxs_shape_bytes(&writer->shape, sizeof(double)) > INT64_MAX)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, writer->path, "is past the limit of 2^60 values");
    VXS_TRY(vxs_format_by_extension(writer->path, &writer->format));
    VXS_TRY(check_encoding(writer));
    VXS_TRY(take_scaling(writer, &d));
    writer->value_type = writer->type;
    VXS_TRY(vxs_metadata_parse(writer, d.metadata, d.changes));
    VXS_TRY(writer->format->create(writer, &geometry));
    vxs_metadata_warn_of_loss(writer);
    return VXS_OK;
}

static vxs_status open_writer(const char *path, const vxs_writer_desc *desc, bool is_quiet,
                              vxs_writer **out)
{
    if (out)
        *out = NULL;
    if (!path || !out)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "opening a writer needs path and out");
    vxs_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return vxs_io_no_memory(path);
    writer->path = vxs_string_copy(path);
    const vxs_status status =
        writer->path ? create_file(writer, desc, is_quiet) : vxs_io_no_memory(path);
    if (status == VXS_OK)
        *out = writer;
    else
        vxs_writer_destroy(writer);
    return status;
}

vxs_status vxs_writer_open(const char *path, const vxs_writer_desc *desc, vxs_writer **out)
{
    return open_writer(path, desc, false, out);
}

vxs_status vxs_writer_check(const char *path, const vxs_writer_desc *desc)
{
    vxs_writer *writer;
    const vxs_status status = open_writer(path, desc, true, &writer);
    vxs_writer_destroy(writer);
    return status;
}

uint32_t vxs_writer_sample_type(const vxs_writer *writer)
{
    return writer ? writer->type->number : VXS_FLOAT32;
}

static void close_file(vxs_writer *writer)
{
    if (writer->state)
        writer->format->close_writer(writer);
    writer->state = NULL;
    vxs_sink_close(writer->sink);
    writer->sink = NULL;
    writer->is_closed = true;
}

void vxs_writer_destroy(vxs_writer *writer)
{
    if (!writer)
        return;
    close_file(writer);
    vxs_metadata_free(&writer->metadata);
    free(writer->dense.buffer);
    free(writer->values);
    free(writer->samples);
    free(writer->batches[0]);
    free(writer->batches[1]);
    free(writer->path);
    free(writer);
}

// Points `*slice` at the converted values, in `*buffer` unless they stay as they are.
static vxs_status convert_slice(vxs_writer *writer, const void **slice, const vxs_type_info *from,
                                vxs_scaling scaling, const vxs_type_info *to, void **buffer)
{
    if (from == to && !vxs_scaling_is_set(scaling))
        return VXS_OK;
    const size_t count = vxs_shape_slice_samples(&writer->shape);
    if (!*buffer && !(*buffer = vxs_allocate(count, to->bytes)))
        return vxs_io_no_memory(writer->path);
    vxs_samples_convert(from, *slice, count, scaling, to, *buffer, &writer->losses);
    *slice = *buffer;
    return VXS_OK;
}

static vxs_status write_slice(vxs_writer *writer, const vxs_type_info *type, const void *values)
{
    const vxs_scaling scaling = writer->format->has_scaling ? VXS_UNSCALED : writer->scaling;
    VXS_TRY(convert_slice(writer, &values, type, scaling, writer->value_type, &writer->values));
    VXS_TRY(convert_slice(writer, &values, writer->value_type, VXS_UNSCALED, writer->type,
                          &writer->samples));
    return writer->format->write_slice(writer, writer->next_slice++, values);
}

vxs_status vxs_writer_write(vxs_writer *writer, uint32_t slices, const float *values)
{
    return vxs_writer_write_as(writer, slices, VXS_FLOAT32, values);
}

vxs_status vxs_writer_write_as(vxs_writer *writer, uint32_t slices, uint32_t type,
                               const void *values)
{
    if (!writer || !values)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "writing slices needs writer and values");
    const vxs_type_info *given;
    VXS_TRY(vxs_io_find_type(writer->path, type, &given));
    if (writer->is_closed)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path, "the writer has finished or failed");
    const uint64_t left = vxs_shape_slices(&writer->shape) - writer->next_slice;
    if (slices > left)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path,
                           "cannot write %" PRIu32 " slices: %" PRIu64 " are left", slices, left);

    const size_t bytes = vxs_shape_slice_samples(&writer->shape) * given->bytes;
    vxs_status status = VXS_OK;
    for (size_t i = 0; status == VXS_OK && i < slices; i++)
        status = write_slice(writer, given, (const char *)values + i * bytes);
    if (status != VXS_OK)
        close_file(writer); // A file with a gap must never be finished.
    return status;
}

vxs_status vxs_writer_finish(vxs_writer *writer)
{
    if (!writer)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "finishing needs a writer");
    if (writer->is_closed)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path, "the writer has finished or failed");
    const uint64_t slices = vxs_shape_slices(&writer->shape);
    if (writer->next_slice < slices)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path,
                           "cannot finish after %" PRIu64 " of %" PRIu64 " slices",
                           writer->next_slice, slices);
    vxs_status status = writer->format->finish ? writer->format->finish(writer) : VXS_OK;
    if (status == VXS_OK)
        status =
            writer->format->commit ? writer->format->commit(writer) : vxs_sink_commit(writer->sink);
    close_file(writer);
    if (status == VXS_OK)
        vxs_losses_warn(&writer->log, writer->losses, writer->value_type->number);
    return status;
}
