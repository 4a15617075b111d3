// A kernel's arguments as text, which the tool's flags and the library of jobs share.
#pragma once

#include "support/error.h"

// Indexed by the VXS_BOUNDARY_* constant, and ends with NULL.
extern const char *const vxs_boundary_names[];

// Reads a VXS_FLOAT32 or a VXS_FLOAT64 with the spaces around it, rounding once. Returns what
// follows, or NULL if there is no number or it is past the type's range.
const char *vxs_parse_real(const char *text, uint32_t type, double *value);

// Reads a whole number without a sign, such as 1000, 1e3 or 2.5e3. Returns what follows, or NULL if
// there is none, it has a fraction, or it is past 64 bits.
const char *vxs_parse_whole(const char *text, uint64_t *value);

// Reads the `count` values of a list such as 1,2,3 as float32, float64, or an integer type of 32
// or 64 bits. A refusal names the value, and what it is not.
vxs_status vxs_values_parse(const char *text, uint32_t type, void *values, size_t count);

// Reads a type's name, in any letter case. Here and below, a refusal starts with `option`.
vxs_status vxs_type_parse(const char *option, const char *name, uint32_t *type);

// Reads the rules of one axis, which then hold for all, or of x, y and z. Each is RULE or LOW/HIGH,
// in any letter case. The V of constant:V is read as that `type`, and is 0 if left out.
vxs_status vxs_faces_parse(const char *option, const char *text, uint32_t type, vxs_face faces[6]);

// The same for a chain of operations, which has one rule for each axis and one constant.
vxs_status vxs_boundary_parse(const char *option, const char *text, uint32_t type,
                              uint32_t modes[3], double *constant);
