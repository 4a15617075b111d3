// NIfTI's way to store the axes of a rigid transform: a rotation, and a mirror along z.
#pragma once

#include <stdbool.h>

typedef struct vxs_quaternion {
    double b, c, d; // The last three components of a unit quaternion whose a is not negative.
    bool mirrors_z;
} vxs_quaternion;

// Fills the first three columns. A spacing of 0 counts as 1.
void vxs_quaternion_to_axes(vxs_quaternion q, const double spacing[3], double transform[3][4]);

// Fails unless the axes are at right angles and `spacing` long.
bool vxs_quaternion_from_axes(const double transform[3][4], const double spacing[3],
                              vxs_quaternion *q);
