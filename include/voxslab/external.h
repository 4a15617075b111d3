/** Copies between a volume and the memory of another API, such as Vulkan, without leaving the
 *  device. This header needs no OpenCL header. The rules in voxslab.h apply. */
#ifndef VOXSLAB_EXTERNAL_H
#define VOXSLAB_EXTERNAL_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_external vxs_external;

/** Imports memory from an opaque file descriptor, such as one from vkGetMemoryFdKHR(). The memory
 *  must be on the context's first device; compare vxs_device_info.uuid to find it. `bytes` is the
 *  size of the whole allocation, and counts towards the context's device memory.
 *
 *  On success the driver owns `fd`, and the caller destroys `*out`. On failure the caller still
 *  owns `fd`.
 *  @retval VXS_ERR_UNSUPPORTED  vxs_device_info.external_memory does not list "opaque_fd".
 *  @retval VXS_ERR_TOO_LARGE    `bytes` exceeds one allocation, or the free device memory. */
VXS_API vxs_status vxs_external_import_fd(vxs_context *ctx, int fd, uint64_t bytes,
                                          vxs_external **out);

/** Frees the handle. Destroying the context releases the memory but not the handle, so call this
 *  before or after vxs_context_destroy(), but not at the same time. Accepts NULL. */
VXS_API void vxs_external_destroy(vxs_external *memory);

/** The layout of a volume in external memory: a 2D image of float32 pixels, with one tile for each
 *  slice and no padding between rows. The defaults give a dense array, as vxs_volume_read()
 *  does. */
typedef struct vxs_pixels_desc {
    uint32_t struct_size;  /**< Set by VXS_PIXELS_DESC(). */
    uint32_t tile_columns; /**< The number of slices side by side. Default: 1. */
    /** The floats in a pixel, up to 4. When a volume with fewer channels is copied out, the extra
     *  components are 0, except that the fourth is 1. Default: the volume's channels. */
    uint32_t components;
    uint32_t unused; /**< Must be zero. */
} vxs_pixels_desc;
#define VXS_PIXELS_DESC(...)                                                                       \
    (&(vxs_pixels_desc){.struct_size = sizeof(vxs_pixels_desc), __VA_ARGS__})
#define VXS_PIXELS_DESC_INIT VXS_DESC_INIT(vxs_pixels_desc)

/** Copy a whole volume to the start of `memory`, or from there. Values are converted as by
 *  vxs_volume_read() and vxs_volume_write(). `pixels` may be NULL. The other API must have finished
 *  with the memory, and may use it again when the call returns.
 *  @retval VXS_ERR_UNSUPPORTED  The volume is split, streamed or an array volume; or the call would
 *                               write a volume that is read-only for kernels. */
VXS_API vxs_status vxs_volume_read_external(vxs_volume *vol, const vxs_pixels_desc *pixels,
                                            vxs_external *memory);
VXS_API vxs_status vxs_volume_write_external(vxs_volume *vol, const vxs_pixels_desc *pixels,
                                             vxs_external *memory);

#ifdef __cplusplus
}
#endif

#endif
