// A context's pool of scratch volumes, for intermediate results. Hold the context's mutex for all
// of these calls.
#pragma once

#include "runtime/volume/volume.h"

// Scopes nest. Ending a scope returns the volumes that were taken in it to the pool.
void vxs_scratch_begin(vxs_context *ctx);
void vxs_scratch_end(vxs_context *ctx);

// Lends a volume with undefined contents until the current scope ends.
vxs_status vxs_scratch_take(vxs_context *ctx, const uint32_t size[3], uint32_t channels,
                            uint32_t type, vxs_volume **out);

// Whether vxs_scratch_take() would find an idle volume, and so allocate nothing.
bool vxs_scratch_has(const vxs_context *ctx, const uint32_t size[3], uint32_t channels,
                     uint32_t type);

// Frees idle scratch volumes until `bytes` more fit in the budget. UINT64_MAX frees them all.
void vxs_scratch_make_room(vxs_context *ctx, uint64_t bytes);

// Frees all idle scratch volumes, and returns the free memory of all devices together.
uint64_t vxs_scratch_room(vxs_context *ctx);
