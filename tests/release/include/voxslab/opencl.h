// The header of release 0.1.0, without its comments. Never change it.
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
VXS_API vxs_status vxs_opencl_adopt(cl_command_queue queue, const vxs_context_desc *desc,
                                    vxs_context **out);
VXS_API cl_context vxs_opencl_context(const vxs_context *ctx);
VXS_API cl_device_id vxs_opencl_device(const vxs_context *ctx);
VXS_API cl_command_queue vxs_opencl_queue(const vxs_context *ctx);
VXS_API vxs_status vxs_opencl_wrap(vxs_context *ctx, cl_mem memory, const vxs_volume_desc *desc,
                                   vxs_volume **out);
VXS_API vxs_status vxs_opencl_begin_access(vxs_volume *vol, cl_mem *memory, cl_event *ready);

enum { VXS_ACCESS_READ = 1, VXS_ACCESS_WRITE = 2 };
VXS_API vxs_status vxs_opencl_end_access(vxs_volume *vol, uint32_t access, cl_event done);

#ifdef __cplusplus
}
#endif

#endif
