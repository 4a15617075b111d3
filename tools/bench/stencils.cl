// What voxslab runs in `voxslab bench`, written as a user would write it.

stencil heat(inout float u, float rate = 0.1f)
{
    u += rate * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6.0f * u);
}

stencil heat_rgba(inout float4 u, float rate = 0.1f)
{
    u += rate * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6.0f * u);
}
