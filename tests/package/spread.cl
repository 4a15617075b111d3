stencil spread(inout float u)
{
    u = 0.5f * u(-1,0,0) + 0.25f * u(0,0,1) + 0.125f * u;
}
