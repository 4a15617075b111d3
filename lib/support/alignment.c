#include "support/alignment.h"

#include <string.h>

#include "support/matrix.h"
#include "support/units.h"

typedef struct grid {
    bool is_placed; // It has an affine. Otherwise only the spacing is known, or is 0.
    double axes[3][3], origin[3], spacing[3];
    char orientation[4];
} grid;

// The file's lengths are multiplied by `factor`.
static grid grid_of(const vxs_geometry *g, double factor)
{
    const double(*m)[4] = g->affine_space ? g->affine : g->rigid;
    grid out = {.is_placed = g->affine_space || g->rigid_space};
    for (int axis = 0; axis < 3; axis++) {
        for (int row = 0; row < 3; row++)
            out.axes[row][axis] = factor * m[row][axis];
        out.orientation[axis] = vxs_orientation_letter(m, axis);
        out.origin[axis] = factor * m[axis][3];
        out.spacing[axis] = factor * g->spacing[axis];
    }
    return out;
}

// Takes a voxel of `first` to the voxel of `other` at the same place.
static void map_voxels(const grid *first, grid *other, double map[3][4])
{
    double inverse[3][3];
    const bool are_placed =
        first->is_placed && other->is_placed && vxs_matrix_invert(other->axes, inverse);
    memset(map, 0, 3 * sizeof *map);
    for (int row = 0; row < 3; row++) {
        const bool has_spacings = first->spacing[row] > 0 && other->spacing[row] > 0;
        if (!are_placed)
            map[row][row] = has_spacings ? first->spacing[row] / other->spacing[row] : 1;
        for (int k = 0; are_placed && k < 3; k++) {
            for (int axis = 0; axis < 3; axis++)
                map[row][axis] += inverse[row][k] * first->axes[k][axis];
            map[row][3] += inverse[row][k] * (first->origin[k] - other->origin[k]);
        }
    }
}

// The largest offset, on any axis, between voxels of the same index. It occurs at a corner.
static double greatest_shift(double map[3][4], const uint32_t size[3])
{
    double most = 0;
    for (int row = 0; row < 3; row++)
        for (int corner = 0; corner < 8; corner++) {
            double shift = map[row][3];
            for (int axis = 0; axis < 3; axis++)
                shift += (map[row][axis] - (row == axis)) * (corner >> axis & 1) * (size[axis] - 1);
            most = fmax(most, fabs(shift));
        }
    return most;
}

// The factor from the unit of `other` to that of `first`. A file without a unit may share the
// other's, or be in millimetres, as ITK's files are. This takes whichever makes the two voxel sizes
// more alike.
static double unit_factor(const vxs_geometry *first, const vxs_geometry *other)
{
    const double factor =
        vxs_unit_factor(other->unit ? other->unit : "mm", first->unit ? first->unit : "mm");
    if (factor == 0 || (first->unit && other->unit))
        return factor ? factor : 1;
    const double ratio = other->spacing[0] / first->spacing[0];
    return fabs(log(ratio * factor)) < fabs(log(ratio)) ? factor : 1;
}

vxs_alignment vxs_alignment_of(const vxs_geometry *first, const vxs_geometry *other,
                               const uint32_t size[3])
{
    const grid a = grid_of(first, 1);
    grid b = grid_of(other, unit_factor(first, other));
    vxs_alignment out = {.are_placed = a.is_placed && b.is_placed};
    map_voxels(&a, &b, out.map);
    out.shift = greatest_shift(out.map, size);
    memcpy(out.orientations[0], a.orientation, sizeof a.orientation);
    memcpy(out.orientations[1], b.orientation, sizeof b.orientation);
    out.is_reoriented = out.are_placed && strcmp(a.orientation, b.orientation) != 0;
    return out;
}
