// Units of length and time.
#pragma once

#include <stdint.h>

// Our spelling of a known unit, such as "um" for "Microns"; else NULL. Accepts NULL.
const char *vxs_unit_canonical(const char *name);

// How many of `to` make one `from`; 0 unless both are known lengths, or both known times.
double vxs_unit_factor(const char *from, const char *to);

// The length that a unit of area or volume, such as "um^2", "mm3" or "ml", is that power of; or
// NULL.
const char *vxs_unit_of_power(const char *name, uint32_t *power);
