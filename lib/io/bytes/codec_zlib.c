#include <stdlib.h>
#include <zlib.h>

#include "io/bytes/codec.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS, BARE_WINDOW = -MAX_WBITS, MEMORY_LEVEL = 8 };

struct vxs_inflater {
    z_stream stream;
};

struct vxs_deflater {
    z_stream stream;
};

static int run(int (*step)(z_streamp, int), z_stream *stream, vxs_flow *flow, int flush)
{
    stream->next_in = flow->in;
    stream->avail_in = (uInt)flow->in_size;
    stream->next_out = flow->out;
    stream->avail_out = (uInt)flow->out_size;
    const int result = step(stream, flush);
    *flow = (vxs_flow){stream->next_in, stream->next_out, stream->avail_in, stream->avail_out};
    return result;
}

vxs_inflater *vxs_inflater_create(void)
{
    vxs_inflater *inflater = calloc(1, sizeof *inflater);
    if (inflater && inflateInit2(&inflater->stream, GZIP_WINDOW) == Z_OK)
        return inflater;
    free(inflater);
    return NULL;
}

void vxs_inflater_destroy(vxs_inflater *inflater)
{
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}

void vxs_inflater_reset(vxs_inflater *inflater)
{
    inflateReset(&inflater->stream);
}

vxs_status vxs_inflate(vxs_inflater *inflater, const char *path, vxs_flow *flow, bool *has_ended)
{
    const int result = run(inflate, &inflater->stream, flow, Z_NO_FLUSH);
    *has_ended = result == Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return VXS_OK;
    if (result == Z_MEM_ERROR)
        return vxs_io_no_memory(path);
    return vxs_fail_in(VXS_ERR_IO, path, "the gzip data is damaged: %s",
                       inflater->stream.msg ? inflater->stream.msg : "unknown cause");
}

// Uses run-length matching only: measured voxels hardly repeat, apart from a background of zeros.
vxs_deflater *vxs_deflater_create(void)
{
    vxs_deflater *deflater = calloc(1, sizeof *deflater);
    if (deflater && deflateInit2(&deflater->stream, Z_BEST_SPEED, Z_DEFLATED, BARE_WINDOW,
                                 MEMORY_LEVEL, Z_RLE) == Z_OK)
        return deflater;
    free(deflater);
    return NULL;
}

void vxs_deflater_destroy(vxs_deflater *deflater)
{
    if (deflater)
        deflateEnd(&deflater->stream);
    free(deflater);
}

bool vxs_deflate(vxs_deflater *deflater, vxs_flow *flow, bool is_last)
{
    deflateReset(&deflater->stream);
    const int result = run(deflate, &deflater->stream, flow, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    return result == (is_last ? Z_STREAM_END : Z_OK) && flow->out_size > 0;
}

uint32_t vxs_crc32(const unsigned char *bytes, size_t size)
{
    return (uint32_t)crc32(0, bytes, (uInt)size);
}
