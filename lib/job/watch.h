// Follows a job's values, and warns when they stop being finite.
#pragma once

#include "job/setup/state.h"

// The steps between two samples, from `step` on; 0 if nothing is watched.
uint32_t vxs_job_watch_interval(const vxs_job *job, uint32_t step);

// Summarises the watched volumes and scalars as they are now.
vxs_status vxs_job_sample_watched(vxs_job *job);

// After the last step: examines the volumes and scalars that were written but not watched.
vxs_status vxs_job_check_finite(vxs_job *job);
