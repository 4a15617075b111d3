// The wind tunnel's drawing, which is ordinary OpenGL. Each call fills the current viewport.
#ifndef EXAMPLES_SCENE_H
#define EXAMPLES_SCENE_H

#include "../host/host.h"

enum { NX = 400, NY = 140 }; // The tunnel, in voxels.

typedef struct scene {
    GLuint rod_program, flow_program;
    GLuint vertices, smooth_sampler;
    screen before; // The mouse in the last frame.
} scene;

// Its OpenGL objects live as long as the context.
scene create_scene(void);

// Draws the obstacles as they are at that step, in the channels that flow.cl describes.
void draw_obstacles(scene *sc, const screen *s, uint32_t step);

// Shows the flow's vorticity, and the obstacles on top. Takes two textures.
void draw_flow(const scene *sc, GLuint velocity, GLuint obstacles);

#endif
