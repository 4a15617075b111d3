#include "io/picture/glyphs.h"

// A glyph's y runs up from its baseline. These are in its units.
enum { CAPITAL = 100, PEN = 13, TRACKING = 32, DESCENT = 30 };

enum { MOST_STROKES = 5, ARC_PIECES = 24 };

// A line from (x, y) to (u, v). Or, if the angles differ, an arc around (x, y) with the radii u and
// v, in degrees anticlockwise from the right.
typedef struct stroke {
    int16_t x, y, u, v, from, to;
} stroke;

#define LINE(x, y, u, v)                                                                           \
    {                                                                                              \
        x, y, u, v, 0, 0                                                                           \
    }

static const struct glyph {
    char character;
    int width;
    stroke strokes[MOST_STROKES]; // Up to the first empty one.
} glyphs[] = {
    {' ', 14, {{0}}},
    {'R',
     64,
     {LINE(0, 0, 0, 100),
      LINE(0, 100, 34, 100),
      {34, 73, 27, 27, -90, 90},
      LINE(0, 46, 34, 46),
      LINE(34, 46, 64, 0)}},
    {'L', 56, {LINE(0, 0, 0, 100), LINE(0, 0, 56, 0)}},
    {'A', 76, {LINE(0, 0, 38, 100), LINE(38, 100, 76, 0), LINE(12, 30, 64, 30)}},
    {'P',
     62,
     {LINE(0, 0, 0, 100), LINE(0, 100, 34, 100), {34, 72, 28, 28, -90, 90}, LINE(0, 44, 34, 44)}},
    {'S', 64, {{32, 76, 29, 24, 25, 250}, LINE(22, 53, 43, 48), {32, 25, 32, 25, 70, -160}}},
    {'I', 36, {LINE(18, 0, 18, 100), LINE(0, 0, 36, 0), LINE(0, 100, 36, 100)}},
    {'0', 58, {{29, 50, 29, 50, 0, 360}}},
    {'1', 34, {LINE(28, 0, 28, 100), LINE(28, 100, 0, 78)}},
    {'2', 58, {{29, 73, 27, 27, 165, -40}, LINE(50, 56, 0, 0), LINE(0, 0, 58, 0)}},
    {'5', 58, {LINE(52, 100, 10, 100), LINE(10, 100, 5, 54), {27, 32, 31, 32, 135, -150}}},
    {'k', 48, {LINE(0, 0, 0, 100), LINE(44, 70, 0, 26), LINE(16, 42, 48, 0)}},
    {'m',
     88,
     {LINE(0, 0, 0, 70),
      {22, 48, 22, 22, 0, 180},
      LINE(44, 0, 44, 48),
      {66, 48, 22, 22, 0, 180},
      LINE(88, 0, 88, 48)}},
    {'n', 50, {LINE(0, 0, 0, 70), {25, 45, 25, 25, 0, 180}, LINE(50, 0, 50, 45)}},
    {'p', 56, {LINE(0, -DESCENT, 0, 70), {28, 35, 28, 35, 0, 360}}},
    {'u', 50, {LINE(0, -DESCENT, 0, 70), {25, 25, 25, 25, 180, 360}, LINE(50, 0, 50, 70)}},
};

static const struct glyph *find_glyph(char character)
{
    for (size_t i = 0; i < sizeof glyphs / sizeof *glyphs; i++)
        if (glyphs[i].character == character)
            return &glyphs[i];
    return glyphs;
}

typedef struct point {
    double x, y;
} point;

static point point_along(const stroke *s, double share)
{
    if (s->from == s->to)
        return (point){s->x + share * (s->u - s->x), s->y + share * (s->v - s->y)};
    const double angle = (s->from + share * (s->to - s->from)) * acos(-1) / 180;
    return (point){s->x + s->u * cos(angle), s->y + s->v * sin(angle)};
}

static double distance_to_line(point p, point a, point b)
{
    const double dx = b.x - a.x, dy = b.y - a.y;
    const double along = ((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy);
    const double share = fmin(fmax(along, 0), 1);
    return hypot(p.x - a.x - share * dx, p.y - a.y - share * dy);
}

static double distance_to_glyph(point p, const struct glyph *glyph)
{
    double least = INFINITY;
    for (const stroke *s = glyph->strokes; s < glyph->strokes + MOST_STROKES; s++) {
        const int pieces = s->from != s->to ? ARC_PIECES : s->x != s->u || s->y != s->v;
        point a = point_along(s, 0);
        for (int i = 1; i <= pieces; i++) {
            const point b = point_along(s, (double)i / pieces);
            least = fmin(least, distance_to_line(p, a, b));
            a = b;
        }
    }
    return least;
}

static uint32_t clamp_pixel(double place, uint32_t count)
{
    return (uint32_t)fmin(fmax(place, 0), count);
}

// `origin` is the left end of the baseline, and `scale` the pixels in a unit.
static void draw_glyph(const vxs_canvas *canvas, const struct glyph *glyph, point origin,
                       double scale, const uint8_t rgb[3])
{
    const double reach = PEN * scale / 2 + 0.5; // The ink fades out over one pixel.
    const uint32_t left = clamp_pixel(origin.x - reach, canvas->width);
    const uint32_t right = clamp_pixel(origin.x + glyph->width * scale + reach + 1, canvas->width);
    const uint32_t top = clamp_pixel(origin.y - CAPITAL * scale - reach, canvas->height);
    const uint32_t bottom = clamp_pixel(origin.y + DESCENT * scale + reach + 1, canvas->height);
    for (uint32_t y = top; y < bottom; y++) {
        for (uint32_t x = left; x < right; x++) {
            const point p = {(x + 0.5 - origin.x) / scale, (origin.y - y - 0.5) / scale};
            const double ink = reach - distance_to_glyph(p, glyph) * scale;
            if (ink > 0)
                vxs_pixel_blend(canvas, x, y, rgb, fmin(ink, 1));
        }
    }
}

double vxs_glyphs_width(const char *text, double height)
{
    int width = -TRACKING;
    for (; *text; text++)
        width += find_glyph(*text)->width + TRACKING;
    return width * height / (CAPITAL + PEN);
}

void vxs_glyphs_draw(const vxs_canvas *canvas, const char *text, double height, double x, double y,
                     const uint8_t rgb[3])
{
    const double scale = height / (CAPITAL + PEN), half_pen = PEN * scale / 2;
    // Strokes that start on a pixel's edge are sharper.
    const double baseline = round(y + height / 2) - half_pen;
    x -= vxs_glyphs_width(text, height) / 2;
    for (; *text; text++) {
        const struct glyph *glyph = find_glyph(*text);
        draw_glyph(canvas, glyph, (point){round(x - half_pen) + half_pen, baseline}, scale, rgb);
        x += (glyph->width + TRACKING) * scale;
    }
}
