kernel void scale(global const short *from, global float *u, float factor = 2.0f)
{
    if (any(vxs_pos >= vxs_size))
        return;
    const size_t i = vxs_pos.x + vxs_size.x * (vxs_pos.y + (size_t)vxs_size.y * vxs_pos.z);
    u[i] = u[i] * factor + from[i] + vxs_step;
}
