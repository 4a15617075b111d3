#include "io/samples/geometry.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/matrix.h"

// Files hold transforms as float32 and as quaternions, so equal ones differ by about this much.
#define TOLERANCE 1e-4

static double dot_columns(const double m[3][4], int a, int b)
{
    return m[0][a] * m[0][b] + m[1][a] * m[1][b] + m[2][a] * m[2][b];
}

static void normalise_column(double m[3][4], int axis)
{
    const double length = vxs_column_length(m, axis);
    for (int row = 0; length > 0 && row < 3; row++)
        m[row][axis] /= length;
}

// Replaces a zero column by a unit vector that is perpendicular to the other columns.
static void complete_column(double m[3][4], int axis)
{
    const int a = (axis + 1) % 3, b = (axis + 2) % 3;
    for (int row = 0; row < 3; row++)
        m[row][axis] =
            m[(row + 1) % 3][a] * m[(row + 2) % 3][b] - m[(row + 2) % 3][a] * m[(row + 1) % 3][b];
    const int other = vxs_column_length(m, a) > 0 ? a : b;
    const double square = dot_columns(m, other, other);
    for (int turn = 0; turn < 3 && !(vxs_column_length(m, axis) > 0); turn++) {
        const int along = (axis + turn) % 3;
        const double overlap = square > 0 ? m[along][other] / square : 0;
        for (int row = 0; row < 3; row++)
            m[row][axis] = (row == along) - overlap * m[row][other];
    }
    normalise_column(m, axis);
}

static void complete_columns(double m[3][4])
{
    for (int axis = 0; axis < 3; axis++) {
        if (vxs_column_length(m, axis) == 0)
            complete_column(m, axis);
    }
}

vxs_placement vxs_geometry_placement(const vxs_geometry *g)
{
    vxs_placement p = {.space = g->affine_space ? g->affine_space : g->rigid_space};
    double m[3][4] = {{0}};
    if (p.space)
        memcpy(m, g->affine_space ? g->affine : g->rigid, sizeof m);
    for (int axis = 0; axis < 3; axis++) {
        const double length = vxs_column_length(m, axis);
        p.spacing[axis] = length > 0 ? length : g->spacing[axis] > 0 ? g->spacing[axis] : 1;
        p.origin[axis] = m[axis][3];
        normalise_column(m, axis);
    }
    complete_columns(m);
    for (int row = 0; row < 3; row++)
        memcpy(p.direction[row], m[row], sizeof p.direction[row]);
    return p;
}

void vxs_geometry_set_transform(vxs_geometry *g, const double transform[3][4], uint32_t space)
{
    double m[3][4];
    memcpy(m, transform, sizeof m);
    complete_columns(m);
    bool is_rigid = true;
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3;
        is_rigid &= fabs(dot_columns(m, axis, next)) <=
                    TOLERANCE * vxs_column_length(m, axis) * vxs_column_length(m, next);
        if (vxs_column_length(transform, axis) > 0)
            g->spacing[axis] = vxs_column_length(transform, axis);
        else
            for (int row = 0; g->spacing[axis] > 0 && row < 3; row++)
                m[row][axis] *= g->spacing[axis];
    }
    memcpy(g->affine, m, sizeof m);
    g->affine_space = space;
    memset(g->rigid, 0, sizeof m);
    g->rigid_space = is_rigid ? space : VXS_SPACE_NONE;
    if (is_rigid)
        memcpy(g->rigid, m, sizeof m);
}

void vxs_geometry_scale(vxs_geometry *g, double factor)
{
    for (int row = 0; row < 3; row++) {
        g->spacing[row] *= factor;
        for (int column = 0; column < 4; column++) {
            g->affine[row][column] *= factor;
            g->rigid[row][column] *= factor;
        }
    }
}

bool vxs_lengths_differ(double a, double b)
{
    return fabs(a - b) > 10 * TOLERANCE * fmax(a, b);
}

bool vxs_geometry_transforms_differ(const vxs_geometry *g)
{
    const vxs_placement p = vxs_geometry_placement(g);
    bool differ = false;
    for (int row = 0; g->affine_space && g->rigid_space && row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            const double scale = column < 3 ? p.spacing[column] : fabs(p.origin[row]);
            differ |= fabs(g->affine[row][column] - g->rigid[row][column]) >
                      10 * TOLERANCE * fmax(scale, p.spacing[row]);
        }
    }
    return differ;
}

static unsigned parts_present(const vxs_geometry *g, uint64_t frames)
{
    const vxs_placement p = vxs_geometry_placement(g);
    unsigned parts = g->unit && *g->unit ? VXS_KEEPS_UNIT : 0;
    for (int axis = 0; axis < 3; axis++) {
        parts |= p.spacing[axis] != 1 ? VXS_KEEPS_SPACING : 0;
        parts |= p.origin[axis] != 0 ? VXS_KEEPS_ORIGIN : 0;
        parts |= p.direction[axis][axis] < 1 - TOLERANCE * TOLERANCE ? VXS_KEEPS_DIRECTION : 0;
    }
    parts |= vxs_geometry_transforms_differ(g) ? VXS_KEEPS_SECOND_TRANSFORM : 0;
    if (frames > 1 && g->time_step != 0)
        parts |= VXS_KEEPS_TIME_STEP | (g->time_unit && *g->time_unit ? VXS_KEEPS_TIME_UNIT : 0);
    return parts | (frames > 1 && g->time_origin != 0 ? VXS_KEEPS_TIME_ORIGIN : 0);
}

void vxs_geometry_warn_of_loss(const vxs_logger *log, const vxs_geometry *geometry, uint64_t frames,
                               const char *format_name, unsigned kept)
{
    static const char *const names[] = {"spacing", "unit",      "origin",    "direction",
                                        "qform",   "time step", "time unit", "start time"};
    unsigned lost = parts_present(geometry, frames) & ~kept;
    char list[128] = "";
    for (size_t part = 0; lost; part++, lost >>= 1) {
        const size_t used = strlen(list);
        const char *separator = !used ? "" : lost > 1 ? ", " : " and ";
        if (lost & 1)
            (void)snprintf(list + used, sizeof list - used, "%s%s", separator, names[part]);
    }
    if (*list)
        vxs_log(log, VXS_LOG_WARNING, "%s loses the %s; NIfTI does not", format_name, list);
}

vxs_status vxs_io_resolve_geometry(const char *path, const vxs_geometry *geometry,
                                   vxs_geometry *out)
{
    VXS_TRY(vxs_io_resolve(path, "vxs_geometry", geometry, out, sizeof *out));
    if (out->unused)
        return vxs_fail_in(VXS_ERR_INVALID, path, "vxs_geometry.unused must be zero");

    bool finite = isfinite(out->time_step) && isfinite(out->time_origin);
    for (int row = 0; row < 3; row++) {
        if (out->spacing[row] < 0)
            return vxs_fail_in(VXS_ERR_INVALID, path, "the geometry's spacing is negative");
        finite = finite && isfinite(out->spacing[row]);
        for (int column = 0; column < 4; column++)
            finite = finite && isfinite(out->affine[row][column] + out->rigid[row][column]);
    }
    if (!finite)
        return vxs_fail_in(VXS_ERR_INVALID, path, "the geometry holds a NaN or an infinity");
    return VXS_OK;
}
