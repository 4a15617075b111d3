// The bytes of a new file, deflated if it is to be a gzip file.
#pragma once

#include "support.h"

typedef struct vxs_sink vxs_sink;

typedef struct vxs_sink_plan {
    uint64_t size; // Of the content.
    bool is_gzip;
    bool is_scattered; // Writes will not come in order.
} vxs_sink_plan;

// Keeps `path`.
vxs_status vxs_sink_open(const char *path, vxs_sink_plan plan, vxs_sink **out);
vxs_status vxs_sink_write(vxs_sink *sink, uint64_t offset, const void *bytes, size_t size);
vxs_status vxs_sink_commit(vxs_sink *sink);

// Removes the file unless it was committed. Accepts NULL.
void vxs_sink_close(vxs_sink *sink);
