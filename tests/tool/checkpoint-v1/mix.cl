// Only arithmetic that OpenCL defines exactly, so that every device gives the same bits.
#include "weights.cl"

stencil init(out float k, out float2 h)
{
    k = 1 + (vxs_pos.x + 2 * vxs_pos.z) % 4;
    h = (float2)(vxs_pos.y, -1);
}

stencil mix(inout float u, inout float2 h, in float k, constant float *w, int2 by, float rate)
{
    h = 0.5f * h(0,1,0) + (float2)(u, by.y);
    u = WEIGHED(u) + rate * k * h.x + ((int)(vxs_step % 7) + by.x);
}
