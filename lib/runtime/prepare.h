// All that comes before a run's first launch.
#pragma once

#include "runtime/spread.h"

// Checks the arguments, plans the stages and their memory, then compiles and allocates. `*spread`
// is NULL if the volumes are whole on the first device. Free it whether or not this succeeds.
vxs_status vxs_prepare(vxs_kernel *kernel, uint64_t steps, vxs_spread **spread);

// Notes that the written volumes are about to change. Each wait for the device undoes that.
void vxs_begin_writes(const vxs_pipeline *pipeline);

// The stencils as they are launched, so those of every lane if there is a spread. Until one fails.
vxs_status vxs_each_stencil(vxs_kernel *kernel, vxs_spread *spread,
                            vxs_status (*visit)(vxs_kernel *, vxs_stage *));
