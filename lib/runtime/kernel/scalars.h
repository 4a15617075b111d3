// The scalars that a kernel computes. They share one small buffer on each device, so that no step
// waits for the host. Their arguments' bits are the host's copy.
#pragma once

#include "runtime/kernel/kernel.h"

// Gives each computed scalar its offset, once the arguments are known.
void vxs_scalars_lay_out(vxs_pipeline *pipeline);

// Uploads them, unless the device has them. A pipeline without any leaves `*out` NULL.
vxs_status vxs_scalars_buffer(vxs_pipeline *pipeline, vxs_device *device, cl_mem *out);

// Notes that a launch on that device changes them.
void vxs_scalars_note_write(vxs_pipeline *pipeline, vxs_device *device);

// Refuses one that a failure has spoilt. Fetch the scalars first.
vxs_status vxs_scalar_check_defined(const vxs_argument *argument);

// The first refuses a run that would read such a one. The second leaves them ready for another run.
vxs_status vxs_scalars_begin_run(vxs_pipeline *pipeline);
void vxs_scalars_end_run(vxs_pipeline *pipeline, bool has_failed);

// Brings the host's copy up to date, which waits for the device if it has changed them.
vxs_status vxs_scalars_fetch(vxs_pipeline *pipeline);

// Gives every device of every rank what rank 0 has computed. Devices may round a division
// differently, and must not go separate ways. All ranks call it.
vxs_status vxs_scalars_share(vxs_pipeline *pipeline, vxs_ranks *ranks);

// Forgets the devices' copies, so that the host's counts.
void vxs_scalars_discard(vxs_pipeline *pipeline);
