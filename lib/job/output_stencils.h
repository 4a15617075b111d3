// Runs output stencils when their results are wanted, and at most once for each state of the job.
#pragma once

#include "job/setup/state.h"

// Why results are needed. JOB_RESULTS is everything that the end of a run saves or reports.
typedef enum job_occasion { JOB_WATCHING, JOB_SAVING, JOB_RESULTS } job_occasion;

// Compiles and allocates for every occasion, so that neither fails after a long run.
vxs_status vxs_job_prepare_output_stencils(vxs_job *job);

vxs_status vxs_job_run_output_stencils(vxs_job *job, job_occasion occasion);

// The same for one volume or scalar.
vxs_status vxs_job_derive(vxs_job *job, const char *name);
