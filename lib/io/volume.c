// Moves frames between files and volumes, in batches of slices.
#include <inttypes.h>
#include <stdlib.h>

#include <voxslab/ranks.h>

#include "io/formats/common/format.h"

enum { BATCH_BYTES = 16 << 20 };

// Room for a few slices of a volume. Their number is the same on all ranks, because reading a
// volume is a collective call.
typedef struct batch {
    uint32_t slices;
    vxs_array_desc array;
} batch;

static batch plan_batch(const vxs_volume_info *vol, uint32_t most_slices, uint32_t type)
{
    const vxs_shape shape = {vol->nx, vol->ny, most_slices, vol->channels, 1};
    const uint32_t slices = (uint32_t)vxs_shape_batch(&shape, vxs_type_bytes(type), BATCH_BYTES);
    const uint64_t bytes = vxs_shape_slice_samples(&shape) * vxs_type_bytes(type) * slices;
    return (batch){slices, *VXS_ARRAY_DESC(.type = type, .bytes = vxs_max(bytes, 1))};
}

static vxs_status check_frame(const char *path, const vxs_shape *shape, uint64_t next_slice,
                              const vxs_volume_info *vol)
{
    if (vol->nx != shape->nx || vol->ny != shape->ny || vol->nz != shape->nz ||
        vol->channels != shape->channels)
        return vxs_fail_in(
            VXS_ERR_INVALID, path,
            "the file is %" PRIu64 "x%" PRIu64 "x%" PRIu64 " with %" PRIu64
            " channel%s, and volume '%.64s' is %" PRIu32 "x%" PRIu32 "x%" PRIu32 " with %" PRIu32,
            shape->nx, shape->ny, shape->nz, shape->channels, shape->channels == 1 ? "" : "s",
            vol->label, vol->nx, vol->ny, vol->nz, vol->channels);
    return vxs_shape_check_frame(path, shape, next_slice);
}

// Chooses the type in which values pass from the reader to a volume of type `stored`. The reader
// scales the values, and warns of what the chosen type loses.
static uint32_t carried_type(const vxs_file_info *file, uint32_t stored)
{
    if (!file->is_scaled && vxs_type_fits_float(file->type))
        return file->type; // Loses nothing, and may take fewer bytes to upload.
    if (!file->is_scaled && file->type != VXS_FLOAT64 && stored != VXS_FLOAT32)
        return file->type; // Lets load_share() count the integers that the volume cannot hold.
    // Release 0.1 had only the types up to VXS_INT16, and rounded to float32 first. Those types
    // keep doing so, to give the same results.
    return stored <= VXS_INT16 ? VXS_FLOAT32 : stored;
}

static vxs_status report(vxs_progress_fn progress, const vxs_logger *log, uint32_t done,
                         uint32_t total)
{
    return progress && progress(log->user, done, total)
               ? vxs_fail_in(VXS_ERR_CANCELLED, log->path, "it was cancelled")
               : VXS_OK;
}

static vxs_status load_share(vxs_reader *reader, vxs_volume *vol)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    if (info->slice_count == 0)
        return VXS_OK;
    batch b = plan_batch(info, info->slice_count, carried_type(&reader->info, info->type));
    b.array.data = vxs_allocate(b.array.bytes, 1);
    vxs_status status = b.array.data ? VXS_OK : vxs_io_no_memory(reader->path);
    const uint32_t end = info->first_slice + info->slice_count;
    vxs_losses lost = {0};
    for (uint32_t z = info->first_slice; status == VXS_OK && z < end; z += b.slices) {
        const uint32_t slices = (uint32_t)vxs_min(b.slices, end - z);
        status = vxs_reader_read_as(reader, slices, b.array.type, b.array.data);
        if (status == VXS_OK && reader->log.callback)
            vxs_count_losses(info->type, b.array.data, b.array.type,
                             slices * vxs_reader_slice_values(reader), &lost);
        if (status == VXS_OK)
            status = vxs_volume_write_array(vol, VXS_BOX_DESC(.z = z, .nz = slices), &b.array);
        if (status == VXS_OK)
            status = report(reader->desc.progress, &reader->log, z + slices - info->first_slice,
                            info->slice_count);
    }
    if (status == VXS_OK)
        vxs_losses_warn(&reader->log, lost, info->type);
    free(b.array.data);
    return status;
}

static vxs_status load_frame(vxs_reader *reader, vxs_volume *vol)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    vxs_shape shape = reader->shape;
    shape.channels = reader->info.channels;
    VXS_TRY(check_frame(reader->path, &shape, reader->next_slice, info));
    const uint64_t end = reader->next_slice + info->nz;
    reader->next_slice += info->first_slice;
    VXS_TRY(load_share(reader, vol));
    if (reader->next_slice == end)
        return VXS_OK;
    reader->next_slice = end;
    // Each rank may read its own copy of the file, so every rank verifies the end.
    return end == vxs_shape_slices(&shape) ? vxs_reader_verify(reader) : VXS_OK;
}

vxs_status vxs_reader_load(vxs_reader *reader, vxs_volume *vol)
{
    if (!reader || !vol)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "loading a frame needs reader and vol");
    return vxs_context_agree(vxs_volume_context(vol), load_frame(reader, vol));
}

static vxs_status store_frame(vxs_writer *writer, vxs_volume *vol)
{
    const vxs_volume_info *info = vxs_volume_describe(vol);
    batch b = plan_batch(info, info->nz, info->type);
    vxs_status status =
        writer ? check_frame(writer->path, &writer->shape, writer->next_slice, info) : VXS_OK;
    if (status == VXS_OK && writer && !(b.array.data = vxs_allocate(b.array.bytes, 1)))
        status = vxs_io_no_memory(writer->path);
    for (uint32_t z = 0; status == VXS_OK && z < info->nz; z += b.slices) {
        const uint32_t slices = (uint32_t)vxs_min(b.slices, info->nz - z);
        status = vxs_volume_read_array(vol, VXS_BOX_DESC(.z = z, .nz = slices),
                                       writer ? &b.array : NULL);
        if (status == VXS_OK && writer)
            status = vxs_writer_write_as(writer, slices, info->type, b.array.data);
        if (status == VXS_OK && writer)
            status = report(writer->progress, &writer->log, z + slices, info->nz);
    }
    free(b.array.data);
    return status;
}

vxs_status vxs_writer_store(vxs_writer *writer, vxs_volume *vol)
{
    uint32_t ranks;
    vxs_context_rank(vxs_volume_context(vol), &ranks);
    if (!vol || (!writer && ranks == 1))
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "storing a frame needs writer and vol");
    return vxs_context_agree(vxs_volume_context(vol), store_frame(writer, vol));
}

static vxs_status open_for_volume(const vxs_volume_info *vol, const char *path,
                                  const vxs_writer_desc *desc, vxs_writer **out)
{
    vxs_writer_desc d;
    VXS_TRY(vxs_io_resolve(path, "vxs_writer_desc", desc, &d, sizeof d));
    if (d.type == VXS_AS_STORED || (!desc && !vxs_type_fits_float(vol->type)))
        d.type = vol->type;
    d.nx = vol->nx;
    d.ny = vol->ny;
    d.nz = vol->nz;
    d.channels = vol->channels;
    d.frames = 1;
    return vxs_writer_open(path, &d, out);
}

vxs_status vxs_volume_save(vxs_volume *vol, const char *path, const vxs_writer_desc *desc)
{
    if (!vol || !path)
        return vxs_fail_in(VXS_ERR_INVALID, NULL, "saving a volume needs vol and path");
    vxs_context *ctx = vxs_volume_context(vol);
    vxs_writer *writer = NULL;
    vxs_status status = VXS_OK;
    if (vxs_context_rank(ctx, NULL) == 0)
        status = open_for_volume(vxs_volume_describe(vol), path, desc, &writer);
    if (status == VXS_OK)
        status = vxs_writer_store(writer, vol);
    if (status == VXS_OK && writer)
        status = vxs_writer_finish(writer);
    vxs_writer_destroy(writer);
    return vxs_context_agree(ctx, status);
}
