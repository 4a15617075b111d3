// Runs a reduction over one channel of one or two volumes. Its program is cl/ops/scan.cl followed
// by `file`.
#pragma once

#include "ops/core/pass.h"
#include "ops/core/words.h"

typedef struct vxs_scan {
    const char *name; // In the profile.
    const char *file, *preamble;
    vxs_volume *volumes[2]; // The second may be NULL.
    vxs_range slices;       // All, if it is empty.
    uint32_t channel;
    uint32_t weight;   // Multiplies the number of voxels that a work-group takes.
    uint32_t count;    // The kernel gets it as extent.w.
    uint32_t real;     // From vxs_scan_real(). It sets VXS_IN_DOUBLE.
    double numbers[4]; // The kernel gets them in the type `real`.
    void *words;       // The initial contents of each device's buffer, with all sums zero.
    // The size of `words`, and of its first part, which gets the result.
    size_t bytes, result_bytes;
    // Adds the result of another device or rank. `scan` is this struct.
    void (*merge)(const void *scan, const void *words);
    bool is_general; // Set by vxs_scan_run().
} vxs_scan;

vxs_status vxs_scan_run(vxs_scan *scan);

// The type in which to scan `a`, and `b` unless it is NULL: float if that holds their values.
uint32_t vxs_scan_real(const vxs_volume *a, const vxs_volume *b);

// A power of two in the type `real` that scales the larger magnitude to about 1. `low` and `high`
// must not both be 0.
double vxs_unit_scale(uint32_t real, double low, double high);
