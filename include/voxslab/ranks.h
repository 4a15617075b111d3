/** Splits a context's volumes among several processes, called ranks, over a transport that you
 *  supply. mpi.h does this over MPI.
 *
 *  Each rank holds an equal share of every volume's slices. All ranks make the same calls in the
 *  same order, with two exceptions:
 *  - A write stores the slices that the rank holds, and ignores the others. It involves no other
 *    rank, so each rank may write just its own share.
 *  - Each rank may read a different box. A rank that needs no values passes NULL for `values` or
 *    `array`.
 *
 *  Every rank gets the results of reductions. When a call fails on one rank, that rank must next
 *  call vxs_context_agree() or vxs_context_destroy(). The other ranks' calls that are waiting for
 *  it then fail too. */
#ifndef VOXSLAB_RANKS_H
#define VOXSLAB_RANKS_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One block of data to send or receive. This struct will not grow. */
typedef struct vxs_message {
    void *data;
    uint64_t bytes;
    uint32_t rank;        /**< The rank at the other end. */
    uint32_t is_incoming; /**< Nonzero to receive, zero to send. */
} vxs_message;

/** The transport. Its callbacks run on the thread that called the library, and must not use the
 *  context. To fail, a callback returns vxs_set_last_error(). */
typedef struct vxs_ranks_desc {
    uint32_t struct_size; /**< Set by VXS_RANKS_DESC(). */
    uint32_t rank, count; /**< This process's rank from 0, and the number of ranks. */
    uint32_t unused;      /**< Must be zero. */
    void *user;
    /** An all-gather: fills `all` with every rank's `bytes` at `own`, in rank order. */
    vxs_status (*gather)(void *user, const void *own, void *all, size_t bytes);
    /** Sends and receives all the messages. Those between two ranks must keep their order. */
    vxs_status (*exchange)(void *user, const vxs_message *messages, size_t count);
    void (*close)(void *user); /**< Called when the context is destroyed. May be NULL. */
} vxs_ranks_desc;
#define VXS_RANKS_DESC(...) (&(vxs_ranks_desc){.struct_size = sizeof(vxs_ranks_desc), __VA_ARGS__})
#define VXS_RANKS_DESC_INIT VXS_DESC_INIT(vxs_ranks_desc)

/** Makes a context one of the ranks. The call involves no other rank. The context keeps a copy of
 *  `desc`, so `user` must stay valid until `close`.
 *  @retval VXS_ERR_INVALID  The context already has volumes or ranks. `close` is not called. */
VXS_API vxs_status vxs_context_join(vxs_context *ctx, const vxs_ranks_desc *desc);

/** Returns this process's rank. `count`, if not NULL, receives the number of ranks. Without ranks,
 *  these are 0 and 1. */
VXS_API uint32_t vxs_context_rank(const vxs_context *ctx, uint32_t *count);

/** Makes all ranks agree on success or failure, and waits for them. If any rank passes a failure,
 *  all return the status and message of the lowest such rank, and so does every later call that
 *  needs other ranks. The message starts with "rank N: ", unless all ranks failed. Without ranks,
 *  the call returns `status`. */
VXS_API vxs_status vxs_context_agree(vxs_context *ctx, vxs_status status);

/** Waits for all ranks, and replaces `*number` by the minimum over all of them. Use it for
 *  decisions that must be the same everywhere, but depend on a clock, a signal or a file. Fails as
 *  vxs_context_agree() does. */
VXS_API vxs_status vxs_context_reduce_min(vxs_context *ctx, uint32_t *number);

#ifdef __cplusplus
}
#endif

#endif
