#include "io/formats/common/format.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "support/units.h"

#define DEFAULT_MAX_BYTES (UINT64_C(64) << 30)

vxs_status vxs_shape_check(const char *path, const vxs_shape *shape)
{
    static const char *const names[] = {"voxels along x", "voxels along y", "voxels along z",
                                        "channels", "frames"};
    const uint64_t axes[] = {shape->nx, shape->ny, shape->nz, shape->channels, shape->frames};
    for (size_t i = 0; i < VXS_LENGTH(axes); i++) {
        if (axes[i] == 0)
            return vxs_fail_in(VXS_ERR_IO, path, "is empty: it has no %s", names[i]);
        if (axes[i] > VXS_FILE_MAX_AXIS)
            return vxs_fail_in(VXS_ERR_TOO_LARGE, path, "has %" PRIu64 " %s, and the limit is %d",
                               axes[i], names[i], VXS_FILE_MAX_AXIS);
    }
    return VXS_OK;
}

vxs_status vxs_shape_check_frame(const char *path, const vxs_shape *shape, uint64_t next_slice)
{
    if (next_slice == vxs_shape_slices(shape))
        return vxs_fail_in(VXS_ERR_INVALID, path, "no frame is left");
    if (next_slice % shape->nz != 0)
        return vxs_fail_in(VXS_ERR_INVALID, path, "the next slice is not the first of a frame");
    return VXS_OK;
}

vxs_status vxs_reader_set_shape(vxs_reader *reader, vxs_shape shape)
{
    VXS_TRY(vxs_shape_check(reader->path, &shape));
    const uint64_t limit = reader->desc.max_bytes ? reader->desc.max_bytes : DEFAULT_MAX_BYTES;
    const uint64_t bytes = vxs_mul(vxs_shape_slice_samples(&shape), shape.nz * sizeof(float));
    if (bytes > limit)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path,
                           "a frame of %" PRIu64 "x%" PRIu64 "x%" PRIu64 "x%" PRIu64
                           " floats is past the limit of %" PRIu64
                           " bytes; vxs_reader_desc.max_bytes raises it",
                           shape.nx, shape.ny, shape.nz, shape.channels, limit);
    if (vxs_mul(vxs_shape_slice_samples(&shape), sizeof(float)) > DEFAULT_MAX_BYTES)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path,
                           "a slice of %" PRIu64 "x%" PRIu64 "x%" PRIu64
                           " floats is past the limit of 64 GiB",
                           shape.nx, shape.ny, shape.channels);
    if (reader->desc.channels && reader->desc.channels != shape.channels)
        return vxs_fail_in(VXS_ERR_INVALID, reader->path,
                           "%" PRIu32 " channels were asked for, and the file has %" PRIu64
                           "; `channels` is only for files that do not say how many they have",
                           reader->desc.channels, shape.channels);
    reader->shape = shape;
    return VXS_OK;
}

static const char *keep_unit(const char *name, char kept[VXS_UNIT_SIZE])
{
    if (!name || !*name)
        return NULL;
    const char *known = vxs_unit_canonical(name);
    (void)snprintf(kept, VXS_UNIT_SIZE, "%s", known ? known : name);
    return kept;
}

void vxs_reader_set_unit(vxs_reader *reader, const char *name)
{
    reader->geometry.unit = keep_unit(name, reader->unit);
}

void vxs_reader_set_time_unit(vxs_reader *reader, const char *name)
{
    reader->geometry.time_unit = keep_unit(name, reader->time_unit);
}

void vxs_reader_assume(vxs_reader *reader, vxs_remedy remedy, const char *format, ...)
{
    // The tool's flags are here only because vxs_assumption.flag is part of the ABI.
    static const char *const flags[] = {
        [VXS_REMEDY_CHANNELS] = "--channels N",
        [VXS_REMEDY_ONE_CHANNEL] = "--channels 1",
        [VXS_REMEDY_SERIES] = "--series N",
        [VXS_REMEDY_PAGES] = "--pages slices|frames|channels",
        [VXS_REMEDY_CHANNELS_OR_PAGES] = "--channels N or --pages slices|frames|channels",
        [VXS_REMEDY_BIG_ENDIAN] = "--raw-endian big",
    };
    if (reader->assumption_count == VXS_MAX_ASSUMPTIONS)
        return;
    char *text = reader->assumption_texts[reader->assumption_count];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, VXS_ASSUMPTION_SIZE, format, args);
    va_end(args);
    reader->assumptions[reader->assumption_count++] = (vxs_assumption){text, flags[remedy]};
    vxs_log(&reader->log, VXS_LOG_INFO, "%s", text);
}

vxs_status vxs_reader_use_data(vxs_reader *reader, const char *name, uint64_t offset,
                               vxs_source_coding coding)
{
    vxs_byte_source *source;
    VXS_TRY(vxs_source_open_data(reader->path, name, offset, coding, &source));
    vxs_source_close(reader->source);
    reader->source = source;
    return VXS_OK;
}

void vxs_writer_widen_rare_types(vxs_writer *writer, const char *format_name)
{
    const vxs_type_info *asked = writer->type;
    if (asked->number != VXS_FLOAT16 && asked->number != VXS_BOOL)
        return;
    writer->type = vxs_type_find(asked->number == VXS_BOOL ? VXS_UINT8 : VXS_FLOAT32);
    vxs_log(&writer->log, VXS_LOG_WARNING, "%s has no %s, so it holds %s", format_name, asked->name,
            writer->type->name);
}

void vxs_header_add_number(vxs_text *text, const char *before, double value)
{
    vxs_text_format(text, "%s%s", before, value == 0 ? "0" : vxs_double_text(value).text);
}
