// A job's program and arguments, from vxs_job_create() to the plan.
#pragma once

#include "job/setup/state.h"

// Loads the program, makes the kernels, and lists the parameters and volumes.
vxs_status vxs_job_load_program(vxs_job *job);

// Refuses the scalars that still lack a value.
vxs_status vxs_job_check_scalars(vxs_job *job);

// Changes `desc` by the stored type and the boundary that were given for the volume, if any.
vxs_status vxs_job_apply_volume_options(const vxs_job *job, const job_volume *volume,
                                        vxs_volume_desc *desc);

// Chooses the job's size, and completes each volume's descriptor.
vxs_status vxs_job_check_volumes(vxs_job *job);

// Warns of each input whose geometry differs from the others'.
void vxs_job_check_alignment(const vxs_job *job);

// Creates and binds the volumes, and places them for running `steps` at a time.
vxs_status vxs_job_plan(vxs_job *job, uint32_t steps, vxs_progress_fn progress);

// vxs_kernel_prepare() for JOB_INIT or JOB_STEP, which also keeps the peak of memory up to date.
vxs_status vxs_job_prepare_kernel(vxs_job *job, int which, uint32_t steps);

// Counts what the devices hold now towards that peak.
void vxs_job_note_memory(vxs_job *job);

// Whether any volume has that VXS_PLACEMENT_*.
bool vxs_job_has_placement(const vxs_job *job, uint32_t placement);
