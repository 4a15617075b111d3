// Saves and restores the application's OpenGL state, as far as copying pixels depends on it or
// changes it.
#pragma once

#include <stdbool.h>

#include <epoxy/gl.h>

enum { VXS_GL_STORE_MODES = 12, VXS_GL_TRANSFER_MODES = 9 };

typedef struct vxs_gl_state {
    unsigned features;
    GLint texture, read_framebuffer, draw_framebuffer, pack_buffer, unpack_buffer, clamp_read;
    GLint store[VXS_GL_STORE_MODES];
    GLfloat transfer[VXS_GL_TRANSFER_MODES];
} vxs_gl_state;

// Saves the state, then sets it so that pixels move densely and unchanged, to and from host memory.
// Until it is restored, the caller may bind GL_TEXTURE_2D and GL_FRAMEBUFFER.
vxs_gl_state vxs_gl_state_borrow(void);
void vxs_gl_state_restore(const vxs_gl_state *saved);

GLint vxs_gl_integer(GLenum name);
