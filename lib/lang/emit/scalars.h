// What a program needs for the scalars that live on the device: those that a kernel computes.
#pragma once

#include "lang/emit/variant.h"

// Whether the body's value of parameter `p` comes from the scalars' buffer, or goes there.
static inline bool vxs_is_computed(const vxs_variant *variant, size_t p)
{
    return variant->computed[p / 32] >> p % 32 & 1;
}

// Defines the facts about those scalars, and about the stencil's other expressions that are no
// reads of volumes.
void vxs_scalar_facts_write(const vxs_function *stencil, const vxs_variant *variant, vxs_text *out);

// Defines only those about its reductions. Stencils with the same text share a program for folding.
void vxs_reduction_facts_write(const vxs_function *stencil, vxs_text *out);
