// Voxels in host memory, in any stored type and with any strides.
#pragma once

#include <stdbool.h>

#include "support/error.h"

enum {
    VXS_MAX_CHANNELS = 4,
    VXS_MAX_ARRAY_CHANNELS = 64, // The limit for an array volume, and so for a file.
};

// It holds no size or channel count. Each function takes those as arguments.
typedef struct vxs_array {
    char *first;
    uint32_t type;
    ptrdiff_t channel_stride, stride[3]; // In bytes.
} vxs_array;

// Channels are fastest, then x, y and z.
vxs_array vxs_array_dense(void *first, uint32_t type, const uint32_t size[3], uint32_t channels);

// Checks that the caller's array holds `size` voxels. `is_filled` says that it will be written, so
// it must be writable and have no stride of 0.
vxs_status vxs_array_resolve(const vxs_array_desc *desc, const uint32_t size[3], uint32_t channels,
                             bool is_filled, vxs_array *out);

// The part of the array that starts at voxel (x, y, z).
static inline vxs_array vxs_array_at(vxs_array array, size_t x, size_t y, size_t z)
{
    array.first += (ptrdiff_t)x * array.stride[0] + (ptrdiff_t)y * array.stride[1] +
                   (ptrdiff_t)z * array.stride[2];
    return array;
}

// Whether each row's values follow one another without a gap.
bool vxs_array_has_dense_rows(vxs_array array, uint32_t channels);

// These convert as support/convert.h describes. The second rounds through the type `via`.
void vxs_array_copy(vxs_array to, vxs_array from, const uint32_t size[3], uint32_t channels);
void vxs_array_copy_via(vxs_array to, vxs_array from, const uint32_t size[3], uint32_t channels,
                        uint32_t via);

void vxs_array_clear(vxs_array array, const uint32_t size[3], uint32_t channels);
