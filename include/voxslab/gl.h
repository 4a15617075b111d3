/** A volume as an OpenGL texture and render target. Link with voxslab-gl.
 *
 *  A target has one pixel for each voxel, and a tile for each z-slice. It is a copy: the two
 *  vxs_gl_target_*_volume() calls move the values. They stay on the card where the drivers can
 *  share memory, and else go through the host. The bits are the same.
 *
 *  Calls need the GL context that created the target to be current, except where they say not:
 *  OpenGL 3.0 or later in any profile, or OpenGL ES 3.1 with float colour buffers. They leave its
 *  state as it was, pending errors included. This header needs no OpenGL header.
 *  Ownership, failure and threads follow voxslab.h. */
#ifndef VOXSLAB_GL_H
#define VOXSLAB_GL_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_gl_target vxs_gl_target;

enum {
    VXS_GL_ROUTE_HOST = 1,  /**< Through host memory. The transfer counters include the copies. */
    VXS_GL_ROUTE_SHARED = 2 /**< Through a buffer on the card that OpenGL and OpenCL share. */
};

typedef struct vxs_gl_target_info {
    uint32_t texture;         /**< A GL_TEXTURE_2D of one level, with GL_NEAREST filters. */
    uint32_t framebuffer;     /**< Has the texture as GL_COLOR_ATTACHMENT0. */
    uint32_t internal_format; /**< GL_R32F, GL_RG32F, or GL_RGBA32F for three or four channels. */
    uint32_t width, height;   /**< In pixels. */
    uint32_t tile_columns; /**< Slices side by side: as in the volume's atlas, where GL allows. */
    /** The VXS_GL_ROUTE_* of the latest copy; creating a target makes the first. A shared target
     *  takes the host's while its volume is split or streamed. */
    uint32_t route;
    const char *host_reason; /**< Why that copy went through the host; empty if it did not. */
} vxs_gl_target_info;

typedef struct vxs_gl_target_desc {
    uint32_t struct_size; /**< Set by VXS_GL_TARGET_DESC(). */
    /** Nonzero copies through the host, and takes no device memory but the texture's. So does
     *  VOXSLAB_GL_FORCE_HOST=1 in the environment. */
    uint32_t force_host;
} vxs_gl_target_desc;
#define VXS_GL_TARGET_DESC(...)                                                                    \
    (&(vxs_gl_target_desc){.struct_size = sizeof(vxs_gl_target_desc), __VA_ARGS__})
#define VXS_GL_TARGET_DESC_INIT VXS_DESC_INIT(vxs_gl_target_desc)

/** Creates a target that holds the volume's values. `vol` must outlive every copy. A shared
 *  buffer has the texture's size, and counts as the context's device memory.
 *  @retval VXS_ERR_TOO_LARGE    The tiles fit in no texture; the message gives GL's limit.
 *  @retval VXS_ERR_UNSUPPORTED  The GL context is too old, or cannot render to floats; or the
 *                               volume is an array volume. */
VXS_API vxs_status vxs_gl_target_create(vxs_volume *vol, vxs_gl_target **out);

/** The same with options. `desc` may be NULL. */
VXS_API vxs_status vxs_gl_target_create_with(vxs_volume *vol, const vxs_gl_target_desc *desc,
                                             vxs_gl_target **out);

/** Deletes the GL objects if their context is current, and else leaves them to it. It may come
 *  before or after vxs_context_destroy(), but not during it. Accepts NULL. */
VXS_API void vxs_gl_target_destroy(vxs_gl_target *target);

/** Lives as long as `target`. Needs no GL context. */
VXS_API const vxs_gl_target_info *vxs_gl_target_describe(const vxs_gl_target *target);

/** Slice z's tile as x, y, width and height, for glViewport() and glScissor(). Voxel (0, 0, z) is
 *  its lower left pixel. Needs no GL context. */
VXS_API vxs_status vxs_gl_target_viewport(const vxs_gl_target *target, uint32_t z,
                                          int32_t viewport[4]);

/** Waits for what was drawn, and stores it in the volume for later kernels and reads.
 *  @retval VXS_ERR_UNSUPPORTED  The volume's type has more digits than the texture's floats. */
VXS_API vxs_status vxs_gl_target_to_volume(vxs_gl_target *target);

/** Waits for the volume's kernels, and puts its values in the texture for later GL calls. */
VXS_API vxs_status vxs_gl_target_from_volume(vxs_gl_target *target);

#ifdef __cplusplus
}
#endif

#endif
