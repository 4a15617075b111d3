// The few characters of annotations, as strokes that stay smooth at any size.
#pragma once

#include "io/picture/canvas.h"

// `text` holds R, L, A, P, S, I, 0, 1, 2, 5, k, m, n, p, spaces, and u, which is drawn as micro.
// `height` is that of a capital. All lengths are in pixels.
double vxs_glyphs_width(const char *text, double height);

// Centres the text on (x, y).
void vxs_glyphs_draw(const vxs_canvas *canvas, const char *text, double height, double x, double y,
                     const uint8_t rgb[3]);
