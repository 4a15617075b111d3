// ../workloads/lbm.cl as one array volume and loops over tables, with the same arithmetic.
#include "../workloads/common.cl"

constant int CX[19] = {0, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1};
constant int CY[19] = {0, -1, 0, 0, 0, 1, -1, -1, -1, 0, 0, 1, 1, 1, -1, 0, 0, 0, 1};
constant int CZ[19] = {0, 0, -1, 0, 1, 0, -1, 0, 1, -1, 1, -1, 0, 1, 0, -1, 0, 1, 0};

// c * v for a c of -1, 0 or 1. A compiler may drop an added -0, but no product with 0.
#define TIMES(c, v) ((c) ? (c) * (v) : -0.0f)
#define LINKS(i) (CX[i] * CX[i] + CY[i] * CY[i] + CZ[i] * CZ[i])
#define WEIGHT(i) (LINKS(i) == 0 ? 1.0f / 3 : LINKS(i) == 1 ? 1.0f / 18 : 1.0f / 36)
#define ALONG(i) (TIMES(CX[i], ux) + TIMES(CY[i], uy) + TIMES(CZ[i], uz))
#define EQUILIBRIUM(i) (WEIGHT(i) * rho * (base + ALONG(i) * (3.0f + 4.5f * ALONG(i))))

stencil init(out float f[19])
{
    const float rho = 1, ux = 0.1f * NOISE(0) - 0.05f, uy = 0.1f * NOISE(1) - 0.05f, uz = 0;
    const float base = 1 - 1.5f * (ux * ux + uy * uy);
    for (int i = 0; i < 19; i++)
        f[i] = EQUILIBRIUM(i);
}

stencil collide(inout float f[19], float omega = 1.6f)
{
    float rho = -0.0f, ux = -0.0f, uy = -0.0f, uz = -0.0f;
    for (int i = 0; i < 19; i++) {
        f[i] = f[i](-CX[i], -CY[i], -CZ[i]);
        rho += f[i];
        ux += TIMES(CX[i], f[i]);
        uy += TIMES(CY[i], f[i]);
        uz += TIMES(CZ[i], f[i]);
    }
    const float inverse = 1.0f / rho;
    ux *= inverse;
    uy *= inverse;
    uz *= inverse;
    const float base = 1 - 1.5f * (ux * ux + uy * uy + uz * uz);
    for (int i = 0; i < 19; i++)
        f[i] += omega * (EQUILIBRIUM(i) - f[i]);
}
