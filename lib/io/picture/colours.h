// Colour maps, and the step from linear light to a PNG's sRGB.
#pragma once

#include "io/bytes/messages.h"

enum { VXS_COLOUR_LEVELS = 256 };

// Red, green and blue in linear light at `share`, from 0 to 1, of a VXS_COLOURS_* other than auto.
void vxs_colour_at(uint32_t map, double share, double rgb[3]);

uint8_t vxs_srgb_encode(double light);
double vxs_srgb_decode(double share);
