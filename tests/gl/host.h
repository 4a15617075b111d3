// A host program's side of OpenGL, through EGL with no display.
#pragma once

#include <epoxy/gl.h>

#include "../common/device.h"

typedef enum profile { CORE, COMPATIBILITY, ES } profile;

// Makes a new context current, in place of the last. Skips the test where there is no such EGL,
// unless VOXSLAB_TEST_GL names the renderer that has to be there.
void open_gl(profile kind);
void close_gl(void);

// Draws (x, y, z, -0.5) into each pixel of the viewport, with x and y counted from its corner.
void draw_coordinates(const int32_t viewport[4], uint32_t z);

// Draws `texture` at the same place in the bound framebuffer.
void draw_texture(GLuint texture);

// Sets all the state that could disturb a copy, and binds objects of the host's own.
void set_awkward_state(profile kind);

typedef struct snapshot {
    GLfloat values[48][4];
} snapshot;

snapshot take_snapshot(profile kind);
