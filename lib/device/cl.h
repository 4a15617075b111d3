// Turns OpenCL's error codes into our statuses and messages.
#pragma once

#include "device/loader.h"
#include "support/error.h"

const char *vxs_cl_error_name(cl_int error);

static inline vxs_status vxs_cl_status(cl_int error)
{
    if (error == CL_OUT_OF_HOST_MEMORY || error == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return VXS_ERR_NO_MEMORY;
    return VXS_ERR_DEVICE;
}

// `doing` completes "the driver failed while ...".
static inline vxs_status vxs_cl_check(cl_int error, const char *doing)
{
    if (error == CL_SUCCESS)
        return VXS_OK;
    return vxs_fail(vxs_cl_status(error), "the OpenCL driver failed while %s: %s (%d)", doing,
                    vxs_cl_error_name(error), error);
}
