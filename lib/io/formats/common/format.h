// What a format provides, and the state that readers and writers share with it.
#pragma once

#include <voxslab/chain.h>

#include "io/bytes/sink.h"
#include "io/bytes/source.h"
#include "io/formats/common/dense.h"
#include "io/formats/common/metadata.h"
#include "io/samples/convert.h"
#include "io/samples/geometry.h"
#include "io/samples/samples.h"

enum { VXS_FORMAT_HEAD_SIZE = 1024, VXS_FILE_MAX_AXIS = 1 << 29 };
enum { VXS_MAX_ASSUMPTIONS = 8, VXS_ASSUMPTION_SIZE = 256, VXS_UNIT_SIZE = 64 };

// The functions of one file format. A slice is passed as interleaved samples in the host's byte
// order, and its `index` is z + nz * frame. A format that is only written has no `open`, and one
// that is only read has no `create`.
typedef struct vxs_format {
    const char *name;
    const char *extensions[8]; // In lower case; NULL ends them.
    unsigned encodings;        // 1 << VXS_ENCODING_* for each that a caller may choose.
    bool has_pages;            // It honours the descriptor's `series` and `pages`.
    bool has_scaling;          // It records the writer's `scaling`.

    // `head` is the start of the content, filled up with zeros.
    bool (*recognises)(const unsigned char head[VXS_FORMAT_HEAD_SIZE]);

    // Parses the header into the reader, and calls vxs_reader_set_shape().
    vxs_status (*open)(vxs_reader *reader);
    vxs_status (*open_folder)(vxs_reader *reader); // Optional. As `open`, for a folder.
    vxs_status (*read_slice)(vxs_reader *reader, uint64_t index, void *samples); // In any order.
    vxs_status (*verify)(vxs_reader *reader); // Optional. Checks the end of the file.
    void (*close_reader)(vxs_reader *reader); // Optional. Frees a `state` that is set.

    // Refuses what the format cannot hold, warns of what it loses, and starts the file.
    // May widen `writer->type`.
    vxs_status (*create)(vxs_writer *writer, const vxs_geometry *geometry);
    vxs_status (*write_slice)(vxs_writer *writer, uint64_t index, const void *samples); // In order.
    vxs_status (*finish)(vxs_writer *writer); // Optional. Writes what follows the last slice.
    vxs_status (*commit)(vxs_writer *writer); // Optional. Replaces vxs_sink_commit().
    void (*close_writer)(vxs_writer *writer); // Optional. Frees a `state` that is set.
} vxs_format;

extern const vxs_format vxs_format_npy;
extern const vxs_format vxs_format_nifti;
extern const vxs_format vxs_format_nrrd;
extern const vxs_format vxs_format_vtk;
extern const vxs_format vxs_format_tiff;
extern const vxs_format vxs_format_nifti_pair;
extern const vxs_format vxs_format_raw;
extern const vxs_format vxs_format_png;

// If the reader's path is an .img with a .hdr beside it, opens the .hdr as the reader's source.
vxs_status vxs_nifti_find_header(vxs_reader *reader);

vxs_status vxs_format_for_folder(const char *path, const vxs_format **format);
vxs_status vxs_format_by_content(const char *path, vxs_byte_source *source,
                                 const vxs_format **format);
vxs_status vxs_format_by_extension(const char *path, const vxs_format **format);

typedef struct vxs_shape {
    uint64_t nx, ny, nz, channels, frames;
} vxs_shape;

static inline uint64_t vxs_shape_slice_samples(const vxs_shape *shape)
{
    return vxs_mul(vxs_mul(shape->nx, shape->ny), shape->channels);
}

static inline uint64_t vxs_shape_slices(const vxs_shape *shape)
{
    return vxs_mul(shape->nz, shape->frames);
}

static inline uint64_t vxs_shape_bytes(const vxs_shape *shape, size_t sample_size)
{
    return vxs_mul(vxs_mul(vxs_shape_slice_samples(shape), vxs_shape_slices(shape)), sample_size);
}

// The number of slices that fit in `bytes`: at least one, and at most a frame.
static inline uint64_t vxs_shape_batch(const vxs_shape *shape, size_t sample_size, uint64_t bytes)
{
    const uint64_t slice = vxs_mul(vxs_shape_slice_samples(shape), sample_size);
    return slice == 0 || slice > bytes ? 1 : vxs_min(shape->nz, bytes / slice);
}

// Refuses an axis that is empty or past the limit.
vxs_status vxs_shape_check(const char *path, const vxs_shape *shape);

// Refuses a `next_slice` that does not start a frame.
vxs_status vxs_shape_check_frame(const char *path, const vxs_shape *shape, uint64_t next_slice);

struct vxs_reader {
    char *path;
    vxs_reader_desc desc;
    vxs_logger log;
    const vxs_format *format;
    vxs_byte_source *source; // NULL for a folder.

    // Set by the format.
    vxs_shape shape;
    uint32_t dimensions; // 3 unless the format lowers it.
    bool is_wide, has_more_metadata;
    const vxs_type_info *type;
    vxs_scaling scaling;
    vxs_geometry geometry;
    vxs_text metadata; // Through vxs_metadata_add().
    vxs_dense dense;
    void *state;

    // Further readers of this file, for vxs_reader_read_at(); or NULL.
    vxs_reader *cursors[VXS_CHAIN_CURSORS - 1];
    vxs_text doubts;
    char unit[VXS_UNIT_SIZE], time_unit[VXS_UNIT_SIZE];
    uint32_t assumption_count;
    vxs_assumption assumptions[VXS_MAX_ASSUMPTIONS];
    char assumption_texts[VXS_MAX_ASSUMPTIONS][VXS_ASSUMPTION_SIZE];

    vxs_file_info info;
    uint32_t channel; // Set by vxs_reader_pick_channel(), which also makes `info.channels` 1.
    bool told_of_rounding;
    void *picked; // The picked channel of one slice.
    uint64_t next_slice;
    void *samples; // One slice.
    void *batch;   // A few slices of values, for summaries.
    vxs_frame_info frame_info;
};

// The number of values in a slice that the caller receives. If a channel was picked, only that
// channel counts.
static inline size_t vxs_reader_slice_values(const vxs_reader *reader)
{
    return reader->shape.nx * reader->shape.ny * reader->info.channels;
}

// Checks the shape against the limits and the caller's channels.
vxs_status vxs_reader_set_shape(vxs_reader *reader, vxs_shape shape);

// These two copy the name, in its canonical spelling if the unit is known. NULL and "" mean no
// unit.
void vxs_reader_set_unit(vxs_reader *reader, const char *name);
void vxs_reader_set_time_unit(vxs_reader *reader, const char *name);

// The field of vxs_reader_desc with which a caller can override an assumption.
typedef enum vxs_remedy {
    VXS_REMEDY_NONE,
    VXS_REMEDY_CHANNELS,
    VXS_REMEDY_ONE_CHANNEL,
    VXS_REMEDY_SERIES,
    VXS_REMEDY_PAGES,
    VXS_REMEDY_CHANNELS_OR_PAGES,
    VXS_REMEDY_BIG_ENDIAN
} vxs_remedy;

// Records and logs what the reader assumed where the file is ambiguous.
void vxs_reader_assume(vxs_reader *reader, vxs_remedy remedy, const char *format, ...)
    VXS_PRINTF(3, 4);

// Replaces the reader's source by the data at `offset` in the file `name`, which is relative to the
// reader's folder. A NULL `name` means the reader's own file.
vxs_status vxs_reader_use_data(vxs_reader *reader, const char *name, uint64_t offset,
                               vxs_source_coding coding);

struct vxs_writer {
    char *path;
    vxs_logger log;
    vxs_progress_fn progress;
    const vxs_format *format;
    vxs_shape shape;
    const vxs_type_info *type; // Of the file's samples.
    // The type that values are rounded to. It differs from `type` if the format had to widen that.
    const vxs_type_info *value_type;
    uint32_t encoding, dimensions;
    bool is_wide;
    vxs_scaling scaling;
    vxs_metadata metadata;

    // Set by the format.
    vxs_sink *sink;
    vxs_dense dense;
    void *state;

    bool is_closed; // Finished or failed.
    uint64_t next_slice;
    void *values, *samples; // One slice in `value_type`, and one in `type`. Allocated on first use.
    void *batches[2];       // For vxs_writer_copy(), which fills one while the other is written.
    vxs_losses losses;
};

// For a format that lacks float16 and bool: changes the writer's type to float32 or uint8, with a
// warning.
void vxs_writer_widen_rare_types(vxs_writer *writer, const char *format_name);

// Adds `before` and the shortest exact form of `value` to a header that is being written.
void vxs_header_add_number(vxs_text *text, const char *before, double value);
