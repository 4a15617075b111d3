// A job's sources and probes, for points.c, traces.c and checkpoints.
#pragma once

#include <voxslab/points.h>

#include "job/setup/files.h"

typedef struct job_points {
    struct job_points *next;
    job_volume *volume;
    bool is_source;
    bool is_from_checkpoint;             // The caller has not asked for it, so it writes no file.
    const char *points_path, *rows_path; // The second is the signal's or the trace's.

    // Once the job is checked.
    double *points;
    void *rows;
    uint32_t count, steps, type; // Of the points, and of the rows.
    vxs_probe *probe;            // Holds the rest of the trace.
} job_points;

#define FOR_EACH_POINTS(p, job) for (job_points * (p) = (job)->points; (p); (p) = (p)->next)

static inline const char *vxs_job_points_kind(const job_points *p)
{
    return p->is_source ? "source" : "probe";
}

static inline size_t vxs_job_points_row_bytes(const job_points *p)
{
    return (size_t)p->count * p->volume->desc.channels * vxs_type_bytes(p->type);
}

// Appends a copy, with copies of its paths.
vxs_status vxs_job_points_append(vxs_job *job, const job_points *p, job_points **out);

// Reads the points, and the rows too if `has_rows`. Refuses those that do not fit the volume.
vxs_status vxs_job_points_read(job_points *p, bool has_rows);
void vxs_job_points_free(job_points *p);
