// Cahn-Hilliard: mu is only an intermediate value.
#include "common.cl"

stencil init(out float c) { c = 0.2f * NOISE(0) - 0.1f; }
stencil potential(in float c, out float mu) { mu = c * c * c - c - 0.5f * LAP(c); }
stencil flow(inout float c, in float mu) { c += 0.01f * LAP(mu); }
