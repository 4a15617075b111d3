// The internals of a target. Nothing here calls glGetError(), which would consume the application's
// errors.
#pragma once

#include <voxslab/external.h>
#include <voxslab/gl.h>

#include "gl/shaders.h"
#include "support/checked.h"
#include "support/text.h"

// One allocation, as OpenCL and OpenGL know it. Zeros if there is none.
typedef struct vxs_gl_shared {
    vxs_external *external;
    GLuint memory, buffer;
    vxs_gl_shaders shaders;
} vxs_gl_shared;

struct vxs_gl_target {
    vxs_gl_target_info info;
    vxs_volume *vol;
    uint32_t nx, ny, nz, channels;
    uint32_t components, read_components; // Of a pixel in the texture, and of one that is read.
    GLenum format, read_format;
    GLuint reader; // Our own framebuffer, as the application may change the one that it gets.
    GLuint tag;    // A shader that is never compiled. Its text identifies this target.
    char tag_text[32];
    vxs_gl_shared shared;
    char host_reason[256];
};

// Call vxs_gl_state_borrow() first. Call vxs_gl_shared_close() afterwards, even on failure.
vxs_status vxs_gl_shared_open(vxs_gl_target *target);
void vxs_gl_shared_close(vxs_gl_shared *shared, bool is_in_its_context);

// These need vxs_gl_state_borrow(), and the texture and the reader bound. If the shared copy fails
// with VXS_ERR_UNSUPPORTED, it has changed nothing, and the host copy may still work.
vxs_status vxs_gl_shared_copy(vxs_gl_target *target, bool to_volume);
vxs_status vxs_gl_host_copy(const vxs_gl_target *target, bool to_volume);
vxs_status vxs_gl_clear_empty_tiles(const vxs_gl_target *target);
