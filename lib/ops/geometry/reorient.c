// Permutes and flips the axes, so that they point as nearly as possible in the directions of an
// orientation code such as RAS.
#include <string.h>

#include "ops/geometry/spline.h"
#include "support/matrix.h"

enum { POLAR_STEPS = 40 }; // Each halves a large error, and squares a small one.

// The axis of space that an axis of the volume runs along, and whether it runs backwards.
typedef struct direction {
    int axis;
    bool is_reversed;
} direction;

static bool read_letters(const char *letters, direction directions[3])
{
    static const char known[] = "RASLPIraslpi";
    unsigned axes = 0;
    for (int i = 0; i < 3; i++) {
        const char *found = letters[i] ? strchr(known, letters[i]) : NULL;
        if (!found)
            return false;
        directions[i] = (direction){(int)(found - known) % 3, (found - known) % 6 >= 3};
        axes |= 1U << directions[i].axis;
    }
    return axes == 7 && !letters[3];
}

// Values that differ only by rounding count as equal.
static int first_greatest(const double values[3])
{
    const int of_two = values[1] > values[0] + 1e-14;
    return values[2] > values[of_two] + 1e-14 ? 2 : of_two;
}

// Follows nibabel. It finds the rotation that is nearest to the transform. Each column then takes
// the remaining axis of space that it follows most closely, and the least oblique column goes
// first.
static bool find_directions(const double transform[3][4], direction directions[3])
{
    double m[3][3], inverse[3][3];
    for (int i = 0; i < 9; i++)
        m[i / 3][i % 3] = transform[i / 3][i % 3] / vxs_column_length(transform, i % 3);
    for (int step = 0; step < POLAR_STEPS; step++) { // Newton's method for the polar decomposition.
        if (!vxs_matrix_invert(m, inverse))
            return false;
        for (int i = 0; i < 9; i++)
            m[i / 3][i % 3] = (m[i / 3][i % 3] + inverse[i % 3][i / 3]) / 2;
    }
    bool is_taken[3] = {false};
    double cosines[3];
    for (int column = 0; column < 3; column++)
        cosines[column] = fmax(fmax(fabs(m[0][column]), fabs(m[1][column])), fabs(m[2][column]));
    for (int turn = 0; turn < 3; turn++) {
        const int column = first_greatest(cosines);
        double shares[3];
        for (int row = 0; row < 3; row++)
            shares[row] = is_taken[row] ? -1 : fabs(m[row][column]);
        const int best = first_greatest(shares);
        cosines[column] = -1;
        directions[column] = (direction){best, m[best][column] < 0};
        is_taken[best] = true;
    }
    return true;
}

static void parse(vxs_parser *p, vxs_op_desc *options)
{
    options->orientation = vxs_parser_rest(p);
    vxs_parser_require(p, read_letters(options->orientation, (direction[3]){{0}}));
}

#define LETTERS "one each of R or L, A or P, and S or I, for where x, y and z shall point"

static vxs_status plan(vxs_op *op)
{
    const vxs_geometry *g = &op->in.geometry;
    direction from[3], to[3];
    VXS_NEED(op->options.orientation, "orientation");
    if (!read_letters(op->options.orientation, to))
        return vxs_fail(VXS_ERR_INVALID, "the orientation '%s' is not " LETTERS,
                        op->options.orientation);
    if (!g->affine_space && !g->rigid_space)
        return vxs_fail(VXS_ERR_INVALID, "the volume has no transform, so it has no orientation");
    if (!find_directions(g->affine_space ? g->affine : g->rigid, from))
        return vxs_fail(VXS_ERR_INVALID, "the axes of the volume's transform lie in one plane");

    memset(op->map, 0, sizeof op->map);
    for (int row = 0; row < 3; row++) {
        op->boundary.rules[row] = VXS_BOUNDARY_NEAREST;
        for (int column = 0; column < 3; column++) {
            if (from[row].axis != to[column].axis)
                continue;
            const bool flips = from[row].is_reversed != to[column].is_reversed;
            op->out.size[column] = op->in.size[row];
            op->map[row][column] = flips ? -1 : 1;
            op->map[row][3] = flips ? op->in.size[row] - 1 : 0;
        }
    }
    op->options.method = VXS_INTERPOLATE_NEAREST;
    vxs_op_move_geometry(op);
    return vxs_spline_plan(op);
}

VXS_OPERATION(reorient, ":RAS", "permute and flip the axes to that orientation", "RAS is " LETTERS,
              .traits = VXS_OP_RESIZES, .parse = parse, .plan = plan, .run = vxs_spline_run);
