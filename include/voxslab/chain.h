/** A chain applies operations in order to a volume that need not fit the device or the host. It
 *  reads and writes slices through callbacks. This header is part of the core library.
 *
 *      vxs_chain_create(VXS_CHAIN_DESC(.nx = nx, .ny = ny, .nz = nz, .type = VXS_UINT16), &chain);
 *      vxs_chain_add(chain, VXS_OP_DESC(.text = "gaussian:2"));
 *      vxs_chain_add(chain, VXS_OP_DESC(.name = "median", .size = {3, 3, 3}));
 *      vxs_chain_prepare(chain, ctx, VXS_STREAM_DESC(.read = read, .write = write, .user = files));
 *      vxs_chain_run(chain);
 *      vxs_chain_destroy(chain);
 *
 *  A slice is nx*ny voxels, x fastest, with the channels interleaved. Failures and structs follow
 *  voxslab.h. A chain has one user at a time. */
#ifndef VOXSLAB_CHAIN_H
#define VOXSLAB_CHAIN_H

#include <voxslab/geometry.h>
#include <voxslab/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_chain vxs_chain;

/** The input, and what holds for all operations. */
typedef struct vxs_chain_desc {
    uint32_t struct_size; /**< Set by VXS_CHAIN_DESC(). */
    uint32_t nx, ny, nz;  /**< nx is required; default: 1. */
    uint32_t channels;    /**< 1 to 4. Default: 1. */
    uint32_t type;        /**< Of the slices that are read. Default: VXS_FLOAT32. */
    /** How many of x, y and z the input has. A text does not act along the others. Default: 3. */
    uint32_t dimensions;
    uint32_t storage; /**< A VXS_STORAGE_*. */
    /** If the first is nonzero, the input and each result are rounded to the second. Default: each
     *  result has the type that vxs_op_apply() would give it. */
    uint32_t has_stored_type, stored_type;
    uint32_t unused;      /**< Must be zero. */
    uint32_t boundary[3]; /**< A VXS_BOUNDARY_* for x, y and z, unless an operation has its own. */
    double boundary_value;
    const vxs_geometry *geometry; /**< For lengths in units, and the result's. Default: none. */
    /** Warned of lengths that are not used as given, and of values that a type does not keep.
     *  Without it, runs do not look for such values. */
    vxs_log_fn log;
    void *log_user;
} vxs_chain_desc;
#define VXS_CHAIN_DESC(...) (&(vxs_chain_desc){.struct_size = sizeof(vxs_chain_desc), __VA_ARGS__})

/** Makes a chain without operations. It needs no device until it is prepared. */
VXS_API vxs_status vxs_chain_create(const vxs_chain_desc *desc, vxs_chain **out);

/** Accepts NULL. Destroy a chain before the context that it was prepared for. */
VXS_API void vxs_chain_destroy(vxs_chain *chain);

/** Checks an operation against the result so far, and appends it. It must be one that has a text
 *  form. The text "as:NAME" names the result so far, for later texts and expressions. An operation
 *  that is given by name takes named volumes in `input_names`, without `inputs`. Its progress
 *  callback is not used. After "type", each later result is rounded to that type. The message of a
 *  refusal starts with the text or the name. */
VXS_API vxs_status vxs_chain_add(vxs_chain *chain, const vxs_op_desc *desc);

enum { VXS_CHAIN_CURSORS = 6 };

/** A further input. It keeps its own type, whatever the chain's `stored_type`. */
typedef struct vxs_input_desc {
    uint32_t struct_size;         /**< Set by VXS_INPUT_DESC(). */
    uint32_t nx, ny, nz;          /**< nx is required; default: 1. */
    uint32_t channels;            /**< 1 to 4. Default: 1. */
    uint32_t type;                /**< Of the slices that are read. Default: VXS_FLOAT32. */
    const char *name;             /**< A name of C, by which operations use it. Required. */
    const char *label;            /**< What messages also call it, such as a file's path. */
    const vxs_geometry *geometry; /**< Default: none. */
    /** As in vxs_stream_desc, but the cursors may start again for each operation that uses the
     *  input. It may run at the same time as the stream's callbacks. Required. */
    vxs_status (*read)(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values);
    void *user;
    vxs_volume *volume; /**< Like `source` in vxs_stream_desc. */
} vxs_input_desc;
#define VXS_INPUT_DESC(...) (&(vxs_input_desc){.struct_size = sizeof(vxs_input_desc), __VA_ARGS__})

/** Adds a named input for the operations that are added later. One that uses it is refused unless
 *  its own input then passes vxs_geometry_check_same(). Only `read`, `user` and `volume` are
 *  kept. */
VXS_API vxs_status vxs_chain_add_input(vxs_chain *chain, const vxs_input_desc *desc);

/** Callbacks are called only within vxs_chain_run(), with the context unlocked, and maybe on other
 *  threads. `read` and `write` may run at the same time, but no callback runs twice at once. One
 *  that fails returns vxs_set_last_error(), and the run ends with that status and message. */
typedef struct vxs_stream_desc {
    uint32_t struct_size; /**< Set by VXS_STREAM_DESC(). */
    uint32_t type;        /**< Of the slices that are written. Default: VXS_FLOAT32. */
    /** Fills `values` with `count` slices of the input, from slice `z` on. Slices may be skipped or
     *  read again, but within a run each `cursor`, below VXS_CHAIN_CURSORS, only moves forward.
     *  So a compressed stream is best opened once for each cursor that occurs. Required. */
    vxs_status (*read)(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values);
    /** Takes the result's slices, each once and in order. Default: the whole result stays in
     *  vxs_chain_info.volume, and must fit the device or the host. */
    vxs_status (*write)(void *user, uint32_t z, uint32_t count, const void *values);
    /** Told now and then how many slices have been read and written. Nonzero cancels the run. It
     *  is also called within a global operation such as "label", where the context is locked. */
    vxs_progress_fn progress;
    void *user;
    /** Between passes the volume lies in a nameless file, in the same folder as this path.
     *  Default: in the system's folder for temporary files. */
    const char *scratch_beside;
    /** The values that do not fit a type are summed over this many runs, and then logged.
     *  Default: 1. */
    uint64_t frames;
    /** What warnings call the slices that are written, such as a file's path. With a name they also
     *  count the fractions that `type` rounds, as a vxs_writer does. Default: "the result". */
    const char *name;
    /** If nonzero, `read` and `write` run on other threads even where the volume is not cut into
     *  chunks, so that they overlap the transfers. Default: only chunks use threads. */
    uint32_t async_io;
    /** If nonzero, `write` is not called until a run has read all that it needs, so it may
     *  overwrite any input. A result in chunks then waits in a scratch file. */
    uint32_t in_place;
    /** The bytes of the host's memory that the chain aims to stay within: half for its buffers, and
     *  half for its volumes if the device shares that memory. The thinnest chunks may need more.
     *  Default: only the context's limits. */
    uint64_t max_host_memory;
    /** Volumes of the context that `read` reads and `write` writes. A pass that is not cut may copy
     *  them on the device instead of calling those. Default: none. */
    vxs_volume *source, *result;
} vxs_stream_desc;
#define VXS_STREAM_DESC(...)                                                                       \
    (&(vxs_stream_desc){.struct_size = sizeof(vxs_stream_desc), __VA_ARGS__})

/** Ends the chain, checks its expressions, and cuts the work into passes and chunks that fit the
 *  memory which the context has left. Reads no slice. The callbacks and `user` are kept.
 *  @retval VXS_ERR_COMPILE      An expression is faulty.
 *  @retval VXS_ERR_TOO_LARGE    No chunk fits; the message gives the need and the limit.
 *  @retval VXS_ERR_UNSUPPORTED  The context has ranks, or its device lacks a type. */
VXS_API vxs_status vxs_chain_prepare(vxs_chain *chain, vxs_context *ctx,
                                     const vxs_stream_desc *desc);

/** Takes one volume through the chain, with the same bits however it is cut. It may be
 *  called again, for the next frame of a series, or after a failure.
 *  @retval VXS_ERR_CANCELLED  By the progress callback. Some slices may have been written. */
VXS_API vxs_status vxs_chain_run(vxs_chain *chain);

typedef struct vxs_chain_info {
    uint32_t nx, ny, nz, channels, type; /**< Of the result. */
    uint32_t passes;              /**< Once prepared: how often the volume is read and written. */
    const vxs_geometry *geometry; /**< Of the result; never NULL. */
    vxs_volume *volume;  /**< After a run: the result, or its last chunk. It is the chain's. */
    uint64_t peak_bytes; /**< The most device memory that the context has held in a run. */
    double seconds;      /**< In the operations, over all runs. */
    uint32_t chunks;     /**< Once prepared: the most in a pass, or 0 if no pass is cut. */
    uint64_t changes; /**< The VXS_CHANGED_* from the input to the result, for vxs_writer_desc. */
    uint32_t holds_labels; /**< An operation has given labels, and the later ones keep them. */
} vxs_chain_info;

/** Lives as long as `chain`. */
VXS_API const vxs_chain_info *vxs_chain_describe(const vxs_chain *chain);

typedef struct vxs_chain_op_info {
    const char *name, *text; /**< The text is the name if there was none. */
    uint32_t size[3];        /**< Of its result. */
    int32_t z_reach; /**< The slices that it reads on either side; -1 if that is not bounded. */
    /** What `used` holds: "sigma" or "box" in voxels, or the latest run's "level"; or NULL. */
    const char *used_name;
    double used[4];
    uint32_t used_count;
} vxs_chain_op_info;

/** The operations in order; NULL past the last. Valid until the next vxs_chain_add(). */
VXS_API const vxs_chain_op_info *vxs_chain_op(const vxs_chain *chain, size_t index);

#define VXS_CHAIN_DESC_INIT VXS_DESC_INIT(vxs_chain_desc)
#define VXS_INPUT_DESC_INIT VXS_DESC_INIT(vxs_input_desc)
#define VXS_STREAM_DESC_INIT VXS_DESC_INIT(vxs_stream_desc)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
