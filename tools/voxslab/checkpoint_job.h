/** Between a job and its manifest. Each function reports its failure and gives an exit status. */
#ifndef VOXSLAB_TOOL_CHECKPOINT_JOB_H
#define VOXSLAB_TOOL_CHECKPOINT_JOB_H

#include "checkpoint.h"
#include "checkpoint_manifest.h"

/** Describes a job, without its step, files and pictures. `out` points into the job. */
int manifest_from_job(const job *work, uint32_t every, manifest *out);

/** Fills in the options that were left out, and checks the others. */
int resume_options(const manifest *saved, const checkpoint_options *flags, job_options *run,
                   output_options *written);

/** Finishes a job after job_open_kernels(). The job points into `saved`. */
int resume_job(const manifest *saved, const checkpoint_options *flags, job *work);

/** The place of that volume in the manifest; `volume_count` if it has none. */
size_t manifest_find_volume(const manifest *m, const char *name);

#endif
