// Parses numbers, types and boundary rules as users write them. The tool's flags and the job
// library share these.
#pragma once

#include "support/error.h"

// Indexed by the VXS_BOUNDARY_* constant, and ends with NULL.
extern const char *const vxs_boundary_names[];

// Reads a number, with the spaces around it, and rounds it once to `type`: VXS_FLOAT32 or
// VXS_FLOAT64. Returns the rest of the text, or NULL if there is no number or it overflows.
const char *vxs_parse_real(const char *text, uint32_t type, double *value);

// Reads a whole number without a sign, such as 1000, 1e3 or 2.5e3. Returns what follows, or NULL if
// there is none, it has a fraction, or it is past 64 bits.
const char *vxs_parse_whole(const char *text, uint64_t *value);

// Reads the `count` values of a list such as 1,2,3 as float32, float64, or an integer type of 32 or
// 64 bits. The error names the bad value and the expected type.
vxs_status vxs_values_parse(const char *text, uint32_t type, void *values, size_t count);

// Reads a type's name, in any letter case. Here and below, an error message starts with `option`.
vxs_status vxs_type_parse(const char *option, const char *name, uint32_t *type);

// Reads one boundary rule for all axes, or three for x, y and z. Each is RULE or LOW/HIGH, in any
// letter case. The V of constant:V is rounded to `type`, and is 0 if left out.
vxs_status vxs_faces_parse(const char *option, const char *text, uint32_t type, vxs_face faces[6]);

// The same for a chain of operations, which has one rule for each axis and one constant.
vxs_status vxs_boundary_parse(const char *option, const char *text, uint32_t type,
                              uint32_t modes[3], double *constant);
