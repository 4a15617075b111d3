// Masks with one bit for each voxel. Voxel x of a row is bit x % 32 of its word x / 32, and a row's
// spare bits are 0.
#pragma once

#include "ops/core/launch.h"

static inline uint32_t vxs_mask_words(uint32_t nx)
{
    return (nx + 31) / 32;
}

// Sets the bits of the voxels that are not zero, or with `inverts` of those that are, for the first
// `rows` rows of a block of one channel. One program serves every type.
vxs_status vxs_mask_pack(vxs_op *op, const vxs_block *block, uint32_t nx, uint32_t rows,
                         bool inverts, cl_mem bits);

// The reverse, into a block of uint8 or bool.
vxs_status vxs_mask_unpack(vxs_op *op, cl_mem bits, uint32_t nx, uint32_t rows, bool inverts,
                           const vxs_block *block);
