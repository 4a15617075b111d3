// Memory on the first device for a global operation: one in which any voxel may depend on any
// other, so that no halo lets it run on chunks.
//
// Such an operation states its need with vxs_op_fit(), and learns how many slices or rows it can
// hold at once. It takes its blocks and buffers once, and moves its operands through the blocks.
// All that it takes lasts until its `run` returns.
#pragma once

#include "ops/core/operation.h"

// Memory that grows in step with the slices, or rows, that are held at once.
typedef struct vxs_op_need {
    uint32_t count, least; // How many there are, and the fewest that the operation can work with.
    uint32_t most;         // A limit of its own, such as for 32-bit indices; 0 for none.
    uint64_t each;         // Bytes for each, in all blocks and buffers together,
    uint64_t largest_each; // and in the largest one.
    uint64_t fixed, largest_fixed; // The same for the bytes that do not grow.
    uint64_t anchored;             // The vxs_block_anchored_bytes() of its blocks.
} vxs_op_need;

// Adds a block in `type` that has `rows` of the operand's rows for each.
void vxs_op_need_block(vxs_op_need *need, const vxs_operand *operand, uint32_t type, uint32_t rows);

// Gives `count` if all fit. Refuses, with the need and the limit, if not even `least` do.
vxs_status vxs_op_fit(vxs_op *op, const vxs_op_need *need, uint32_t *at_once);

// A buffer with any values. It comes from the pool of scratch volumes, which has 16 places.
vxs_status vxs_op_buffer(vxs_op *op, uint64_t bytes, cl_mem *out);

// Between a buffer and the host. Both wait for the copy.
vxs_status vxs_buffer_read(vxs_op *op, cl_mem memory, uint64_t offset, uint64_t bytes, void *to);
vxs_status vxs_buffer_write(vxs_op *op, cl_mem memory, uint64_t offset, uint64_t bytes,
                            const void *from);

// An operand for what passes between two sweeps that do not hold everything at once. It is a
// scratch file if the input is one, and else host memory. There may be four.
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

// What a block for all of the operand saves by being memory that cannot leave the device anyway.
uint64_t vxs_block_anchored_bytes(const vxs_operand *operand, uint32_t type);

// A block for regions up to that size, in `type`. Where that is all of a volume which lies whole in
// a buffer of that type, the block is the volume's own memory, and loads and stores copy nothing.
// So kernels must not write the block of an input, and the blocks of an operation that runs in
// place may be one buffer. Open blocks before taking buffers, which may push volumes to the host.
vxs_status vxs_block_open(vxs_op *op, const vxs_operand *operand, const uint32_t most[3],
                          uint32_t type, vxs_block *block);
vxs_status vxs_block_load(vxs_op *op, vxs_block *block, const vxs_region *region);
vxs_status vxs_block_store(vxs_op *op, vxs_block *block, const vxs_region *region);

// Frees what the operation has taken, and makes a result undefined that a failure has left half
// written. vxs_op_execute() calls it with the status of `run`.
void vxs_op_close_workspace(vxs_op *op, vxs_status status);
