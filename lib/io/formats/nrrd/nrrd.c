// NRRD, whose axes may come in any order. This file cuts its array into slices.
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

enum { COPY_BYTES = 8 << 20 };

typedef struct nrrd_state {
    nrrd_header header;
    nrrd_data *data;

    uint64_t strides[NRRD_ROLES]; // In samples, of the scratch copy if one is needed.
    // A slice is contiguous and its channels are interleaved, so it needs no reordering.
    bool is_interleaved;
    unsigned char *plane; // Holds one channel of a slice that is not interleaved.

    // If slices cannot be read cheaply from the data, it is first copied to a scratch file in one
    // pass. `lanes` is the number of samples along the axes that vary faster than x, such as
    // frames. The copy makes those axes the slowest.
    bool needs_copy;
    uint64_t lanes;
    vxs_file scratch;
} nrrd_state;

static bool recognises(const unsigned char head[VXS_FORMAT_HEAD_SIZE])
{
    // Recognised so that the error can name the cause.
    static const char utf16[] = "\xff\xfeN\0R\0R\0D";
    const char *text = (const char *)head;
    return vxs_starts_ignoring_case(text, "NRRD0") ||
           vxs_starts_ignoring_case(text, NRRD_BYTE_ORDER_MARK "NRRD0") ||
           memcmp(text, utf16, sizeof utf16) == 0;
}

static void plan_reading(nrrd_state *state, const vxs_shape *shape,
                         const nrrd_axis *const axes[NRRD_ROLES])
{
    const nrrd_header *h = &state->header;
    uint64_t *strides = state->strides;
    for (int role = 0; role < NRRD_ROLES; role++) {
        strides[role] = axes[role] ? 1 : h->samples;
        for (const nrrd_axis *axis = h->axes; axes[role] && axis < axes[role]; axis++)
            strides[role] *= axis->size;
    }
    state->is_interleaved = (shape->channels == 1 || strides[NRRD_CHANNELS] == 1) &&
                            (shape->nx == 1 || strides[NRRD_X] == shape->channels) &&
                            (shape->ny == 1 || strides[NRRD_Y] == shape->channels * shape->nx);
    const bool is_in_order = state->is_interleaved && (shape->nz == 1 || shape->frames == 1 ||
                                                       strides[NRRD_Z] < strides[NRRD_FRAMES]);
    const uint64_t lanes = state->lanes = state->is_interleaved ? 1 : strides[NRRD_X];
    state->needs_copy = lanes > 1 || !(is_in_order || vxs_nrrd_data_can_jump(state->data));
    for (int role = 0; role < NRRD_ROLES; role++)
        strides[role] =
            strides[role] < lanes ? strides[role] * (h->samples / lanes) : strides[role] / lanes;
}

static vxs_status open_nrrd(vxs_reader *reader)
{
    nrrd_state *state = reader->state = calloc(1, sizeof *state);
    if (!state)
        return vxs_io_no_memory(reader->path);
    const nrrd_axis *axes[NRRD_ROLES];
    vxs_status status = vxs_nrrd_header_read(reader, &state->header);
    if (status == VXS_OK)
        status = vxs_nrrd_assign_axes(reader, &state->header, axes);
    if (status == VXS_OK)
        status = vxs_nrrd_data_open(reader, &state->header, &state->data);
    if (status != VXS_OK)
        return status;
    reader->type = state->header.type;
    vxs_nrrd_read_geometry(reader, &state->header, axes);
    vxs_nrrd_read_metadata(reader, &state->header, axes);
    plan_reading(state, &reader->shape, axes);
    return VXS_OK;
}

static void close_nrrd(vxs_reader *reader)
{
    nrrd_state *state = reader->state;
    vxs_file_close(&state->scratch);
    vxs_nrrd_data_close(state->data);
    vxs_nrrd_header_free(&state->header);
    free(state->plane);
    free(state);
}

// `buffer` has room for twice the `count` samples.
static vxs_status copy_part(const vxs_reader *reader, uint64_t first, size_t count,
                            unsigned char *buffer)
{
    const nrrd_state *state = reader->state;
    const size_t size = reader->type->bytes;
    const uint64_t lanes = state->lanes, lane_length = state->header.samples / lanes;
    unsigned char *lane = buffer + count * size;
    vxs_status status = vxs_nrrd_data_read(state->data, first, count, buffer);
    for (size_t i = 0; status == VXS_OK && i < lanes && i < count; i++) {
        const size_t length = (count - i - 1) / lanes + 1;
        const uint64_t place = (first + i) % lanes * lane_length + (first + i) / lanes;
        vxs_samples_copy(lane, 1, buffer + i * size, lanes, size, length);
        status = vxs_file_write_at(&state->scratch, place * size, lane, length * size);
    }
    return status;
}

static vxs_status make_copy(const vxs_reader *reader)
{
    nrrd_state *state = reader->state;
    const uint64_t samples = state->header.samples;
    const size_t capacity = vxs_min(samples, COPY_BYTES / reader->type->bytes);
    unsigned char *buffer = vxs_allocate(2 * capacity, reader->type->bytes);
    if (!buffer)
        return vxs_io_no_memory(reader->path);
    vxs_status status = vxs_file_open_scratch(&state->scratch, reader->path, false);
    for (uint64_t first = 0; status == VXS_OK && first < samples; first += capacity)
        status = copy_part(reader, first, vxs_min(capacity, samples - first), buffer);
    free(buffer);
    if (status != VXS_OK)
        vxs_file_close(&state->scratch);
    return status;
}

static vxs_status read_run(const vxs_reader *reader, uint64_t first, size_t count, void *samples)
{
    const nrrd_state *state = reader->state;
    if (!state->needs_copy)
        return vxs_nrrd_data_read(state->data, first, count, samples);
    const size_t size = reader->type->bytes;
    size_t got;
    const vxs_status status = state->scratch.is_open ? VXS_OK : make_copy(reader);
    if (status != VXS_OK)
        return status;
    return vxs_file_read_at(&state->scratch, first * size, samples, count * size, &got);
}

static vxs_status read_plane(const vxs_reader *reader, uint64_t first)
{
    const nrrd_state *state = reader->state;
    const size_t nx = reader->shape.nx, ny = reader->shape.ny;
    const size_t rows = state->strides[NRRD_Y] == nx ? ny : 1;
    vxs_status status = VXS_OK;
    for (size_t y = 0; status == VXS_OK && y < ny; y += rows)
        status = read_run(reader, first + y * state->strides[NRRD_Y], rows * nx,
                          state->plane + y * nx * reader->type->bytes);
    return status;
}

static vxs_status read_slice(vxs_reader *reader, uint64_t index, void *samples)
{
    nrrd_state *state = reader->state;
    const vxs_shape *shape = &reader->shape;
    const uint64_t first = index % shape->nz * state->strides[NRRD_Z] +
                           index / shape->nz * state->strides[NRRD_FRAMES];
    if (state->is_interleaved)
        return read_run(reader, first, vxs_shape_slice_samples(shape), samples);

    const size_t size = reader->type->bytes, voxels = shape->nx * shape->ny;
    if (!state->plane && !(state->plane = vxs_allocate(voxels, size)))
        return vxs_io_no_memory(reader->path);
    vxs_status status = VXS_OK;
    for (size_t c = 0; status == VXS_OK && c < shape->channels; c++) {
        status = read_plane(reader, first + c * state->strides[NRRD_CHANNELS]);
        vxs_samples_copy((unsigned char *)samples + c * size, shape->channels, state->plane, 1,
                         size, voxels);
    }
    return status;
}

static vxs_status verify(vxs_reader *reader)
{
    const nrrd_state *state = reader->state;
    return vxs_nrrd_data_verify(state->data);
}

const vxs_format vxs_format_nrrd = {
    .name = "nrrd",
    .extensions = {".nrrd", ".nhdr"},
    .encodings = 1 << VXS_ENCODING_RAW | 1 << VXS_ENCODING_COMPRESSED | 1 << VXS_ENCODING_TEXT,
    .recognises = recognises,
    .open = open_nrrd,
    .read_slice = read_slice,
    .verify = verify,
    .close_reader = close_nrrd,
    .create = vxs_nrrd_create,
    .write_slice = vxs_nrrd_write_slice,
    .commit = vxs_nrrd_commit,
    .close_writer = vxs_nrrd_close_writer,
};
