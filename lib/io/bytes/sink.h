// Writes the bytes of a new file, and compresses them if it is a gzip file. The file has a
// temporary name until it is committed.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_sink vxs_sink;

typedef struct vxs_sink_plan {
    // Before compression. It must be exact if `is_scattered` is set; otherwise an estimate will do.
    uint64_t size;
    uint64_t plain_size; // The length of an uncompressed header before the gzip stream.
    bool is_gzip;
    bool is_scattered; // Writes will not come in order.
} vxs_sink_plan;

vxs_status vxs_sink_open(const char *path, vxs_sink_plan plan, vxs_sink **out);

// A write must lie wholly before or wholly after `plain_size`.
vxs_status vxs_sink_write(vxs_sink *sink, uint64_t offset, const void *bytes, size_t size);

// Sealing completes the file and gives its temporary name. Committing seals the file and gives it
// its final name.
vxs_status vxs_sink_seal(vxs_sink *sink, const char **temporary);
vxs_status vxs_sink_commit(vxs_sink *sink);

// Removes the file unless it was committed. Accepts NULL.
void vxs_sink_close(vxs_sink *sink);
