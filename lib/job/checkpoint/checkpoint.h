// A job's checkpoint, which resume.c opens and restores and save.c replaces.
#pragma once

#include "job/checkpoint/folder.h"

typedef struct job_checkpoint {
    checkpoint_folder folder;
    bool has_other_source; // The program differs from that of the checkpoint that was resumed.
    bool has_changes;      // Something has changed since that checkpoint.
    manifest saved;  // What the folder holds. It has no volumes if the folder has no checkpoint.
    vxs_arena arena; // Holds the arrays of `saved`, once the job has saved.
} job_checkpoint;

// The saved file of that volume, or NULL.
static inline const stored_file *vxs_checkpoint_file(const manifest *saved,
                                                     const job_volume *volume)
{
    const job_volume *found =
        vxs_job_find_volume(saved->volumes, saved->volume_count, volume->desc.label);
    return found ? &saved->files[found - saved->volumes] : NULL;
}

// Reports a change with which the job can resume, but will not give the bits of an uninterrupted
// run. It is an error, or with `allow_changes` a warning.
#define note_change(job, ...) (vxs_error_format(__VA_ARGS__), vxs_checkpoint_judge_change(job))
vxs_status vxs_checkpoint_judge_change(const vxs_job *job);

// Writes the files of the job's sources and probes. Only the first rank calls it.
vxs_status vxs_checkpoint_save_points(const vxs_job *job, const manifest *next);

// Compares the job's sources and probes with the saved ones, and adds those that it lacks.
vxs_status vxs_checkpoint_resume_points(vxs_job *job);

// The checksum of the program's text and of the files that it includes, with CR LF as LF.
uint32_t vxs_checkpoint_source(const vxs_job *job);

// Whether `saved` is that checksum, or one that an earlier version gave the same files.
vxs_status vxs_checkpoint_match_source(const vxs_job *job, uint32_t saved, bool *matches);
