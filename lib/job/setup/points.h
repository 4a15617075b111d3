// A job's sources and probes, for points.c, traces.c and checkpoints.
#pragma once

#include <voxslab/points.h>

#include "job/setup/files.h"

typedef struct job_points {
    struct job_points *next;
    job_volume *volume;
    bool is_source;
    bool is_from_checkpoint; // The caller did not ask for it, so no trace file is written.
    const char *points_path, *rows_path; // The second is the signal's or the trace's.

    // Set when the job is checked.
    double *points;
    void *rows;
    uint32_t count, steps, type; // The number of points, the number of rows, and the rows' type.
    vxs_probe *probe;            // Holds the rows that have not been collected into `rows` yet.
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
