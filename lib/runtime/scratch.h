// Float32 volumes that a context keeps for the intermediate results of its operations.
#pragma once

#include "runtime/volume.h"

// Scratch volume `number`, with the channels and boundary rules of `like` and any values. It is
// the caller's until vxs_scratch_return().
vxs_status vxs_scratch_take(const vxs_volume *like, const uint32_t size[3], size_t number,
                            vxs_volume **out);
void vxs_scratch_return(vxs_context *ctx);

// Frees those that are not taken, unless `bytes` more fit in the budget anyway.
void vxs_scratch_make_room(vxs_context *ctx, uint64_t bytes);
