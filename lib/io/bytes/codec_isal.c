#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "io/bytes/codec.h"

struct vxs_inflater {
    struct inflate_state state;
};

struct vxs_deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
};

vxs_inflater *vxs_inflater_create(void)
{
    vxs_inflater *inflater = calloc(1, sizeof *inflater);
    if (inflater)
        vxs_inflater_reset(inflater);
    return inflater;
}

void vxs_inflater_destroy(vxs_inflater *inflater)
{
    free(inflater);
}

void vxs_inflater_reset(vxs_inflater *inflater)
{
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = ISAL_GZIP;
}

vxs_status vxs_inflate(vxs_inflater *inflater, const char *path, vxs_flow *flow, bool *has_ended)
{
    struct inflate_state *state = &inflater->state;
    state->next_in = flow->in;
    state->avail_in = (uint32_t)flow->in_size;
    state->next_out = flow->out;
    state->avail_out = (uint32_t)flow->out_size;
    const int result = isal_inflate(state);
    *flow = (vxs_flow){state->next_in, state->next_out, state->avail_in, state->avail_out};
    *has_ended = result == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH;
    if (result == ISAL_DECOMP_OK)
        return VXS_OK;
    return vxs_fail_in(VXS_ERR_IO, path, "the gzip data is damaged: %s",
                       result == ISAL_INCORRECT_CHECKSUM ? "incorrect data check" : "invalid code");
}

vxs_deflater *vxs_deflater_create(void)
{
    return calloc(1, sizeof(vxs_deflater));
}

void vxs_deflater_destroy(vxs_deflater *deflater)
{
    free(deflater);
}

bool vxs_deflate(vxs_deflater *deflater, vxs_flow *flow, bool is_last)
{
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->flush = is_last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = is_last;
    stream->next_in = flow->in;
    stream->avail_in = (uint32_t)flow->in_size;
    stream->next_out = flow->out;
    stream->avail_out = (uint32_t)flow->out_size;
    const int result = isal_deflate_stateless(stream);
    *flow = (vxs_flow){stream->next_in, stream->next_out, stream->avail_in, stream->avail_out};
    return result == COMP_OK;
}

uint32_t vxs_crc32(const unsigned char *bytes, size_t size)
{
    return crc32_gzip_refl(0, bytes, size);
}
