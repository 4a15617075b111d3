// Compares one device's results with a plain C reference.
#pragma once

#include <stddef.h>

#include <voxslab/voxslab.h>

enum { SELFTEST_MAX_FAILURES = 40, SELFTEST_FAILURE_LENGTH = 1024 };

// The device passes if `failed` is 0.
typedef struct selftest_result {
    uint64_t digest; // A hash of fixed stencils' results. It is the same on every correct device.
    unsigned passed, failed;
    unsigned skipped;     // Comparisons that need images, or more memory than the device has.
    size_t failure_count; // The first failures, each with its configuration and first wrong voxel.
    char failures[SELFTEST_MAX_FAILURES][SELFTEST_FAILURE_LENGTH];
} selftest_result;

// Runs every comparison on the device that `desc` selects, in contexts of its own, under a progress
// bar. A wrong result or a failed run counts in `result`. The status is an error only if the device
// cannot be opened.
vxs_status selftest_run(vxs_context_desc desc, selftest_result *result);
