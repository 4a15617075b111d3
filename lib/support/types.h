// The one table of the types that volumes, files and the caller's arrays hold.
#pragma once

#include <stdbool.h>

#include "support/error.h"

typedef struct vxs_type_info {
    uint32_t number; // VXS_FLOAT32 and so on.
    uint32_t bytes;
    const char *name;    // As in NumPy.
    char kind;           // As in NumPy: 'f', 'i', 'u' or 'b'.
    const char *cl_name; // As in OpenCL C.
} vxs_type_info;

// NULL for an unknown type, and past the last row.
const vxs_type_info *vxs_type_find(uint32_t number);
const vxs_type_info *vxs_type_match(char kind, uint64_t bytes);
const vxs_type_info *vxs_type_at(size_t index);

// These two need a known type.
static inline uint32_t vxs_type_bytes(uint32_t number)
{
    return vxs_type_find(number)->bytes;
}

static inline const char *vxs_type_name(uint32_t number)
{
    return vxs_type_find(number)->name;
}

// Whether float32 holds every value of the type.
static inline bool vxs_type_fits_float(uint32_t number)
{
    return number == VXS_FLOAT32 || vxs_type_bytes(number) <= 2;
}

// The type in which a kernel holds its values exactly.
static inline uint32_t vxs_type_element(uint32_t number)
{
    return vxs_type_fits_float(number) ? VXS_FLOAT32 : number;
}

// Whether it is int64 or uint64, the only types that float64 cannot hold exactly.
static inline bool vxs_type_is_long_integer(uint32_t number)
{
    return number == VXS_INT64 || number == VXS_UINT64;
}
