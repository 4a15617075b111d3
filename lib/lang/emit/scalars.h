// Writes the macros for computed scalars, which live in a buffer on the device.
#pragma once

#include "lang/emit/variant.h"

// Whether the body's value of parameter `p` comes from the scalars' buffer, or goes there.
static inline bool vxs_is_computed(const vxs_variant *variant, size_t p)
{
    return variant->computed[p / 32] >> p % 32 & 1;
}

// Defines the macros for those scalars, for reductions, and for the run counter.
void vxs_scalar_facts_write(const vxs_function *stencil, const vxs_variant *variant, vxs_text *out);

// Defines only the macros for reductions. Stencils for which they are equal share cl/fold.cl's
// program.
void vxs_reduction_facts_write(const vxs_function *stencil, vxs_text *out);
