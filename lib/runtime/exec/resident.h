// A round over slabs that stay on the devices. Halos from other devices and ranks travel while the
// first pass computes the slices that do not need them.
#pragma once

#include "runtime/exec/round.h"

vxs_status vxs_round_resident(vxs_plan *plan, const vxs_round *round);
