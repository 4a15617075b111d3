// The 5-point heat step, for --size NXxNY.
#include "common.cl"

stencil init(out float u) { u = NOISE(0); }
stencil heat(inout float u) { u += 0.2f * (u(-1,0,0) + u(1,0,0) + u(0,-1,0) + u(0,1,0) - 4.0f * u); }
