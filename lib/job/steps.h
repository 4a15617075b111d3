// Takes a job's steps in batches, between which it watches, writes and saves.
#pragma once

#include "job/setup/state.h"

// Volumes are placed for this many steps at a time, so that no later batch moves them.
uint32_t vxs_job_longest_batch(const vxs_job *job);

// The progress callback for the step's kernel, whose user pointer is the job. NULL if the job has
// neither a progress callback nor a checkpoint.
vxs_progress_fn vxs_job_follower(const vxs_job *job);

// vxs_job_run() for a job that has started.
vxs_status vxs_job_run_steps(vxs_job *job);

// The time that the context has spent on tuning so far.
double vxs_job_tuning_seconds(const vxs_job *job);
