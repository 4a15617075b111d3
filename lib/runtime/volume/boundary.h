// A volume's boundary conditions: the values that reads outside it return.
#pragma once

#include "plan/rule.h"

typedef struct vxs_boundary {
    uint32_t rules[3]; // For each axis, packed as plan/rule.h describes.
    double values[6];  // For each face: low x, high x, low y, and so on.
    double value;      // That of the first constant face. Kernels get it if no face differs.
} vxs_boundary;

// Gives both faces of each axis its rule, and all faces one value. Refuses an unknown rule.
vxs_status vxs_boundary_of_axes(const uint32_t rules[3], double value, vxs_boundary *out);

// Puts the values of the constant faces into `values`, in order, and returns their number.
size_t vxs_boundary_constants(const vxs_boundary *boundary, double values[6]);

bool vxs_boundary_is_odd(const vxs_boundary *boundary);

// Gives a new volume the boundary of its descriptor.
vxs_status vxs_boundary_init(vxs_volume *vol, const vxs_volume_desc *desc);
