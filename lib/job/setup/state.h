// What a job holds, and the calls that every part of the library shares.
#pragma once

#include <math.h>

#include <voxslab/io.h>
#include <voxslab/job.h>
#include <voxslab/ranks.h>

#include "support/arena.h"
#include "support/log.h"
#include "support/types.h"

// The file that a volume began as. A checkpoint keeps it, since outputs take its geometry and
// metadata.
typedef struct job_input {
    const char *path; // NULL: there is none.
    const char *format;
    uint32_t is_wide, frame;
    vxs_geometry geometry;
    const char *metadata; // May be NULL.
} job_input;

typedef struct job_volume {
    vxs_volume_desc desc; // Its label is its name. The rest is complete once the job is checked.
    job_input input;
    const vxs_param_info *param;
    vxs_volume *volume; // NULL until the job is planned, unless it is the caller's.
    vxs_reader *reader;
    const char *store, *boundary; // As given, or NULL.
    bool is_callers;
    bool is_shared;  // The caller has it, so may write it and use its host copy.
    bool any_size;   // It need not have the job's size.
    bool is_stepped; // A step writes it.
    bool is_watched, is_not_finite;
} job_volume;

static inline bool vxs_job_have_same_size(const job_volume *a, const job_volume *b)
{
    return a->desc.nx == b->desc.nx && a->desc.ny == b->desc.ny && a->desc.nz == b->desc.nz;
}

// A scalar, vector or table that was given a value.
typedef struct job_scalar {
    const char *name;
    uint32_t kind, type, count; // A VXS_PARAM_*, and the type of the values.
    void *values;
} job_scalar;

// The whole is `init` and the step as one sequence. It never runs: it has the core check that
// their shared names agree, lists every parameter, and plans the memory that both hold.
enum { JOB_INIT, JOB_STEP, JOB_WHOLE, JOB_KERNELS };

enum { JOB_FAILED = VXS_JOB_STARTED + 1 };

struct vxs_job {
    vxs_context *ctx;
    vxs_logger logger;
    vxs_job_desc desc; // With copies of what it points to.
    vxs_job_info info;
    uint32_t phase;  // 0, a VXS_JOB_* or JOB_FAILED.
    vxs_arena arena; // Holds the strings and arrays.

    vxs_kernel *kernels[JOB_KERNELS]; // Either of the first two may be NULL.
    vxs_kernel_desc kernel_desc;
    vxs_param_info *params; // Copies, which outlast a later load.
    job_volume *volumes;
    job_scalar *scalars;
    size_t param_count, volume_count, scalar_count;
    const char *store, *boundary; // For the volumes that have none.

    struct job_output *outputs; // A list.
    struct job_series *series;  // NULL unless members are being written.
    struct job_checkpoint *checkpoint;

    uint32_t last_batch, last_watched_step;
    uint64_t uploaded_before, downloaded_before;
    double tuning_before;
    bool may_differ; // From its checkpoint at the same step, since the caller has had a volume.
    double saved_at; // By vxs_seconds(): when it was last saved, or started.
};

#define FOR_EACH_VOLUME(volume, owner)                                                             \
    for (job_volume * (volume) = (owner)->volumes;                                                 \
         (volume) < (owner)->volumes + (owner)->volume_count; (volume)++)

#define vxs_job_warn(job, ...) vxs_log(&(job)->logger, VXS_LOG_WARNING, __VA_ARGS__)

static inline bool vxs_job_is_first_rank(const vxs_job *job)
{
    return vxs_context_rank(job->ctx, NULL) == 0;
}

// Keeps VXS_ERR_INVALID for wrong requests, where another library means a faulty file by it.
static inline vxs_status vxs_job_blame(vxs_status status, vxs_status cause)
{
    return status == VXS_ERR_INVALID ? cause : status;
}

// The double is left zero where the float says it all, as in the first format of checkpoints.
static inline void vxs_job_set_boundary_value(vxs_volume_desc *desc, double value)
{
    desc->boundary_value = (float)value;
    desc->exact_boundary_value = isnan(value) || value == desc->boundary_value ? 0 : value;
}

// Copies the boundary of a volume that the caller has, and so may have changed, into its `desc`.
void vxs_job_note_boundary(job_volume *volume);

// Replaces `*string`, unless it is NULL, with a copy that lives as long as the job.
vxs_status vxs_job_keep_string(vxs_job *job, const char **string);

// NULL if the kernel is NULL or has no such parameter.
const vxs_param_info *vxs_job_kernel_param(const vxs_kernel *kernel, const char *name);

// NULL if there is none.
job_volume *vxs_job_find_volume(job_volume *volumes, size_t count, const char *name);
job_scalar *vxs_job_find_scalar(job_scalar *scalars, size_t count, const char *name);

// These refuse another name with the choices, and a job in which it can no longer change.
vxs_status vxs_job_param_named(const vxs_job *job, const char *name, bool is_volume,
                               const vxs_param_info **out);
vxs_status vxs_job_volume_named(const vxs_job *job, const char *name, job_volume **out);

// Refuses NULL, and a job that is past `phase`.
vxs_status vxs_job_require_phase(const vxs_job *job, uint32_t phase);

// Waits for all ranks, and gives each the greatest of their numbers.
vxs_status vxs_job_greatest(const vxs_job *job, uint32_t *number);
