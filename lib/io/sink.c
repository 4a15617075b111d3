#include "sink.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "disk.h"

enum { BUFFER_SIZE = 128 << 10, GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };

struct vxs_sink {
    vxs_sink_plan plan;
    vxs_draft draft;
    int scratch; // Collects scattered content, which can only be deflated in order.
    z_stream stream;
    uint64_t packed_offset;
    unsigned char packed[BUFFER_SIZE], collected[BUFFER_SIZE];
    char path[];
};

static vxs_status begin_gzip(vxs_sink *sink)
{
    // Measured voxels hardly repeat, apart from a background of zeros, so runs are enough.
    if (deflateInit2(&sink->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_RLE))
        return vxs_io_no_memory(sink->path);
    return sink->plan.is_scattered ? vxs_disk_open_scratch(sink->path, &sink->scratch) : VXS_OK;
}

vxs_status vxs_sink_open(const char *path, vxs_sink_plan plan, vxs_sink **out)
{
    const size_t path_size = strlen(path) + 1;
    vxs_sink *sink = *out = calloc(1, sizeof *sink + path_size);
    if (!sink)
        return vxs_io_no_memory(path);
    memcpy(sink->path, path, path_size);
    sink->packed_offset = plan.plain_size;
    sink->plan = plan;
    sink->scratch = -1;
    vxs_status status = vxs_draft_open(&sink->draft, sink->path, plan.is_gzip ? 1 : plan.size);
    if (status == VXS_OK && plan.is_gzip)
        status = begin_gzip(sink);
    if (status != VXS_OK) {
        vxs_sink_close(sink);
        *out = NULL;
    }
    return status;
}

static vxs_status pack(vxs_sink *sink, const unsigned char *bytes, size_t size, int flush)
{
    z_stream *stream = &sink->stream;
    stream->next_in = bytes;
    stream->avail_in = (uInt)size;
    vxs_status status;
    do {
        stream->next_out = sink->packed;
        stream->avail_out = BUFFER_SIZE;
        deflate(stream, flush); // Cannot fail on a stream that has begun.
        const size_t made = BUFFER_SIZE - stream->avail_out;
        status =
            vxs_disk_write(sink->path, sink->draft.fd, sink->packed_offset, sink->packed, made);
        sink->packed_offset += made;
    } while (status == VXS_OK && stream->avail_out == 0);
    return status;
}

vxs_status vxs_sink_write(vxs_sink *sink, uint64_t offset, const void *bytes, size_t size)
{
    if (!sink->plan.is_gzip || offset < sink->plan.plain_size)
        return vxs_disk_write(sink->path, sink->draft.fd, offset, bytes, size);
    if (sink->plan.is_scattered)
        return vxs_disk_write(sink->path, sink->scratch, offset, bytes, size);
    vxs_status status = VXS_OK;
    for (size_t at = 0; status == VXS_OK && at < size; at += BUFFER_SIZE)
        status = pack(sink, (const unsigned char *)bytes + at, vxs_io_min(size - at, BUFFER_SIZE),
                      Z_NO_FLUSH);
    return status;
}

static vxs_status end_gzip(vxs_sink *sink)
{
    for (uint64_t at = sink->plan.plain_size; sink->plan.is_scattered && at < sink->plan.size;
         at += BUFFER_SIZE) {
        size_t got;
        vxs_status status =
            vxs_disk_read(sink->path, sink->scratch, at, sink->collected, BUFFER_SIZE, &got);
        if (status == VXS_OK)
            status = pack(sink, sink->collected, got, Z_NO_FLUSH);
        if (status != VXS_OK)
            return status;
    }
    return pack(sink, NULL, 0, Z_FINISH);
}

vxs_status vxs_sink_commit(vxs_sink *sink)
{
    const vxs_status status = sink->plan.is_gzip ? end_gzip(sink) : VXS_OK;
    return status == VXS_OK ? vxs_draft_commit(&sink->draft) : status;
}

void vxs_sink_close(vxs_sink *sink)
{
    if (!sink)
        return;
    deflateEnd(&sink->stream); // Harmless on a stream that never began.
    vxs_disk_close(&sink->scratch);
    vxs_draft_discard(&sink->draft);
    free(sink);
}
