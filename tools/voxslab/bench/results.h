// The benchmark's figures, as a table and as JSON.
#pragma once

#include "bench/case.h"

typedef struct bench_result {
    bench_row row;
    bench_case measured;
    const char *skipped; // The reason, or NULL.
    char error[2048];    // Empty unless the row failed.
    const char *yardstick;
    double ratio, to_native; // NaN without that yardstick.
    double
        // For a streamed row: its transfer rate in both directions together, divided by the rate of
        // upload-pinned.
        bus_share;
} bench_result;

// Over all fields and channels. Ratios compare these.
double bench_gigabytes_per_second(const bench_result *r);

void bench_print_heading(const vxs_device_info *device);
void bench_print_result(const bench_result *r);

// `error` may be NULL.
void bench_print_json(const vxs_device_info *device, const bench_result *results, size_t count,
                      const char *error);
