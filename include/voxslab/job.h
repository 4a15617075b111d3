/** Runs a .cl file as `voxslab run` does: the library voxslab-job.
 *
 *  A job makes the volumes that its program names, fills them from files and by the stencil `init`,
 *  takes the steps, and writes outputs, series and checkpoints on the way.
 *
 *      vxs_job_create(ctx, VXS_JOB_DESC(.program = "heat.cl", .steps = 1000), &job);
 *      vxs_job_set_volume(job, "u", VXS_JOB_VOLUME_DESC(.input = "u.nii", .boundary = "wrap"));
 *      vxs_job_set_scalar(job, "rate", VXS_FLOAT64, (double[]){0.1}, 1);
 *      vxs_job_add_output(job, "u", "smooth.nii", NULL);
 *      vxs_job_run(job);
 *      vxs_job_destroy(job);
 *
 *  The program's `#pragma voxslab` lines are defaults for what is set here.
 *
 *  Failures and structs follow voxslab.h. Until a job is checked, VXS_ERR_INVALID means that the
 *  request is wrong, in itself or for that program or checkpoint. A file that does not fit gives
 *  VXS_ERR_IO. Warnings go to the context's log. Messages name options in backticks, as in `size`,
 *  so that a front end can put its own names there.
 *
 *  A job has one user at a time. With ranks (voxslab/ranks.h), all make the same calls, and rank 0
 *  writes the files. A build without voxslab-io refuses files with VXS_ERR_UNSUPPORTED. */
#ifndef VOXSLAB_JOB_H
#define VOXSLAB_JOB_H

#include <voxslab/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_job vxs_job;

struct vxs_reader; /* These two are in voxslab/io.h. */
struct vxs_picture_desc;

/* Setting up ---------------------------------------------------------------------------------- */

/** One channel of a watched volume, or one component of a scalar, after `step` steps. */
typedef struct vxs_watch_info {
    const char *name; /**< Lives as long as the job. */
    uint32_t step, channel, channels;
    uint32_t type; /**< The volume's stored type, or the scalar's. */
    const vxs_summary *summary;
    uint32_t is_scalar; /**< Then `summary` is that of the one number `value`. */
    double value;
} vxs_watch_info;

/** Called on the thread that runs the job, between steps. It may use vxs_volume_read().
 *  `sample` is valid during the call. */
typedef void (*vxs_watch_fn)(void *user, const vxs_watch_info *sample);

typedef struct vxs_job_desc {
    uint32_t struct_size; /**< Set by VXS_JOB_DESC(). */
    uint32_t size[3];     /**< Default: that of the inputs and the caller's volumes. */
    const char *program;  /**< The path of a .cl file, or the name of `source`. Required. */
    const char *source;   /**< The program's text. Default: read from the file. */
    /** What one step runs, as for vxs_kernel_create(). Default: the program's stencils and `once`
     *  functions in order, with plain kernels in place of stencils if it has none. `init` and
     *  output stencils are never a part of a step. */
    const char *sequence;
    const vxs_kernel_desc *kernel; /**< How the steps run. Its progress callback is not used. */
    uint32_t steps;                /**< In all, with those before a checkpoint. */
    uint32_t storage;              /**< A VXS_STORAGE_* for the volumes that the job makes. */
    uint32_t channels;             /**< Of volumes whose kernels leave that open. Default: 1. */
    uint32_t plan_only;            /**< Nonzero: it will not run, so scalars need no values. */
    uint32_t every;                /**< Also writes each output after every so many steps. */
    /** In steps. Default: `every`, else a twentieth of `steps`; with a condition, after steps 1 to
     *  10, 20 to 100, 200 to 1000, and so on. */
    uint32_t watch_every;
    vxs_watch_fn watch;       /**< Gets what vxs_job_watch() names. */
    vxs_progress_fn progress; /**< Counts as `steps` does. All ranks have one, or none. */
    void *user;               /**< For both callbacks. */
    /** A folder in which the job is saved: at intervals, when it is cancelled, and at its end. */
    const char *checkpoint;
    double checkpoint_seconds; /**< The time between saves. Default: 600. */
    uint32_t checkpoint_every; /**< Saves after every so many steps instead. */
    /** Nonzero goes on from the checkpoint, if there is one, without `init` and inputs. What is not
     *  set is as it was saved, except `steps`. Zero refuses a folder that holds a checkpoint. */
    uint32_t resume;
    uint32_t allow_changes; /**< Nonzero resumes with other code, scalars or boundaries. */
    uint32_t check_finite;  /**< Nonzero warns of NaNs and infinities in any result at the end. */
    /** Stops after the first step at which this expression of scalars holds, such as "rr < 1e-16".
     *  `steps` is then the limit. "none" switches off the program's or the checkpoint's. */
    const char *until;
    /** Nonzero: `steps` counts also if it is 0. Else 0 stands for `default_steps`, or with a
     *  condition for the checkpoint's limit or 1000000. */
    uint32_t has_steps;
    uint32_t default_steps;
    uint32_t has_seed; /**< Nonzero: a seed of 0 in `kernel` does not stand for the checkpoint's. */
    uint32_t unused;   /**< Must be zero. */
    uint32_t is_loaded; /**< Nonzero: the context holds `program`, which is not read again. */
    uint32_t skip_init; /**< Nonzero: `init` does not run, as the caller gives what it would. */
} vxs_job_desc;
#define VXS_JOB_DESC(...) (&(vxs_job_desc){.struct_size = sizeof(vxs_job_desc), __VA_ARGS__})

/** Loads the program into `ctx`, and locks and reads the checkpoint's folder. Keeps the callbacks
 *  and `user`. Destroy the job before `ctx`. A program of a name that `ctx` holds is reloaded, for
 *  earlier jobs too, so give different sources different names.
 *  @retval VXS_ERR_COMPILE  The program is faulty, or has nothing to run.
 *  @retval VXS_ERR_IO       The folder is in use, damaged, or holds a checkpoint unasked. */
VXS_API vxs_status vxs_job_create(vxs_context *ctx, const vxs_job_desc *desc, vxs_job **out);

/** Frees the job and the volumes that it made, and unlocks its folder. Accepts NULL. */
VXS_API void vxs_job_destroy(vxs_job *job);

/** The parameters of `init`, the step and the output stencils together; NULL past the last. Lives
 *  as long as `job`. */
VXS_API const vxs_param_info *vxs_job_param(const vxs_job *job, size_t index);

typedef struct vxs_job_volume_desc {
    uint32_t struct_size; /**< Set by VXS_JOB_VOLUME_DESC(). */
    uint32_t frame;       /**< Of `input`, from 0. */
    const char *input;    /**< A file that fills the volume and gives its size. Default: zeros. */
    /** `input`, if the caller has opened it to choose a channel, a series or a raw layout. The job
     *  takes it over, unless the call fails. */
    struct vxs_reader *reader;
    /** The caller's own volume, which the job updates in place and which must outlive the job. It
     *  keeps its type, and its boundary unless `boundary`, the program or a checkpoint gives one.
     *  Default: the job makes one. */
    vxs_volume *volume;
    const char *store; /**< The stored type, such as "uint8". Default: the declared type. */
    /** One rule or three, each for both faces of an axis or as LOW/HIGH, such as "wrap" or
     *  "mirror,wrap,constant:0.5/odd". Default: "reflect". */
    const char *boundary;
    /** Such as "32x32x16", or "/2" for the job's size divided and rounded up. Volumes that a
     *  stencil pairs with this one get it too. Default: the job's size. */
    const char *own_size;
    /** Nonzero: the values in `volume` matter, so an `init` that would wipe them is refused, as it
     *  is for `input`. */
    uint32_t is_filled;
    uint32_t unused; /**< Must be zero. */
} vxs_job_volume_desc;
#define VXS_JOB_VOLUME_DESC(...)                                                                   \
    (&(vxs_job_volume_desc){.struct_size = sizeof(vxs_job_volume_desc), __VA_ARGS__})

/** Sets the fields that are not zero, and leaves the others as they were. With NULL for `name`,
 *  `store` and `boundary` are for every volume that has none of its own. */
VXS_API vxs_status vxs_job_set_volume(vxs_job *job, const char *name,
                                      const vxs_job_volume_desc *desc);

/** Sets a scalar, a vector or a table from `count` values of any stored `type`, also between runs.
 *  Values are rounded for a `float` parameter, and must fit an integer one exactly. A scalar that
 *  the program computes starts from this value. */
VXS_API vxs_status vxs_job_set_scalar(vxs_job *job, const char *name, uint32_t type,
                                      const void *values, size_t count);

/** The same from text such as "0.1" or "1,2,3", which is read as the parameter's own type. */
VXS_API vxs_status vxs_job_parse_scalar(vxs_job *job, const char *name, const char *text);

/** The same for a table, from all the values of a volume file in C order, or from a .csv or .txt
 *  file of numbers. A job that resumes keeps the saved table if the file is gone. */
VXS_API vxs_status vxs_job_load_table(vxs_job *job, const char *name, const char *path);

/** Reads a scalar or a vector as `count` values of any stored `type`: the latest that was computed,
 *  else the one that was set, else the default. Output stencils that compute it run first.
 *  @retval VXS_ERR_NOT_FOUND  It has no value yet. */
VXS_API vxs_status vxs_job_get_scalar(vxs_job *job, const char *name, uint32_t type, void *values,
                                      size_t count);

typedef struct vxs_job_output_desc {
    uint32_t struct_size;       /**< Set by VXS_JOB_OUTPUT_DESC(). */
    uint32_t encoding, is_wide; /**< As in vxs_writer_desc. */
    uint32_t unused;            /**< Must be zero. */
    /** The type in the file, such as "uint8". Default: the stored type, but float32 for a `float`
     *  volume that is stored as float16, uint8, uint16 or int16. */
    const char *type;
    const struct vxs_picture_desc *picture; /**< For a .png. Its geometry is not used. */
} vxs_job_output_desc;
#define VXS_JOB_OUTPUT_DESC(...)                                                                   \
    (&(vxs_job_output_desc){.struct_size = sizeof(vxs_job_output_desc), __VA_ARGS__})

/** Has a volume written after the last step, with an input's geometry, or drawn if `path` ends in
 *  ".png". The members of its series are STEM_000120.EXT. `desc` may be NULL. */
VXS_API vxs_status vxs_job_add_output(vxs_job *job, const char *name, const char *path,
                                      const vxs_job_output_desc *desc);

typedef struct vxs_job_points_desc {
    uint32_t struct_size; /**< Set by VXS_JOB_POINTS_DESC(). */
    uint32_t unused;      /**< Must be zero. */
    const char *points;   /**< A file of shape (N, 3): x, y and z in voxels. Required. */
    const char *signal;   /**< For a source: a file of shape (steps, N). */
    const char *trace;    /**< For a probe: the file that is written with the outputs. */
} vxs_job_points_desc;
#define VXS_JOB_POINTS_DESC(...)                                                                   \
    (&(vxs_job_points_desc){.struct_size = sizeof(vxs_job_points_desc), __VA_ARGS__})

/** Gives a volume of the step a source or a probe, as in voxslab/points.h. Its channels, if it has
 *  several, are a last axis of the signal or the trace. The files are read when the job is checked.
 */
VXS_API vxs_status vxs_job_add_points(vxs_job *job, const char *name,
                                      const vxs_job_points_desc *desc);

/** Has a volume or a scalar summarised for the `watch` callback: before the first step, at
 *  intervals, and after the last. The log is warned when its values stop being finite. */
VXS_API vxs_status vxs_job_watch(vxs_job *job, const char *name);

/* Running ------------------------------------------------------------------------------------- */

enum {
    VXS_JOB_CHECKED = 1, /**< Names, values, sizes and paths are right. Setting up is over. */
    VXS_JOB_PLANNED = 2, /**< The volumes exist and fit. Nothing is allocated or compiled. */
    VXS_JOB_STARTED = 3  /**< The volumes are loaded, `init` has run, and steps start at once. */
};

/** Takes the job up to a VXS_JOB_* phase. A job that fails its check can be mended and checked
 *  again. After a later failure it can only be described and destroyed.
 *  @retval VXS_ERR_TOO_LARGE  It does not fit, and cannot be split or streamed. */
VXS_API vxs_status vxs_job_prepare(vxs_job *job, uint32_t phase);

/** Starts the job if need be, takes the steps that are left, and writes the outputs. It returns
 *  when all files are complete. Fails as vxs_job_prepare() does, or:
 *  @retval VXS_ERR_CANCELLED  By `progress`, after a whole step and before the last. The checkpoint
 *                             is saved and the outputs are not written. Another call goes on.
 *  @retval VXS_ERR_DIVERGED   The condition did not hold within `steps`, or a scalar became NaN.
 *                             The outputs are written. After a NaN, no checkpoint is saved. */
VXS_API vxs_status vxs_job_run(vxs_job *job);

/** The volume of that name, once the job is planned; else NULL. The caller may read and write it
 *  between calls. If output stencils write it, they run now, and again when a run ends. */
VXS_API vxs_volume *vxs_job_volume(vxs_job *job, const char *name);

/** Like vxs_job_volume(), but a volume that the job made then outlives the job. The caller destroys
 *  it, and not before the job. */
VXS_API vxs_volume *vxs_job_take_volume(vxs_job *job, const char *name);

typedef struct vxs_job_info {
    uint32_t is_resumed;
    uint32_t first_step, step, steps; /**< Where it started, is, and ends at the latest. */
    uint32_t every;                   /**< As given, or as saved. */
    uint32_t size[3];                 /**< Once it is checked. */
    /** These three are NULL until it is planned. The list of volumes ends with NULL. */
    const vxs_volume *const *volumes;
    const vxs_volume *main_volume; /**< The first that a step writes. */
    const vxs_kernel *kernel;      /**< For vxs_kernel_stage(): the step, else `init`, else NULL. */
    uint64_t bytes;                /**< Device memory at the peak, also when that is too much. */
    uint64_t uploaded_bytes, downloaded_bytes; /**< Once it has finished. */
    double seconds, tuning_seconds;            /**< Of the steps alone, and of their tuning. */
    double checkpoint_seconds;
    uint32_t checkpoint_count;
    uint32_t is_finite;     /**< Zero once a NaN or an infinity was found. */
    uint32_t cancel_code;   /**< What `progress` returned to cancel: the greatest of all ranks. */
    uint32_t has_converged; /**< The condition holds, so no further step is taken. */
    const char *until;      /**< The condition that is in force, or NULL. */
} vxs_job_info;

/** Lives as long as `job`, and stays up to date. */
VXS_API const vxs_job_info *vxs_job_describe(const vxs_job *job);

/** What a caller needs in order to create a context and a job that resume unchanged. */
typedef struct vxs_checkpoint_header {
    uint32_t struct_size; /**< Set by VXS_CHECKPOINT_HEADER_INIT. */
    uint32_t step, steps; /**< Those done, and those that the job was to take. */
    uint32_t fast_math;   /**< As in vxs_context_desc. */
} vxs_checkpoint_header;

/** Needs no device, and changes nothing in the folder.
 *  @retval VXS_ERR_NOT_FOUND  The folder holds no checkpoint. */
VXS_API vxs_status vxs_checkpoint_read_header(const char *folder, vxs_checkpoint_header *header);

#define VXS_JOB_DESC_INIT VXS_DESC_INIT(vxs_job_desc)
#define VXS_JOB_VOLUME_DESC_INIT VXS_DESC_INIT(vxs_job_volume_desc)
#define VXS_JOB_OUTPUT_DESC_INIT VXS_DESC_INIT(vxs_job_output_desc)
#define VXS_JOB_POINTS_DESC_INIT VXS_DESC_INIT(vxs_job_points_desc)
#define VXS_CHECKPOINT_HEADER_INIT VXS_DESC_INIT(vxs_checkpoint_header)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
