/** Shares a context's volumes among processes, over any transport. voxslab/mpi.h does it over MPI.
 *
 *  Each rank holds an even share of every volume's slices. All ranks make the same calls in the
 *  same order, with these freedoms:
 *  - A write keeps the slices that the rank holds and ignores the others. It involves no other
 *    rank, so each may write just its own share.
 *  - Each rank may read another box, or none: it then passes NULL for `values` or `array`.
 *
 *  Every rank gets the results of reductions. A rank whose call has failed calls
 *  vxs_context_agree() or vxs_context_destroy() next, and the calls that wait for it then fail. */
#ifndef VOXSLAB_RANKS_H
#define VOXSLAB_RANKS_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_message {
    void *data;
    uint64_t bytes;
    uint32_t rank;        /**< The other one. */
    uint32_t is_incoming; /**< Else it is to be sent. */
} vxs_message;

/** The callbacks run on the thread that called the library, and must not use the context. They
 *  report a failure through vxs_set_last_error(). */
typedef struct vxs_ranks_desc {
    uint32_t struct_size; /**< Set by VXS_RANKS_DESC(). */
    uint32_t rank, count; /**< This process's number from 0, and how many there are. */
    uint32_t unused;      /**< Must be zero. */
    void *user;
    /** Gives every rank the `bytes` at `own` of each, in the order of the ranks. */
    vxs_status (*gather)(void *user, const void *own, void *all, size_t bytes);
    /** Sends and receives all of them. Messages between two ranks keep their order. */
    vxs_status (*exchange)(void *user, const vxs_message *messages, size_t count);
    void (*close)(void *user); /**< When the context is destroyed. May be NULL. */
} vxs_ranks_desc;
#define VXS_RANKS_DESC(...) (&(vxs_ranks_desc){.struct_size = sizeof(vxs_ranks_desc), __VA_ARGS__})
#define VXS_RANKS_DESC_INIT VXS_DESC_INIT(vxs_ranks_desc)

/** Makes a context one of the ranks. It involves no other rank, and keeps a copy of `desc`.
 *  @retval VXS_ERR_INVALID  The context has volumes or ranks already. `close` is not called. */
VXS_API vxs_status vxs_context_join(vxs_context *ctx, const vxs_ranks_desc *desc);

/** This process's rank, and in `count` how many there are: 0 and 1 without ranks. `count` may be
 *  NULL. */
VXS_API uint32_t vxs_context_rank(const vxs_context *ctx, uint32_t *count);

/** Waits for all ranks. If any passes a failure, all return the lowest such rank's, with its
 *  message, and so does every later call that needs other ranks. The message starts with "rank N: "
 *  unless all have failed. Without ranks: `status`. */
VXS_API vxs_status vxs_context_agree(vxs_context *ctx, vxs_status status);

/** Waits for all ranks, and gives each the least of their numbers. For decisions that depend on a
 *  clock, a signal or a file. Fails as vxs_context_agree() does. */
VXS_API vxs_status vxs_context_reduce_min(vxs_context *ctx, uint32_t *number);

#ifdef __cplusplus
}
#endif

#endif
