// Runs a program that follows cl/ops/scan.cl over one channel of one or two volumes.
#pragma once

#include "ops/pass.h"

typedef struct vxs_scan {
    const char *file, *preamble;
    vxs_volume *volumes[2]; // The second may be NULL.
    uint32_t channel;
    uint32_t weight; // How many times as much as usual a group takes.
    uint32_t count;  // Arrives as extent.w.
    float numbers[4];
    void *words; // Sent to each device. The first `result_bytes` are zeros, and get the result.
    size_t bytes, result_bytes;
    // Adds the result of another device or rank.
    void (*merge)(const struct vxs_scan *scan, const void *words);
} vxs_scan;

vxs_status vxs_scan_run(const vxs_scan *scan);

// Adds numbers of `count` words, lowest first.
void vxs_add_words(uint32_t *sum, const uint32_t *term, size_t count);

// A power of two that takes the larger magnitude near 1. Not both may be 0.
float vxs_unit_scale(double low, double high);
