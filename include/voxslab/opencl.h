/** For programs that make their own OpenCL calls alongside voxslab's. The rules in voxslab.h
 *  apply. */
#ifndef VOXSLAB_OPENCL_H
#define VOXSLAB_OPENCL_H

#include <voxslab/voxslab.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
/* On macOS, a program that uses Khronos's headers instead of Apple's defines this macro. */
#if defined(__APPLE__) && !defined(VXS_KHRONOS_HEADERS)
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*vxs_opencl_fn)(void);

/** Looks up an OpenCL function, such as "clFinish", in the ICD loader that voxslab uses. Cast the
 *  result to the function's type. A program that gets its functions this way need not link the
 *  loader, so it also starts on a machine without one. Returns NULL if there is no loader or no
 *  such function, and vxs_last_error() says which. */
VXS_API vxs_opencl_fn vxs_opencl_function(const char *name);

/** Like vxs_context_create(), but uses the caller's queue, with that queue's cl_context and device.
 *  All three are retained until vxs_context_destroy(). `desc` may be NULL, and must not name a
 *  device.
 *  @retval VXS_ERR_UNSUPPORTED  The queue is an out-of-order queue.
 *  @retval VXS_ERR_INVALID      `desc` asks for a profile, but the queue has profiling disabled. */
VXS_API vxs_status vxs_opencl_adopt(cl_command_queue queue, const vxs_context_desc *desc,
                                    vxs_context **out);

/** Return the context's OpenCL objects, without retaining them for the caller. The queue is an
 *  in-order queue. */
VXS_API cl_context vxs_opencl_context(const vxs_context *ctx);
VXS_API cl_device_id vxs_opencl_device(const vxs_context *ctx);
VXS_API cl_command_queue vxs_opencl_queue(const vxs_context *ctx);

/** Like vxs_volume_create(), but the volume uses the caller's `memory` and the values in it. The
 *  memory is retained until the volume is destroyed. It must be one of these:
 *  - A buffer that starts with the dense voxels. From fastest to slowest, its axes are channels, x,
 *    y, z; or for an array volume x, channels, y, z.
 *  - A 2D RGBA image of whole tiles, any number of them side by side. Its channel type is CL_FLOAT
 *    or the unnormalised integer that matches the stored type. For float16 that is
 *    CL_UNSIGNED_INT16, and for 64-bit types CL_UNSIGNED_INT32.
 *
 *  Every run leaves its result in `memory`. Stencils alternate between two copies of a volume, so
 *  that may cost one more copy on the device. A kernel that would write CL_MEM_READ_ONLY memory is
 *  refused.
 *  @retval VXS_ERR_INVALID  `memory` does not match `desc` or `ctx`, or another volume uses it. */
VXS_API vxs_status vxs_opencl_wrap(vxs_context *ctx, cl_mem memory, const vxs_volume_desc *desc,
                                   vxs_volume **out);

/** Lends a volume's device memory to the caller, after uploading any values from vxs_volume_set().
 *  Until vxs_opencl_end_access(), do not run a kernel on the volume, or read or write it through
 *  voxslab. vxs_volume_describe() gives the layout.
 *
 *  `*memory` is not retained for the caller. A wrapped volume always gives the wrapped memory. Any
 *  other volume alternates between two copies, so the handle and the layout are valid only until
 *  the access ends.
 *
 *  The event `*ready` completes when the memory is up to date, and the caller releases it. Commands
 *  on the context's own queue need not wait for it. `memory` and `ready` may each be NULL.
 *  @retval VXS_ERR_UNSUPPORTED  The volume is split or streamed, and cannot be made whole. */
VXS_API vxs_status vxs_opencl_begin_access(vxs_volume *vol, cl_mem *memory, cl_event *ready);

enum { VXS_ACCESS_READ = 1, VXS_ACCESS_WRITE = 2 };

/** Ends the access. After VXS_ACCESS_WRITE the host copy is stale, as it is after a kernel.
 *
 *  The context's later work waits for the event `done`, so any later call may block until it
 *  completes. The caller still owns the event. It may be NULL if the caller's commands have
 *  finished, or are on the context's queue.
 *  @retval VXS_ERR_DEVICE  `done` has failed. After a write, the volume is then undefined. */
VXS_API vxs_status vxs_opencl_end_access(vxs_volume *vol, uint32_t access, cl_event done);

#ifdef __cplusplus
}
#endif

#endif
