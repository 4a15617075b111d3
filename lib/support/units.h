// Units of length and time.
#pragma once

// Our spelling of a known unit, such as "um" for "Microns"; else NULL. Accepts NULL.
const char *vxs_unit_canonical(const char *name);

// How many of `to` make one `from`; 0 unless both are known lengths, or both known times.
double vxs_unit_factor(const char *from, const char *to);
