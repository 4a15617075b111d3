// Passes a file's slices through the host, a few at a time: into a summary, or into another file.
#include <inttypes.h>
#include <math.h>

#include "io/formats/common/format.h"
#include "support/convert.h"
#include "support/worker.h"

enum { BATCH_VALUES = 1 << 16, PARTIAL_SUM_VALUES = 1024 };
enum { COPIED_VALUES = 1 << 18 }; // Two such batches stay in the caches.

// Reads up to `left` slices into `reader->batch`.
static vxs_status read_batch(vxs_reader *reader, uint32_t type, uint32_t left, uint32_t *slices)
{
    const size_t values = vxs_max(BATCH_VALUES, vxs_reader_slice_values(reader));
    if (!reader->batch && !(reader->batch = vxs_allocate(values, sizeof(double))))
        return vxs_io_no_memory(reader->path);
    *slices = (uint32_t)vxs_min(left, values / vxs_reader_slice_values(reader));
    return vxs_reader_read_as(reader, *slices, type, reader->batch);
}

// Short partial sums keep the rounding small however many values there are.
static double add_part(vxs_frame_info *info, const uint64_t *values, uint32_t type, size_t count)
{
    double part[PARTIAL_SUM_VALUES], min = info->minimum, max = info->maximum, sum = 0;
    vxs_convert_values(part, VXS_FLOAT64, values, type, count);
    size_t nans = 0;
    for (size_t i = 0; i < count; i++) {
        min = part[i] < min ? part[i] : min;
        max = part[i] > max ? part[i] : max;
        if (isnan(part[i]))
            nans++;
        else
            sum += part[i];
    }
    // With this bit flipped, signed integers are in the order of unsigned ones.
    const uint64_t sign = (uint64_t)(type == VXS_INT64) << 63;
    for (size_t i = 0; info->is_exact && i < count; i++) {
        info->exact_minimum = vxs_min(info->exact_minimum ^ sign, values[i] ^ sign) ^ sign;
        info->exact_maximum = vxs_max(info->exact_maximum ^ sign, values[i] ^ sign) ^ sign;
    }
    info->minimum = min;
    info->maximum = max;
    info->number_count += count - nans;
    info->nan_count += nans;
    return sum;
}

vxs_status vxs_reader_summarise(vxs_reader *reader, const vxs_frame_info **out)
{
    if (out)
        *out = NULL;
    if (!reader || !out)
        return vxs_fail(VXS_ERR_INVALID, "summarising a frame needs reader and out");
    const vxs_file_info *file = &reader->info;
    VXS_TRY(vxs_shape_check_frame(reader->path, &reader->shape, reader->next_slice));
    vxs_frame_info info = {.minimum = INFINITY,
                           .maximum = -INFINITY,
                           .is_exact = vxs_type_is_long_integer(file->type) && !file->is_scaled};
    const uint32_t type = info.is_exact ? file->type : VXS_FLOAT64;
    long double sum = 0;
    for (uint32_t z = 0, slices; z < file->nz; z += slices) {
        VXS_TRY(read_batch(reader, type, file->nz - z, &slices));
        const uint64_t *values = reader->batch;
        if (z == 0 && info.is_exact)
            info.exact_minimum = info.exact_maximum = values[0];
        const size_t count = slices * vxs_reader_slice_values(reader);
        for (size_t at = 0; at < count; at += PARTIAL_SUM_VALUES)
            sum += add_part(&info, values + at, type, vxs_min(count - at, PARTIAL_SUM_VALUES));
    }
    if (info.number_count)
        info.mean = (double)(sum / info.number_count);
    else
        info.mean = info.minimum = info.maximum = NAN;
    reader->frame_info = info;
    *out = &reader->frame_info;
    return VXS_OK;
}

typedef struct written_batch {
    vxs_writer *writer;
    uint32_t slices, type;
    const void *values;
} written_batch;

static vxs_status write_batch(void *user)
{
    const written_batch *b = user;
    return vxs_writer_write_as(b->writer, b->slices, b->type, b->values);
}

// Reads each batch while another thread writes the one before. The log callback is still called
// only on this thread: only the PNG format warns while writing, and its single slice starts no
// thread.
static vxs_status copy_batches(vxs_writer *writer, vxs_reader *reader, uint32_t slices,
                               uint32_t type)
{
    const size_t slice_values = vxs_reader_slice_values(reader);
    const uint64_t most = vxs_div_up(COPIED_VALUES, slice_values);
    written_batch batches[2];
    vxs_worker worker = {0};
    if (slices > most)
        vxs_worker_start(&worker);
    vxs_status status = VXS_OK;
    for (uint32_t turn = 0, count; status == VXS_OK && slices > 0; slices -= count, turn ^= 1) {
        count = (uint32_t)vxs_min(most, slices);
        void **values = &writer->batches[turn];
        if (!*values)
            *values = vxs_allocate(most * slice_values, sizeof(double));
        status = *values ? vxs_reader_read_as(reader, count, type, *values)
                         : vxs_io_no_memory(reader->path);
        if (status != VXS_OK)
            break;
        batches[turn] = (written_batch){writer, count,
                                        type == VXS_AS_STORED ? reader->info.type : type, *values};
        vxs_worker_add(&worker, write_batch, &batches[turn]);
        status = vxs_worker_wait(&worker, 1);
    }
    return vxs_worker_end(&worker, status);
}

vxs_status vxs_writer_copy(vxs_writer *writer, vxs_reader *reader, uint32_t slices)
{
    if (!writer || !reader)
        return vxs_fail(VXS_ERR_INVALID, "copying slices needs writer and reader");
    const vxs_file_info *file = &reader->info;
    const vxs_shape *shape = &writer->shape;
    if (shape->nx != file->nx || shape->ny != file->ny || shape->channels != file->channels)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path,
                           "its slices differ in size or channels from those of %s", reader->path);
    const uint64_t most = vxs_min(vxs_shape_slices(&reader->shape) - reader->next_slice,
                                  vxs_shape_slices(shape) - writer->next_slice);
    if (slices > most)
        return vxs_fail_in(VXS_ERR_INVALID, writer->path,
                           "cannot copy %" PRIu32 " slices: %" PRIu64 " are left", slices, most);

    const bool as_stored = !file->is_scaled || (writer->scaling.slope == file->slope &&
                                                writer->scaling.intercept == file->intercept);
    return copy_batches(writer, reader, slices, as_stored ? VXS_AS_STORED : VXS_FLOAT64);
}
