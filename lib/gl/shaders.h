// Compute shaders that copy between a texture and a buffer. On a GPU they are many times as fast as
// glReadPixels() and glTexSubImage2D(). But not every context has them, and some states of the
// application's rule them out.
#pragma once

#include <voxslab/gl.h>

#include "gl/state.h"

// The pixels that hold slices: `full_rows` of the texture's width, and then a shorter row of tiles.
typedef struct vxs_gl_area {
    uint32_t full_rows, last_width;
} vxs_gl_area;

typedef struct vxs_gl_shaders {
    GLuint programs[2]; // To the texture, and from it. 0 where there is none.
    GLuint witness;     // A buffer in which they count their runs; see has_run().
    GLuint runs;
} vxs_gl_shaders;

// `components` are the floats of a pixel in the buffer, for each of the programs.
vxs_gl_shaders vxs_gl_shaders_create(const vxs_gl_target_info *info, vxs_gl_area area,
                                     const uint32_t components[2]);
void vxs_gl_shaders_destroy(const vxs_gl_shaders *shaders);

// Needs the texture bound. False if nothing was copied.
bool vxs_gl_shaders_run(vxs_gl_shaders *shaders, const vxs_gl_target_info *info, GLuint buffer,
                        bool from_texture);
