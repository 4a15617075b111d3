// Copies boxes of floats between host memory and a volume's device memory.
#pragma once

#include "device/memory.h"
#include "support/checked.h"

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

// Whether the driver can copy straight from or to the floats, as vxs_floats_rows().
bool vxs_floats_are_direct(const vxs_layout *layout, const vxs_region *region, vxs_floats floats);
vxs_host_rows vxs_floats_rows(vxs_floats floats);

// An image is copied in whole texels.
vxs_region vxs_widen_region(const vxs_layout *layout, vxs_region region);

// Other floats are staged: the widened region lies dense in the stored type. The caller sets
// `first`. Converting leaves the values between and around the region's voxels alone.
vxs_host_rows vxs_staging_rows(const vxs_layout *layout, const vxs_region *region);
void vxs_staging_clear_padding(const vxs_layout *layout, const vxs_region *region,
                               vxs_host_rows staging);
void vxs_staging_convert(const vxs_layout *layout, const vxs_region *region, vxs_floats floats,
                         vxs_host_rows staging, vxs_direction direction);

static inline vxs_region vxs_whole_region(const vxs_layout *layout)
{
    return (vxs_region){{0}, {layout->size[0], layout->size[1], layout->size[2]}};
}

// Of one copy, without padding.
static inline uint64_t vxs_value_bytes(const vxs_layout *layout)
{
    return vxs_product(layout->size) * layout->channels * vxs_type_bytes(layout->type);
}

static inline float *vxs_floats_at(vxs_floats floats, size_t x, size_t y, size_t z)
{
    return floats.first + (ptrdiff_t)x * floats.stride[0] + (ptrdiff_t)y * floats.stride[1] +
           (ptrdiff_t)z * floats.stride[2];
}
