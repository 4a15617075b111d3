// File access for a chain of operations: its inputs, and the files of weights or grids that its
// operations name.
#include <string.h>

#include "io/formats/common/format.h"
#include "support/units.h"

// Opens the reader's file again. A chain reads at several positions in turn, and a single reader
// would inflate a gzip file from its start after each jump back.
static vxs_status open_cursor(const vxs_reader *reader, vxs_reader **out)
{
    vxs_reader_desc desc = reader->desc;
    desc.log = NULL; // The first reader has already logged this file's warnings.
    VXS_TRY(vxs_reader_open(reader->path, &desc, out));
    if (memcmp(&(*out)->shape, &reader->shape, sizeof reader->shape) == 0)
        return VXS_OK;
    vxs_reader_destroy(*out);
    *out = NULL;
    return vxs_fail_in(VXS_ERR_IO, reader->path, "has changed while it was being read");
}

vxs_status vxs_reader_read_at(vxs_reader *reader, uint32_t cursor, uint32_t frame, uint32_t z,
                              uint32_t slices, uint32_t type, void *values)
{
    if (!reader || cursor >= VXS_CHAIN_CURSORS)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "reading needs a reader, and a cursor below %d",
                           VXS_CHAIN_CURSORS);
    vxs_reader **at = cursor ? &reader->cursors[cursor - 1] : &reader;
    if (!*at)
        VXS_TRY(open_cursor(reader, at));
    if (reader->info.channels < reader->shape.channels)
        VXS_TRY(vxs_reader_pick_channel(*at, reader->channel));
    VXS_TRY(vxs_reader_seek(*at, frame, z));
    return vxs_reader_read_as(*at, slices, type, values);
}

static const char *format_of(const char *path)
{
    const char *format = vxs_path_format(path);
    return format ? format : "raw";
}

vxs_status vxs_reader_open_like(const char *path, const vxs_reader *first, vxs_reader **out)
{
    if (out)
        *out = NULL;
    if (!path || !first || !out)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "opening a reader needs path, first and out");
    vxs_reader_desc desc = first->desc;
    if (strcmp(format_of(path), format_of(first->path)) != 0)
        desc = *VXS_READER_DESC(.max_bytes = desc.max_bytes, .log = desc.log,
                                .log_user = desc.log_user, .progress = desc.progress);
    // A further input, such as a mask, may have one channel where the first input has several. So
    // the first input's channel count is applied only if the file's shape does not match without
    // it.
    const uint32_t channels = desc.channels;
    desc.channels = desc.raw_size[0] ? channels : 0;
    VXS_TRY(vxs_reader_open(path, &desc, out));
    const vxs_file_info *file = &(*out)->info, *in = &first->info;
    const bool has_same_size = file->nx == in->nx && file->ny == in->ny && file->nz == in->nz;
    if (desc.channels == channels || (has_same_size && file->frames == 1))
        return VXS_OK;
    vxs_reader_destroy(*out);
    desc.channels = channels;
    desc.log = NULL;
    return vxs_reader_open(path, &desc, out);
}

vxs_status vxs_read_weights(void *user, const char *path, uint32_t size[3], double *weights,
                            size_t capacity)
{
    (void)user;
    if (!size)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "reading weights needs size");
    vxs_reader *reader;
    VXS_TRY(vxs_reader_open(path, NULL, &reader));
    const vxs_file_info *file = &reader->info;
    memcpy(size, (uint32_t[]){file->nx, file->ny, file->nz}, 3 * sizeof *size);
    vxs_status status = VXS_OK;
    if (file->channels > 1 || file->frames > 1)
        status = vxs_fail(VXS_ERR_INVALID, "%s has more axes than z, y and x", path);
    else if (vxs_product(size) <= capacity)
        status = vxs_reader_read_as(reader, file->nz, VXS_FLOAT64, weights);
    vxs_reader_destroy(reader);
    return status;
}

vxs_status vxs_read_grid(void *user, const char *path, uint32_t size[3], vxs_geometry *geometry)
{
    (void)user;
    if (!size || !geometry || geometry->struct_size != sizeof *geometry)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "reading a grid needs size and a VXS_GEOMETRY()");
    vxs_reader *reader;
    VXS_TRY(vxs_reader_open(path, VXS_READER_DESC(.max_bytes = UINT64_MAX), &reader));
    const vxs_file_info *file = &reader->info;
    memcpy(size, (uint32_t[]){file->nx, file->ny, file->nz}, 3 * sizeof *size);
    *geometry = *file->geometry;
    geometry->unit = vxs_unit_canonical(geometry->unit); // The reader's own string is freed below.
    geometry->time_unit = NULL;
    vxs_reader_destroy(reader);
    return VXS_OK;
}
