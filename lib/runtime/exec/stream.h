// A round over slabs that come from host memory and return to it. Uploads, kernels and downloads
// have a queue each, and slabs take turns in two slots, so that all three go on at once.
#pragma once

#include "runtime/exec/round.h"

vxs_status vxs_round_stream(vxs_plan *plan, const vxs_round *round);
