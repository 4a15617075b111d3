// What a format provides, and the state that readers and writers share with it.
#pragma once

#include "dense.h"
#include "samples.h"
#include "sink.h"
#include "source.h"

enum { VXS_FORMAT_HEAD_SIZE = 1024, VXS_FILE_MAX_AXIS = 1 << 29 };

// A slice here is interleaved samples in the host's byte order; `index` is z + nz * frame.
typedef struct vxs_format {
    const char *name;
    const char *extensions[3]; // In lower case; NULL ends them.

    // `head` is the start of the content, filled up with zeros.
    bool (*recognises)(const unsigned char head[VXS_FORMAT_HEAD_SIZE]);

    // Parses the header into the reader, and calls vxs_reader_set_shape().
    vxs_status (*open)(vxs_reader *reader);
    vxs_status (*read_slice)(vxs_reader *reader, uint64_t index, void *samples);

    // Refuses what the format cannot hold, warns of what it loses, and starts the file.
    // May widen `writer->type`.
    vxs_status (*create)(vxs_writer *writer, const vxs_geometry *geometry);
    vxs_status (*write_slice)(vxs_writer *writer, uint64_t index, const void *samples);
} vxs_format;

extern const vxs_format vxs_format_npy, vxs_format_nifti;

vxs_status vxs_format_by_content(const char *path, vxs_source *source, const vxs_format **format);
vxs_status vxs_format_by_extension(const char *path, const vxs_format **format);

typedef struct vxs_shape {
    uint64_t nx, ny, nz, channels, frames;
} vxs_shape;

static inline uint64_t vxs_shape_slice_samples(const vxs_shape *shape)
{
    return vxs_io_mul(vxs_io_mul(shape->nx, shape->ny), shape->channels);
}

static inline uint64_t vxs_shape_slices(const vxs_shape *shape)
{
    return vxs_io_mul(shape->nz, shape->frames);
}

static inline uint64_t vxs_shape_bytes(const vxs_shape *shape, size_t sample_size)
{
    return vxs_io_mul(vxs_io_mul(vxs_shape_slice_samples(shape), vxs_shape_slices(shape)),
                      sample_size);
}

// How many slices of a frame take about `bytes`; at least one.
static inline uint64_t vxs_shape_batch(const vxs_shape *shape, size_t sample_size, uint64_t bytes)
{
    const uint64_t slice = vxs_io_mul(vxs_shape_slice_samples(shape), sample_size);
    return slice == 0 || slice > bytes ? 1 : vxs_io_min(shape->nz, bytes / slice);
}

// Refuses an axis that is empty or past the limit.
vxs_status vxs_shape_check(const char *path, const vxs_shape *shape);

struct vxs_reader {
    char *path;
    vxs_reader_desc desc;
    vxs_io_log log;
    const vxs_format *format;
    vxs_source *source;

    // Set by the format.
    vxs_shape shape;
    uint32_t dimensions; // 3 unless the format lowers it.
    const vxs_sample_type *type;
    double slope, intercept;
    vxs_geometry geometry;
    vxs_dense dense;

    vxs_file_info info;
    uint64_t next_slice;
    void *samples; // One slice.
    bool told_of_rounding;
};

// Checks the shape against the limits and the caller's claim.
vxs_status vxs_reader_set_shape(vxs_reader *reader, vxs_shape shape);

struct vxs_writer {
    char *path;
    vxs_io_log log;
    const vxs_format *format;
    vxs_shape shape;
    const vxs_sample_type *type;

    // Set by the format.
    vxs_sink *sink; // NULL again once the file is finished or has failed.
    vxs_dense dense;

    uint64_t next_slice;
    void *samples; // One slice.
    vxs_sample_losses losses;
};
