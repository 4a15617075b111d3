// Lattice Boltzmann, D3Q19: a force along x drives a fluid between two plates, past an obstacle.
// `solid` is any mask that is 0 in the fluid.
//
//     voxslab run examples/ball.cl --size 160x48x48 --out solid=ball.npy
//     voxslab run examples/lbm.cl --in solid=ball.npy --steps 3000 --out speed=lbm.png \
//         --axis z --colours ocean

#pragma voxslab boundary wrap
#pragma voxslab boundary solid=wrap,constant:1,wrap
#pragma voxslab store solid=uint8

// Direction 18 - i is the opposite of direction i.
constant int CX[19] = {-1, -1, -1, -1, -1,  0,  0,  0,  0, 0, 0,  0, 0, 0,  1,  1, 1, 1, 1};
constant int CY[19] = {-1,  0,  0,  0,  1, -1, -1, -1,  0, 0, 0,  1, 1, 1, -1,  0, 0, 0, 1};
constant int CZ[19] = { 0, -1,  0,  1,  0, -1,  0,  1, -1, 0, 1, -1, 0, 1,  0, -1, 0, 1, 0};
constant int W36[19] = {1,  1,  2,  1,  1,  1,  2,  1,  2, 12, 2, 1, 2, 1,  1,  1, 2, 1, 1};

// f is the difference from a fluid at rest, which spares a float's digits and needs no `init`.
// Choose a force that keeps speeds below about 0.1.
stencil flow(inout float f[19], in float solid, float viscosity = 0.02f, float force = 2e-5f)
{
    float density = 0, ux = 0, uy = 0, uz = 0;
    for (int i = 0; i < 19; i++) { // What would come out of a solid has bounced back from it.
        f[i] = solid(-CX[i], -CY[i], -CZ[i]) > 0 ? f[18 - i](0,0,0) : f[i](-CX[i], -CY[i], -CZ[i]);
        density += f[i];
        ux += CX[i] * f[i];
        uy += CY[i] * f[i];
        uz += CZ[i] * f[i];
    }
    const float rate = 1 / (3 * viscosity + 0.5f), base = density - 1.5f * (ux*ux + uy*uy + uz*uz);
    for (int i = 0; i < 19; i++) {
        const float weight = W36[i] / 36.0f, along = CX[i] * ux + CY[i] * uy + CZ[i] * uz;
        const float equilibrium = weight * (base + along * (3 + 4.5f * along));
        f[i] = solid > 0 ? 0 : f[i] + rate * (equilibrium - f[i]) + 3 * weight * CX[i] * force;
    }
}

// In voxels a step, midway through the force's push.
output stencil moments(in float f[19], in float solid, out float3 velocity, out float speed,
                       float force = 2e-5f)
{
    for (int i = 0; i < 19; i++)
        velocity += (float3)(CX[i], CY[i], CZ[i]) * f[i];
    velocity.x -= solid > 0 ? 0 : 0.5f * force;
    speed = length(velocity);
}
