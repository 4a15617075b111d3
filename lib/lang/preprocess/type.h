// As much of C's declarations as parameters, simple typedefs and casts need.
#pragma once

#include "lang/preprocess/token.h"
#include "support/types.h"

// The arithmetic types are in the order of C's conversions.
typedef enum vxs_element {
    VXS_ELEMENT_NONE,
    VXS_ELEMENT_BOOL,
    VXS_ELEMENT_CHAR,
    VXS_ELEMENT_UCHAR,
    VXS_ELEMENT_SHORT,
    VXS_ELEMENT_USHORT,
    VXS_ELEMENT_INT,
    VXS_ELEMENT_UINT,
    VXS_ELEMENT_LONG,
    VXS_ELEMENT_ULONG,
    VXS_ELEMENT_HALF,
    VXS_ELEMENT_FLOAT,
    VXS_ELEMENT_DOUBLE,
    VXS_ELEMENT_IMAGE2D,
    VXS_ELEMENT_OTHER,
} vxs_element;

typedef enum vxs_space {
    VXS_SPACE_PRIVATE,
    VXS_SPACE_GLOBAL,
    VXS_SPACE_CONSTANT,
    VXS_SPACE_LOCAL,
} vxs_space;

typedef struct vxs_type {
    vxs_element element;
    int components;
    int indirections; // Pointers and array brackets.
    vxs_space space;  // This and `is_const` describe the element, not a pointer to it.
    bool is_const;
    bool is_alias;
    bool write_only, read_write;
} vxs_type;

// Recognises "float", "uint4" and the like; else the element is VXS_ELEMENT_NONE.
vxs_type vxs_type_named(const char *name);

// The row of the type table for an element; NULL if there is none.
const vxs_type_info *vxs_type_of_element(vxs_element element);

// "float", "uint4" and the like, for a type of the table. Returned by value.
typedef struct vxs_type_text {
    char text[16];
} vxs_type_text;
vxs_type_text vxs_vector_name(uint32_t type, int components);

// Reads specifiers and stars from the front of `range`. A name that is not a known type counts as
// VXS_ELEMENT_OTHER if it comes where the type must be.
vxs_type vxs_read_type(vxs_token_range *range);

// Reads a type, a name and array brackets. Returns the name, or NULL if there is none.
const vxs_token *vxs_read_declaration(vxs_token_range *range, vxs_type *type);

// The first token at or after `at` that is not part of an __attribute__((...)).
const vxs_token *vxs_skip_attributes(const vxs_token *at, const vxs_token *end);
