// One number for the result bits of a fixed set of stencils, to compare between devices.
#pragma once

#include "runner.h"

enum { REF_DIGEST_RUNS = 5 };

// Makes run number `index` of the set, and mixes what the device computed into `digest`, which
// starts at 0. Returns as ref_run(). The set uses only + - * and fma on normal float32 numbers,
// and leaves the schedule to the library.
bool ref_digest_run(vxs_context *ctx, unsigned index, uint64_t *digest, ref_outcome *outcome);
