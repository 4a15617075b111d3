/** A volume as an OpenGL texture and render target. Link with voxslab-gl.
 *
 *  A target has one pixel for each voxel, and one tile for each z-slice. It holds a copy of the
 *  volume: vxs_gl_target_from_volume() and vxs_gl_target_to_volume() move the values. The values
 *  stay on the GPU if the two drivers can share memory, and otherwise go through the host. Both
 *  routes give identical results.
 *
 *  The GL context that created a target must be current for each call, unless a comment says
 *  otherwise. It needs OpenGL 3.0 or later in any profile, or OpenGL ES 3.1 with float colour
 *  buffers. Calls leave the GL state unchanged, including pending errors.
 *
 *  This header needs no OpenGL header. The rules in voxslab.h apply. */
#ifndef VOXSLAB_GL_H
#define VOXSLAB_GL_H

#include <voxslab/voxslab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vxs_gl_target vxs_gl_target;

enum {
    VXS_GL_ROUTE_HOST = 1,  /**< Through host memory. The transfer counters include the copies. */
    VXS_GL_ROUTE_SHARED = 2 /**< Through a buffer on the GPU that OpenGL and OpenCL share. */
};

typedef struct vxs_gl_target_info {
    uint32_t texture;         /**< A GL_TEXTURE_2D of one level, with GL_NEAREST filters. */
    uint32_t framebuffer;     /**< Has the texture as GL_COLOR_ATTACHMENT0. */
    uint32_t internal_format; /**< GL_R32F, GL_RG32F, or GL_RGBA32F for three or four channels. */
    uint32_t width, height;   /**< In pixels. */
    uint32_t tile_columns; /**< Slices side by side; as in the volume's own image, if GL allows. */
    /** The VXS_GL_ROUTE_* of the latest copy. Creating a target makes the first copy. While the
     *  volume is split or streamed, copies always go through the host. */
    uint32_t route;
    const char *host_reason; /**< Why that copy went through the host; empty if it did not. */
} vxs_gl_target_info;

typedef struct vxs_gl_target_desc {
    uint32_t struct_size; /**< Set by VXS_GL_TARGET_DESC(). */
    /** Nonzero always copies through the host, so the texture is the only device memory that the
     *  target takes. VOXSLAB_GL_FORCE_HOST=1 in the environment has the same effect. */
    uint32_t force_host;
} vxs_gl_target_desc;
#define VXS_GL_TARGET_DESC(...)                                                                    \
    (&(vxs_gl_target_desc){.struct_size = sizeof(vxs_gl_target_desc), __VA_ARGS__})
#define VXS_GL_TARGET_DESC_INIT VXS_DESC_INIT(vxs_gl_target_desc)

/** Creates a target, and copies the volume's values into it. The target keeps `vol`, which must
 *  still exist at every later copy. The shared route needs a buffer of the texture's size, which
 *  counts towards the context's device memory. The caller destroys the target.
 *  @retval VXS_ERR_TOO_LARGE    The tiles do not fit in a texture. The message gives GL's limit.
 *  @retval VXS_ERR_UNSUPPORTED  The GL context is too old, or cannot render to floats; or the
 *                               volume is an array volume. */
VXS_API vxs_status vxs_gl_target_create(vxs_volume *vol, vxs_gl_target **out);

/** Like vxs_gl_target_create(), with options. `desc` may be NULL. */
VXS_API vxs_status vxs_gl_target_create_with(vxs_volume *vol, const vxs_gl_target_desc *desc,
                                             vxs_gl_target **out);

/** Frees the target. Its GL objects are deleted if their context is current, and otherwise live as
 *  long as that context. Call this before or after vxs_context_destroy(), but not at the same time.
 *  Accepts NULL. */
VXS_API void vxs_gl_target_destroy(vxs_gl_target *target);

/** Describes the target. The result lives as long as `target`. Needs no GL context. */
VXS_API const vxs_gl_target_info *vxs_gl_target_describe(const vxs_gl_target *target);

/** Gives the tile of slice `z` as x, y, width and height, for glViewport() and glScissor(). Voxel
 *  (0, 0, z) is the tile's lower left pixel. Needs no GL context. */
VXS_API vxs_status vxs_gl_target_viewport(const vxs_gl_target *target, uint32_t z,
                                          int32_t viewport[4]);

/** Waits for drawing to finish, and copies the texture into the volume.
 *  @retval VXS_ERR_UNSUPPORTED  The volume's type is more precise than the texture's floats. */
VXS_API vxs_status vxs_gl_target_to_volume(vxs_gl_target *target);

/** Waits for the volume's kernels to finish, and copies the volume into the texture. */
VXS_API vxs_status vxs_gl_target_from_volume(vxs_gl_target *target);

#ifdef __cplusplus
}
#endif

#endif
