/** `run --checkpoint`: saves a job as it goes, and takes it up again.
 *
 *      checkpoint.c            when to save, and moving the volumes
 *      checkpoint_job.c        between a job and its manifest
 *      checkpoint_manifest.c   the manifest as text
 *      checkpoint_folder.c     the lock, and changing the folder atomically
 *
 *  All ranks make the same calls. Those that return int report failures and give an exit status. */
#ifndef VOXSLAB_TOOL_CHECKPOINT_H
#define VOXSLAB_TOOL_CHECKPOINT_H

#include "files.h"

typedef struct checkpoint_options {
    const char *folder;
    uint32_t every_steps; /**< At most one of these two is not zero. */
    double every_seconds;
    bool resume, allow_changes;
} checkpoint_options;

/** Reads a count of steps or a duration into the checkpoint_options that is the option's target. */
int read_checkpoint_interval(const option *opt, const char *text);
int checkpoint_options_check(const checkpoint_options *options);

typedef struct checkpoint checkpoint;

/** Takes the folder and reads what it holds. A run that resumes gets the options that it left out.
 *  Needs checkpoint_close() even if it fails, and that only after the job is closed. */
int checkpoint_open(const checkpoint_options *options, job_options *run, output_options *written,
                    checkpoint **out);
void checkpoint_close(checkpoint *cp);

/** Stands for job_open(). A job that resumes has no `init` and no input to load, and its step
 *  counts on from the checkpoint's. */
int checkpoint_open_job(checkpoint *cp, job *work, const job_options *options,
                        const common_options *common);

/** Fills the volumes if the job resumes, and from then on watches the clock and the signals.
 *  `outputs` may be NULL. */
int checkpoint_start(checkpoint *cp, output_set *outputs);

/** Whether this rank wants the steps to pause for checkpoint_pause(). */
bool checkpoint_is_wanted(const checkpoint *cp);

/** Saves the job after `step` steps if that is due. After a signal it also ends the run, unless no
 *  step is left. */
int checkpoint_pause(checkpoint *cp, uint32_t step, bool is_last);

/** What saving has cost so far. */
typedef struct checkpoint_tally {
    uint32_t saves;
    double seconds;
} checkpoint_tally;
checkpoint_tally checkpoint_count(const checkpoint *cp);

#endif
