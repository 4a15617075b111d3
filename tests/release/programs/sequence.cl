// Channels, scalars of each kind, a table, repeats, and reads at computed places.
stencil init(out float2 pair)
{
    pair = (float2)(vxs_pos.x - vxs_pos.y, vxs_size.z - vxs_pos.z);
}

reach(0, 1, 0) repeat(2) stencil blur(inout float u, constant float *weights, uint offset = 3)
{
    float sum = offset + vxs_step;
    for (int i = -1; i <= 1; i++)
        sum += weights[i + 1] * u(0, i, 0);
    u = sum;
}

stencil gather(in float u, inout float2 pair, int shift, float2 gain = (float2)(0.5f, 0.25f))
{
    pair = gain * pair(1,0,0).yx + vxs_at(u, vxs_pos.zyx + shift);
}
