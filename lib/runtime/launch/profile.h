// What each stencil, kernel and reduction has cost. Entries go by name, so they outlive a reload.
#pragma once

#include "runtime/kernel/kernel.h"

// A function's entry, which is added if need be and never moves. NULL if memory runs out.
vxs_profile_info *vxs_profile_find(vxs_context *ctx, const char *file, const char *function);

// The same for a stage. A compound's members share what is counted there.
vxs_profile_info *vxs_profile_of_stage(vxs_context *ctx, const vxs_stage *stage);

// Adds one launch of the stage, and `runs` over all its voxels, which leave the `skipped` volumes
// alone. The queue adds the time.
void vxs_profile_count(vxs_profile_info *info, const vxs_stage *stage, uint64_t runs,
                       uint64_t skipped);

void vxs_profile_free(vxs_context *ctx);

// Removes the entries of a file that no kernel uses. Waits for the devices.
void vxs_profile_forget(vxs_context *ctx, const char *file);
