// Copies boxes of floats between host memory and a volume's device memory.
#pragma once

#include "device/memory.h"

// A region as floats on the host. Strides are in floats.
typedef struct vxs_floats {
    float *first;
    ptrdiff_t channel_stride, stride[3];
} vxs_floats;

// Knows nothing of the host copy. Returns when the copy is done.
vxs_status vxs_transfer(vxs_volume *vol, const vxs_region *region, vxs_floats floats,
                        vxs_direction direction);

// Sets every value of `to` to that of `from`, rounded to a stored type. A NULL `from.first`
// stands for zeros. The two may be the same.
void vxs_floats_assign(vxs_floats to, vxs_floats from, const uint32_t size[3], uint32_t channels,
                       uint32_t type);

static inline float *vxs_floats_at(vxs_floats floats, size_t x, size_t y, size_t z)
{
    return floats.first + (ptrdiff_t)x * floats.stride[0] + (ptrdiff_t)y * floats.stride[1] +
           (ptrdiff_t)z * floats.stride[2];
}
