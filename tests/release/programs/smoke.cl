// Hot smoke rises in a closed box: semi-Lagrangian advection, then a pressure solve that keeps the
// air incompressible.
//
//     voxslab run examples/smoke.cl --size 80x80x120 --steps 180 --out smoke=smoke.png \
//         --picture raycast --colours ember --window 0,0.5 --opacity 0,0.6
//
// Each component of the velocity, in voxels a step, lies on the voxel's lower face. z is up.

// The flow through a voxel's three upper faces. None passes through a wall.
#define UPPER(v) select((float3)(v(1,0,0).x, v(0,1,0).y, v(0,0,1).z), 0.0f, vxs_pos == vxs_size - 1)

// Fetches what the flow brings here. The way back is kept under two voxels along each axis, so the
// promised reach holds, and the volume can be split among devices.
reach(2) stencil advect(inout float3 velocity, inout float smoke, float buoyancy = 0.08f)
{
    const float3 back = clamp(-0.5f * (velocity + UPPER(velocity)), -1.99f, 1.99f);
    velocity = vxs_sample(velocity, vxs_pos, back);
    smoke = vxs_sample(smoke, vxs_pos, back);

    // The vent in the floor circles, which makes the plume curl.
    if (vxs_pos.z < 3) {
        const float turn = 0.12f * vxs_step;
        const float2 vent = 0.5f + 0.12f * (float2)(cos(turn), sin(turn));
        if (distance(convert_float2(vxs_pos.xy) / convert_float2(vxs_size.xy), vent) < 0.13f)
            smoke = 1.0f;
    }

    velocity.z += buoyancy * smoke;
    velocity = select(velocity, 0.0f, vxs_pos == 0);
}

stencil measure(in float3 velocity, out float divergence)
{
    const float3 outflow = UPPER(velocity) - velocity;
    divergence = outflow.x + outflow.y + outflow.z;
}

// Jacobi's iteration, from the last step's pressure. With the voxel's own value in the average,
// a chequered error dies out too. The default boundary, reflect, is that of a wall.
repeat(40) stencil solve(inout float pressure, in float divergence)
{
    pressure = (pressure + pressure(-1,0,0) + pressure(1,0,0) + pressure(0,-1,0) + pressure(0,1,0) +
                pressure(0,0,-1) + pressure(0,0,1) - divergence) * (1.0f / 7);
}

stencil project(inout float3 velocity, in float pressure)
{
    velocity -= pressure - (float3)(pressure(-1,0,0), pressure(0,-1,0), pressure(0,0,-1));
}
