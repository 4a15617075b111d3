// Evaluates constant expressions.
#pragma once

#include "lang/preprocess/number.h"

typedef enum vxs_place {
    VXS_IN_CONDITION, // In #if: integers have 64 bits, and an unknown name is 0.
    VXS_IN_SIGNATURE,
    VXS_IN_BODY, // A local variable may hide a typedef, so only built-in types form casts.
} vxs_place;

enum { VXS_MAX_TABLE_RANK = 3 };

// An enumerator, or a constant of an integer type: a scalar, a vector, or a table of them.
typedef struct vxs_named_value {
    vxs_element element;
    int components, rank, lengths[VXS_MAX_TABLE_RANK];
    const uint64_t *entries; // The components lie side by side.
} vxs_named_value;

// Returns NULL, or why `range` is not a constant that we can evaluate.
const char *vxs_evaluate(vxs_token_range range, vxs_place place, vxs_constant *out);

// The reason for an index outside its table. Callers compare this pointer.
extern const char vxs_outside_table[];

// An integer constant's value. A ulong above INT64_MAX gives INT64_MAX.
int64_t vxs_constant_integer(const vxs_constant *value);
