// Gray-Scott reaction and diffusion: a chemical v feeds on u, and grows like coral from a seed.
//
//     voxslab run examples/gray_scott.cl --size 96 --steps 4000 --out v=gray_scott.png \
//         --picture raycast --zoom 1.5

#define LAPLACE(a) (a(-1,0,0) + a(1,0,0) + a(0,-1,0) + a(0,1,0) + a(0,0,-1) + a(0,0,1) - 6.0f * a)

// The seed is a lumpy ball, since a round one would stay symmetric.
stencil init(out float u, out float v)
{
    const float3 p = convert_float3(vxs_pos) - 0.5f * convert_float3(vxs_size - 1);
    const float lumps = sin(0.5f * p.x + 1.0f) + sin(0.4f * p.y + 2.0f) + sin(0.3f * p.z);
    const bool seed = length(p) < 8.0f + lumps;
    u = seed ? 0.5f : 1.0f;
    v = seed ? 0.25f : 0.0f;
}

// `feed` and `kill` choose the pattern. Stable for diffusion rates up to about 0.14.
stencil react(inout float u, inout float v, float feed = 0.046f, float kill = 0.065f,
              float diffusion = 0.14f)
{
    const float eaten = u * v * v;
    u += diffusion * LAPLACE(u) - eaten + feed * (1.0f - u);
    v += 0.5f * diffusion * LAPLACE(v) + eaten - (feed + kill) * v;
}
