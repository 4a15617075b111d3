// A seismic shot over a dipping layer of faster rock, recorded by a line of receivers. z is depth.
// The differences are of 8th order in space and 2nd order in time.
//
//     voxslab run examples/seismic.cl --size 240x80x120 --steps 640 \
//         --source p=examples/seismic/shot.npy:examples/seismic/wavelet.npy \
//         --probe p=examples/seismic/receivers.npy:gather.npy
//     voxslab view gather.npy gather.png --colours signed --window -0.004,0.004

// The pressure is zero at the free surface, half a voxel above the first slice.
#pragma voxslab boundary p=constant,constant,odd/constant

constant float weights[] = {-205.0f / 24, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};

// Speeds are in voxels a step, and stable up to 0.45. A sponge absorbs at the five other faces. Its
// friction sets in gradually, since a sudden change would itself reflect.
stencil init(out float speed, out float friction, float upper = 0.3f, float lower = 0.44f,
             float depth = 40.0f, float dip = 0.12f, float sponge = 20.0f)
{
    // A voxel that the interface cuts gets a blend, since stair steps would scatter the wave.
    speed = mix(upper, lower, clamp(vxs_pos.z - depth - dip * vxs_pos.x, 0.0f, 1.0f));

    int3 to_edge = vxs_size - 1 - vxs_pos;
    to_edge.xy = min(to_edge.xy, vxs_pos.xy);
    const float3 inside = fmax(1.0f - convert_float3(to_edge) / sponge, 0.0f);
    friction = 2.0f / sponge * dot(inside, inside);
}

reach(4) stencil wave(inout float p, inout float previous, in float speed, in float friction)
{
    float laplace = weights[0] * p;
    for (int r = 1; r <= 4; r++)
        laplace += weights[r] * (p(-r,0,0) + p(r,0,0) + p(0,-r,0) + p(0,r,0) + p(0,0,-r) + p(0,0,r));

    const float next = (2.0f * p - (1.0f - friction) * previous + speed * speed * laplace) /
                       (1.0f + friction);
    previous = p;
    p = next;
}
