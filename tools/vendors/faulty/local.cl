// Takes a mebibyte of local memory.
kernel void too_large(global float *u)
{
    local float shared[1 << 18];
    shared[vxs_pos.x] = u[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    u[0] = shared[vxs_pos.y];
}
