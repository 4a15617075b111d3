// Maxwell's equations on a Yee grid, as six volumes.
#include "common.cl"

stencil init(out float ex, out float ey, out float ez) { ex = NOISE(0); ey = NOISE(1); ez = NOISE(2); }
stencil faraday(inout float hx, inout float hy, inout float hz, in float ex, in float ey, in float ez)
{
    hx -= 0.5f * (ez(0,1,0) - ez - (ey(0,0,1) - ey));
    hy -= 0.5f * (ex(0,0,1) - ex - (ez(1,0,0) - ez));
    hz -= 0.5f * (ey(1,0,0) - ey - (ex(0,1,0) - ex));
}
stencil ampere(inout float ex, inout float ey, inout float ez, in float hx, in float hy, in float hz)
{
    ex += 0.5f * (hz - hz(0,-1,0) - (hy - hy(0,0,-1)));
    ey += 0.5f * (hx - hx(0,0,-1) - (hz - hz(-1,0,0)));
    ez += 0.5f * (hy - hy(-1,0,0) - (hx - hx(0,-1,0)));
}
