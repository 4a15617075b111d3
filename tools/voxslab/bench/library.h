// What the runners that use voxslab share.
#pragma once

#include "bench/case.h"

typedef struct library_state {
    vxs_volume *fields[BENCH_MAX_FIELDS];
    vxs_kernel *kernel, *fill;
    float *host; // The first field's host copy, in transfer rows.
    ref_op op;   // The rest is for operations.
    float weights[27];
    vxs_summary summary;
    uint64_t counts[BENCH_BINS];
} library_state;

// Makes the case's state, with a volume for each of the stencil's fields.
vxs_status library_create_fields(bench_case *c);

vxs_status library_create_volume(const bench_case *c, vxs_volume **volume);

// As in bench_runner.
vxs_status library_fill(bench_case *c, uint32_t seed);
vxs_status library_read(bench_case *c, uint32_t field, const bench_box *box, float *values);
vxs_status library_open_stencil(bench_case *c);
vxs_status library_run(bench_case *c, uint32_t steps);
void library_close(bench_case *c);

const char *library_layout(const library_state *s);
