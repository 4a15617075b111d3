// A colour map is a path in Björn Ottosson's OKLab. Lightness and hue change evenly along it, and
// chroma follows a parabola that stays inside sRGB.
#include "io/picture/colours.h"

#include <math.h>

typedef struct path {
    double lightness[2], hue[2]; // At the ends. Hues are in degrees.
    double chroma[3];            // At the start, the middle and the end.
} path;

static const path paths[] = {
    [VXS_COLOURS_EMBER] = {{0.10, 0.97}, {275, 470}, {0.030, 0.165, 0.070}},
    [VXS_COLOURS_OCEAN] = {{0.14, 0.96}, {285, 115}, {0.060, 0.088, 0.130}},
    [VXS_COLOURS_CLAY] = {{0.52, 0.98}, {50, 80}, {0.060, 0.055, 0.014}},
};

// The halves of the signed map, from its middle outwards.
static const path negative = {{0.98, 0.42}, {225, 262}, {0, 0.110, 0.150}};
static const path positive = {{0.98, 0.42}, {70, 22}, {0, 0.135, 0.150}};

static void oklab_to_linear(double lightness, double a, double b, double rgb[3])
{
    const double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    const double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    const double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    rgb[0] = 4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s;
    rgb[1] = -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s;
    rgb[2] = -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s;
}

static void follow(const path *p, double share, double rgb[3])
{
    const double rest = 1 - share, degree = acos(-1) / 180;
    const double hue = (rest * p->hue[0] + share * p->hue[1]) * degree;
    const double chroma = (rest - share) * (rest * p->chroma[0] - share * p->chroma[2]) +
                          4 * rest * share * p->chroma[1];
    oklab_to_linear(rest * p->lightness[0] + share * p->lightness[1], chroma * cos(hue),
                    chroma * sin(hue), rgb);
}

void vxs_colour_at(uint32_t map, double share, double rgb[3])
{
    if (map == VXS_COLOURS_GREY) {
        rgb[0] = rgb[1] = rgb[2] = vxs_srgb_decode(share);
        return;
    }
    if (map == VXS_COLOURS_SIGNED)
        follow(share < 0.5 ? &negative : &positive, fabs(2 * share - 1), rgb);
    else
        follow(&paths[map], share, rgb);
}

// The colour of that lightness and hue with nearly the highest chroma that sRGB can show.
static void vivid_colour(double lightness, double hue, uint8_t out[3])
{
    double rgb[3];
    for (int step = 40; step > 0; step--) {
        const double chroma = 0.005 * step;
        oklab_to_linear(lightness, chroma * cos(hue), chroma * sin(hue), rgb);
        if (fmin(fmin(rgb[0], rgb[1]), rgb[2]) >= 0 && fmax(fmax(rgb[0], rgb[1]), rgb[2]) <= 1)
            break;
    }
    for (int c = 0; c < 3; c++)
        out[c] = vxs_srgb_encode(rgb[c]);
}

void vxs_label_colours_fill(vxs_label_colours *colours)
{
    static const double lightness[VXS_LABEL_SHADES] = {0.66, 0.72, 0.78, 0.84, 0.60};
    // A fraction of the hue circle, chosen so that label 1, and thus a mask, is orange.
    const double first_hue = 0.84;
    for (int shade = 0; shade < VXS_LABEL_SHADES; shade++)
        for (int i = 0; i < VXS_LABEL_HUES; i++)
            vivid_colour(lightness[shade], 2 * acos(-1) * (first_hue + (double)i / VXS_LABEL_HUES),
                         colours->rgb[shade][i]);
}

// Consecutive labels cycle through the shades, and each advances the hue by 0.3098 of the circle.
// That step puts nearby labels far apart in OKLab, and is irrational, so the colours do not repeat.
// The step is a 64-bit fraction of the circle, so overflow wraps the hue exactly for any label.
const uint8_t *vxs_label_colour(const vxs_label_colours *colours, uint64_t label)
{
    static const uint8_t black[3] = {0};
    const uint64_t turn = label * UINT64_C(0x4f4d0bbc8d04f44d);
    return label ? colours->rgb[label % VXS_LABEL_SHADES][turn / (UINT64_MAX / VXS_LABEL_HUES + 1)]
                 : black;
}

uint8_t vxs_srgb_encode(double light)
{
    light = fmin(fmax(light, 0), 1);
    const double share = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
    return (uint8_t)lround(UINT8_MAX * share);
}

double vxs_srgb_decode(double share)
{
    return share <= 0.04045 ? share / 12.92 : pow((share + 0.055) / 1.055, 2.4);
}
