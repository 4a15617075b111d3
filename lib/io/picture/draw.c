#include "io/picture/draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/picture/colours.h"
#include "support/matrix.h"

// In pixels, but for the background's grey.
enum {
    GAP = 8,
    BACKGROUND = 48,
    ENLARGED_SIDE = 512,
    LONGEST_SIDE = 2048,
    THINNEST_SIDE = 4,
    GRAPH_WIDTH = 768,
    GRAPH_HEIGHT = 256
};

// A voxel axis as it runs along a row or down a column of pixels.
typedef struct direction {
    int axis;
    bool is_reversed;
} direction;

typedef struct panel {
    int across;
    direction right, down;
} panel;

// The panels that are shown, and the pixels along each axis.
typedef struct sheet {
    panel panels[3];
    uint32_t count, sides[3];
    uint32_t width, height; // Of the panels, with the gaps between and around them.
} sheet;

typedef struct palette {
    uint8_t rgb[VXS_COLOUR_LEVELS][3];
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

static uint8_t *pixel_at(const vxs_canvas *canvas, uint32_t x, uint32_t y)
{
    return canvas->pixels + ((size_t)y * canvas->width + x) * canvas->colours;
}

// NaN gives 0.
static uint32_t level_of(float value, const float window[2], uint32_t top)
{
    const double share = ((double)value - window[0]) / ((double)window[1] - window[0]);
    return share > 0 ? (uint32_t)lround(fmin(share, 1) * top) : 0;
}

/* Graphs -------------------------------------------------------------------------------------- */

// Each column spans its voxels and the one before them, which joins the curve and misses no peak.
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
            pixel_at(canvas, GAP + x, GAP + height - 1 - level)[colour] = UINT8_MAX;
    }
}

// The plane that is the only one and has fewer than two dimensions, or -1.
static int graphed_plane(const vxs_planes *planes)
{
    for (int across = 0; across < 3; across++) {
        const int u = (across + 1) % 3, v = (across + 2) % 3;
        if (!planes->values[u] && !planes->values[v] &&
            (planes->size[u] == 1 || planes->size[v] == 1))
            return across;
    }
    return -1;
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

bool vxs_measure_axes(const vxs_geometry *geometry, double lengths[3], double cosines[3][3])
{
    if (!geometry->affine_space && !geometry->rigid_space)
        return false;
    const double(*m)[4] = geometry->affine_space ? geometry->affine : geometry->rigid;
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = vxs_column_length(m, axis);
        if (!isnormal(lengths[axis]))
            return false;
        for (int world = 0; world < 3; world++)
            cosines[world][axis] = m[world][axis] / lengths[axis];
    }
    double volume = 0;
    for (int i = 0; i < 3; i++)
        volume += cosines[0][i] * (cosines[1][(i + 1) % 3] * cosines[2][(i + 2) % 3] -
                                   cosines[1][(i + 2) % 3] * cosines[2][(i + 1) % 3]);
    return fabs(volume) > 1e-5;
}

// Sagittal, coronal and axial, from the voxel axes nearest to right, anterior and superior.
static void anatomical_panels(double cosines[3][3], panel panels[3])
{
    static const int pairings[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                       {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int *best = pairings[0];
    double best_fit = 0;
    for (int i = 0; i < 6; i++) {
        const int *axes = pairings[i];
        const double fit =
            fabs(cosines[0][axes[0]]) + fabs(cosines[1][axes[1]]) + fabs(cosines[2][axes[2]]);
        if (fit > best_fit) {
            best_fit = fit;
            best = axes;
        }
    }
    const direction right = {best[0], cosines[0][best[0]] < 0};
    const direction anterior = {best[1], cosines[1][best[1]] < 0};
    const direction posterior = {best[1], !anterior.is_reversed};
    const direction inferior = {best[2], cosines[2][best[2]] >= 0};
    panels[0] = (panel){right.axis, anterior, inferior};
    panels[1] = (panel){anterior.axis, right, inferior};
    panels[2] = (panel){inferior.axis, right, posterior};
}

static void choose_panels(const vxs_geometry *geometry, panel panels[3], double spacing[3])
{
    double cosines[3][3];
    if (vxs_measure_axes(geometry, spacing, cosines)) {
        anatomical_panels(cosines, panels);
        return;
    }
    const direction x = {0, false}, y = {1, false}, z = {2, false};
    panels[0] = (panel){2, x, y};
    panels[1] = (panel){1, x, z};
    panels[2] = (panel){0, y, z};
    for (int axis = 0; axis < 3; axis++)
        spacing[axis] = geometry->spacing[axis] > 0 ? geometry->spacing[axis] : 1;
}

// Gives each axis's share of the longest, and returns the longest's pixels: the finest voxels get a
// whole number of them, unless the volume has to shrink.
static double choose_scale(const uint32_t size[3], const double spacing[3], double shares[3])
{
    double finest = INFINITY, coarsest = 0, longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (size[axis] > 1) {
            finest = fmin(finest, spacing[axis]);
            coarsest = fmax(coarsest, spacing[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        shares[axis] = size[axis] > 1 ? size[axis] * (spacing[axis] / coarsest) : 0;
        longest = fmax(longest, shares[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        shares[axis] /= longest;
    const double natural = longest * (coarsest / finest);
    return natural < ENLARGED_SIDE ? natural * floor(ENLARGED_SIDE / natural)
                                   : fmin(natural, LONGEST_SIDE);
}

static void scale_sheet(sheet *s, const double shares[3], double longest)
{
    for (int axis = 0; axis < 3; axis++)
        s->sides[axis] = (uint32_t)lround(fmax(shares[axis] * longest, THINNEST_SIDE));
    s->width = GAP;
    s->height = 0;
    for (const panel *p = s->panels; p < s->panels + s->count; p++) {
        s->width += s->sides[p->right.axis] + GAP;
        if (s->sides[p->down.axis] + 2 * GAP > s->height)
            s->height = s->sides[p->down.axis] + 2 * GAP;
    }
}

static sheet lay_out(const vxs_planes *planes, const vxs_planes_style *style)
{
    sheet s = {0};
    panel panels[3];
    double spacing[3], shares[3];
    uint32_t shown[3] = {1, 1, 1};
    choose_panels(&style->geometry, panels, spacing);
    for (const panel *p = panels; p < panels + 3; p++) {
        if (!planes->values[p->across])
            continue;
        s.panels[s.count++] = *p;
        shown[p->right.axis] = planes->size[p->right.axis];
        shown[p->down.axis] = planes->size[p->down.axis];
    }
    const double natural = choose_scale(shown, spacing, shares);
    scale_sheet(&s, shares, natural);
    for (uint32_t longest = VXS_PICTURE_MOST_SIDE; style->width && longest > 0; longest--) {
        scale_sheet(&s, shares, longest);
        if (s.width <= style->width && s.height <= style->height)
            break;
    }
    return s;
}

// How far into the plane, in floats, the voxel under a pixel lies along one direction.
static size_t offset_along(const vxs_planes *planes, int across, direction way, uint32_t pixel,
                           const uint32_t sides[3])
{
    const uint64_t count = planes->size[way.axis];
    const uint64_t step = (2 * (uint64_t)pixel + 1) * count / (2 * (uint64_t)sides[way.axis]);
    const size_t nx = across == 0 ? 1 : planes->size[0], ny = across == 1 ? 1 : planes->size[1];
    const size_t strides[3] = {1, nx, nx * ny};
    return (way.is_reversed ? count - 1 - step : step) * strides[way.axis] * planes->channels;
}

static void draw_panel(const vxs_planes *planes, panel p, const uint32_t sides[3],
                       const float windows[3][2], const palette *map, uint32_t left,
                       const vxs_canvas *canvas)
{
    const uint32_t top = (canvas->height - sides[p.down.axis]) / 2;
    for (uint32_t y = 0; y < sides[p.down.axis]; y++) {
        const float *row =
            planes->values[p.across] + offset_along(planes, p.across, p.down, y, sides);
        for (uint32_t x = 0; x < sides[p.right.axis]; x++) {
            const float *voxel = row + offset_along(planes, p.across, p.right, x, sides);
            uint8_t *pixel = pixel_at(canvas, left + x, top + y);
            for (uint32_t colour = 0; colour < canvas->colours; colour++) {
                const uint32_t c = channel_of_colour(colour, planes->channels);
                pixel[colour] =
                    map->rgb[level_of(voxel[c], windows[c], VXS_COLOUR_LEVELS - 1)][colour];
            }
        }
    }
}

static void draw_panels(const vxs_planes *planes, const vxs_planes_style *style, uint32_t colours,
                        const vxs_canvas *canvas)
{
    palette map;
    for (int level = 0; level < VXS_COLOUR_LEVELS; level++) {
        double rgb[3];
        vxs_colour_at(colours, level / (VXS_COLOUR_LEVELS - 1.0), rgb);
        for (int colour = 0; colour < 3; colour++)
            map.rgb[level][colour] = vxs_srgb_encode(rgb[colour]);
    }
    const sheet s = lay_out(planes, style);
    uint32_t left = (canvas->width - s.width) / 2 + GAP;
    for (const panel *p = s.panels; p < s.panels + s.count; p++) {
        draw_panel(planes, *p, s.sides, style->windows, &map, left, canvas);
        left += s.sides[p->right.axis] + GAP;
    }
}

void vxs_planes_measure(const vxs_planes *planes, const vxs_planes_style *style, uint32_t *width,
                        uint32_t *height)
{
    sheet s = {.width = GRAPH_WIDTH + 2 * GAP, .height = GRAPH_HEIGHT + 2 * GAP};
    if (graphed_plane(planes) < 0)
        s = lay_out(planes, style);
    *width = style->width ? style->width : s.width;
    *height = style->height ? style->height : s.height;
}

bool vxs_planes_draw(const vxs_planes *planes, const vxs_planes_style *style, vxs_canvas *canvas)
{
    const int graphed = graphed_plane(planes);
    const bool is_mapped =
        planes->channels == 1 && graphed < 0 && style->colours > VXS_COLOURS_GREY;
    uint32_t width, height;
    vxs_planes_measure(planes, style, &width, &height);
    if (!begin_canvas(canvas, width, height, planes->channels == 1 && !is_mapped))
        return false;
    if (graphed >= 0)
        draw_graph(planes, graphed, style->windows, canvas);
    else
        draw_panels(planes, style, is_mapped ? style->colours : VXS_COLOURS_GREY, canvas);
    return true;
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
