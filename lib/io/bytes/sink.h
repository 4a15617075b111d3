// The bytes of a new file, deflated if it is to be a gzip file.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_sink vxs_sink;

typedef struct vxs_sink_plan {
    uint64_t size;       // Of the content. Without `is_scattered`, an estimate will do.
    uint64_t plain_size; // So many bytes at the start stay as they are, before the gzip stream.
    bool is_gzip;
    bool is_scattered; // Writes will not come in order.
} vxs_sink_plan;

vxs_status vxs_sink_open(const char *path, vxs_sink_plan plan, vxs_sink **out);

// No write may straddle the end of the plain part.
vxs_status vxs_sink_write(vxs_sink *sink, uint64_t offset, const void *bytes, size_t size);

// Completes the file, and gives its temporary name. Committing does that too, and renames it.
vxs_status vxs_sink_seal(vxs_sink *sink, const char **temporary);
vxs_status vxs_sink_commit(vxs_sink *sink);

// Removes the file unless it was committed. Accepts NULL.
void vxs_sink_close(vxs_sink *sink);
