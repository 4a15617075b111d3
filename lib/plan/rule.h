// The boundary rule of an axis, as one number. Where both faces have the same VXS_BOUNDARY_*, it is
// that one; so an axis wraps exactly if its rule is VXS_BOUNDARY_WRAP.
#pragma once

#include <stdbool.h>

#include <voxslab/voxslab.h>

// Added to a rule whose constant faces do not all have the volume's usual value. Only such an axis
// costs kernels a further argument.
enum { VXS_RULE_HAS_OWN_VALUES = 1 << 8 };

static inline uint32_t vxs_axis_rule(uint32_t low, uint32_t high)
{
    return low | (low ^ high) << 4;
}

// The VXS_BOUNDARY_* of the low face (side 0) or the high one.
static inline uint32_t vxs_face_rule(uint32_t rule, int side)
{
    return (side ? rule ^ rule >> 4 : rule) & 15;
}

static inline bool vxs_face_is_odd(uint32_t rule, int side)
{
    return vxs_face_rule(rule, side) >= VXS_BOUNDARY_ODD;
}

// Whether both faces are alike, no sign changes, and a constant is the volume's usual one.
static inline bool vxs_rule_is_plain(uint32_t rule)
{
    return rule <= VXS_BOUNDARY_CONSTANT;
}

// A stored type and the axes' rules in one word, as cl/general.cl takes them.
static inline uint32_t vxs_general_format(uint32_t type, const uint32_t rules[3])
{
    return type << 24 | (rules[2] & 255) << 16 | (rules[1] & 255) << 8 | (rules[0] & 255);
}

// The face's rule without its change of sign.
static inline uint32_t vxs_face_fold(uint32_t rule, int side)
{
    const uint32_t face = vxs_face_rule(rule, side);
    return face == VXS_BOUNDARY_ODD          ? VXS_BOUNDARY_REFLECT
           : face == VXS_BOUNDARY_ODD_MIRROR ? VXS_BOUNDARY_MIRROR
                                             : face;
}
