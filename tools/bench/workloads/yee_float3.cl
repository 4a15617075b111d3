// The same arithmetic as yee.cl, in two float3 volumes.
#include "common.cl"

float3 curl(float3 x, float3 y, float3 z) { return (float3)(y.z - z.y, z.x - x.z, x.y - y.x); }
stencil init(out float3 e) { e = (float3)(NOISE(0), NOISE(1), NOISE(2)); }
stencil faraday(inout float3 h, in float3 e) { h -= 0.5f * curl(e(1,0,0) - e, e(0,1,0) - e, e(0,0,1) - e); }
stencil ampere(inout float3 e, in float3 h) { e += 0.5f * curl(h - h(-1,0,0), h - h(0,-1,0), h - h(0,0,-1)); }
