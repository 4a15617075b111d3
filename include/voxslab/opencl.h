/** For programs that make OpenCL calls of their own beside voxslab's. Ownership, failure and
 *  threads follow voxslab.h. */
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

/** The OpenCL function of that name, such as "clFinish", from where voxslab takes its own. Cast it
 *  to its type. With this a program need not link the ICD loader, and so starts without one.
 *  NULL if there is no loader, or it lacks the function; vxs_last_error() says which. */
VXS_API vxs_opencl_fn vxs_opencl_function(const char *name);

/** Like vxs_context_create(), on the caller's queue and that queue's cl_context and device. All
 *  three are retained until vxs_context_destroy(). `desc` may be NULL, and names no device.
 *  @retval VXS_ERR_UNSUPPORTED  The queue is out of order.
 *  @retval VXS_ERR_INVALID      `desc` asks for a profile, and the queue has no profiling. */
VXS_API vxs_status vxs_opencl_adopt(cl_command_queue queue, const vxs_context_desc *desc,
                                    vxs_context **out);

/** The context's objects, not retained for the caller. The queue is in order. */
VXS_API cl_context vxs_opencl_context(const vxs_context *ctx);
VXS_API cl_device_id vxs_opencl_device(const vxs_context *ctx);
VXS_API cl_command_queue vxs_opencl_queue(const vxs_context *ctx);

/** Like vxs_volume_create(), in the caller's memory and with the values that it holds. `memory` is
 *  retained until the volume is destroyed. It is one of:
 *  - a buffer that starts with the dense voxels: channels, then x, y and z, or for an array volume
 *    x, then channels, y and z;
 *  - a 2D RGBA image of whole tiles, any number of them side by side. Its channel type is CL_FLOAT
 *    or the stored type's unnormalised integer; for float16 that is CL_UNSIGNED_INT16, and for
 *    64-bit types CL_UNSIGNED_INT32.
 *
 *  Every run leaves its result in `memory`, by a copy on the device if its last pass wrote the
 *  second copy. A kernel that would write CL_MEM_READ_ONLY memory is refused.
 *  @retval VXS_ERR_INVALID  It does not match `desc` or `ctx`, or another volume uses it. */
VXS_API vxs_status vxs_opencl_wrap(vxs_context *ctx, cl_mem memory, const vxs_volume_desc *desc,
                                   vxs_volume **out);

/** Begins the caller's use of a volume's memory, and uploads the values that were set. Until
 *  vxs_opencl_end_access(), neither run a kernel on the volume nor read or write it through
 *  voxslab. vxs_volume_describe() gives the layout.
 *
 *  `*memory` is not retained for the caller. A wrapped volume always gives the wrapped memory. Any
 *  other has two copies that trade places, so its handle and layout last only until the access
 *  ends. `*ready` completes when the memory is current, and the caller releases it; commands on
 *  the context's own queue need not wait for it. Either pointer may be NULL.
 *  @retval VXS_ERR_UNSUPPORTED  The volume is not whole, and cannot be made so. */
VXS_API vxs_status vxs_opencl_begin_access(vxs_volume *vol, cl_mem *memory, cl_event *ready);

enum { VXS_ACCESS_READ = 1, VXS_ACCESS_WRITE = 2 };

/** Ends that use. After VXS_ACCESS_WRITE the host copy is out of date, as after a kernel.
 *  The context's later work waits for `done`, which stays the caller's. It may be NULL if the
 *  caller's commands have finished or are on the context's queue. Any later call may wait for it.
 *  @retval VXS_ERR_DEVICE  `done` has failed. If it was a write, the volume is undefined. */
VXS_API vxs_status vxs_opencl_end_access(vxs_volume *vol, uint32_t access, cl_event done);

#ifdef __cplusplus
}
#endif

#endif
