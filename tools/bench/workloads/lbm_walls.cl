// D3Q19 BGK with half-way bounce-back from a mask and a body force along x (Guo). Populations are stored minus their weights.
#include "common.cl"

// X(number, opposite, cx, cy, cz, weight)
#define D3Q19(X) X(0,0,0,0,0,1.0f/3) \
    X(1,2,1,0,0,1.0f/18) X(2,1,-1,0,0,1.0f/18) X(3,4,0,1,0,1.0f/18) X(4,3,0,-1,0,1.0f/18) \
    X(5,6,0,0,1,1.0f/18) X(6,5,0,0,-1,1.0f/18) \
    X(7,8,1,1,0,1.0f/36) X(8,7,-1,-1,0,1.0f/36) X(9,10,1,-1,0,1.0f/36) X(10,9,-1,1,0,1.0f/36) \
    X(11,12,1,0,1,1.0f/36) X(12,11,-1,0,-1,1.0f/36) X(13,14,1,0,-1,1.0f/36) X(14,13,-1,0,1,1.0f/36) \
    X(15,16,0,1,1,1.0f/36) X(16,15,0,-1,-1,1.0f/36) X(17,18,0,1,-1,1.0f/36) X(18,17,0,-1,1,1.0f/36)
#define INOUT(i,o,cx,cy,cz,w) inout float f##i,
#define TIMES(c,v) ((c) > 0 ? (v) : (c) < 0 ? -(v) : -0.0f)
#define CU(cx,cy,cz) (TIMES(cx,ux) + TIMES(cy,uy) + TIMES(cz,uz))
#define PULL(i,o,cx,cy,cz,w) const float g##i = solid(-(cx),-(cy),-(cz)) > 0 ? f##o : f##i(-(cx),-(cy),-(cz)); \
    drho += g##i; ux += TIMES(cx,g##i); uy += TIMES(cy,g##i); uz += TIMES(cz,g##i);

// A channel between two walls, with a ball in its middle.
stencil init(out float f0, out float solid)
{
    const int x = 2 * vxs_pos.x - vxs_size.x, y = 2 * vxs_pos.y - vxs_size.y, z = 2 * vxs_pos.z - vxs_size.z;
    solid = vxs_pos.y == 0 || vxs_pos.y == vxs_size.y - 1 || 9 * (x * x + y * y + z * z) < vxs_size.y * vxs_size.y;
    f0 = 0.01f * NOISE(0);
}

stencil collide(D3Q19(INOUT) in float solid, float omega = 1.0718f, float force = 1e-6f)
{
    float drho = -0.0f, ux = 0.5f * force, uy = -0.0f, uz = -0.0f; D3Q19(PULL)
    const float base = drho - 1.5f * (ux * ux + uy * uy + uz * uz), push = (1 - 0.5f * omega) * force;
#define RELAX(i,o,cx,cy,cz,w) f##i = solid > 0 ? 0.0f : g##i + omega * ((w) * (base + CU(cx,cy,cz) * (3.0f + 4.5f * CU(cx,cy,cz))) - g##i) + \
    (w) * push * (3.0f * (cx - ux) + 9.0f * TIMES(cx, CU(cx,cy,cz)));
    D3Q19(RELAX)
}
