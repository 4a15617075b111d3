// The boundary rule of an axis, as one number. Bits 0 to 3 hold the low face's VXS_BOUNDARY_*, and
// bits 4 to 7 its XOR with the high face's. So two equal faces give their plain VXS_BOUNDARY_*, and
// an axis wraps exactly if its rule equals VXS_BOUNDARY_WRAP.
#pragma once

#include <stdbool.h>

#include <voxslab/voxslab.h>

// A kernel gets one boundary constant for each volume. This bit marks an axis on which a constant
// face has another value. Only such an axis costs the kernel a further argument.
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

// Whether both faces have the same rule, which is not odd and needs no constant of its own.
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
