/** Runs a .cl file as `voxslab run` does. Link with voxslab-job.
 *
 *  A job creates the volumes that its program names, and fills them from files and with the stencil
 *  `init`. It then runs the time steps, and writes outputs and checkpoints on the way.
 *
 *      vxs_job_create(ctx, VXS_JOB_DESC(.program = "heat.cl", .steps = 1000), &job);
 *      vxs_job_set_volume(job, "u", VXS_JOB_VOLUME_DESC(.input = "u.nii", .boundary = "wrap"));
 *      vxs_job_set_scalar(job, "rate", VXS_FLOAT64, (double[]){0.1}, 1);
 *      vxs_job_add_output(job, "u", "smooth.nii", NULL);
 *      vxs_job_run(job);
 *      vxs_job_destroy(job);
 *
 *  The program's `#pragma voxslab` lines are the defaults for what you set here.
 *
 *  The rules in voxslab.h apply. Before a job has passed its check, VXS_ERR_INVALID means that the
 *  request is wrong, in itself or for this program or checkpoint. A file that does not match the
 *  job gives VXS_ERR_IO. Warnings go to the context's log. Messages put the names of options in
 *  backticks, as in `size`, so that a front end can substitute its own names.
 *
 *  Only one thread at a time may use a job. With ranks (ranks.h), every rank makes the same calls,
 *  and rank 0 writes the files. A build without voxslab-io refuses files with
 *  VXS_ERR_UNSUPPORTED. */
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

/** One channel of a watched volume, or one component of a watched scalar, after `step` steps. */
typedef struct vxs_watch_info {
    const char *name; /**< Lives as long as the job. */
    uint32_t step, channel, channels;
    uint32_t type; /**< The volume's stored type, or the scalar's. */
    const vxs_summary *summary;
    uint32_t is_scalar; /**< Nonzero for a scalar. `summary` then describes only `value`. */
    double value;
} vxs_watch_info;

/** Receives the values that vxs_job_watch() asked for. It runs between steps, on the thread that
 *  runs the job, and may call vxs_volume_read(). `sample` is valid only during the call. */
typedef void (*vxs_watch_fn)(void *user, const vxs_watch_info *sample);

typedef struct vxs_job_desc {
    uint32_t struct_size; /**< Set by VXS_JOB_DESC(). */
    uint32_t size[3];     /**< In voxels. Default: that of the inputs and the caller's volumes. */
    const char *program;  /**< The path of a .cl file, or a name for `source`. Required. */
    const char *source;   /**< The program's text. Default: read from the file. */
    /** What one step runs, as in vxs_kernel_create(). Default: the program's stencils and `once`
     *  functions in order. If it has no stencils, its plain kernels take their place. `init` and
     *  output stencils are never part of a step. */
    const char *sequence;
    const vxs_kernel_desc *kernel; /**< Options for the steps. Its progress callback is not used. */
    uint32_t steps;                /**< The total, including steps done before a checkpoint. */
    uint32_t storage;              /**< A VXS_STORAGE_* for the volumes that the job makes. */
    uint32_t channels;             /**< For volumes whose kernels accept any number. Default: 1. */
    uint32_t plan_only;            /**< Nonzero promises not to run, so scalars need no values. */
    uint32_t every;                /**< Also writes each output at this interval, in steps. */
    /** The steps between calls of `watch`. Default: `every`, else a twentieth of `steps`. With a
     *  stop condition, the default is after steps 1, 2 ... 10, 20 ... 100, 200 and so on. */
    uint32_t watch_every;
    vxs_watch_fn watch; /**< See vxs_job_watch(). */
    /** Counts steps as `steps` does. With ranks, set it on all of them or on none. */
    vxs_progress_fn progress;
    void *user; /**< Passed to `watch` and `progress`. */
    /** The folder in which the job saves its state: at intervals, when it is cancelled, and at its
     *  end. */
    const char *checkpoint;
    double checkpoint_seconds; /**< The time between saves. Default: 600. */
    uint32_t checkpoint_every; /**< The steps between saves, instead of a time. */
    /** Nonzero continues from the checkpoint, if there is one, and then skips `init` and the
     *  inputs. Options that you do not set keep their saved values, except `steps`. Zero refuses a
     *  folder that already holds a checkpoint. */
    uint32_t resume;
    uint32_t allow_changes; /**< Nonzero resumes even if code, scalars or boundaries differ. */
    uint32_t check_finite;  /**< Nonzero warns of NaNs and infinities in any result at the end. */
    /** A stop condition on scalars, such as "rr < 1e-16". The job stops after the first step at
     *  which it holds, and `steps` is the limit. "none" turns off the condition of the program or
     *  the checkpoint. */
    const char *until;
    /** Nonzero takes `steps` as given even if it is 0. Otherwise a `steps` of 0 means
     *  `default_steps`, or with a stop condition the checkpoint's limit or else 1000000. */
    uint32_t has_steps;
    uint32_t default_steps;
    /** Nonzero takes the seed in `kernel` as given even if it is 0. Otherwise 0 means the
     *  checkpoint's seed. */
    uint32_t has_seed;
    uint32_t unused;    /**< Must be zero. */
    uint32_t is_loaded; /**< Nonzero says that `program` is already loaded in the context. */
    uint32_t skip_init; /**< Nonzero does not run `init`, so the caller's values are kept. */
} vxs_job_desc;
#define VXS_JOB_DESC(...) (&(vxs_job_desc){.struct_size = sizeof(vxs_job_desc), __VA_ARGS__})

/** Loads the program into `ctx`, and locks and reads the checkpoint folder. The job keeps the
 *  callbacks and `user`. The caller destroys the job, before `ctx`.
 *
 *  If `ctx` already holds a program of the same name, the new one replaces it, for earlier jobs
 *  too. So give different sources different names.
 *  @retval VXS_ERR_COMPILE  The program has an error, or has nothing to run.
 *  @retval VXS_ERR_IO       The folder is in use or damaged, or holds a checkpoint and `resume` is
 *                           not set. */
VXS_API vxs_status vxs_job_create(vxs_context *ctx, const vxs_job_desc *desc, vxs_job **out);

/** Frees the job and the volumes that it made, and unlocks its folder. Accepts NULL. */
VXS_API void vxs_job_destroy(vxs_job *job);

/** Returns parameter `index` of `init`, the step and the output stencils together, or NULL past the
 *  last. The result lives as long as `job`. */
VXS_API const vxs_param_info *vxs_job_param(const vxs_job *job, size_t index);

typedef struct vxs_job_volume_desc {
    uint32_t struct_size; /**< Set by VXS_JOB_VOLUME_DESC(). */
    uint32_t frame;       /**< Which frame of `input` to load, counted from 0. */
    const char *input;    /**< A file that fills the volume and gives its size. Default: zeros. */
    /** An open reader for `input`, if you need to choose a channel, a series or a raw layout. The
     *  job takes ownership of it, unless the call fails. */
    struct vxs_reader *reader;
    /** The caller's own volume, which the job updates in place and which must outlive the job. It
     *  keeps its type. It also keeps its boundary, unless `boundary`, the program or a checkpoint
     *  sets one. If no stencil, source or `input` writes it, resuming does not either, and counts
     *  voxels that differ from the checkpoint's as a change. So fill such a volume before
     *  vxs_job_prepare(), which compares it. Default: the job creates a volume. */
    vxs_volume *volume;
    const char *store; /**< The stored type, such as "uint8". Default: the declared type. */
    /** One rule, or three for x, y and z. Each applies to both faces of its axis, or has the form
     *  LOW/HIGH. Examples: "wrap", "mirror,wrap,constant:0.5/odd". Default: "reflect". */
    const char *boundary;
    /** A size that differs from the job's, such as "32x32x16", or "/2" for the job's size divided
     *  by 2 and rounded up. Volumes that a stencil needs in the same size get it too. Default: the
     *  job's size. */
    const char *own_size;
    /** Nonzero says that `volume` holds data. An `init` that would overwrite it is then refused, as
     *  it is for a volume with an `input`. */
    uint32_t is_filled;
    uint32_t unused; /**< Must be zero. */
} vxs_job_volume_desc;
#define VXS_JOB_VOLUME_DESC(...)                                                                   \
    (&(vxs_job_volume_desc){.struct_size = sizeof(vxs_job_volume_desc), __VA_ARGS__})

/** Sets the options of a volume. Fields that are zero leave the earlier setting unchanged. If
 *  `name` is NULL, `store` and `boundary` become the defaults for all volumes. */
VXS_API vxs_status vxs_job_set_volume(vxs_job *job, const char *name,
                                      const vxs_job_volume_desc *desc);

/** Sets a scalar, a vector or a table from `count` values of any stored `type`. You may also call
 *  it between runs. Values are rounded for a `float` parameter, and must fit an integer parameter
 *  exactly. For a scalar that the program computes, this is the initial value. */
VXS_API vxs_status vxs_job_set_scalar(vxs_job *job, const char *name, uint32_t type,
                                      const void *values, size_t count);

/** Like vxs_job_set_scalar(), from text such as "0.1" or "1,2,3", which is parsed in the
 *  parameter's own type. */
VXS_API vxs_status vxs_job_parse_scalar(vxs_job *job, const char *name, const char *text);

/** Sets a table from a file: all the values of a volume file in C order, or the numbers in a .csv
 *  or .txt file. A job that resumes uses the saved table if the file no longer exists. */
VXS_API vxs_status vxs_job_load_table(vxs_job *job, const char *name, const char *path);

/** Reads a scalar or a vector as `count` values of any stored `type`. It gives the latest computed
 *  value, else the value that was set, else the default. Output stencils that compute the scalar
 *  run first.
 *  @retval VXS_ERR_NOT_FOUND  The scalar has no value yet. */
VXS_API vxs_status vxs_job_get_scalar(vxs_job *job, const char *name, uint32_t type, void *values,
                                      size_t count);

typedef struct vxs_job_output_desc {
    uint32_t struct_size;       /**< Set by VXS_JOB_OUTPUT_DESC(). */
    uint32_t encoding, is_wide; /**< As in vxs_writer_desc. */
    uint32_t unused;            /**< Must be zero. */
    /** The type in the file, such as "uint8". Default: the stored type, but float32 for a `float`
     *  volume that is stored as float16, uint8, uint16 or int16. */
    const char *type;
    const struct vxs_picture_desc *picture; /**< Options for a .png. Their geometry is not used. */
} vxs_job_output_desc;
#define VXS_JOB_OUTPUT_DESC(...)                                                                   \
    (&(vxs_job_output_desc){.struct_size = sizeof(vxs_job_output_desc), __VA_ARGS__})

/** Asks for a volume to be written to `path` after the last step, with the geometry of an input. A
 *  path that ends in ".png" gets a picture. With `every`, the intermediate files are named like
 *  STEM_000120.EXT. `desc` may be NULL. */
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

/** Adds a point source or a probe, as in points.h, to a volume that the step uses. If the volume
 *  has several channels, they are the last axis of the signal or the trace. The files are read when
 *  the job is checked. */
VXS_API vxs_status vxs_job_add_points(vxs_job *job, const char *name,
                                      const vxs_job_points_desc *desc);

/** Asks for a volume or a scalar to be reported to the `watch` callback: before the first step, at
 *  intervals, and after the last step. The log gets a warning when a NaN or an infinity appears. */
VXS_API vxs_status vxs_job_watch(vxs_job *job, const char *name);

/* Running ------------------------------------------------------------------------------------- */

enum {
    VXS_JOB_CHECKED = 1, /**< Names, values, sizes and paths are valid. Setup is closed. */
    VXS_JOB_PLANNED = 2, /**< The volumes exist and fit. Nothing is allocated or compiled. */
    VXS_JOB_STARTED = 3 /**< The volumes are loaded, `init` has run, and steps can start at once. */
};

/** Advances the job to a VXS_JOB_* phase. If the check fails, you may correct the job and try
 *  again. After a failure in a later phase, the job can only be described and destroyed.
 *  @retval VXS_ERR_TOO_LARGE  The job does not fit, and cannot be split or streamed. */
VXS_API vxs_status vxs_job_prepare(vxs_job *job, uint32_t phase);

/** Starts the job if necessary, runs the remaining steps, and writes the outputs. It returns when
 *  all files are complete. Fails as vxs_job_prepare() does, or:
 *  @retval VXS_ERR_CANCELLED  `progress` cancelled the job, after a whole step that was not the
 *                             last. The checkpoint is saved, but the outputs are not written. Call
 *                             again to continue.
 *  @retval VXS_ERR_DIVERGED   The stop condition did not hold within `steps`, or a scalar became
 *                             NaN. The outputs are written. After a NaN, no checkpoint is saved. */
VXS_API vxs_status vxs_job_run(vxs_job *job);

/** Returns the volume of that name, or NULL if there is none or the job is not yet planned.
 *  Ownership does not change. You may read and write the volume between calls. If output stencils
 *  write it, they run now, and again whenever a run ends. */
VXS_API vxs_volume *vxs_job_volume(vxs_job *job, const char *name);

/** Like vxs_job_volume(), but also takes ownership of a volume that the job created, so that it
 *  outlives the job. Destroy the job first, and then the volume. */
VXS_API vxs_volume *vxs_job_take_volume(vxs_job *job, const char *name);

typedef struct vxs_job_info {
    uint32_t is_resumed;
    uint32_t first_step, step, steps; /**< The step at the start, the current one, and the limit. */
    uint32_t every;                   /**< As given, or as saved in the checkpoint. */
    uint32_t size[3];                 /**< Set once the job is checked. */
    /** The job's volumes, in a list that ends with NULL. This field and the next two are NULL until
     *  the job is planned. */
    const vxs_volume *const *volumes;
    const vxs_volume *main_volume; /**< The first volume that a step writes. */
    const vxs_kernel *kernel;      /**< The step's kernel, else that of `init`, else NULL. */
    uint64_t bytes;                /**< The peak device memory, even if it does not fit. */
    uint64_t uploaded_bytes, downloaded_bytes; /**< Set once the job has finished. */
    double seconds, tuning_seconds; /**< The time in the steps alone, and in tuning them. */
    double checkpoint_seconds;
    uint32_t checkpoint_count;
    uint32_t is_finite;     /**< Zero once a NaN or an infinity was found. */
    uint32_t cancel_code;   /**< What `progress` returned to cancel; with ranks, the greatest. */
    uint32_t has_converged; /**< The stop condition holds, so no more steps will run. */
    const char *until;      /**< The stop condition in force, or NULL. */
} vxs_job_info;

/** Describes the job. The result lives as long as `job`, and stays up to date. */
VXS_API const vxs_job_info *vxs_job_describe(const vxs_job *job);

/** The saved settings that you need before you create the context and the job that will resume. */
typedef struct vxs_checkpoint_header {
    uint32_t struct_size; /**< Set by VXS_CHECKPOINT_HEADER_INIT. */
    uint32_t step, steps; /**< The steps done, and the total that was asked for. */
    uint32_t fast_math;   /**< As in vxs_context_desc. */
} vxs_checkpoint_header;

/** Fills `header`, whose `struct_size` the caller has set. It needs no device, and changes nothing
 *  in the folder.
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
