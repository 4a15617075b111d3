// Runs a program that follows cl/ops/scan.cl over one channel of one or two volumes.
#pragma once

#include "ops/core/pass.h"

typedef struct vxs_scan {
    const char *name; // In the profile.
    const char *file, *preamble;
    vxs_volume *volumes[2]; // The second may be NULL.
    vxs_range slices;       // All, if it is empty.
    uint32_t channel;
    uint32_t weight;            // How many times as much as usual a group takes.
    uint32_t count;             // Arrives as extent.w.
    uint32_t real;              // From vxs_scan_real(). It arrives as VXS_IN_DOUBLE.
    double numbers[4];          // They arrive in that type.
    void *words;                // Sent to each device, with its sums as zeros.
    size_t bytes, result_bytes; // Of `words`, and of its start, which gets the result.
    // Adds the result of another device or rank. `scan` is this struct.
    void (*merge)(const void *scan, const void *words);
    bool is_general; // Set by the run.
} vxs_scan;

vxs_status vxs_scan_run(vxs_scan *scan);

// Adds numbers of `count` words, lowest first.
void vxs_add_words(uint32_t *sum, const uint32_t *term, size_t count);

// The type in which to scan `a`, and `b` unless it is NULL: float if that holds their values.
uint32_t vxs_scan_real(const vxs_volume *a, const vxs_volume *b);

// A power of two of type `real` that takes the larger magnitude near 1. Not both may be 0.
double vxs_unit_scale(uint32_t real, double low, double high);
