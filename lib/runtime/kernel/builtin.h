// The library's own .cl files. A context loads them at first use, and does not list them.
#pragma once

#include "runtime/kernel/kernel.h"

// Returns the kernel for a stencil of `file`, compiled with the macros of cl/ops/element.cl and of
// `preamble`. `file` and `stencil` must be static strings. Bind every argument before each run. The
// context keeps the most recently used kernels, so do not hold on to one across other operations.
vxs_status vxs_builtin_kernel(vxs_context *ctx, const char *file, uint32_t element,
                              uint32_t channels, const char *preamble, const char *stencil,
                              vxs_kernel **out);

// The same for an OpenCL kernel in a program whose source `write` generates. `key` identifies the
// program, and `write` is called only if the key is new.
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

// Whether to use the general variant (cl/general.cl), which handles every stored type and boundary
// rule but is slower. Small buffers use it until a specialised variant has been wanted for enough
// voxels to be worth compiling.
//
// `hash` and the volumes' types together identify the specialised variant, and `voxels` is added to
// its count.
bool vxs_builtin_is_general(vxs_hash hash, vxs_volume *const *volumes, size_t count,
                            uint64_t voxels);

// Makes that choice for a built-in kernel whose volumes are bound. `schedule` applies only to the
// specialised variant.
void vxs_builtin_choose_variant(vxs_kernel *kernel, uint32_t schedule, uint64_t voxels);

// The device must be idle.
void vxs_builtins_free(vxs_context *ctx);
