// Elastic waves on a staggered grid, 4th order.
#include "common.cl"

#define DF(a, x, y, z) (1.125f * (a(x,y,z) - a(0,0,0)) - (1.0f / 24) * (a(2*x,2*y,2*z) - a(-x,-y,-z)))
#define DB(a, x, y, z) (1.125f * (a(0,0,0) - a(-x,-y,-z)) - (1.0f / 24) * (a(x,y,z) - a(-2*x,-2*y,-2*z)))
stencil init(out float vx, out float b, out float lam, out float mu) { vx = NOISE(0); b = 0.2f; lam = 0.2f + 0.05f * NOISE(1); mu = 0.2f; }
stencil velocity(inout float vx, inout float vy, inout float vz, in float xx, in float yy, in float zz, in float xy, in float xz, in float yz, in float b)
{
    vx += b * (DF(xx,1,0,0) + DB(xy,0,1,0) + DB(xz,0,0,1));
    vy += b * (DB(xy,1,0,0) + DF(yy,0,1,0) + DB(yz,0,0,1));
    vz += b * (DB(xz,1,0,0) + DB(yz,0,1,0) + DF(zz,0,0,1));
}
stencil stress(in float vx, in float vy, in float vz, inout float xx, inout float yy, inout float zz, inout float xy, inout float xz, inout float yz, in float lam, in float mu)
{
    const float ex = DB(vx,1,0,0), ey = DB(vy,0,1,0), ez = DB(vz,0,0,1), all = lam * (ex + ey + ez);
    xx += all + 2 * mu * ex; yy += all + 2 * mu * ey; zz += all + 2 * mu * ez;
    xy += mu * (DF(vx,0,1,0) + DF(vy,1,0,0)); xz += mu * (DF(vx,0,0,1) + DF(vz,1,0,0)); yz += mu * (DF(vy,0,0,1) + DF(vz,0,1,0));
}
