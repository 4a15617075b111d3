// Red-black over-relaxation.
#include "common.cl"

#define RELAX(colour) if (((vxs_pos.x + vxs_pos.y + vxs_pos.z) & 1) == colour) u += 1.5f * ((SUM(u) - f) * (1.0f / 6) - u)
stencil init(out float f) { f = NOISE(0) - 0.5f; }
stencil red(inout float u, in float f) { RELAX(0); }
stencil black(inout float u, in float f) { RELAX(1); }
