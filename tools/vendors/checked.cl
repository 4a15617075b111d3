// For a checked run, which tests the reach of its reads and the bounds of its table.
reach(1) stencil weigh(inout float u, constant float *weights, int across = 1)
{
    u = weights[across] * u(across, 0, 0);
}
