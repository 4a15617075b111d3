// The profile: what each stencil, kernel and reduction has cost. Entries are found by name, so they
// survive a reload.
#pragma once

#include "runtime/kernel/kernel.h"

// A function's entry, which is added if need be and never moves. NULL if memory runs out.
vxs_profile_info *vxs_profile_find(vxs_context *ctx, const char *file, const char *function);

// The same for a stage. What is counted in a compound's entry is later divided among its members.
vxs_profile_info *vxs_profile_of_stage(vxs_context *ctx, const vxs_stage *stage);

// Counts one launch of the stage, and `runs` over all its voxels. The `skipped` volumes add no
// bytes. The queue adds the time when the launch completes.
void vxs_profile_count(vxs_profile_info *info, const vxs_stage *stage, uint64_t runs,
                       uint64_t skipped);

void vxs_profile_free(vxs_context *ctx);

// Removes the entries of a file that no kernel uses. Waits for the devices.
void vxs_profile_forget(vxs_context *ctx, const char *file);
