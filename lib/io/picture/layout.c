#include "io/picture/layout.h"

#include <math.h>
#include <stdio.h>

#include "io/picture/glyphs.h"
#include "support/matrix.h"
#include "support/units.h"

// In pixels.
enum {
    GAP = VXS_SHEET_GAP,
    ENLARGED_SIDE = 512,
    LONGEST_SIDE = 2048,
    THINNEST_SIDE = 4,
    GRAPH_WIDTH = 768,
    GRAPH_HEIGHT = 256,
    SMALLEST_TEXT = 8
};

// Text height, outline width and the scale bar's length are about the longest side of a panel
// divided by these.
enum { TEXTS_A_SIDE = 26, OUTLINES_A_SIDE = 300, BARS_A_SIDE = 3 };

bool vxs_is_plane_shown(const uint32_t size[3], uint32_t axis, int across)
{
    for (uint32_t flat = 0; axis == VXS_ACROSS_ALL && flat < 3; flat++)
        axis = size[flat] == 1 ? VXS_ACROSS_X + flat : axis; // Only that plane has an area.
    return axis == VXS_ACROSS_ALL || axis == VXS_ACROSS_X + (uint32_t)across;
}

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
static void anatomical_panels(double cosines[3][3], vxs_panel panels[3])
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
    const vxs_direction right = {best[0], cosines[0][best[0]] < 0};
    const vxs_direction anterior = {best[1], cosines[1][best[1]] < 0};
    const vxs_direction posterior = {best[1], !anterior.is_reversed};
    const vxs_direction inferior = {best[2], cosines[2][best[2]] >= 0};
    panels[0] = (vxs_panel){right.axis, anterior, inferior, .letters = "PASI"};
    panels[1] = (vxs_panel){anterior.axis, right, inferior, .letters = "LRSI"};
    panels[2] = (vxs_panel){inferior.axis, right, posterior, .letters = "LRAP"};
}

// Orients the three panels, and returns whether the views are anatomical.
static bool choose_panels(const vxs_geometry *geometry, vxs_panel panels[3], double spacing[3])
{
    double cosines[3][3];
    if (vxs_measure_axes(geometry, spacing, cosines)) {
        anatomical_panels(cosines, panels);
        return true;
    }
    const vxs_direction x = {0, false}, y = {1, false}, z = {2, false};
    panels[0] = (vxs_panel){2, x, y, .letters = NULL};
    panels[1] = (vxs_panel){1, x, z, .letters = NULL};
    panels[2] = (vxs_panel){0, y, z, .letters = NULL};
    for (int axis = 0; axis < 3; axis++)
        spacing[axis] = geometry->spacing[axis] > 0 ? geometry->spacing[axis] : 1;
    return false;
}

// Returns the length in pixels of the longest axis, and gives each axis's length as a fraction of
// it. The finest voxels get a whole number of pixels, unless the volume has to shrink.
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

// Chooses the bar's length, 1, 2 or 5 times a power of ten, and gives its share of the longest
// side.
static vxs_status choose_bar(const char *path, const vxs_geometry *geometry, bool is_anatomical,
                             const uint32_t shown[3], const double spacing[3], vxs_scale_bar *bar,
                             double *share)
{
    static const char *const units[] = {"pm", "nm", "um", "mm", "m", "km"};
    static const uint32_t lengths[] = {1, 2, 5, 10, 20, 50, 100, 200, 500};
    double longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (shown[axis] == 1)
            continue;
        if (!is_anatomical && geometry->spacing[axis] == 0)
            return vxs_fail_in(VXS_ERR_INVALID, path,
                               "a scale bar needs the spacing, which is unknown along %c; "
                               "the operation spacing: sets it",
                               "xyz"[axis]);
        longest = fmax(longest, shown[axis] * spacing[axis]);
    }
    const bool has_unit = geometry->unit && *geometry->unit;
    const char *unit = has_unit ? geometry->unit : is_anatomical ? "mm" : "";
    if (vxs_unit_factor(unit, "m") == 0)
        return vxs_fail_in(VXS_ERR_INVALID, path,
                           "a scale bar needs a unit of length, and the spacing %s%.32s; "
                           "the operation spacing: sets one",
                           has_unit ? "is in " : "has none", unit);
    for (size_t u = 0; u < VXS_LENGTH(units); u++) {
        const double side = longest * vxs_unit_factor(unit, units[u]);
        for (size_t i = 0; i < VXS_LENGTH(lengths) && lengths[i] * BARS_A_SIDE <= side; i++) {
            *bar = (vxs_scale_bar){lengths[i], .unit = units[u]};
            *share = lengths[i] / side;
        }
    }
    if (*share * BARS_A_SIDE < 0.25)
        return vxs_fail_in(VXS_ERR_INVALID, path,
                           "a scale bar is 1 pm to 500 km long, and the volume is %g %.32s",
                           longest, unit);
    (void)snprintf(bar->text, sizeof bar->text, "%u %s", bar->length, bar->unit);
    return VXS_OK;
}

static uint32_t footer_height(const vxs_sheet *s)
{
    return s->bar.length ? 7 * s->text_height / 4 + GAP : 0;
}

// Sizes the sheet for that longest side, and places its parts from its top left corner on.
static void scale_sheet(vxs_sheet *s, const double shares[3], double bar_share, double longest)
{
    s->text_height = (uint32_t)lround(fmax(longest / TEXTS_A_SIDE, SMALLEST_TEXT));
    s->outline = (uint32_t)lround(fmax(longest / OUTLINES_A_SIDE, 1));
    const uint32_t margin = s->panels->letters ? 3 * s->text_height / 2 : 0;
    s->width = GAP;
    s->height = 0;
    for (vxs_panel *p = s->panels; p < s->panels + s->count; p++) {
        p->width = (uint32_t)lround(fmax(shares[p->right.axis] * longest, THINNEST_SIDE));
        p->height = (uint32_t)lround(fmax(shares[p->down.axis] * longest, THINNEST_SIDE));
        s->width += p > s->panels ? margin : 0; // A letter must be nearest to its own panel.
        p->left = s->width + margin;
        s->width += p->width + 2 * margin + GAP;
        s->height = (uint32_t)vxs_max(s->height, p->height + 2 * (margin + GAP));
    }
    if (!s->bar.length)
        return;
    s->bar.width = (uint32_t)lround(bar_share * round(longest));
    const double text = vxs_glyphs_width(s->bar.text, s->text_height) + s->text_height;
    s->width = (uint32_t)vxs_max(s->width, s->bar.width + (uint32_t)text + margin + 2 * GAP);
    s->bar.right = s->width - GAP - margin;
    s->bar.middle = s->height + 7 * s->text_height / 8;
    s->height += footer_height(s);
}

static void centre_sheet(vxs_sheet *s, uint32_t width, uint32_t height)
{
    for (vxs_panel *p = s->panels; p < s->panels + s->count; p++) {
        p->left += (width - s->width) / 2;
        p->top = (height - footer_height(s) - p->height) / 2;
    }
    s->bar.right += (width - s->width) / 2;
    s->bar.middle += (height - s->height) / 2;
    s->width = width;
    s->height = height;
}

static vxs_status lay_out_graph(const char *path, const vxs_picture_desc *desc, vxs_sheet *s)
{
    if (desc->annotations || desc->labels || desc->colours == VXS_COLOURS_LABELS)
        return vxs_fail_in(VXS_ERR_INVALID, path,
                           "a line of voxels is drawn as a graph, which has "
                           "no labels, scale bar or orientation letters");
    s->is_graph = true;
    s->width = desc->width ? desc->width : GRAPH_WIDTH + 2 * GAP;
    s->height = desc->height ? desc->height : GRAPH_HEIGHT + 2 * GAP;
    return VXS_OK;
}

vxs_status vxs_sheet_lay_out(const char *path, const vxs_picture_desc *desc, const uint32_t size[3],
                             vxs_sheet *s)
{
    *s = (vxs_sheet){0};
    vxs_panel panels[3];
    double spacing[3], shares[3], bar_share = 0;
    uint32_t shown[3] = {1, 1, 1};
    const bool is_anatomical = choose_panels(desc->geometry, panels, spacing);
    const bool has_letters = desc->annotations & VXS_ANNOTATE_ORIENTATION;
    for (vxs_panel *p = panels; p < panels + 3; p++) {
        if (!vxs_is_plane_shown(size, desc->axis, p->across))
            continue;
        p->letters = has_letters ? p->letters : NULL;
        s->panels[s->count++] = *p;
        shown[p->right.axis] = size[p->right.axis];
        shown[p->down.axis] = size[p->down.axis];
    }
    if (size[s->panels->right.axis] == 1 || size[s->panels->down.axis] == 1)
        return lay_out_graph(path, desc, s);
    if (has_letters && !is_anatomical)
        return vxs_fail_in(VXS_ERR_INVALID, path,
                           "orientation letters need a transform that says "
                           "where the subject's sides are, and the volume has none");
    if (desc->annotations & VXS_ANNOTATE_SCALE_BAR)
        VXS_TRY(
            choose_bar(path, desc->geometry, is_anatomical, shown, spacing, &s->bar, &bar_share));

    const double natural = choose_scale(shown, spacing, shares);
    if (!desc->width) {
        scale_sheet(s, shares, bar_share, natural);
        centre_sheet(s, s->width, s->height);
        return VXS_OK;
    }
    const uint32_t least = desc->annotations ? 4 * SMALLEST_TEXT : 1;
    for (uint32_t longest = VXS_PICTURE_MOST_SIDE; longest >= least; longest--) {
        scale_sheet(s, shares, bar_share, longest);
        if (s->width <= desc->width && s->height <= desc->height) {
            centre_sheet(s, desc->width, desc->height);
            return VXS_OK;
        }
    }
    return vxs_fail_in(VXS_ERR_INVALID, path,
                       "the panels and their annotations need at least %ux%u pixels, not %ux%u",
                       s->width, s->height, desc->width, desc->height);
}
