// Converts values between any two stored types on the host, as cl/types.cl does on the device.
//
// A value is rounded once, to nearest even, whatever the thread's rounding mode. Integer types
// saturate and take NaN as 0, and bool is the integer type of 0 and 1. Data need not be aligned.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "support/log.h"

// Counts the values that a conversion changed.
typedef struct vxs_losses {
    uint64_t rounded;
    uint64_t out_of_range; // Includes NaNs that became 0.
} vxs_losses;

// Adds the changed values to `lost`, unless that is NULL. `to` and `from` may overlap only if their
// types are the same.
void vxs_convert_counting(void *to, uint32_t to_type, const void *from, uint32_t from_type,
                          size_t count, vxs_losses *lost);

static inline void vxs_convert_values(void *to, uint32_t to_type, const void *from,
                                      uint32_t from_type, size_t count)
{
    vxs_convert_counting(to, to_type, from, from_type, count, NULL);
}

// Whether `type` represents every value of `from_type` exactly.
bool vxs_type_holds(uint32_t type, uint32_t from_type);

// Adds to `lost` what storing the values in `type` would lose. Whoever chose that type expects
// fractions to be rounded, so rounding counts only for integers, which may be labels.
void vxs_count_losses(uint32_t type, const void *from, uint32_t from_type, size_t count,
                      vxs_losses *lost);

// Warns of each count that is not 0.
void vxs_losses_warn(const vxs_logger *log, vxs_losses lost, uint32_t type);

// Values that lie `stride` bytes apart, which may be negative or zero.
typedef struct vxs_strided {
    char *first;
    uint32_t type;
    ptrdiff_t stride;
} vxs_strided;

// Converts to the type `via` and then to that of `to`, as if a volume of type `via` had held the
// values. For a single conversion, pass the type of either side. `to` and `from` may be the same.
void vxs_convert_via(vxs_strided to, vxs_strided from, size_t count, uint32_t via);
