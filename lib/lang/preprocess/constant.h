// Evaluates constant expressions.
#pragma once

#include "lang/preprocess/number.h"

typedef enum vxs_place {
    VXS_IN_CONDITION, // Integers have 64 bits, and a name is 0.
    VXS_IN_SIGNATURE,
    VXS_IN_BODY, // A local variable may hide a typedef, so casts take only the built-in names.
} vxs_place;

// An enumerator, or a constant variable of an integer type.
typedef struct vxs_named_value {
    uint64_t bits;
    vxs_element element;
} vxs_named_value;

// Returns NULL, or why `range` is no constant that we can evaluate.
const char *vxs_evaluate(vxs_token_range range, vxs_place place, vxs_constant *out);

// An integer constant's value, with a ulong past the range of long held at its end.
int64_t vxs_constant_integer(const vxs_constant *value);
