// The wave of eighth order that `voxslab bench` runs.
#include "common.cl"
#include "../stencils.cl"
#pragma voxslab kernel wave25

stencil init(out float u, out float v) { u = v = NOISE(0) - 0.5f; }
