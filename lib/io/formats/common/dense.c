#include "io/formats/common/dense.h"

#include <stdlib.h>

#include "io/formats/common/format.h"

enum { BATCH_BYTES = 64 << 20, WINDOW_BYTES = 256 << 10, READ_COST_IN_BYTES = 4096 };

static vxs_dense_order simplest_order(vxs_dense_order order, const vxs_shape *shape)
{
    return order == VXS_DENSE_PLANAR && shape->channels == 1 ? VXS_DENSE_INTERLEAVED : order;
}

static uint64_t plane_offset(const vxs_dense *dense, const vxs_shape *shape, size_t sample_size,
                             uint64_t index, uint64_t channel)
{
    const uint64_t plane = channel * vxs_shape_slices(shape) + index;
    return dense->offset + plane * shape->nx * shape->ny * sample_size;
}

vxs_status vxs_dense_open(vxs_reader *reader, uint64_t offset, vxs_dense_order order,
                          bool is_swapped)
{
    reader->dense = (vxs_dense){
        .offset = offset, .order = simplest_order(order, &reader->shape), .is_swapped = is_swapped};
    const uint64_t bytes = vxs_shape_bytes(&reader->shape, reader->type->bytes);
    return vxs_source_expect(reader->source, vxs_add(offset, bytes));
}

// Prepares for an order in which a slice is not contiguous: allocates a buffer of `samples`, and
// inflates a gzip file so that seeking is cheap.
static vxs_status prepare_jumps(vxs_reader *reader, uint64_t samples)
{
    if (reader->dense.buffer)
        return VXS_OK;
    VXS_TRY(vxs_source_unpack(reader->source));
    reader->dense.buffer = vxs_allocate(samples, reader->type->bytes);
    return reader->dense.buffer ? VXS_OK : vxs_io_no_memory(reader->path);
}

static vxs_status read_planar(vxs_reader *reader, uint64_t index, unsigned char *samples)
{
    const vxs_shape *shape = &reader->shape;
    const size_t size = reader->type->bytes, voxels = shape->nx * shape->ny;
    vxs_status status = prepare_jumps(reader, voxels);
    for (size_t c = 0; status == VXS_OK && c < shape->channels; c++) {
        const uint64_t offset = plane_offset(&reader->dense, shape, size, index, c);
        status = vxs_source_read(reader->source, offset, reader->dense.buffer, voxels * size);
        vxs_samples_copy(samples + c * size, shape->channels, reader->dense.buffer, 1, size,
                         voxels);
    }
    return status;
}

// A part of the array that is in memory. Counts are in samples.
typedef struct window {
    unsigned char *bytes;
    uint64_t start, count, capacity;
} window;

// In a reversed array, the samples along z at one (x, y) lie close together. Copies `count` of
// them, starting at the array's sample `first`, into the same position of `count` slices.
static vxs_status scatter_run(vxs_reader *reader, window *view, uint64_t first, uint64_t count,
                              unsigned char *to)
{
    const vxs_shape *shape = &reader->shape;
    const size_t size = reader->type->bytes, slice = vxs_shape_slice_samples(shape);
    while (count > 0) {
        if (first >= view->start + view->count) {
            view->start = first;
            view->count = vxs_min(view->capacity, vxs_shape_bytes(shape, 1) - first);
            VXS_TRY(vxs_source_read(reader->source, reader->dense.offset + first * size,
                                    view->bytes, view->count * size));
        }
        const uint64_t in_view = (view->start + view->count - first - 1) / shape->frames + 1;
        const size_t part = vxs_min(count, in_view);
        vxs_samples_copy(to, slice, view->bytes + (first - view->start) * size, shape->frames, size,
                         part);
        first += part * shape->frames;
        count -= part;
        to += count ? part * slice * size : 0;
    }
    return VXS_OK;
}

// A slice of a reversed array is spread over the whole file, so one pass over the file collects a
// batch of slices.
static vxs_status collect_batch(vxs_reader *reader, uint64_t index, uint64_t count)
{
    const vxs_shape *shape = &reader->shape;
    const size_t size = reader->type->bytes;
    const uint64_t run_stride = vxs_shape_slices(shape), run_span = (count - 1) * shape->frames + 1;
    window view = {.bytes = malloc(WINDOW_BYTES), .capacity = WINDOW_BYTES / size};
    if (!view.bytes)
        return vxs_io_no_memory(reader->path);
    if ((run_stride - run_span) * size > READ_COST_IN_BYTES)
        view.capacity = vxs_min(view.capacity, run_span);

    // The batch keeps the file's order within a slice, so that neighbouring runs share cache lines.
    const uint64_t first = index % shape->nz * shape->frames + index / shape->nz;
    const size_t runs = vxs_shape_slice_samples(shape);
    vxs_status status = VXS_OK;
    for (size_t run = 0; status == VXS_OK && run < runs; run++)
        status = scatter_run(reader, &view, first + run * run_stride, count,
                             reader->dense.buffer + run * size);
    free(view.bytes);
    reader->dense.batch_start = index;
    reader->dense.batch_count = status == VXS_OK ? count : 0;
    return status;
}

static vxs_status read_reversed(vxs_reader *reader, uint64_t index, unsigned char *samples)
{
    const vxs_shape *shape = &reader->shape;
    const vxs_dense *dense = &reader->dense;
    const size_t size = reader->type->bytes, slice = vxs_shape_slice_samples(shape);
    const uint64_t capacity = vxs_shape_batch(shape, size, BATCH_BYTES);
    VXS_TRY(prepare_jumps(reader, capacity * slice));
    const bool held =
        index >= dense->batch_start && index < dense->batch_start + dense->batch_count;
    if (!held)
        VXS_TRY(collect_batch(reader, index, vxs_min(capacity, shape->nz - index % shape->nz)));

    const unsigned char *column = dense->buffer + (index - dense->batch_start) * slice * size;
    for (size_t c = 0; c < shape->channels; c++) {
        for (size_t x = 0; x < shape->nx; x++, column += shape->ny * size)
            vxs_samples_copy(samples + (x * shape->channels + c) * size,
                             shape->nx * shape->channels, column, 1, size, shape->ny);
    }
    return VXS_OK;
}

vxs_status vxs_dense_read_slice(vxs_reader *reader, uint64_t index, void *samples)
{
    const vxs_dense *dense = &reader->dense;
    const size_t size = reader->type->bytes, count = vxs_shape_slice_samples(&reader->shape);
    vxs_status status;
    if (dense->order == VXS_DENSE_PLANAR)
        status = read_planar(reader, index, samples);
    else if (dense->order == VXS_DENSE_REVERSED)
        status = read_reversed(reader, index, samples);
    else
        status = vxs_source_read(reader->source, dense->offset + index * count * size, samples,
                                 count * size);
    if (status == VXS_OK && dense->is_swapped)
        vxs_samples_swap(samples, size, count);
    return status;
}

static vxs_status create(vxs_writer *writer, const char *path, const void *header,
                         size_t header_size, vxs_dense_order order, vxs_sink_plan plan)
{
    writer->dense =
        (vxs_dense){.offset = header_size, .order = simplest_order(order, &writer->shape)};
    plan.size = vxs_add(header_size, vxs_shape_bytes(&writer->shape, writer->type->bytes));
    plan.is_scattered = writer->dense.order == VXS_DENSE_PLANAR;
    const vxs_status status = vxs_sink_open(path, plan, &writer->sink);
    return status == VXS_OK ? vxs_sink_write(writer->sink, 0, header, header_size) : status;
}

vxs_status vxs_dense_create(vxs_writer *writer, const void *header, size_t header_size,
                            vxs_dense_order order)
{
    const vxs_sink_plan plan = {.is_gzip = vxs_path_has_extension(writer->path, ".gz")};
    return create(writer, writer->path, header, header_size, order, plan);
}

vxs_status vxs_dense_create_after(vxs_writer *writer, const char *path, const void *header,
                                  size_t header_size, vxs_dense_order order, bool is_gzip)
{
    const vxs_sink_plan plan = {.plain_size = header_size, .is_gzip = is_gzip};
    return create(writer, path, header, header_size, order, plan);
}

vxs_status vxs_dense_write_slice(vxs_writer *writer, uint64_t index, const void *samples)
{
    vxs_dense *dense = &writer->dense;
    const vxs_shape *shape = &writer->shape;
    const size_t size = writer->type->bytes, voxels = shape->nx * shape->ny;
    if (dense->order == VXS_DENSE_INTERLEAVED) {
        const size_t bytes = voxels * shape->channels * size;
        return vxs_sink_write(writer->sink, dense->offset + index * bytes, samples, bytes);
    }

    if (!dense->buffer && !(dense->buffer = vxs_allocate(voxels, size)))
        return vxs_io_no_memory(writer->path);
    vxs_status status = VXS_OK;
    for (size_t c = 0; status == VXS_OK && c < shape->channels; c++) {
        vxs_samples_copy(dense->buffer, 1, (const unsigned char *)samples + c * size,
                         shape->channels, size, voxels);
        status = vxs_sink_write(writer->sink, plane_offset(dense, shape, size, index, c),
                                dense->buffer, voxels * size);
    }
    return status;
}
