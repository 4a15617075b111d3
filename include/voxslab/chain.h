/** A chain applies operations in order to a volume that may be too large for the device and the
 *  host. It reads and writes slices through callbacks, and works in chunks of slices if it must.
 *  This header is part of the core library.
 *
 *      vxs_chain_create(VXS_CHAIN_DESC(.nx = nx, .ny = ny, .nz = nz, .type = VXS_UINT16), &chain);
 *      vxs_chain_add(chain, VXS_OP_DESC(.text = "gaussian:2"));
 *      vxs_chain_add(chain, VXS_OP_DESC(.name = "median", .size = {3, 3, 3}));
 *      vxs_chain_prepare(chain, ctx, VXS_STREAM_DESC(.read = read, .write = write, .user = files));
 *      vxs_chain_run(chain);
 *      vxs_chain_destroy(chain);
 *
 *  A slice is nx*ny voxels, x fastest, with the channels interleaved. The rules in voxslab.h apply.
 *  Only one thread at a time may use a chain. */
#ifndef VOXSLAB_CHAIN_H
#define VOXSLAB_CHAIN_H

#include <voxslab/geometry.h>
#include <voxslab/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_chain vxs_chain;

/** Describes the chain's input, and the settings that all its operations share. */
typedef struct vxs_chain_desc {
    uint32_t struct_size; /**< Set by VXS_CHAIN_DESC(). */
    uint32_t nx, ny, nz;  /**< nx is required; default: 1. */
    uint32_t channels;    /**< 1 to 4. Default: 1. */
    uint32_t type;        /**< The type of the slices that are read. Default: VXS_FLOAT32. */
    /** How many of x, y and z the input has: 2 for an image. An operation that is given as text
     *  does not act along the other axes. Default: 3. */
    uint32_t dimensions;
    uint32_t storage; /**< A VXS_STORAGE_*. */
    /** With `has_stored_type`, the input and every intermediate result are rounded to
     *  `stored_type`. By default each result has the type that vxs_op_apply() would give it. */
    uint32_t has_stored_type, stored_type;
    uint32_t unused;      /**< Must be zero. */
    uint32_t boundary[3]; /**< A VXS_BOUNDARY_* for x, y and z, unless an operation has its own. */
    double boundary_value;
    /** The input's geometry. It converts lengths such as "2mm" to voxels, and the result's geometry
     *  follows from it. Default: none. */
    const vxs_geometry *geometry;
    /** Receives warnings of lengths that cannot be used exactly as given, and of values that a type
     *  cannot hold. Without a log, runs do not search for such values. */
    vxs_log_fn log;
    void *log_user;
} vxs_chain_desc;
#define VXS_CHAIN_DESC(...) (&(vxs_chain_desc){.struct_size = sizeof(vxs_chain_desc), __VA_ARGS__})

/** Creates an empty chain, which needs no device until it is prepared. The chain keeps `log` and
 *  `log_user`. The caller destroys it. */
VXS_API vxs_status vxs_chain_create(const vxs_chain_desc *desc, vxs_chain **out);

/** Frees the chain. Call this before you destroy the context that the chain was prepared for.
 *  Accepts NULL. */
VXS_API void vxs_chain_destroy(vxs_chain *chain);

/** Checks an operation against the chain's result so far, and appends it. Only operations that have
 *  a text form are allowed. Their `progress` is not used. An error message starts with the
 *  operation's text or name.
 *
 *  The text "as:NAME" names the result so far, so that later operations can use it. An operation
 *  that is given by `name` lists such named volumes in `input_names`, and leaves `inputs` NULL.
 *  After the operation "type", every later result is rounded to that type. */
VXS_API vxs_status vxs_chain_add(vxs_chain *chain, const vxs_op_desc *desc);

/** The number of independent read positions that a chain may use. See vxs_stream_desc.read. */
enum { VXS_CHAIN_CURSORS = 6 };

/** A further input of a chain. It keeps its own type, whatever the chain's `stored_type` is. */
typedef struct vxs_input_desc {
    uint32_t struct_size; /**< Set by VXS_INPUT_DESC(). */
    uint32_t nx, ny, nz;  /**< nx is required; default: 1. */
    uint32_t channels;    /**< 1 to 4. Default: 1. */
    uint32_t type;        /**< The type of the slices that are read. Default: VXS_FLOAT32. */
    const char *name;     /**< A C identifier, by which operations refer to it. Required. */
    const char *label;    /**< A second name for messages, such as a file's path. */
    const vxs_geometry *geometry; /**< Default: none. */
    /** Like vxs_stream_desc.read, but the cursors may go back to the start for each operation that
     *  uses this input. It may run at the same time as the stream's callbacks. Required. */
    vxs_status (*read)(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values);
    void *user;
    vxs_volume *volume; /**< The volume that `read` reads, if any. See vxs_stream_desc.source. */
} vxs_input_desc;
#define VXS_INPUT_DESC(...) (&(vxs_input_desc){.struct_size = sizeof(vxs_input_desc), __VA_ARGS__})

/** Adds a named input, which operations that are added later may use. Such an operation is refused
 *  unless this input and the result so far pass vxs_geometry_check_same(). The chain keeps `read`,
 *  `user` and `volume`, and copies the rest of `desc`. */
VXS_API vxs_status vxs_chain_add_input(vxs_chain *chain, const vxs_input_desc *desc);

/** Where a chain gets its input and puts its result.
 *
 *  The callbacks are called only during vxs_chain_run(), with the context unlocked, and possibly on
 *  other threads. `read` and `write` may run at the same time, but no callback runs twice at once.
 *  To fail, a callback returns vxs_set_last_error(), and the run ends with that status and
 *  message. */
typedef struct vxs_stream_desc {
    uint32_t struct_size; /**< Set by VXS_STREAM_DESC(). */
    uint32_t type;        /**< The type of the slices that are written. Default: VXS_FLOAT32. */
    /** Fills `values` with `count` slices of the input, from slice `z` on. Required.
     *
     *  The chain may skip slices or read them again. Each read belongs to a `cursor` below
     *  VXS_CHAIN_CURSORS, and within a run each cursor only moves forward. So for a compressed
     *  file, open one stream for each cursor that occurs. */
    vxs_status (*read)(void *user, uint32_t cursor, uint32_t z, uint32_t count, void *values);
    /** Receives the result's slices, each once and in order. Without this callback the whole result
     *  stays in vxs_chain_info.volume, so it must fit the device or the host. */
    vxs_status (*write)(void *user, uint32_t z, uint32_t count, const void *values);
    /** Called now and then with the number of slices read and written. Return nonzero to cancel the
     *  run. It is also called during a global operation such as "label", with the context
     *  locked. */
    vxs_progress_fn progress;
    void *user;
    /** A path, such as the output's, in whose folder the chain puts its unnamed scratch files.
     *  These hold the volume between legs. Default: the system's folder for temporary files. */
    const char *scratch_beside;
    /** The number of runs that make up one time series. Values that a type cannot hold are counted
     *  over that many runs, and then logged once. Default: 1. */
    uint64_t frames;
    /** The result's name in warnings, such as a file's path. With a name, the warnings also count
     *  the fractions that `type` rounds, as those of a vxs_writer do. Default: "the result". */
    const char *name;
    /** Nonzero runs `read` and `write` on other threads even if the volume is processed whole, so
     *  that they overlap with the transfers. By default only work in chunks uses threads. */
    uint32_t async_io;
    /** Nonzero lets `write` overwrite an input: it is not called until the run has read all that it
     *  needs. A result that is computed in chunks waits in a scratch file meanwhile. */
    uint32_t in_place;
    /** The host memory, in bytes, that the chain tries to stay within. Half is for its buffers, and
     *  half for its volumes if the device uses host memory. It is exceeded if even the thinnest
     *  chunks need more. Default: only the context's limits apply. */
    uint64_t max_host_memory;
    /** If `read` reads a volume of the context, or `write` writes one, name it here. A leg that is
     *  not split into chunks may then copy on the device and skip the callback. Default: none. */
    vxs_volume *source, *result;
} vxs_stream_desc;
#define VXS_STREAM_DESC(...)                                                                       \
    (&(vxs_stream_desc){.struct_size = sizeof(vxs_stream_desc), __VA_ARGS__})

/** Checks the chain's expressions, and divides its work into legs and chunks that fit the
 *  context's free memory. It reads no slice. No operation can be added afterwards. The chain keeps
 *  the callbacks, `user`, `source` and `result`.
 *  @retval VXS_ERR_COMPILE      An expression has an error.
 *  @retval VXS_ERR_TOO_LARGE    No chunk fits. The message gives the need and the limit.
 *  @retval VXS_ERR_UNSUPPORTED  The context has ranks, or its device lacks a type. */
VXS_API vxs_status vxs_chain_prepare(vxs_chain *chain, vxs_context *ctx,
                                     const vxs_stream_desc *desc);

/** Runs the chain on one volume. The result does not depend on how the work is divided. Call it
 *  again for the next frame of a time series, or to retry after a failure.
 *  @retval VXS_ERR_CANCELLED  The progress callback cancelled the run. Some slices may have been
 *                             written. */
VXS_API vxs_status vxs_chain_run(vxs_chain *chain);

typedef struct vxs_chain_info {
    uint32_t nx, ny, nz, channels, type; /**< The result's size and type. */
    uint32_t legs; /**< Once prepared: the passes that each read and write the whole volume. */
    const vxs_geometry *geometry; /**< The result's geometry; never NULL. */
    vxs_volume *volume;  /**< After a run: the result, or its last chunk. The chain owns it. */
    uint64_t peak_bytes; /**< The most device memory that the context has held in a run. */
    double seconds;      /**< The time spent in the operations, over all runs. */
    uint32_t chunks;     /**< Once prepared: the most chunks in a leg, or 0 if no leg is split. */
    uint64_t changes;    /**< The VXS_CHANGED_* flags of the whole chain, for vxs_writer_desc. */
    /** The result is labels: an operation made them, and later ones kept them. */
    uint32_t holds_labels;
} vxs_chain_info;

/** Describes the chain and its result. The description lives as long as `chain`. */
VXS_API const vxs_chain_info *vxs_chain_describe(const vxs_chain *chain);

typedef struct vxs_chain_op_info {
    const char *name, *text; /**< `text` is the name if the operation was given by name. */
    uint32_t size[3];        /**< The size of its result. */
    int32_t z_reach; /**< How many slices it reads on each side of a slice; -1 if unbounded. */
    /** What the `used_count` numbers in `used` are: the "sigma", "box" or "radius" that the
     *  operation uses, in voxels, or the threshold "level" or the number of "labels" in the latest
     *  run. NULL if there are none. */
    const char *used_name;
    double used[4];
    uint32_t used_count;
} vxs_chain_op_info;

/** Returns the chain's operation `index`, or NULL past the last. The result is valid until the next
 *  vxs_chain_add(). */
VXS_API const vxs_chain_op_info *vxs_chain_op(const vxs_chain *chain, size_t index);

#define VXS_CHAIN_DESC_INIT VXS_DESC_INIT(vxs_chain_desc)
#define VXS_INPUT_DESC_INIT VXS_DESC_INIT(vxs_input_desc)
#define VXS_STREAM_DESC_INIT VXS_DESC_INIT(vxs_stream_desc)

#ifdef __cplusplus
} // extern "C"
#endif

#endif
