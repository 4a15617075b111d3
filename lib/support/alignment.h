// How two grids lie to each other in space. What either geometry leaves unknown is taken to agree.
#pragma once

#include <stdbool.h>

#include <voxslab/geometry.h>

#define VXS_ALIGNMENT_TOLERANCE 0.02 // In voxels. Headers round to float32 or to few digits.

typedef struct vxs_alignment {
    double map[3][4]; // Takes a voxel of the first grid to the other's voxel at the same place.
    double shift;     // The most, along any axis, by which two voxels of the same index lie apart.
    bool are_placed;  // Both have a transform. Else only their spacings are compared.
    bool is_reoriented;
    char orientations[2][4]; // Such as "LAS".
} vxs_alignment;

// `size` is the first grid's.
vxs_alignment vxs_alignment_of(const vxs_geometry *first, const vxs_geometry *other,
                               const uint32_t size[3]);
