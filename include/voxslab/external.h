/** Copies between a volume and the memory of another API, such as Vulkan, that stay on the device.
 *  This header needs no OpenCL header. Ownership, failure and threads follow voxslab.h. */
#ifndef VOXSLAB_EXTERNAL_H
#define VOXSLAB_EXTERNAL_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_external vxs_external;

/** Imports memory from an opaque file descriptor, such as vkGetMemoryFdKHR() gives. It must be of
 *  the context's first device, which vxs_device_info.uuid identifies. `bytes` is the size of the
 *  whole allocation, and counts as device memory. On success the driver owns `fd`; on failure it is
 *  still the caller's.
 *  @retval VXS_ERR_UNSUPPORTED  vxs_device_info.external_memory does not list "opaque_fd".
 *  @retval VXS_ERR_TOO_LARGE    It is past one allocation, or the device's memory is taken. */
VXS_API vxs_status vxs_external_import_fd(vxs_context *ctx, int fd, uint64_t bytes,
                                          vxs_external **out);

/** Destroying a context lets go of the memory but keeps this handle, so call this before or after
 *  that, and not during it. Accepts NULL. */
VXS_API void vxs_external_destroy(vxs_external *memory);

/** How a volume lies in external memory: as an image of float32 pixels with a tile for each slice,
 *  row after row without padding. The defaults give the dense voxels, as vxs_volume_read() does. */
typedef struct vxs_pixels_desc {
    uint32_t struct_size;  /**< Set by VXS_PIXELS_DESC(). */
    uint32_t tile_columns; /**< Slices side by side. Default: 1. */
    /** Floats in a pixel, up to 4. Reading a volume sets those past its channels to 0, and a fourth
     *  to 1. Default: its channels. */
    uint32_t components;
    uint32_t unused; /**< Must be zero. */
} vxs_pixels_desc;
#define VXS_PIXELS_DESC(...)                                                                       \
    (&(vxs_pixels_desc){.struct_size = sizeof(vxs_pixels_desc), __VA_ARGS__})
#define VXS_PIXELS_DESC_INIT VXS_DESC_INIT(vxs_pixels_desc)

/** Copy all of a volume to the start of `memory`, and back. Values are converted as by
 *  vxs_volume_read() and vxs_volume_write(). `pixels` may be NULL. The other API must have finished
 *  with the memory, and may use it again when the call returns.
 *  @retval VXS_ERR_UNSUPPORTED  The volume is split, streamed or an array volume; or it is to be
 *                               written, and is read-only for kernels. */
VXS_API vxs_status vxs_volume_read_external(vxs_volume *vol, const vxs_pixels_desc *pixels,
                                            vxs_external *memory);
VXS_API vxs_status vxs_volume_write_external(vxs_volume *vol, const vxs_pixels_desc *pixels,
                                             vxs_external *memory);

#ifdef __cplusplus
}
#endif

#endif
