// The scalars that a kernel computes, with reductions and `once` functions. They share one small
// buffer on each device, so that no step has to wait for the host. The host's copy of each is in
// vxs_argument.bits.
#pragma once

#include "runtime/kernel/kernel.h"

// Gives each computed scalar its offset, once the arguments are known.
void vxs_scalars_lay_out(vxs_pipeline *pipeline);

// Returns the device's buffer, and uploads it if necessary. `*out` is NULL for a pipeline without
// computed scalars.
vxs_status vxs_scalars_buffer(vxs_pipeline *pipeline, vxs_device *device, cl_mem *out);

// Notes that a launch on that device changes them.
void vxs_scalars_note_write(vxs_pipeline *pipeline, vxs_device *device);

// Fails if a failed run has left the scalar undefined. Call vxs_scalars_fetch() first.
vxs_status vxs_scalar_check_defined(const vxs_argument *argument);

// Call these around a run. The first fails if the run would read an undefined scalar. The second
// clears `stop`, and marks the scalars as undefined if the run has failed.
vxs_status vxs_scalars_begin_run(vxs_pipeline *pipeline);
void vxs_scalars_end_run(vxs_pipeline *pipeline, bool has_failed);

// Brings the host's copy up to date, which waits for the device if it has changed them.
vxs_status vxs_scalars_fetch(vxs_pipeline *pipeline);

// Collective. Copies the values that rank 0 has computed to every device of every rank. Devices may
// round a division differently, so they could disagree if each computed its own.
vxs_status vxs_scalars_share(vxs_pipeline *pipeline, vxs_ranks *ranks);

// Frees the devices' copies, so that the next run uploads the host's.
void vxs_scalars_discard(vxs_pipeline *pipeline);
