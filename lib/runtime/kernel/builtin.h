// The library's own .cl files, which a context reads at first use and its users never see.
#pragma once

#include "runtime/kernel/kernel.h"

// The kernel for a stencil of `file`, which sees the macros of cl/ops/element.cl and of `preamble`.
// The file and the name are static. Bind every argument before each run. It lasts until many
// others have been got.
vxs_status vxs_builtin_kernel(vxs_context *ctx, const char *file, uint32_t element,
                              uint32_t channels, const char *preamble, const char *stencil,
                              vxs_kernel **out);

// The same for a kernel of a whole program. `write` is called only if `key` is new.
typedef void vxs_program_writer(const void *user, const char *key, vxs_text *source);
vxs_status vxs_builtin_named_entry(vxs_context *ctx, vxs_device *device, const char *file,
                                   const char *key, vxs_program_writer *write, const void *user,
                                   const char *name, vxs_entry **out);

static inline vxs_status vxs_builtin_entry(vxs_context *ctx, vxs_device *device, const char *file,
                                           const char *key, vxs_program_writer *write,
                                           const void *user, vxs_entry **out)
{
    return vxs_builtin_named_entry(ctx, device, file, key, write, user, "vxs_main", out);
}

// A general variant (cl/general.cl) serves every stored type and boundary rule, and is slower.
// Small buffers get it, until the variant that it stands in for has had enough voxels to repay
// compiling. `hash` has been given what else tells that variant from others. `voxels` are counted
// for it.
bool vxs_builtin_is_general(vxs_hash hash, vxs_volume *const *volumes, size_t count,
                            uint64_t voxels);

// Decides that for a built-in kernel, once its volumes are bound. `schedule` is for its own
// variant.
void vxs_builtin_choose_variant(vxs_kernel *kernel, uint32_t schedule, uint64_t voxels);

// The device must be idle.
void vxs_builtins_free(vxs_context *ctx);
