// A pulse of sound passes through a slow ball, which focuses it, and leaves through absorbing
// edges. The differences are of 8th order in space and 2nd order in time.
//
//     voxslab run examples/wave.cl --size 192 --steps 270 --out p=wave.png \
//         --axis z --colours signed --window -0.0012,0.0012

// The six neighbours at distance r.
#define RING(a, r) (a(-r,0,0) + a(r,0,0) + a(0,-r,0) + a(0,r,0) + a(0,0,-r) + a(0,0,r))
#define LAPLACE(a) (-205.0f / 24 * a + 8.0f / 5 * RING(a, 1) - 1.0f / 5 * RING(a, 2) + \
                    8.0f / 315 * RING(a, 3) - 1.0f / 560 * RING(a, 4))

// Ricker's wavelet, which peaks after 1.5 periods.
float ricker(float periods)
{
    const float phase = M_PI_F * (periods - 1.5f);
    return (1.0f - 2.0f * phase * phase) * exp(-phase * phase);
}

// Speeds are in voxels a step, and stable up to 0.45. Friction sets in gradually over the outer
// `sponge` voxels, since a sudden change would itself reflect.
stencil init(out float speed, out float friction, float outside = 0.4f, float inside = 0.28f,
             float sponge = 20.0f)
{
    const float from_centre = length(convert_float3(vxs_pos - vxs_size / 2));
    speed = from_centre < 0.14f * vxs_size.x ? inside : outside;

    const int3 to_edge = min(vxs_pos, vxs_size - 1 - vxs_pos);
    const float3 depth = fmax(1.0f - convert_float3(to_edge) / sponge, 0.0f);
    friction = 2.5f / sponge * dot(depth, depth);
}

// `period` is in steps. Scalar types throughout let a CPU vectorise this.
stencil wave(inout float p, inout float previous, in float speed, in float friction,
             float period = 25.0f)
{
    float force = LAPLACE(p);
    if (vxs_pos.x == vxs_size.x / 4 && vxs_pos.y == vxs_size.y / 2 && vxs_pos.z == vxs_size.z / 2)
        force += ricker(vxs_step / period);

    const float next = (2.0f * p - (1.0f - friction) * previous + speed * speed * force) /
                       (1.0f + friction);
    previous = p;
    p = next;
}
