// A vxs_geometry as the formats other than NIfTI see it: one origin, direction and spacing.
#pragma once

#include "io/bytes/messages.h"

// Voxel v lies at origin + direction * (spacing * v), in right, anterior, superior coordinates.
typedef struct vxs_placement {
    uint32_t space;    // VXS_SPACE_NONE without a transform; the rest is then the identity.
    double spacing[3]; // Positive: 1 where it is unknown.
    double origin[3];
    double direction[3][3]; // [coordinate][axis]. Columns are 1 long, but may be sheared.
} vxs_placement;

// From the affine transform, else the rigid one, else the spacing.
vxs_placement vxs_geometry_placement(const vxs_geometry *geometry);

// Sets `affine`, the spacing as the columns' lengths, and `rigid` if they are at right angles.
// Zero columns, as a 2D file has, become normals of length 1 whose spacing is left as it is.
void vxs_geometry_set_transform(vxs_geometry *geometry, const double transform[3][4],
                                uint32_t space);

// These two tolerate the rounding in files. The second returns false unless the geometry has both
// transforms.
bool vxs_lengths_differ(double a, double b);
bool vxs_geometry_transforms_differ(const vxs_geometry *geometry);

// Multiplies every length, for a change of unit.
void vxs_geometry_scale(vxs_geometry *geometry, double factor);

// The parts of a geometry.
enum {
    VXS_KEEPS_SPACING = 1 << 0,
    VXS_KEEPS_UNIT = 1 << 1,
    VXS_KEEPS_ORIGIN = 1 << 2,
    VXS_KEEPS_DIRECTION = 1 << 3,
    VXS_KEEPS_SECOND_TRANSFORM = 1 << 4, // A rigid one that differs from the affine one.
    VXS_KEEPS_TIME_STEP = 1 << 5,
    VXS_KEEPS_TIME_UNIT = 1 << 6,
    VXS_KEEPS_TIME_ORIGIN = 1 << 7
};

// Warns, in one line, of each part of the geometry that is set but is not among the `kept`.
void vxs_geometry_warn_of_loss(const vxs_logger *log, const vxs_geometry *geometry, uint64_t frames,
                               const char *format_name, unsigned kept);

// As vxs_io_resolve(), and checks the numbers.
vxs_status vxs_io_resolve_geometry(const char *path, const vxs_geometry *geometry,
                                   vxs_geometry *out);
