// The 7-point heat step.
#include "common.cl"

#ifndef REAL
#define REAL float
#endif

stencil init(out REAL u) { u = NOISE(0); }
stencil heat(inout REAL u) { u += 0.1f * LAP(u); }
