// Deflate by ISA-L (codec_isal.c), which is several times faster, or else by zlib (codec_zlib.c).
#pragma once

#include "io/bytes/messages.h"

// The input and output buffers of a codec. Each call advances the pointers past the bytes that it
// has consumed or produced. The sizes are below 2^31.
typedef struct vxs_flow {
    unsigned char *in, *out;
    size_t in_size, out_size;
} vxs_flow;

typedef struct vxs_inflater vxs_inflater;
vxs_inflater *vxs_inflater_create(void); // NULL without memory.
void vxs_inflater_destroy(vxs_inflater *inflater);
void vxs_inflater_reset(vxs_inflater *inflater);

// Inflates one gzip member until the input or the output runs out. `*has_ended` says that the
// member is complete and its checksum is correct.
vxs_status vxs_inflate(vxs_inflater *inflater, const char *path, vxs_flow *flow, bool *has_ended);

typedef struct vxs_deflater vxs_deflater;
vxs_deflater *vxs_deflater_create(void); // NULL without memory.
void vxs_deflater_destroy(vxs_deflater *deflater);

// Deflates all the input. The output ends on a byte boundary and refers to no earlier data, so the
// outputs of several calls can be joined into one stream. Fails only if the output is too short.
bool vxs_deflate(vxs_deflater *deflater, vxs_flow *flow, bool is_last);

// gzip's checksum.
uint32_t vxs_crc32(const unsigned char *bytes, size_t size);
