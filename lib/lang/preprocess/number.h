// Constant values, with OpenCL C's types and rounding.
// A function that can fail returns the reason, or NULL.
#pragma once

#include "lang/preprocess/environment.h"
#include "lang/preprocess/type.h"

typedef struct vxs_lane {
    uint64_t bits; // An integer, sign-extended if its type is signed.
    double real;   // A float or a double.
} vxs_lane;

typedef struct vxs_constant {
    vxs_element element;
    int components;
    vxs_lane lanes[VXS_MAX_COMPONENTS];
} vxs_constant;

static inline bool vxs_is_real(vxs_element element)
{
    return element >= VXS_ELEMENT_HALF;
}

vxs_constant vxs_integer_constant(vxs_element element, uint64_t bits);
bool vxs_is_true(const vxs_constant *value);

// Reads a number or a character constant. With `wide`, as in #if, every integer has 64 bits.
const char *vxs_read_literal(const vxs_token *token, bool wide, vxs_constant *out);

const char *vxs_convert(vxs_constant *value, vxs_element element);

// Repeats a scalar to make a vector.
const char *vxs_widen(vxs_constant *value, int components);

// Gives both operands the type that C's usual conversions choose.
const char *vxs_balance(vxs_constant *a, vxs_constant *b);

// These leave the result, which has the right type even on failure, in their first operand.
const char *vxs_apply_unary(char symbol, vxs_constant *value);
const char *vxs_apply_binary(const char *symbol, vxs_constant *left, vxs_constant right);
