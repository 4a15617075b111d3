// Neither OpenGL nor OpenCL can export memory, so Vulkan allocates what they share.
#pragma once

#include <stdbool.h>

#include "support/error.h"

enum { VXS_UUID_BYTES = 16 };

typedef struct vxs_vulkan_request {
    uint8_t device[VXS_UUID_BYTES], driver[VXS_UUID_BYTES];
    uint64_t bytes;
} vxs_vulkan_request;

// The memory lives as long as one of the descriptors does, or anything that has imported one.
typedef struct vxs_vulkan_export {
    int fds[2];
    uint64_t bytes; // At least those that were asked for.
    bool is_dedicated;
} vxs_vulkan_export;

vxs_status vxs_vulkan_allocate(const vxs_vulkan_request *request, vxs_vulkan_export *out);
void vxs_vulkan_close(int fd);
