/** For programs that make OpenCL calls of their own beside voxslab's. */
#ifndef VOXSLAB_OPENCL_H
#define VOXSLAB_OPENCL_H

#include <voxslab/voxslab.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** The context's own objects, not retained for the caller. The queue is in order. */
VXS_API cl_context vxs_opencl_context(const vxs_context *ctx);
VXS_API cl_device_id vxs_opencl_device(const vxs_context *ctx);
VXS_API cl_command_queue vxs_opencl_queue(const vxs_context *ctx);

#ifdef __cplusplus
}
#endif

#endif
