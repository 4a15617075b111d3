// All that comes before a run's first launch.
#pragma once

#include "runtime/kernel.h"

// Checks the arguments, plans the stages and their memory, then compiles and allocates.
vxs_status vxs_prepare(vxs_kernel *kernel, uint64_t steps);

// Notes that the written volumes are about to change. Each wait for the device undoes that.
void vxs_begin_writes(const vxs_pipeline *pipeline);
