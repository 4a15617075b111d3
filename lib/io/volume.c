// Moves frames between files and volumes, in batches of slices.
#include <inttypes.h>
#include <stdlib.h>

#include "format.h"

enum { BATCH_BYTES = 16 << 20 };

typedef struct batch {
    float *values;
    uint32_t slices, nz;
} batch;

static vxs_status check_frame(const char *path, const vxs_shape *shape, uint64_t next_slice,
                              const vxs_volume_info *vol)
{
    if (vol->nx != shape->nx || vol->ny != shape->ny || vol->nz != shape->nz ||
        vol->channels != shape->channels)
        return vxs_io_fail(VXS_ERR_INVALID, path,
                           "the file is %" PRIu64 "x%" PRIu64 "x%" PRIu64 " with %" PRIu64
                           " channels, and volume '%.64s' is %" PRIu32 "x%" PRIu32 "x%" PRIu32
                           " with %" PRIu32,
                           shape->nx, shape->ny, shape->nz, shape->channels, vol->label, vol->nx,
                           vol->ny, vol->nz, vol->channels);
    if (next_slice == vxs_shape_slices(shape))
        return vxs_io_fail(VXS_ERR_INVALID, path, "no frame is left");
    if (next_slice % shape->nz != 0)
        return vxs_io_fail(VXS_ERR_INVALID, path, "the next slice is not the first of a frame");
    return VXS_OK;
}

static vxs_status begin_frame(const char *path, const vxs_shape *shape, uint64_t next_slice,
                              const vxs_volume *vol, batch *out)
{
    *out = (batch){.nz = (uint32_t)shape->nz};
    const vxs_status status = check_frame(path, shape, next_slice, vxs_volume_describe(vol));
    if (status != VXS_OK)
        return status;
    const uint64_t slice = vxs_shape_slice_samples(shape);
    out->slices = (uint32_t)vxs_shape_batch(shape, sizeof(float), BATCH_BYTES);
    out->values = vxs_io_alloc(slice * out->slices, sizeof(float));
    return out->values ? VXS_OK : vxs_io_no_memory(path);
}

vxs_status vxs_reader_load(vxs_reader *reader, vxs_volume *vol)
{
    if (!reader || !vol)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "loading a frame needs reader and vol");
    batch b;
    vxs_shape shape = reader->shape;
    shape.channels = reader->info.channels;
    vxs_status status = begin_frame(reader->path, &shape, reader->next_slice, vol, &b);
    for (uint32_t z = 0; status == VXS_OK && z < b.nz; z += b.slices) {
        const uint32_t slices = (uint32_t)vxs_io_min(b.slices, b.nz - z);
        status = vxs_reader_read(reader, slices, b.values);
        if (status == VXS_OK)
            status = vxs_volume_write(vol, VXS_BOX_DESC(.z = z, .nz = slices), b.values);
    }
    free(b.values);
    return status;
}

vxs_status vxs_writer_store(vxs_writer *writer, vxs_volume *vol)
{
    if (!writer || !vol)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "storing a frame needs writer and vol");
    batch b;
    vxs_status status = begin_frame(writer->path, &writer->shape, writer->next_slice, vol, &b);
    for (uint32_t z = 0; status == VXS_OK && z < b.nz; z += b.slices) {
        const uint32_t slices = (uint32_t)vxs_io_min(b.slices, b.nz - z);
        status = vxs_volume_read(vol, VXS_BOX_DESC(.z = z, .nz = slices), b.values);
        if (status == VXS_OK)
            status = vxs_writer_write(writer, slices, b.values);
    }
    free(b.values);
    return status;
}

vxs_status vxs_volume_save(vxs_volume *vol, const char *path, const vxs_writer_desc *desc)
{
    if (!vol || !path)
        return vxs_io_fail(VXS_ERR_INVALID, NULL, "saving a volume needs vol and path");
    vxs_writer_desc d;
    vxs_status status = vxs_io_resolve(path, "vxs_writer_desc", desc, &d, sizeof d);
    if (status != VXS_OK)
        return status;
    const vxs_volume_info *info = vxs_volume_describe(vol);
    d.nx = info->nx;
    d.ny = info->ny;
    d.nz = info->nz;
    d.channels = info->channels;
    d.frames = 1;

    vxs_writer *writer;
    status = vxs_writer_open(path, &d, &writer);
    if (status == VXS_OK)
        status = vxs_writer_store(writer, vol);
    if (status == VXS_OK)
        status = vxs_writer_finish(writer);
    vxs_writer_destroy(writer);
    return status;
}
