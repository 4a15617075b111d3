// A hot ball cools in a cold box.
//
//     voxslab run examples/heat.cl --size 128 --steps 500 --out u=heat.png

// Runs once, before the first step.
stencil init(out float u)
{
    const float3 from_centre = convert_float3(vxs_pos) - 0.5f * convert_float3(vxs_size - 1);
    u = length(from_centre) < 0.25f * vxs_size.x ? 100.0f : 0.0f;
}

// Stable for rates up to 1/6.
stencil heat(inout float u, float rate = 0.1f)
{
    u += rate * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6.0f * u);
}
