/** A job is a .cl file with its volumes and scalars, checked before any work is done. */
#ifndef VOXSLAB_TOOL_JOB_H
#define VOXSLAB_TOOL_JOB_H

#include "job_options.h"

#include <voxslab/io.h>

typedef struct job_volume {
    const vxs_param_info *param;
    vxs_volume_desc desc;
    vxs_volume *volume; /**< NULL until the job is planned. */
    const char *path;   /**< These three are NULL unless it is loaded from a file. */
    vxs_reader *reader;
    const vxs_file_info *file;
    uint32_t frame;
    bool any_size; /**< Its file need not have the job's size. */
} job_volume;

/** A scalar, vector or table that was given a value. */
typedef struct job_scalar {
    const char *name;
    uint32_t kind; /**< A VXS_PARAM_*. */
    size_t count;
    void *values; /**< Four bytes each. */
} job_scalar;

/** The whole is `init` and the step as one sequence. It never runs: it has the library check that
 *  their shared names agree, lists every parameter, and plans the memory that both hold. */
enum { JOB_INIT, JOB_STEP, JOB_WHOLE, JOB_KERNELS };

typedef struct job {
    const job_options *options;
    const common_options *common;
    vxs_context *ctx;
    vxs_kernel *kernels[JOB_KERNELS]; /**< Either of the first two may be NULL. */
    vxs_kernel *plain; /**< The whole's plain kernels, for their parameters, or NULL. */
    job_volume *volumes;
    size_t volume_count;
    job_scalar *scalars;
    size_t scalar_count;
    uint32_t size[3];
    uint32_t first_step; /**< Not 0 if it goes on from a checkpoint. */
    bool has_steps;      /**< It was planned with steps to take. */
    uint64_t bytes;      /**< Device memory at the peak; 0 until known. */
} job;

/** Opens the device, the .cl file and the inputs, and checks the options against them. Returns an
 *  exit status, like every function here that returns int. Needs job_close() even if it fails. */
int job_open(job *work, const job_options *options, const common_options *common);
void job_close(job *work);

/** Creates and binds the volumes, and places them for running `steps` at a time. Allocates no
 *  voxels and reports nothing. */
vxs_status job_plan(job *work, uint32_t steps);

/** vxs_kernel_prepare(), which also keeps the job's peak of memory up to date. */
vxs_status job_prepare(job *work, vxs_kernel *kernel, uint32_t steps);

/** Counts what the devices hold now towards that peak. */
void job_note_memory(job *work);

/** Whether any of its volumes has that VXS_PLACEMENT_*. */
bool job_has_placement(const job *work, uint32_t placement);

/** Applies the options to a kernel. `progress` may be NULL. */
vxs_status job_configure(const job *work, vxs_kernel *kernel, vxs_progress_fn progress, void *user);

/** The volume that `flag` names, or NULL after reporting a wrong usage. */
job_volume *job_volume_named(const job *work, const char *flag, const char *name);

/** Stands for the planned job in summaries: the first volume that a step writes. */
const vxs_volume *job_main_volume(const job *work);

/* The three parts of job_open(). */
int job_open_kernels(job *work, const job_options *options, const common_options *common);
int job_open_arguments(job *work);
int job_check_ranks(const job *work);

/* Their parts. */
int job_choose_kernels(job *work);
int job_read_scalars(job *work);
int job_bind_scalar(job *work, const vxs_param_info *param, const void *values, size_t count);
int job_check_scalars(job *work); /**< Refuses those that still lack a value. */
int job_describe_volumes(job *work);
int job_list_volumes(job *work); /**< Without their descriptors. */
uint32_t job_storage(const job *work, const job_volume *volume);

/** The parameter that `flag` names, or NULL after reporting a wrong usage with the choices. */
const vxs_param_info *job_param_named(const job *work, const char *flag, const char *name,
                                      bool is_volume);

/** NULL if the kernel is NULL or has no such parameter. */
const vxs_param_info *kernel_param(const vxs_kernel *kernel, const char *name);

#endif
