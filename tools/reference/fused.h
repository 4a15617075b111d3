// Runs of fused steps that between them cover the language, the types, the rules and the storages.
#pragma once

#include "config.h"

// ref_vary(), except that on each axis all volumes wrap or none does, which fusion needs. The run
// must then be fused, and has a step left over.
ref_config ref_vary_fused(uint32_t schedule, uint32_t storage, unsigned variant, uint32_t fuse);

// The case of run number `index`, and its configuration. NULL past the last. Each ten have every
// stored type, and every rule on every axis, both in images and in buffers.
const ref_case *ref_fused_get(unsigned index, uint32_t schedule, ref_config *config);

// Several blocks or tiles along each axis, of either schedule. The first is wider than a block.
extern const ref_shapes ref_spanning_shapes;
