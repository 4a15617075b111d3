// The header of release 0.1.0, without its comments. Never change it.
#ifndef VOXSLAB_RANKS_H
#define VOXSLAB_RANKS_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_message {
    void *data;
    uint64_t bytes;
    uint32_t rank;
    uint32_t is_incoming;
} vxs_message;

typedef struct vxs_ranks_desc {
    uint32_t struct_size;
    uint32_t rank, count;
    uint32_t unused;
    void *user;
    vxs_status (*gather)(void *user, const void *own, void *all, size_t bytes);
    vxs_status (*exchange)(void *user, const vxs_message *messages, size_t count);
    void (*close)(void *user);
} vxs_ranks_desc;
#define VXS_RANKS_DESC(...) (&(vxs_ranks_desc){.struct_size = sizeof(vxs_ranks_desc), __VA_ARGS__})
#define VXS_RANKS_DESC_INIT VXS_DESC_INIT(vxs_ranks_desc)
VXS_API vxs_status vxs_context_join(vxs_context *ctx, const vxs_ranks_desc *desc);
VXS_API uint32_t vxs_context_rank(const vxs_context *ctx, uint32_t *count);
VXS_API vxs_status vxs_context_agree(vxs_context *ctx, vxs_status status);

#ifdef __cplusplus
}
#endif

#endif
