// A target's insides. Nothing here calls glGetError(), which would take the host's errors from it.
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
    GLuint reader; // A framebuffer of our own, since the host may change the one that it gets.
    GLuint tag;    // A shader that is never compiled. Its text tells this target from all others.
    char tag_text[32];
    vxs_gl_shared shared;
    char host_reason[256];
};

// Needs borrowed state, and closing also on failure.
vxs_status vxs_gl_shared_open(vxs_gl_target *target);
void vxs_gl_shared_close(vxs_gl_shared *shared, bool is_in_its_context);

// These need borrowed state, with the texture and the reader bound. With VXS_ERR_UNSUPPORTED the
// first has changed nothing, and the second may still work.
vxs_status vxs_gl_shared_copy(vxs_gl_target *target, bool to_volume);
vxs_status vxs_gl_host_copy(const vxs_gl_target *target, bool to_volume);
vxs_status vxs_gl_clear_empty_tiles(const vxs_gl_target *target);
