// One output file, for outputs.c, series.c, pvd.c and checkpoints.
#pragma once

#include "job/setup/files.h"
#include "support/file.h"

typedef struct job_output {
    struct job_output *next;
    const char *path;
    const job_volume *source;
    bool is_picture, has_type;
    vxs_writer_desc desc;
    vxs_geometry geometry;
    vxs_picture_desc picture; // Keeps its first window and opacity, so a series has one scale.
    uint32_t position[3];
    double angles[2];

    // The member of its series that is being written. The path is empty if there is none.
    vxs_text member_path;
    vxs_picture *member_picture;
    void *member_values; // In the stored type. NULL: the volume's host copy holds them.
    // The steps of its latest member, and of the latest in its .pvd.
    uint32_t written_step, listed_step;
} job_output;

#define FOR_EACH_OUTPUT(out, job)                                                                  \
    for (job_output * (out) = (job)->outputs; (out); (out) = (out)->next)

bool vxs_job_is_same_file(const char *a, const char *b);

// Refuses an output, a series or a trace that would replace another of the job's files.
vxs_status vxs_job_check_overwrites(const vxs_job *job);

// Appends STEM_000120.EXT.
void vxs_job_member_path(const job_output *out, uint32_t step, vxs_text *path);

// A series of STEM.vti files is listed in STEM.pvd. For other outputs these do nothing. The first
// checks that the list can be written. The second adds the new members, but may put that off unless
// `is_last`.
vxs_status vxs_job_pvd_check(const job_output *out);
vxs_status vxs_job_pvd_update(const vxs_job *job, job_output *out, bool is_last);
