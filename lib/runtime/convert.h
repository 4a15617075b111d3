// Converts between float and the stored types on the host, exactly as cl/types.cl does.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Strides count values of their own side's type.
void vxs_encode(uint32_t type, const float *from, ptrdiff_t from_stride, void *to,
                ptrdiff_t to_stride, size_t count);
void vxs_decode(uint32_t type, const void *from, ptrdiff_t from_stride, float *to,
                ptrdiff_t to_stride, size_t count);

// What would come back from a volume of that type.
float vxs_round_to(uint32_t type, float value);
