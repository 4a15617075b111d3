// Everything that a job does with files. A build without voxslab-io links no_files.c instead. The
// calls for outputs and checkpoints do nothing for a job that has none.
#pragma once

#include "job/setup/state.h"

// Opens `volume->input.path`, unless the volume has a reader.
vxs_status vxs_job_input_open(const vxs_job *job, job_volume *volume, const vxs_file_info **file);
vxs_status vxs_job_input_load(const job_volume *volume);
void vxs_job_input_close(job_volume *volume);

// Reads the files of the sources and probes, once the volumes are complete.
vxs_status vxs_job_points_check(vxs_job *job);

// Adds them to the step's kernel, once its volumes are bound.
vxs_status vxs_job_points_attach(vxs_job *job);
void vxs_job_points_close(vxs_job *job);

// Check and write the probes' traces, as the next two calls do for outputs.
vxs_status vxs_job_traces_check(const vxs_job *job);
vxs_status vxs_job_traces_write(const vxs_job *job);

// Checks that every output can be written, and leaves no file.
vxs_status vxs_job_outputs_check(vxs_job *job);

// Writes every output to its own path, without a step number.
vxs_status vxs_job_outputs_write(vxs_job *job);

// Captures every output as it is now, and starts to write it as the next member of its series. The
// writing overlaps with later steps.
vxs_status vxs_job_series_begin(vxs_job *job);

// Waits for those writes. Returns `status` if that is a failure, else theirs.
vxs_status vxs_job_series_wait(vxs_job *job, vxs_status status);

// The same, for when the steps end for any reason. It also completes the .pvd files.
vxs_status vxs_job_series_end(vxs_job *job, vxs_status status);

// Locks and reads the checkpoint folder. A resumed job takes from it the options that the caller
// left out.
vxs_status vxs_job_checkpoint_open(vxs_job *job);
void vxs_job_checkpoint_close(vxs_job *job);

// For a job that resumes: completes its scalars and volumes, and verifies the files.
vxs_status vxs_job_checkpoint_restore(vxs_job *job);

// Checks that the disk has room for a save.
vxs_status vxs_job_checkpoint_check(const vxs_job *job);

// Fills the volumes of a job that resumes.
vxs_status vxs_job_checkpoint_load(vxs_job *job);

// Saves the job, unless the folder holds this step already or a scalar has become NaN.
vxs_status vxs_job_checkpoint_save(vxs_job *job);
