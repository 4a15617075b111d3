// One row of the benchmark: the work, who does it, and how it is checked and timed.
#pragma once

#include <stdbool.h>

#include <voxslab/voxslab.h>

// The host's view of one channel around one voxel, as it was before a step.
typedef struct bench_window bench_window;
double bench_neighbour(const bench_window *window, int dx, int dy, int dz);

typedef struct bench_stencil {
    const char *name; // In tools/bench/stencils.cl.
    int reach;
    double (*reference)(const bench_window *window);
} bench_stencil;

extern const bench_stencil bench_identity, bench_heat, bench_heat_rgba;

typedef struct bench_runner bench_runner;

typedef struct bench_row {
    const char *name;
    const bench_runner *runner;
    const bench_stencil *stencil;
    uint32_t channels, storage, boundary;
    uint32_t fuse; // As in vxs_kernel_desc.
    bool odd_size; // No axis is a multiple of a vector or a work-group.
} bench_row;

typedef struct bench_case {
    const bench_row *row;
    vxs_context *ctx;
    uint32_t size[3];
    uint32_t steps; // In one timing. Zero lets bench_measure() choose.
    void *state;    // The runner's own.

    char method[96]; // The layout and schedule, or the shape that won.
    double voxels_per_second;
    double spread; // The slowest timing less the fastest, over the median.
} bench_case;

// Slices are dense floats, x fastest. Failures leave their text in vxs_last_error().
struct bench_runner {
    // Optional: why the device cannot run the row at all, or NULL.
    const char *(*obstacle)(const bench_case *c);
    vxs_status (*open)(bench_case *c);
    vxs_status (*write)(bench_case *c, uint32_t z, const float *slice);
    vxs_status (*read)(bench_case *c, uint32_t z, float *slice);
    vxs_status (*run)(bench_case *c, uint32_t steps); // Waits for the device.
    void (*close)(bench_case *c);                     // Accepts a half-open case.
};

extern const bench_runner bench_copy, bench_naive, bench_native, bench_voxslab;

#define BENCH_BOUNDARY_VALUE 0.25f
#define BENCH_LENGTH(array) (sizeof(array) / sizeof *(array))

// Fills the volume with values in [0, 1) that depend only on `seed` and the position.
vxs_status bench_fill(bench_case *c, uint32_t seed);

// Fills the volume, runs a few steps, and compares samples with the host's reference.
vxs_status bench_verify(bench_case *c);

vxs_status bench_time(bench_case *c, uint32_t steps, double *seconds);

// Opens, verifies, times and closes the case. Only a right result gets a speed.
vxs_status bench_measure(bench_case *c);

#if defined(__GNUC__)
__attribute__((format(printf, 1, 2)))
#endif
void bench_set_error(const char *format, ...);

// A macro, so that static analysis sees which status comes back.
#define bench_fail(status, ...) (bench_set_error(__VA_ARGS__), (status))
