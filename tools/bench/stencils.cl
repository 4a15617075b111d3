// What voxslab runs in `voxslab bench`, written as a user would write it.

stencil heat(inout float u, float rate = 0.1f)
{
    u += rate * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6.0f * u);
}

stencil heat_rgba(inout float4 u, float rate = 0.1f)
{
    u += rate * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) + u(0,0,-1) + u(0,0,1) - 6.0f * u);
}

#define SIX_AT(u, d) (u(-d,0,0) + u(d,0,0) + u(0,-d,0) + u(0,d,0) + u(0,0,-d) + u(0,0,d))

stencil gray_scott(inout float u, inout float v, float feed = 0.04f, float kill = 0.06f)
{
    const float reaction = u * v * v;
    u += 0.1f * (SIX_AT(u, 1) - 6.0f * u) - reaction + feed * (1.0f - u);
    v += 0.05f * (SIX_AT(v, 1) - 6.0f * v) + reaction - (feed + kill) * v;
}

// The weights are 1/378 to 27/378. No two are equal, so no product can be shared.
#define TAP(x, y, z) ((14 + (x) + 3 * (y) + 9 * (z)) * (1.0f / 378) * u(x, y, z))
#define ROW(y, z) (TAP(-1, y, z) + TAP(0, y, z) + TAP(1, y, z))
#define PLANE(z) (ROW(-1, z) + ROW(0, z) + ROW(1, z))

stencil dense27(inout float u)
{
    u = PLANE(-1) + PLANE(0) + PLANE(1);
}

// The same sum in half the instructions. voxslab never contracts unasked, as that changes bits.
#define ADD(x, y, z, sum) fma((14 + (x) + 3 * (y) + 9 * (z)) * (1.0f / 378), u(x, y, z), sum)
#define ADD_ROW(y, z, sum) ADD(1, y, z, ADD(0, y, z, ADD(-1, y, z, sum)))
#define ADD_PLANE(z, sum) ADD_ROW(1, z, ADD_ROW(0, z, ADD_ROW(-1, z, sum)))

stencil dense27_fma(inout float u)
{
    u = ADD_PLANE(1, ADD_PLANE(0, ADD_PLANE(-1, 0.0f)));
}

// Leapfrog, of eighth order in space. v is u one step earlier.
stencil wave25(inout float u, inout float v, float courant_squared = 0.1f)
{
    const float curvature = -205.0f / 24 * u + 8.0f / 5 * SIX_AT(u, 1) - 1.0f / 5 * SIX_AT(u, 2) +
                            8.0f / 315 * SIX_AT(u, 3) - 1.0f / 560 * SIX_AT(u, 4);
    const float next = 2.0f * u - v + courant_squared * curvature;
    v = u;
    u = next;
}
