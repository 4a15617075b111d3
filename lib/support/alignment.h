// Compares where the voxel grids of two files lie in space. Whatever one geometry leaves unknown is
// assumed to agree with the other.
#pragma once

#include <stdbool.h>

#include <voxslab/geometry.h>

#define VXS_ALIGNMENT_TOLERANCE 0.02 // In voxels. Headers round to float32 or to few digits.

typedef struct vxs_alignment {
    double map[3][4]; // From a voxel of the first grid to the other's voxel at the same position.
    double shift; // In voxels: the largest offset, on any axis, between voxels of the same index.
    bool are_placed; // Both have an affine. Otherwise only their spacings are compared.
    bool is_reoriented;
    char orientations[2][4]; // Such as "LAS".
} vxs_alignment;

// `size` is the first grid's.
vxs_alignment vxs_alignment_of(const vxs_geometry *first, const vxs_geometry *other,
                               const uint32_t size[3]);
