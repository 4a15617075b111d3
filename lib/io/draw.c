#include "draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static bool begin_canvas(vxs_canvas *canvas, uint32_t width, uint32_t height, uint32_t channels)
{
    *canvas = (vxs_canvas){width, height, channels == 1 ? 1 : 3, NULL};
    const size_t bytes = (size_t)width * height * canvas->colours;
    canvas->pixels = malloc(bytes);
    if (canvas->pixels)
        memset(canvas->pixels, BACKGROUND, bytes);
    return canvas->pixels != NULL;
}

// Two channels are green and magenta, which colour-blind eyes also tell apart.
static uint32_t channel_of_colour(uint32_t colour, uint32_t channels)
{
    return channels == 2 ? colour != 1 : colour;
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
    for (uint32_t x = 0; x < GRAPH_WIDTH; x++) {
        const uint64_t first = x ? (x * count - 1) / GRAPH_WIDTH : 0;
        const uint64_t last = ((x + 1) * count - 1) / GRAPH_WIDTH;
        float low = NAN, high = NAN;
        for (uint64_t i = first; i <= last; i++) {
            low = fminf(low, values[i * stride]);
            high = fmaxf(high, values[i * stride]);
        }
        if (isnan(low))
            continue;
        const uint32_t top = level_of(high, window, GRAPH_HEIGHT - 1);
        for (uint32_t level = level_of(low, window, GRAPH_HEIGHT - 1); level <= top; level++)
            pixel_at(canvas, GAP + x, GAP + GRAPH_HEIGHT - 1 - level)[colour] = UINT8_MAX;
    }
}

static bool draw_graph(const vxs_planes *planes, int across, const float window[2],
                       vxs_canvas *canvas)
{
    if (!begin_canvas(canvas, GRAPH_WIDTH + 2 * GAP, GRAPH_HEIGHT + 2 * GAP, planes->channels))
        return false;
    for (uint32_t colour = 0; colour < canvas->colours; colour++)
        draw_curve(canvas, colour,
                   planes->values[across] + channel_of_colour(colour, planes->channels),
                   vxs_plane_voxels(planes, across), planes->channels, window);
    return true;
}

/* Slices -------------------------------------------------------------------------------------- */

// Gives the length and direction of each voxel axis, unless there is no transform or a flat one.
static bool measure_axes(const vxs_geometry *geometry, double lengths[3], double cosines[3][3])
{
    if (!geometry->affine_space && !geometry->rigid_space)
        return false;
    const double(*m)[4] = geometry->affine_space ? geometry->affine : geometry->rigid;
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = hypot(hypot(m[0][axis], m[1][axis]), m[2][axis]);
        if (!isnormal(lengths[axis]))
            return false;
        for (int world = 0; world < 3; world++)
            cosines[world][axis] = m[world][axis] / lengths[axis];
    }
    return true;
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
    if (measure_axes(geometry, spacing, cosines)) {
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

// The finest voxels get a whole number of pixels, unless the volume has to shrink.
static void choose_sides(const uint32_t size[3], const double spacing[3], uint32_t sides[3])
{
    double finest = INFINITY, coarsest = 0, longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (size[axis] > 1) {
            finest = fmin(finest, spacing[axis]);
            coarsest = fmax(coarsest, spacing[axis]);
        }
    }
    double extents[3];
    for (int axis = 0; axis < 3; axis++) {
        extents[axis] = size[axis] > 1 ? size[axis] * (spacing[axis] / coarsest) : 0;
        longest = fmax(longest, extents[axis]);
    }
    const double natural = longest * (coarsest / finest);
    const double side = natural < ENLARGED_SIDE ? natural * floor(ENLARGED_SIDE / natural)
                                                : fmin(natural, LONGEST_SIDE);
    for (int axis = 0; axis < 3; axis++)
        sides[axis] = (uint32_t)lround(fmax(extents[axis] / longest * side, THINNEST_SIDE));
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
                       const float window[2], uint32_t left, const vxs_canvas *canvas)
{
    const uint32_t top = (canvas->height - sides[p.down.axis]) / 2;
    for (uint32_t y = 0; y < sides[p.down.axis]; y++) {
        const float *row =
            planes->values[p.across] + offset_along(planes, p.across, p.down, y, sides);
        for (uint32_t x = 0; x < sides[p.right.axis]; x++) {
            const float *voxel = row + offset_along(planes, p.across, p.right, x, sides);
            uint8_t *pixel = pixel_at(canvas, left + x, top + y);
            for (uint32_t colour = 0; colour < canvas->colours; colour++)
                pixel[colour] = (uint8_t)level_of(
                    voxel[channel_of_colour(colour, planes->channels)], window, UINT8_MAX);
        }
    }
}

static bool draw_slices(const vxs_planes *planes, const vxs_geometry *geometry,
                        const float window[2], vxs_canvas *canvas)
{
    panel panels[3];
    double spacing[3];
    uint32_t sides[3], lefts[3] = {0}, width = GAP, height = 0;
    choose_panels(geometry, panels, spacing);
    choose_sides(planes->size, spacing, sides);
    for (int i = 0; i < 3; i++) {
        if (!planes->values[panels[i].across])
            continue;
        lefts[i] = width;
        width += sides[panels[i].right.axis] + GAP;
        if (sides[panels[i].down.axis] > height)
            height = sides[panels[i].down.axis];
    }
    if (!begin_canvas(canvas, width, height + 2 * GAP, planes->channels))
        return false;
    for (int i = 0; i < 3; i++) {
        if (planes->values[panels[i].across])
            draw_panel(planes, panels[i], sides, window, lefts[i], canvas);
    }
    return true;
}

bool vxs_planes_draw(const vxs_planes *planes, const vxs_geometry *geometry, const float window[2],
                     vxs_canvas *canvas)
{
    const int dimensions = (planes->size[0] > 1) + (planes->size[1] > 1) + (planes->size[2] > 1);
    for (int across = 0; dimensions < 2 && across < 3; across++) {
        if (planes->values[across])
            return draw_graph(planes, across, window, canvas);
    }
    return draw_slices(planes, geometry, window, canvas);
}
