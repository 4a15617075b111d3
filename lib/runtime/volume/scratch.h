// A pool of volumes that a context keeps for intermediate results. Its mutex must be held.
#pragma once

#include "runtime/volume/volume.h"

// Scopes nest. Ending one gives back the volumes that were taken in it.
void vxs_scratch_begin(vxs_context *ctx);
void vxs_scratch_end(vxs_context *ctx);

// A volume with any values, which is the caller's until the scope ends.
vxs_status vxs_scratch_take(vxs_context *ctx, const uint32_t size[3], uint32_t channels,
                            uint32_t type, vxs_volume **out);

// Whether that would take no new memory.
bool vxs_scratch_has(const vxs_context *ctx, const uint32_t size[3], uint32_t channels,
                     uint32_t type);

// Frees those that are idle, unless `bytes` more fit in the budget anyway.
void vxs_scratch_make_room(vxs_context *ctx, uint64_t bytes);

// Frees those that are idle, and returns the memory that is then left on all devices together.
uint64_t vxs_scratch_room(vxs_context *ctx);
