// What each stencil, kernel and reduction has cost. Entries go by name, so they outlive a reload.
#pragma once

#include "runtime/kernel/kernel.h"

// A function's entry, which is added if need be and never moves. NULL if memory runs out.
vxs_profile_info *vxs_profile_find(vxs_context *ctx, const char *file, const char *function);

// Adds one launch of the stage, and `runs` over all its voxels. The queue adds the time.
void vxs_profile_count(vxs_profile_info *info, const vxs_stage *stage, uint64_t runs);

void vxs_profile_free(vxs_context *ctx);
