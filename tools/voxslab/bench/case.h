// One row of the benchmark: the work, who does it, and how it is checked and timed.
#pragma once

#include "ops_model.h"
#include "support/checked.h"
#include "support/error.h"

typedef struct bench_window bench_window;

enum { BENCH_MAX_FIELDS = 2, BENCH_BINS = 256 };

// A voxel's components are the channels of its first field, then those of the next.
typedef struct bench_stencil {
    // The stencil's name in tools/bench/stencils.cl, where its volumes are named u and v. For an
    // operation, this is a description of its parameters.
    const char *name;
    uint32_t fields, channels;
    int reach;
    double tolerance; // Far above float rounding, and far below a wrong neighbour.
    void (*reference)(const bench_window *window, double *components);
    ref_op op; // For an operation. If `reference` is NULL, ops_model.h gives the expected values.
} bench_stencil;

extern const bench_stencil bench_identity, bench_heat, bench_heat_rgba, bench_gray_scott,
    bench_dense27, bench_dense27_fma, bench_wave25;

// tools/bench/peers/ops_harness.py gives the other tools the same work.
extern const bench_stencil bench_op_gaussian, bench_op_uniform, bench_op_median, bench_op_maximum,
    bench_op_minimum, bench_op_laplace, bench_op_gradient, bench_op_correlate, bench_op_affine,
    bench_op_histogram, bench_op_sum;

typedef enum bench_kind {
    BENCH_SINGLE,   // One time step in each pass over a large volume.
    BENCH_FUSED,    // As many fused steps as the library chooses.
    BENCH_SLABS,    // Fused steps on a volume that is split into slabs.
    BENCH_STREAMED, // Fused steps on a volume larger than the device's memory.
    BENCH_SMALL,    // So few voxels that launching is the cost.
    BENCH_UPLOAD,   // A step is one transfer of the whole volume.
    BENCH_DOWNLOAD,
    BENCH_OPERATION, // A step is one call of an operation that writes a volume.
    BENCH_REDUCTION  // A step is one call of an operation that gives numbers to the host.
} bench_kind;

typedef enum bench_shape {
    BENCH_CUBE,
    BENCH_ODD,   // No axis is a multiple of a vector or a work-group.
    BENCH_DOUBLE // Twice the side, in as many allocations as that takes.
} bench_shape;

typedef struct bench_runner bench_runner;

typedef struct bench_row {
    const char *name;
    bench_kind kind;
    const bench_runner *runner;
    const bench_stencil *stencil;
    uint32_t storage, boundary;
    uint32_t fuse; // As in vxs_kernel_desc.
    bench_shape shape;
} bench_row;

typedef struct bench_case {
    const bench_row *row;
    vxs_context *ctx;
    const vxs_context_desc *ctx_desc; // For a runner that needs other limits.
    uint32_t size[3];
    uint32_t tune;  // A VXS_TUNE_*.
    uint32_t steps; // In one timing. Zero lets bench_measure() choose.
    void *state;    // The runner's own.

    char method[96]; // The latest run's layout and schedule, or a baseline's fastest shape.
    uint32_t depth;  // The steps that the latest run fused into one pass.
    uint32_t verified_steps;
    double seconds_per_step;
    double bus_bytes_per_step;
    double spread; // The slowest timing less the fastest, over the median.
} bench_case;

typedef struct bench_box {
    uint32_t origin[3], size[3];
} bench_box;

// One way to do a row's work. Failures leave their text in vxs_last_error().
struct bench_runner {
    vxs_status (*open)(bench_case *c);
    // Sets every component to its bench_random().
    vxs_status (*fill)(bench_case *c, uint32_t seed);
    // Dense floats, channels and then x fastest.
    vxs_status (*read)(bench_case *c, uint32_t field, const bench_box *box, float *values);
    vxs_status (*run)(bench_case *c, uint32_t steps); // Waits for the device.
    void (*close)(bench_case *c);                     // Accepts a half-open case.
    // Optional: why the device cannot run the row at all, or NULL.
    const char *(*obstacle)(const bench_case *c);
    // Optional: checks one step after a fill with `seed`, in place of bench_check().
    vxs_status (*check)(bench_case *c, uint32_t seed);
};

extern const bench_runner bench_copy, bench_naive, bench_native, bench_pinned; // Raw OpenCL.
extern const bench_runner bench_voxslab, bench_voxslab_calls, bench_voxslab_transfer;
extern const bench_runner bench_in_8_slabs, bench_streamed, bench_round_trips,
    bench_voxslab_operation;

#define BENCH_BOUNDARY_VALUE 0.25f

// The seed for runs that are not checked. It differs from the checked run's, so that their
// leftovers cannot be mistaken for a correct result.
enum { BENCH_TRIAL_SEED = 0 };

static inline uint32_t bench_components(const bench_row *row)
{
    return row->stencil->fields * row->stencil->channels;
}

static inline bool bench_is_transfer(const bench_row *row)
{
    return row->kind == BENCH_UPLOAD || row->kind == BENCH_DOWNLOAD;
}

static inline bool bench_is_operation(const bench_row *row)
{
    return row->kind == BENCH_OPERATION || row->kind == BENCH_REDUCTION;
}

// These two mirror tools/bench/fill.cl. Values lie in [0, 1).
uint32_t bench_hash(uint32_t bits);
float bench_random(uint32_t seed, const uint32_t position[3], uint32_t component);

// A runner's fill and read, for one channel in dense host memory.
void bench_fill_host(const bench_case *c, uint32_t seed, float *data);
void bench_read_host(const bench_case *c, const float *data, const bench_box *box, float *values);

// Returns the sum of the first component after a fill with `seed`, and adds its histogram over [0,
// 1) to `counts`.
double bench_total(const bench_case *c, uint32_t seed, uint64_t counts[BENCH_BINS]);

// Compares samples with the host's reference, `steps` after a fill with `seed`. A stencil that has
// no reference is compared with the model of `op`.
vxs_status bench_check(bench_case *c, uint32_t seed, uint32_t steps, const ref_op *op);

vxs_status bench_time(bench_case *c, uint32_t steps, double *seconds);

// Opens, verifies, times and closes the case. Only a right result gets a speed.
vxs_status bench_measure(bench_case *c);
