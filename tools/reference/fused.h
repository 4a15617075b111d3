// Runs of fused steps that between them cover the language, the types, the rules and the storages.
#pragma once

#include "config.h"

// As ref_vary(), except that on each axis either all volumes wrap or none does, as fusion requires.
// The run must be fused, and takes one step more than two whole passes.
ref_config ref_vary_fused(uint32_t schedule, uint32_t storage, unsigned variant, uint32_t fuse);

// The case of run number `index`, and its configuration. NULL past the last. Each group of ten runs
// has every stored type, and every rule on every axis, both in images and in buffers.
const ref_case *ref_fused_get(unsigned index, uint32_t schedule, ref_config *config);

// Shapes that span several blocks (CPU) or tiles (GPU) along each axis. The first is wider than one
// block.
extern const ref_shapes ref_spanning_shapes;
