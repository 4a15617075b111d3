#include "io/picture/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/picture/colours.h"
#include "io/picture/glyphs.h"

enum { GAP = VXS_SHEET_GAP, BACKGROUND = 48 };

static const uint8_t ink[3] = {240, 240, 240};

typedef struct palette {
    uint8_t rgb[VXS_COLOUR_LEVELS][3];
    vxs_label_colours labels;
} palette;

static bool begin_canvas(vxs_canvas *canvas, uint32_t width, uint32_t height, bool is_grey)
{
    *canvas = (vxs_canvas){width, height, is_grey ? 1 : 3, NULL};
    const size_t bytes = (size_t)width * height * canvas->colours;
    canvas->pixels = vxs_allocate(bytes, 1);
    if (canvas->pixels)
        memset(canvas->pixels, BACKGROUND, bytes);
    return canvas->pixels != NULL;
}

// Two channels are green and magenta, which colour-blind eyes also tell apart.
static uint32_t channel_of_colour(uint32_t colour, uint32_t channels)
{
    return channels == 1 ? 0 : channels == 2 ? colour != 1 : colour;
}

// NaN gives 0.
static uint32_t level_of(float value, const float window[2], uint32_t top)
{
    const double share = ((double)value - window[0]) / ((double)window[1] - window[0]);
    return share > 0 ? (uint32_t)lround(fmin(share, 1) * top) : 0;
}

/* Graphs -------------------------------------------------------------------------------------- */

// Each column of pixels covers the range of its own voxels and of the voxel before them, so the
// curve has no gaps and misses no peak.
static void draw_curve(const vxs_canvas *canvas, uint32_t colour, const float *values,
                       uint64_t count, uint32_t stride, const float window[2])
{
    const uint32_t width = canvas->width - 2 * GAP, height = canvas->height - 2 * GAP;
    for (uint32_t x = 0; x < width; x++) {
        const uint64_t first = x ? (x * count - 1) / width : 0;
        const uint64_t last = ((x + 1) * count - 1) / width;
        float low = NAN, high = NAN;
        for (uint64_t i = first; i <= last; i++) {
            low = fminf(low, values[i * stride]);
            high = fmaxf(high, values[i * stride]);
        }
        if (isnan(low))
            continue;
        const uint32_t top = level_of(high, window, height - 1);
        for (uint32_t level = level_of(low, window, height - 1); level <= top; level++)
            vxs_pixel_at(canvas, GAP + x, GAP + height - 1 - level)[colour] = UINT8_MAX;
    }
}

static void draw_graph(const vxs_planes *planes, int across, const float windows[3][2],
                       const vxs_canvas *canvas)
{
    for (uint32_t colour = 0; colour < canvas->colours; colour++) {
        const uint32_t c = channel_of_colour(colour, planes->channels);
        draw_curve(canvas, colour, planes->values[across] + c, vxs_plane_voxels(planes, across),
                   planes->channels, windows[c]);
    }
}

/* Slices -------------------------------------------------------------------------------------- */

// The part of a voxel's index in the plane that the pixel's position along one direction gives.
static size_t offset_along(const vxs_planes *planes, int across, vxs_direction way, uint32_t pixel,
                           uint32_t pixels)
{
    const uint64_t count = planes->size[way.axis];
    const uint64_t step = (2 * (uint64_t)pixel + 1) * count / (2 * (uint64_t)pixels);
    const size_t nx = across == 0 ? 1 : planes->size[0], ny = across == 1 ? 1 : planes->size[1];
    const size_t strides[3] = {1, nx, nx * ny};
    return (way.is_reversed ? count - 1 - step : step) * strides[way.axis];
}

// The pixel (x, y) of a panel shows the plane's voxel columns[x] + rows[y].
typedef struct sampling {
    size_t *columns, *rows;
} sampling;

static void draw_panel(const vxs_planes *planes, const vxs_panel *p, sampling at,
                       const float windows[3][2], const palette *map, const vxs_canvas *canvas)
{
    const uint64_t *labels = planes->labels[p->across];
    for (uint32_t y = 0; y < p->height; y++) {
        for (uint32_t x = 0; x < p->width; x++) {
            const size_t voxel = at.rows[y] + at.columns[x];
            uint8_t *pixel = vxs_pixel_at(canvas, p->left + x, p->top + y);
            if (labels) {
                memcpy(pixel, vxs_label_colour(&map->labels, labels[voxel]), 3);
                continue;
            }
            const float *value = planes->values[p->across] + voxel * planes->channels;
            for (uint32_t colour = 0; colour < canvas->colours; colour++) {
                const uint32_t c = channel_of_colour(colour, planes->channels);
                pixel[colour] =
                    map->rgb[level_of(value[c], windows[c], VXS_COLOUR_LEVELS - 1)][colour];
            }
        }
    }
}

// Whether another label is within `reach` pixels along both directions. The panel's edge does not
// count as another label.
static bool is_on_outline(const uint64_t *labels, const vxs_panel *p, sampling at, uint32_t x,
                          uint32_t y, uint32_t reach)
{
    const uint64_t own = labels[at.rows[y] + at.columns[x]];
    for (uint32_t v = y > reach ? y - reach : 0; v <= y + reach && v < p->height; v++)
        for (uint32_t u = x > reach ? x - reach : 0; u <= x + reach && u < p->width; u++)
            if (labels[at.rows[v] + at.columns[u]] != own)
                return true;
    return false;
}

// An outline lies inside its label, so that two labels that touch both show theirs.
static void draw_outlines(const uint64_t *labels, const vxs_panel *p, sampling at,
                          const vxs_planes_style *style, const palette *map,
                          const vxs_canvas *canvas)
{
    for (uint32_t y = 0; y < p->height; y++) {
        for (uint32_t x = 0; x < p->width; x++) {
            const uint64_t label = labels[at.rows[y] + at.columns[x]];
            if (!label)
                continue;
            const bool is_outline = is_on_outline(labels, p, at, x, y, style->sheet.outline);
            vxs_pixel_blend(canvas, p->left + x, p->top + y, vxs_label_colour(&map->labels, label),
                            is_outline ? 1 : style->label_fill);
        }
    }
}

static void draw_letters(const vxs_panel *p, double height, const vxs_canvas *canvas)
{
    const double x = p->left + p->width / 2.0, y = p->top + p->height / 2.0;
    const double dx = p->width / 2.0 + 0.7 * height, dy = p->height / 2.0 + 0.9 * height;
    const double places[4][2] = {{x - dx, y}, {x + dx, y}, {x, y - dy}, {x, y + dy}};
    for (int edge = 0; edge < 4; edge++)
        vxs_glyphs_draw(canvas, (const char[]){p->letters[edge], 0}, height, places[edge][0],
                        places[edge][1], ink);
}

static void draw_bar(const vxs_scale_bar *bar, uint32_t text_height, const vxs_canvas *canvas)
{
    const uint32_t left = bar->right - bar->width, half = (text_height + 3) / 7;
    for (uint32_t y = bar->middle - half; y < bar->middle + half; y++)
        for (uint32_t x = left; x < bar->right; x++)
            vxs_pixel_blend(canvas, x, y, ink, 1);
    const double text = vxs_glyphs_width(bar->text, text_height);
    vxs_glyphs_draw(canvas, bar->text, text_height, left - 0.7 * text_height - text / 2,
                    bar->middle, ink);
}

static void fill_palette(uint32_t colours, bool has_labels, palette *map)
{
    for (int level = 0; level < VXS_COLOUR_LEVELS; level++) {
        double rgb[3];
        vxs_colour_at(colours, level / (VXS_COLOUR_LEVELS - 1.0), rgb);
        for (int colour = 0; colour < 3; colour++)
            map->rgb[level][colour] = vxs_srgb_encode(rgb[colour]);
    }
    if (has_labels)
        vxs_label_colours_fill(&map->labels);
}

static bool draw_panels(const vxs_planes *planes, const vxs_planes_style *style, const palette *map,
                        const vxs_canvas *canvas)
{
    const vxs_sheet *s = &style->sheet;
    size_t *offsets = vxs_allocate((uint64_t)s->width + s->height, sizeof *offsets);
    if (!offsets)
        return false;
    const sampling at = {offsets, offsets + s->width};
    for (const vxs_panel *p = s->panels; p < s->panels + s->count; p++) {
        for (uint32_t x = 0; x < p->width; x++)
            at.columns[x] = offset_along(planes, p->across, p->right, x, p->width);
        for (uint32_t y = 0; y < p->height; y++)
            at.rows[y] = offset_along(planes, p->across, p->down, y, p->height);
        draw_panel(planes, p, at, style->windows, map, canvas);
        if (planes->outlined[p->across])
            draw_outlines(planes->outlined[p->across], p, at, style, map, canvas);
        if (p->letters)
            draw_letters(p, s->text_height, canvas);
    }
    if (s->bar.length)
        draw_bar(&s->bar, s->text_height, canvas);
    free(offsets);
    return true;
}

bool vxs_planes_draw(const vxs_planes *planes, const vxs_planes_style *style, vxs_canvas *canvas)
{
    const vxs_sheet *s = &style->sheet;
    const int first = s->panels->across;
    const bool has_labels = planes->labels[first] || planes->outlined[first];
    const bool is_mapped = planes->values[first] && planes->channels == 1 && !s->is_graph &&
                           style->colours > VXS_COLOURS_GREY;
    const bool is_grey = planes->channels == 1 && !is_mapped && !has_labels;
    if (!begin_canvas(canvas, s->width, s->height, is_grey))
        return false;
    if (s->is_graph) {
        draw_graph(planes, first, style->windows, canvas);
        return true;
    }
    palette map;
    fill_palette(is_mapped ? style->colours : VXS_COLOURS_GREY, has_labels, &map);
    return draw_panels(planes, style, &map, canvas);
}

/* Ray-casts ----------------------------------------------------------------------------------- */

bool vxs_scene_draw(const float *rgba, uint32_t width, uint32_t height, vxs_canvas *canvas)
{
    if (!begin_canvas(canvas, width, height, false))
        return false;
    const double background = vxs_srgb_decode((double)BACKGROUND / UINT8_MAX);
    for (size_t i = 0; i < (size_t)width * height; i++, rgba += 4) {
        for (size_t colour = 0; rgba[3] > 0 && colour < 3; colour++)
            canvas->pixels[3 * i + colour] =
                vxs_srgb_encode(rgba[colour] + (1 - rgba[3]) * background);
    }
    return true;
}
