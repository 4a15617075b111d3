// Slices from and to the input, the output and scratch files.
#include "filter_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_VALUES = 1 << 20, MOST_CALL_BYTES = 1 << 30 };

static vxs_status fail_scratch(const char *beside, int error)
{
    char reason[128] = "", message[1024];
    strerror_r(error, reason, sizeof reason);
    snprintf(message, sizeof message, "a scratch file beside %s: %s", beside, reason);
    return vxs_set_last_error(VXS_ERR_IO, message);
}

vxs_status filter_scratch_open(filter_scratch *scratch, const char *beside)
{
    static const char name[] = ".voxslab-XXXXXX";
    const char *slash = strrchr(beside, '/');
    const size_t folder = slash ? (size_t)(slash + 1 - beside) : 0;
    char *path = malloc(folder + sizeof name);
    if (!path)
        return fail_scratch(beside, ENOMEM);
    memcpy(path, beside, folder);
    memcpy(path + folder, name, sizeof name);
    const int descriptor = mkstemp(path), error = errno;
    if (descriptor >= 0) {
        unlink(path);
        *scratch = (filter_scratch){beside, descriptor};
    }
    free(path);
    return descriptor >= 0 ? VXS_OK : fail_scratch(beside, error);
}

void filter_scratch_close(filter_scratch *scratch)
{
    if (scratch->beside)
        close(scratch->descriptor);
}

static vxs_status move_slices(const filter_scratch *scratch, const filter_shape *shape, uint32_t z,
                              uint32_t slices, float *values, bool writes)
{
    const uint64_t slice_bytes = filter_slice_values(shape) * sizeof *values;
    for (uint64_t done = 0, bytes = slices * slice_bytes; done < bytes;) {
        const size_t size = bytes - done < MOST_CALL_BYTES ? bytes - done : MOST_CALL_BYTES;
        const off_t offset = (off_t)(z * slice_bytes + done);
        char *at = (char *)values + done;
        const ssize_t moved = writes ? pwrite(scratch->descriptor, at, size, offset)
                                     : pread(scratch->descriptor, at, size, offset);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return fail_scratch(scratch->beside, moved ? errno : EIO);
        done += moved > 0 ? (uint64_t)moved : 0;
    }
    return VXS_OK;
}

vxs_status filter_allocate_slices(const filter_shape *shape, uint32_t slices, float **values)
{
    const uint64_t count = filter_slice_values(shape);
    *values = count <= SIZE_MAX / sizeof **values ? calloc(slices, count * sizeof **values) : NULL;
    return *values ? VXS_OK : vxs_set_last_error(VXS_ERR_NO_MEMORY, "out of host memory");
}

vxs_status filter_source_read(const filter_source *source, filter_cursor cursor, uint32_t z,
                              uint32_t slices, float *values)
{
    if (source->scratch)
        return move_slices(source->scratch, source->shape, z, slices, values, false);
    const vxs_status status = vxs_reader_seek(source->readers[cursor], source->frame, z);
    return status == VXS_OK ? vxs_reader_read(source->readers[cursor], slices, values) : status;
}

vxs_status filter_source_finish(const filter_source *source)
{
    return source->is_last_frame ? vxs_reader_verify(source->readers[FILTER_MAIN]) : VXS_OK;
}

static vxs_status move_frame(const filter_scratch *scratch, const filter_shape *shape,
                             vxs_volume *volume, bool writes)
{
    const uint32_t batch = (uint32_t)(BATCH_VALUES / filter_slice_values(shape)) + 1;
    float *values;
    vxs_status status = filter_allocate_slices(shape, batch, &values);
    for (uint32_t z = 0, nz = shape->size[2]; status == VXS_OK && z < nz; z += batch) {
        const vxs_box_desc *box = VXS_BOX_DESC(.z = z, .nz = nz - z < batch ? nz - z : batch);
        if (writes)
            status = vxs_volume_read(volume, box, values);
        if (status == VXS_OK)
            status = move_slices(scratch, shape, z, box->nz, values, writes);
        if (status == VXS_OK && !writes)
            status = vxs_volume_write(volume, box, values);
    }
    free(values);
    return status;
}

vxs_status filter_source_load(const filter_source *source, vxs_volume *volume)
{
    if (source->scratch)
        return move_frame(source->scratch, source->shape, volume, false);
    vxs_status status = vxs_reader_seek(source->readers[FILTER_MAIN], source->frame, 0);
    if (status == VXS_OK)
        status = vxs_reader_load(source->readers[FILTER_MAIN], volume);
    return status == VXS_OK ? filter_source_finish(source) : status;
}

vxs_status filter_sink_write(filter_sink *sink, uint32_t slices, float *values)
{
    const uint32_t z = sink->next_slice;
    sink->next_slice += slices;
    return sink->scratch ? move_slices(sink->scratch, sink->shape, z, slices, values, true)
                         : vxs_writer_write(sink->writer, slices, values);
}

vxs_status filter_sink_store(filter_sink *sink, vxs_volume *volume)
{
    return sink->scratch ? move_frame(sink->scratch, sink->shape, volume, true)
                         : vxs_writer_store(sink->writer, volume);
}
