// Units of length and time.
#pragma once

#include <stdint.h>

// Our spelling of a known unit, such as "um" for "Microns"; else NULL. Accepts NULL.
const char *vxs_unit_canonical(const char *name);

// How many of `to` make one `from`; 0 unless both are known lengths, or both known times.
double vxs_unit_factor(const char *from, const char *to);

// Splits a unit of area or volume, such as "um^2", "mm3" or "ml", into a unit of length, which it
// returns, and `*power`. NULL for any other name.
const char *vxs_unit_of_power(const char *name, uint32_t *power);
