// What any OpenGL application has anyway. Nothing here knows voxslab, and a failure exits.
#ifndef EXAMPLES_HOST_H
#define EXAMPLES_HOST_H

#include <epoxy/gl.h>
#include <stdbool.h>

typedef struct screen {
    GLuint framebuffer;
    int width, height; // In pixels.
    bool is_window;
    float mouse_x, mouse_y; // From 0 to 1, from the lower left.
    bool left_button, right_button;
} screen;

// A program links window.c or headless.c for these three.

// Makes an OpenGL 3.3 context current.
screen open_screen(const char *title, int width, int height);
// Shows what was drawn, and reads the mouse. Does neither, and is false, if the user has quit.
bool next_frame(screen *s);
void close_screen(void);

// Prints `otherwise` and exits, unless `ok`.
void require(bool ok, const char *otherwise);

// Takes GLSL without its #version line.
GLuint link_shaders(const char *vertex, const char *fragment);

// Saves what was drawn since next_frame(), as a PNG file.
void save_screen(const screen *s, const char *path);

#endif
