// Reads and writes the samples of formats that consist of a header and one array.
#pragma once

#include "io/bytes/messages.h"

// The array's axes, fastest first.
typedef enum vxs_dense_order {
    VXS_DENSE_INTERLEAVED, // channel, x, y, z, frame
    VXS_DENSE_PLANAR,      // x, y, z, frame, channel
    VXS_DENSE_REVERSED     // frame, z, y, x, channel; only read
} vxs_dense_order;

typedef struct vxs_dense {
    uint64_t offset;
    vxs_dense_order order;
    bool is_swapped;

    // Holds one channel of a slice (planar), or a batch of slices (reversed).
    unsigned char *buffer;
    uint64_t batch_start, batch_count; // The slices in a batch.
} vxs_dense;

// Checks the file's length against the reader's shape and type.
vxs_status vxs_dense_open(vxs_reader *reader, uint64_t offset, vxs_dense_order order,
                          bool is_swapped);
vxs_status vxs_dense_read_slice(vxs_reader *reader, uint64_t index, void *samples);

// Starts the file, compressed if its name ends in .gz.
vxs_status vxs_dense_create(vxs_writer *writer, const void *header, size_t header_size,
                            vxs_dense_order order);

// As vxs_dense_create(), but the caller chooses the file and the compression. The header, which may
// be empty, is not compressed.
vxs_status vxs_dense_create_after(vxs_writer *writer, const char *path, const void *header,
                                  size_t header_size, vxs_dense_order order, bool is_gzip);
vxs_status vxs_dense_write_slice(vxs_writer *writer, uint64_t index, const void *samples);
