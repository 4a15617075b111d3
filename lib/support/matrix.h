// Small matrices, for geometry.
#pragma once

#include <math.h>
#include <stdbool.h>

// Fails if the columns are not finite, or lie nearly in one plane.
static inline bool vxs_matrix_invert(double m[3][3], double inverse[3][3])
{
    double determinant = 0, volume = 1;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            inverse[i][j] = m[(j + 1) % 3][(i + 1) % 3] * m[(j + 2) % 3][(i + 2) % 3] -
                            m[(j + 1) % 3][(i + 2) % 3] * m[(j + 2) % 3][(i + 1) % 3];
        determinant += m[0][i] * inverse[i][0];
        volume *= hypot(hypot(m[0][i], m[1][i]), m[2][i]);
    }
    if (!isnormal(determinant) || fabs(determinant) < 1e-6 * volume)
        return false;
    for (int i = 0; i < 9; i++)
        inverse[i / 3][i % 3] /= determinant;
    return true;
}

// The voxel size along `axis`, given an affine.
static inline double vxs_column_length(const double m[3][4], int axis)
{
    return hypot(hypot(m[0][axis], m[1][axis]), m[2][axis]);
}

// The anatomical direction nearest to `axis`: one letter of an orientation such as "LAS".
static inline char vxs_orientation_letter(const double m[3][4], int axis)
{
    int nearest = 0;
    for (int row = 1; row < 3; row++)
        nearest = fabs(m[row][axis]) > fabs(m[nearest][axis]) ? row : nearest;
    return (m[nearest][axis] < 0 ? "LPI" : "RAS")[nearest];
}
