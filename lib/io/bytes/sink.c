#include "io/bytes/sink.h"

#include <stdlib.h>
#include <string.h>

#include "io/bytes/gzip_writer.h"
#include "support/atomic_file.h"

enum { BUFFER_SIZE = 128 << 10, SMALL_WRITE = 16 << 10 };

struct vxs_sink {
    vxs_sink_plan plan;
    vxs_atomic_file atomic;
    vxs_gzip_writer *gzip;
    // Deflate needs its input in order, so writes that come out of order are collected here first.
    vxs_file scratch;
    uint64_t buffer_offset;
    size_t buffered; // Consecutive small writes are gathered in `buffer`, to save system calls.
    unsigned char buffer[BUFFER_SIZE];
    char path[];
};

vxs_status vxs_sink_open(const char *path, vxs_sink_plan plan, vxs_sink **out)
{
    const size_t path_size = strlen(path) + 1;
    vxs_sink *sink = *out = calloc(1, sizeof *sink + path_size);
    if (!sink)
        return vxs_io_no_memory(path);
    memcpy(sink->path, path, path_size);
    sink->plan = plan;
    vxs_status status =
        vxs_atomic_file_open(&sink->atomic, sink->path, plan.is_gzip ? 1 : plan.size);
    if (status == VXS_OK && plan.is_gzip)
        status = vxs_gzip_writer_open(&sink->atomic.file, plan.plain_size, &sink->gzip);
    if (status == VXS_OK && plan.is_gzip && plan.is_scattered)
        status = vxs_file_open_scratch(&sink->scratch, sink->path, false);
    if (status != VXS_OK) {
        vxs_sink_close(sink);
        *out = NULL;
    }
    return status;
}

static vxs_status flush(vxs_sink *sink)
{
    const size_t size = sink->buffered;
    sink->buffered = 0;
    return vxs_atomic_file_write_at(&sink->atomic, sink->buffer_offset, sink->buffer, size);
}

static vxs_status write_plain(vxs_sink *sink, uint64_t offset, const void *bytes, size_t size)
{
    const bool is_small = size < SMALL_WRITE;
    const bool fits =
        offset == sink->buffer_offset + sink->buffered && size <= BUFFER_SIZE - sink->buffered;
    const vxs_status status = is_small && fits ? VXS_OK : flush(sink);
    if (status != VXS_OK || size == 0)
        return status;
    if (!is_small)
        return vxs_atomic_file_write_at(&sink->atomic, offset, bytes, size);
    sink->buffer_offset = offset - sink->buffered;
    memcpy(sink->buffer + sink->buffered, bytes, size);
    sink->buffered += size;
    return VXS_OK;
}

vxs_status vxs_sink_write(vxs_sink *sink, uint64_t offset, const void *bytes, size_t size)
{
    if (!sink->plan.is_gzip || offset < sink->plan.plain_size)
        return write_plain(sink, offset, bytes, size);
    if (sink->plan.is_scattered)
        return vxs_file_write_at(&sink->scratch, offset, bytes, size);
    return vxs_gzip_writer_add(sink->gzip, bytes, size);
}

static vxs_status end_gzip(vxs_sink *sink)
{
    for (uint64_t at = sink->plan.plain_size; sink->plan.is_scattered && at < sink->plan.size;
         at += BUFFER_SIZE) {
        size_t got;
        VXS_TRY(vxs_file_read_at(&sink->scratch, at, sink->buffer, BUFFER_SIZE, &got));
        VXS_TRY(vxs_gzip_writer_add(sink->gzip, sink->buffer, got));
    }
    return vxs_gzip_writer_finish(sink->gzip);
}

vxs_status vxs_sink_seal(vxs_sink *sink, const char **temporary)
{
    if (sink->atomic.file.is_open) {
        VXS_TRY(flush(sink));
        if (sink->plan.is_gzip)
            VXS_TRY(end_gzip(sink));
        VXS_TRY(vxs_atomic_file_seal(&sink->atomic));
    }
    *temporary = sink->atomic.temporary.data;
    return VXS_OK;
}

vxs_status vxs_sink_commit(vxs_sink *sink)
{
    VXS_TRY(vxs_sink_seal(sink, &(const char *){NULL}));
    return vxs_atomic_file_commit(&sink->atomic);
}

void vxs_sink_close(vxs_sink *sink)
{
    if (!sink)
        return;
    vxs_gzip_writer_close(sink->gzip);
    vxs_file_close(&sink->scratch);
    vxs_atomic_file_discard(&sink->atomic);
    free(sink);
}
