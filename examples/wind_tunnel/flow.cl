// Lattice Boltzmann, D2Q9: a wind along x blows past obstacles, which may move.
//
// `obstacles` is what the host draws. x and y are an obstacle's velocity, in voxels a step.
// z is 1 inside the scene's own obstacles, and w is 1 where the user has painted.

#define WIND 0.08f
#define IS_SOLID(obstacle) (obstacle.z + obstacle.w > 0)

// Direction 8 - i is the opposite of direction i.
constant int CX[9] = {-1, -1, -1,  0,  0, 0,  1, 1, 1};
constant int CY[9] = {-1,  0,  1, -1,  0, 1, -1, 0, 1};
constant int W36[9] = {1,  4,  1,  4, 16, 4,  1, 4, 1};

// `density` is the difference from 1.
float equilibrium(int i, float density, float ux, float uy)
{
    const float along = CX[i] * ux + CY[i] * uy;
    return W36[i] / 36.0f * (density + along * (3 + 4.5f * along) - 1.5f * (ux*ux + uy*uy));
}

// f holds the difference from the undisturbed wind. So a new volume is that wind, and so is what
// lies beyond a constant boundary of 0.
#define IN_WIND(i) equilibrium(i, 0, WIND, 0)

stencil flow(inout float f[9], in float4 obstacles, float viscosity = 0.01f)
{
    float density = 0, ux = 0, uy = 0;
    for (int i = 0; i < 9; i++) {
        // What would come out of an obstacle has bounced back from it, and been pushed by it.
        const float4 wall = obstacles(-CX[i], -CY[i], 0);
        const float push = W36[i] / 6.0f * (CX[i] * wall.x + CY[i] * wall.y);
        f[i] = IS_SOLID(wall) ? f[8 - i](0,0,0) + IN_WIND(8 - i) + push
                              : f[i](-CX[i], -CY[i], 0) + IN_WIND(i);
        density += f[i];
        ux += CX[i] * f[i];
        uy += CY[i] * f[i];
    }

    // The user may paint any nozzle, and three things keep the flow stable in it. Speeds stay under
    // that of sound. Only the stress survives of what differs from equilibrium ("regularisation").
    // And strong shear adds viscosity, by Smagorinsky's model.
    ux = clamp(ux, -0.3f, 0.3f);
    uy = clamp(uy, -0.3f, 0.3f);
    float xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < 9; i++) {
        const float excess = f[i] - equilibrium(i, density, ux, uy);
        xx += CX[i] * CX[i] * excess;
        xy += CX[i] * CY[i] * excess;
        yy += CY[i] * CY[i] * excess;
    }
    const float time = 0.5f + 3 * viscosity + 0.5f * sqrt(xx*xx + 2*xy*xy + yy*yy);

    for (int i = 0; i < 9; i++) {
        const float stress = CX[i] * CX[i] * xx + 2 * CX[i] * CY[i] * xy + CY[i] * CY[i] * yy;
        const float excess = W36[i] / 8.0f * (stress - (xx + yy) / 3);
        const float relaxed = equilibrium(i, density, ux, uy) + (1 - 1 / time) * excess;
        // The fluid inside an obstacle moves with it, ready for when it is uncovered.
        const float carried = equilibrium(i, 0, obstacles.x, obstacles.y);
        f[i] = (IS_SOLID(obstacles) ? carried : relaxed) - IN_WIND(i);
    }
}

stencil measure(in float f[9], out float2 velocity)
{
    velocity.x = WIND;
    for (int i = 0; i < 9; i++) {
        velocity.x += CX[i] * f[i];
        velocity.y += CY[i] * f[i];
    }
}
