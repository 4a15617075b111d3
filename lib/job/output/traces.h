// The traces of a job's probes.
#pragma once

#include "job/setup/points.h"

static inline bool vxs_job_writes_trace(const job_points *p)
{
    return !p->is_source && !p->is_from_checkpoint;
}

// Lengthens a trace to so many rows, with NaNs.
vxs_status vxs_job_trace_grow(job_points *p, uint32_t steps);

// Collective. Appends each probe's new rows to its trace.
vxs_status vxs_job_traces_collect(const vxs_job *job);

// Writes a trace or a signal.
vxs_status vxs_job_rows_write(const job_points *p, const char *path);
vxs_status vxs_job_points_write(const job_points *p, const char *path);
