// The pixels of a picture, in sRGB.
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef struct vxs_canvas {
    uint32_t width, height, colours; // 1 for grey, 3 for RGB.
    uint8_t *pixels;
} vxs_canvas;

static inline uint8_t *vxs_pixel_at(const vxs_canvas *canvas, uint32_t x, uint32_t y)
{
    return canvas->pixels + ((size_t)y * canvas->width + x) * canvas->colours;
}

static inline void vxs_pixel_blend(const vxs_canvas *canvas, uint32_t x, uint32_t y,
                                   const uint8_t rgb[3], double opacity)
{
    uint8_t *pixel = vxs_pixel_at(canvas, x, y);
    for (uint32_t c = 0; c < (canvas->colours == 1 ? 1 : 3); c++)
        pixel[c] = (uint8_t)lround(pixel[c] + opacity * (rgb[c] - pixel[c]));
}
