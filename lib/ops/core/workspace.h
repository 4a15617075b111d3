// Memory on the first device for a global operation. In such an operation any voxel may depend on
// any other, so it cannot run on chunks with halos.
//
// The operation passes its memory need to vxs_op_fit(), and learns how many slices or rows it can
// hold at once. It then allocates its blocks and buffers once, and moves its operands through the
// blocks. Everything is freed when its `run` returns.
#pragma once

#include "ops/core/operation.h"

// A memory need that grows linearly with the number of units (slices or rows) held at once.
typedef struct vxs_op_need {
    uint32_t count, least; // The number of units, and the fewest that it can work with at once.
    uint32_t most;         // The most at once, for example for 32-bit indices; 0 for no limit.
    uint64_t each;         // Bytes per unit, in all blocks and buffers together.
    uint64_t largest_each; // Bytes per unit in the largest block or buffer.
    uint64_t fixed, largest_fixed; // The same two for the bytes that do not depend on the units.
    uint64_t anchored;             // The sum of vxs_block_anchored_bytes() over its blocks.
} vxs_op_need;

// Adds to `need` a block of `type` that holds `rows` of the operand's rows per unit.
void vxs_op_need_block(vxs_op_need *need, const vxs_operand *operand, uint32_t type, uint32_t rows);

// Sets `*at_once` to the number of units to hold at once, which is `count` if all fit. Fails if not
// even `least` units fit.
vxs_status vxs_op_fit(vxs_op *op, const vxs_op_need *need, uint32_t *at_once);

// Returns a buffer with undefined contents. It takes one of the 16 entries of the scratch pool.
vxs_status vxs_op_buffer(vxs_op *op, uint64_t bytes, cl_mem *out);

// Copy between a buffer and the host, and wait for the copy.
vxs_status vxs_buffer_read(vxs_op *op, cl_mem memory, uint64_t offset, uint64_t bytes, void *to);
vxs_status vxs_buffer_write(vxs_op *op, cl_mem memory, uint64_t offset, uint64_t bytes,
                            const void *from);

// Creates an operand for the data between two sweeps, when the device cannot hold it all. It is a
// scratch file if the input is one, and otherwise host memory. An operation may have four.
vxs_status vxs_op_temporary(vxs_op *op, const uint32_t size[3], uint32_t channels, uint32_t type,
                            vxs_operand *out);

// A region of an operand in a buffer. Voxel (x, y, z) of a region with ny rows is at
// x + pitch * (y + ny * z), with its channels interleaved.
typedef struct vxs_block {
    cl_mem memory;
    uint32_t pitch, type;
    const vxs_operand *operand;
    vxs_volume *volume; // If the block is all of the operand: its own volume, or a copy.
} vxs_block;

// What a row of nx voxels takes in a block, at most.
uint64_t vxs_block_row_bytes(uint32_t nx, uint32_t channels, uint32_t type);

// The bytes that a block of the whole operand need not allocate, because it can use the operand's
// own buffer and that cannot be evicted anyway.
uint64_t vxs_block_anchored_bytes(const vxs_operand *operand, uint32_t type);

// Opens a block of `type` for regions of up to the size `most`.
//
// If that covers a whole volume that is stored in a buffer of that type, the block is the volume's
// own memory, and loads and stores copy nothing. So kernels must not write an input's block, and in
// an in-place operation two blocks may be the same buffer. Open blocks before taking buffers, which
// may evict volumes to the host.
vxs_status vxs_block_open(vxs_op *op, const vxs_operand *operand, const uint32_t most[3],
                          uint32_t type, vxs_block *block);
vxs_status vxs_block_load(vxs_op *op, vxs_block *block, const vxs_region *region);
vxs_status vxs_block_store(vxs_op *op, vxs_block *block, const vxs_region *region);

// Frees the operation's workspace. If a failure has left the result half written, marks that as
// undefined. vxs_op_execute() calls it with the status of `run`.
void vxs_op_close_workspace(vxs_op *op, vxs_status status);
