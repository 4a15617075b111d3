// What a job holds, and the calls that every part of the library shares.
#pragma once

#include <math.h>

#include <voxslab/io.h>
#include <voxslab/job.h>
#include <voxslab/ranks.h>

#include "support/arena.h"
#include "support/log.h"
#include "support/types.h"

// The file that a volume was loaded from. A checkpoint keeps this, because outputs inherit its
// geometry and metadata.
typedef struct job_input {
    const char *path; // NULL: there is none.
    const char *format;
    uint32_t is_wide, frame;
    vxs_geometry geometry;
    const char *metadata; // May be NULL.
} job_input;

// A size that was asked for.
typedef struct job_size {
    const char *source; // The option or the pragma, for messages. NULL if no size was given.
    uint32_t numbers[3];
    bool is_divisor; // Of the job's size.
} job_size;

// The options that the caller or the pragmas give for one volume, or for all. NULL if not given.
typedef struct job_options {
    const char *store, *boundary;
    job_size size;
} job_options;

typedef struct job_volume {
    vxs_volume_desc desc; // The label is its name. The rest is complete once the job is checked.
    vxs_face faces[6];    // In place of the boundary in `desc`.
    job_input input;
    const vxs_param_info *param;
    vxs_volume *volume; // NULL until the job is planned, unless it is the caller's.
    vxs_reader *reader;
    job_options given, defaults;
    size_t group; // Equal for volumes that must have one size, as stencils pair their voxels.
    bool is_callers;
    bool is_loaded;  // The caller has named an input for it. `input` may be a checkpoint's.
    bool is_taken;   // The job made it, and the caller destroys it.
    bool is_shared;  // The caller has its handle, and so may write it or use its host copy.
    bool any_size;   // It need not have the job's size.
    bool is_stepped; // A step writes it.
    bool is_derived; // An output stencil writes it.
    bool is_saved;   // It has an output.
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
    const char *path; // Of the file that it was loaded from, or NULL.
} job_scalar;

// The present value of a scalar or a vector. Each kernel has its own copy, so values pass between
// kernels through here.
typedef struct job_value {
    const vxs_param_info *param;
    uint64_t bits[16]; // An array of its type.
    bool is_known;
    bool is_derived; // An output stencil computes it.
    bool is_watched, is_not_finite;
} job_value;

// Indices into vxs_job.kernels. From JOB_OUTPUTS on, each output stencil has a kernel.
//
// JOB_WHOLE is all the other kernels joined into one sequence, and never runs. It makes the core
// check that their shared names agree, lists every parameter, and plans the memory that they need
// together.
enum { JOB_INIT, JOB_STEP, JOB_WHOLE, JOB_OUTPUTS };

typedef struct job_output_stencil {
    const char *name;
    bool is_wanted;
    bool is_current; // It has run since its inputs last changed.
} job_output_stencil;

enum { JOB_FAILED = VXS_JOB_STARTED + 1 };

struct vxs_job {
    vxs_context *ctx;
    vxs_logger logger;
    vxs_job_desc desc; // With copies of what it points to.
    vxs_job_info info;
    uint32_t phase;  // 0, a VXS_JOB_* or JOB_FAILED.
    vxs_arena arena; // Holds the strings and arrays.

    vxs_kernel **kernels;                // Either of the first two may be NULL.
    job_output_stencil *output_stencils; // Indexed as `kernels` is.
    vxs_kernel_desc kernel_desc;
    vxs_param_info *params; // Copies, which stay valid if the program is reloaded.
    job_volume *volumes;
    job_scalar *scalars;
    job_value *values;
    size_t kernel_count, param_count, volume_count, scalar_count, value_count;
    job_options given, defaults; // For all volumes that have no options of their own.

    const char *saved_until; // The checkpoint's `until` and `steps`.
    uint32_t saved_steps;
    const char *condition;  // The text that the step's kernel has, with values substituted.
    const char *divergence; // The core's message, once a scalar has become NaN.

    struct job_output *outputs; // A list.
    struct job_points *points;  // A list of sources and probes.
    struct job_series *series;  // NULL unless members are being written.
    struct job_checkpoint *checkpoint;

    uint32_t last_batch, last_watched_step;
    uint64_t uploaded_before, downloaded_before;
    double tuning_before;
    bool has_run;
    bool may_differ; // From the checkpoint of this step, as the caller may have written a volume.
    double saved_at; // By vxs_seconds(): when it was last saved, or started.
};

#define FOR_EACH_VOLUME(volume, owner)                                                             \
    for (job_volume * (volume) = (owner)->volumes;                                                 \
         (volume) < (owner)->volumes + (owner)->volume_count; (volume)++)

#define FOR_EACH_VALUE(value, job)                                                                 \
    for (job_value * (value) = (job)->values; (value) < (job)->values + (job)->value_count;        \
         (value)++)

#define FOR_EACH_PARAM(param, kernel)                                                              \
    for (size_t at_ = 0; ((param) = vxs_kernel_param(kernel, at_)); at_++)

#define vxs_job_warn(job, ...) vxs_log(&(job)->logger, VXS_LOG_WARNING, __VA_ARGS__)

static inline bool vxs_job_is_first_rank(const vxs_job *job)
{
    return vxs_context_rank(job->ctx, NULL) == 0;
}

// Replaces VXS_ERR_INVALID by `cause`. The other libraries return it for a faulty file too, but a
// job returns it only for a wrong request.
static inline vxs_status vxs_job_blame(vxs_status status, vxs_status cause)
{
    return status == VXS_ERR_INVALID ? cause : status;
}

// Copies a shared volume's boundary into `faces`, because the caller may have changed it.
void vxs_job_note_boundary(job_volume *volume);

// A string that lives as long as the job; NULL when memory runs out.
const char *vxs_job_format(vxs_job *job, const char *format, ...) VXS_PRINTF(2, 3);

// Whether the kernel writes it without reading it first. Accepts NULL.
static inline bool vxs_job_wipes(const vxs_param_info *param)
{
    return param && param->is_written && !param->is_read;
}

// NULL if the kernel is NULL or has no such parameter.
const vxs_param_info *vxs_job_kernel_param(const vxs_kernel *kernel, const char *name);

// Whether the kernel at that index writes it.
bool vxs_job_writes(const vxs_job *job, size_t which, const char *name);

// NULL if there is none.
job_volume *vxs_job_find_volume(job_volume *volumes, size_t count, const char *name);
job_scalar *vxs_job_find_scalar(job_scalar *scalars, size_t count, const char *name);
job_value *vxs_job_find_value(const vxs_job *job, const char *name);

// These fail for an unknown name, with a message that lists the choices. They also fail if the job
// is past the phase in which that parameter can change.
vxs_status vxs_job_param_named(const vxs_job *job, const char *name, bool is_volume,
                               const vxs_param_info **out);
vxs_status vxs_job_volume_named(const vxs_job *job, const char *name, job_volume **out);

// After a step, or a change that the caller has made: output stencils must run again.
void vxs_job_outdate(vxs_job *job);

// False if an output stencil writes it, and has not run for the job's present state.
bool vxs_job_is_current(const vxs_job *job, const char *name);

// Refuses NULL, and a job that is past `phase`.
vxs_status vxs_job_require_phase(const vxs_job *job, uint32_t phase);

// Collective: sets `*number` to the maximum over all ranks.
vxs_status vxs_job_greatest(const vxs_job *job, uint32_t *number);
