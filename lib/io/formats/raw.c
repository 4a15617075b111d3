// Samples without a header, whose size and type the caller gives.
#include <inttypes.h>

#include "io/formats/common/format.h"

static vxs_status check_length(vxs_reader *reader)
{
    const vxs_shape *s = &reader->shape;
    const uint64_t needed =
        vxs_add(reader->desc.raw_offset, vxs_shape_bytes(s, reader->type->bytes));
    uint64_t size;
    const vxs_status status = vxs_source_size(reader->source, &size);
    if (status != VXS_OK || size == needed)
        return status;
    return vxs_fail_in(VXS_ERR_IO, reader->path,
                       "holds %" PRIu64 " bytes, but %" PRIu64 "x%" PRIu64 "x%" PRIu64
                       " of %s, with channels %" PRIu64 ", frames %" PRIu64 " and offset %" PRIu64
                       ", takes %" PRIu64,
                       size, s->nx, s->ny, s->nz, reader->type->name, s->channels, s->frames,
                       reader->desc.raw_offset, needed);
}

static vxs_status open_raw(vxs_reader *reader)
{
    const vxs_reader_desc *d = &reader->desc;
    VXS_TRY(vxs_io_find_type(reader->path, d->raw_type, &reader->type));
    const vxs_shape shape = {d->raw_size[0], vxs_max(d->raw_size[1], 1), vxs_max(d->raw_size[2], 1),
                             vxs_max(d->channels, 1), vxs_max(d->raw_size[3], 1)};
    reader->dimensions = shape.nz > 1 ? 3 : shape.ny > 1 ? 2 : 1;
    VXS_TRY(vxs_reader_set_shape(reader, shape));
    VXS_TRY(check_length(reader));
    if (reader->type->bytes > 1 && !d->raw_big_endian)
        vxs_reader_assume(reader, VXS_REMEDY_BIG_ENDIAN, "the samples are taken as little-endian");
    return vxs_dense_open(reader, d->raw_offset, VXS_DENSE_INTERLEAVED,
                          (d->raw_big_endian != 0) != vxs_host_is_big_endian());
}

static vxs_status create_raw(vxs_writer *writer, const vxs_geometry *geometry)
{
    const vxs_status status = vxs_dense_create(writer, NULL, 0, VXS_DENSE_INTERLEAVED);
    if (status == VXS_OK)
        vxs_geometry_warn_of_loss(&writer->log, geometry, writer->shape.frames, ".raw", 0);
    return status;
}

const vxs_format vxs_format_raw = {
    .name = "raw",
    .extensions = {".raw", ".raw.gz"},
    .open = open_raw,
    .read_slice = vxs_dense_read_slice,
    .create = create_raw,
    .write_slice = vxs_dense_write_slice,
};
