// A target's insides. Nothing here calls glGetError(), which would take the host's errors from it.
#pragma once

#include <voxslab/gl.h>

#include "gl/state.h"
#include "support/checked.h"
#include "support/error.h"

struct vxs_gl_target {
    vxs_gl_target_info info;
    vxs_volume *vol;
    uint32_t nx, ny, nz, channels;
    uint32_t components; // Of a pixel in the texture.
    GLenum format;
    GLuint reader; // A framebuffer of our own, since the host may change the one that it gets.
};

// These need borrowed state, with the texture and the reader bound. The first also zeroes the tiles
// past the last slice, if asked to.
vxs_status vxs_gl_fill_texture(const vxs_gl_target *target, bool empty_tiles_too);
vxs_status vxs_gl_fill_volume(const vxs_gl_target *target);
