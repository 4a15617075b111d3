// Stands in for vulkan.c in a build without Vulkan's headers.
#include "gl/vulkan.h"

vxs_status vxs_vulkan_allocate(const vxs_vulkan_request *request, vxs_vulkan_export *out)
{
    (void)request;
    (void)out;
    return vxs_fail(VXS_ERR_UNSUPPORTED, "voxslab-gl was built without Vulkan");
}

void vxs_vulkan_close(int fd)
{
    (void)fd;
}
