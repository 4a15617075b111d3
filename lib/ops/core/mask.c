#include "ops/core/mask.h"

// The kernel is told whether the type is real, because -0.0 is a zero with a bit set.
vxs_status vxs_mask_pack(vxs_op *op, const vxs_block *block, uint32_t nx, uint32_t rows,
                         bool inverts, cl_mem bits)
{
    const vxs_type_info *type = vxs_type_find(block->type);
    return vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_mask, "pack_mask", .items = {rows * vxs_mask_words(nx)},
                             .arguments = {VXS_BUFFER(block->memory), VXS_BUFFER(bits),
                                           VXS_UINT4(nx, rows, block->pitch, inverts),
                                           VXS_UINT(type->bytes), VXS_UINT(type->kind == 'f')}});
}

vxs_status vxs_mask_unpack(vxs_op *op, cl_mem bits, uint32_t nx, uint32_t rows, bool inverts,
                           const vxs_block *block)
{
    return vxs_op_start(
        op, &(vxs_op_launch){vxs_cl_mask, "unpack_mask", .items = {rows * vxs_mask_words(nx)},
                             .arguments = {VXS_BUFFER(bits), VXS_BUFFER(block->memory),
                                           VXS_UINT4(nx, rows, block->pitch, inverts)}});
}
