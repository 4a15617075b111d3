// A `once` function: one work-item, which stores the scalars that the body has set.

kernel void vxs_main(VXS_PARAMS)
{
    vxs_cell_state cell;
    vxs_cell_begin(&cell, VXS_ARGS);
    if (vxs_end_slice(VXS_ARGS) == 0)
        return;
    cell.x = cell.y = cell.z = 0;
    VXS_CALL_BODY(&cell);
#pragma vxs each result
    *(global VXS_SCALAR_$ *)(vxs_scalars + vxs_value_$) = cell.scalar_$;
#pragma vxs end
}
