// Uses all that version 2 added. The arithmetic is exact, so every device gives the same bits.
stencil init(out float f[5], out uint count, out float3 colour)
{
    for (int i = 0; i < 5; i++)
        f[i] = i + vxs_pos.x;
    count = 4000000000u + vxs_pos.z;
    colour = (float3)(vxs_pos.x, 10 * vxs_pos.y, 100 * vxs_pos.z);
}

stencil mix(inout double u, inout float f[5], inout uint count, inout float3 colour, double rate,
            constant double *d, constant int *i, constant uint *j, constant long *k,
            constant ulong *l, int last, max double peak, max int reached)
{
    u = 0.25 * (u(-1,0,0) + u(1,0,0) + u(0,1,0) + u(0,0,-1)) + rate * f[4] + d[1] * vxs_random(0);
    for (int c = 0; c < 5; c++)
        f[c] = 0.5f * f[(c + 1) % 5](1,0,0) + i[c % 2];
    count = count(0,0,1) + j[0] % 7 + (uint)(k[0] % 11 + l[0] % 13);
    colour += 1.0f;
    peak = u;
    reached = vxs_step + 1 >= last;
}

once tally(double peak, inout double total)
{
    total += peak;
}

output stencil twice(in double u, out double shown)
{
    shown = 2 * u;
}
