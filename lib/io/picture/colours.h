// Colour maps, and the step from linear light to a PNG's sRGB.
#pragma once

#include "io/bytes/messages.h"

enum { VXS_COLOUR_LEVELS = 256 };

// Red, green and blue in linear light at `share`, from 0 to 1, of a VXS_COLOURS_* other than auto
// and labels.
void vxs_colour_at(uint32_t map, double share, double rgb[3]);

enum { VXS_LABEL_HUES = 512, VXS_LABEL_SHADES = 5 };

typedef struct vxs_label_colours {
    uint8_t rgb[VXS_LABEL_SHADES][VXS_LABEL_HUES][3];
} vxs_label_colours;

void vxs_label_colours_fill(vxs_label_colours *colours);

// In sRGB. 0 is black.
const uint8_t *vxs_label_colour(const vxs_label_colours *colours, uint64_t label);

uint8_t vxs_srgb_encode(double light);
double vxs_srgb_decode(double share);
