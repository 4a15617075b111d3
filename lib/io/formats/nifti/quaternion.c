#include "io/formats/nifti/quaternion.h"

#include <math.h>

// The component a is computed from b, c and d, which files store as float32. If its square is below
// this threshold, it is only rounding error, and a is taken as 0.
#define HALF_TURN_THRESHOLD 1e-7
#define AXIS_TOLERANCE 1e-3

static double axis_length(const double spacing[3], int axis, bool mirrors_z)
{
    const double length = spacing[axis] > 0 ? spacing[axis] : 1;
    return axis == 2 && mirrors_z ? -length : length;
}

void vxs_quaternion_to_axes(vxs_quaternion q, const double spacing[3], double transform[3][4])
{
    const double rest = q.b * q.b + q.c * q.c + q.d * q.d;
    const bool is_half_turn = 1 - rest < HALF_TURN_THRESHOLD;
    const double a = is_half_turn ? 0 : sqrt(1 - rest), norm = is_half_turn ? sqrt(rest) : 1;
    const double b = q.b / norm, c = q.c / norm, d = q.d / norm;
    const double rotation[3][3] = {
        {1 - 2 * (c * c + d * d), 2 * (b * c - a * d), 2 * (b * d + a * c)},
        {2 * (b * c + a * d), 1 - 2 * (b * b + d * d), 2 * (c * d - a * b)},
        {2 * (b * d - a * c), 2 * (c * d + a * b), 1 - 2 * (b * b + c * c)},
    };
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            transform[row][axis] = rotation[row][axis] * axis_length(spacing, axis, q.mirrors_z);
    }
}

static double determinant(const double m[3][4])
{
    return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
           m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
           m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
}

static void find_rotation(double r[3][3], vxs_quaternion *q)
{
    // Entry [i][j] is four times the product of the quaternion's components i and j. Every row is
    // thus a multiple of the quaternion, and the row with the largest diagonal entry is the most
    // precise.
    const double products[4][4] = {
        {1 + r[0][0] + r[1][1] + r[2][2], r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]},
        {r[2][1] - r[1][2], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0]},
        {r[0][2] - r[2][0], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1]},
        {r[1][0] - r[0][1], r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2]},
    };
    int best = 0;
    for (int i = 1; i < 4; i++) {
        if (products[i][i] > products[best][best])
            best = i;
    }
    const double *row = products[best];
    const double scale = (row[0] < 0 ? -0.5 : 0.5) / sqrt(row[best]);
    q->b = row[1] * scale;
    q->c = row[2] * scale;
    q->d = row[3] * scale;
}

bool vxs_quaternion_from_axes(const double transform[3][4], const double spacing[3],
                              vxs_quaternion *q)
{
    q->mirrors_z = determinant(transform) < 0;
    double rotation[3][3], rebuilt[3][4];
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            rotation[row][axis] = transform[row][axis] / axis_length(spacing, axis, q->mirrors_z);
    }
    find_rotation(rotation, q);

    vxs_quaternion_to_axes(*q, spacing, rebuilt);
    bool agrees = true;
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            agrees &= fabs(rebuilt[row][axis] - transform[row][axis]) <=
                      AXIS_TOLERANCE * axis_length(spacing, axis, false);
    }
    return agrees;
}
