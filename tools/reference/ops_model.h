// What the built-in operations mean, in double, one voxel at a time and without separate passes.
#pragma once

#include <voxslab/ops.h>

#include "reference.h"

typedef enum ref_op_kind {
    REF_GAUSSIAN,
    REF_UNIFORM,
    REF_MINIMUM,
    REF_MAXIMUM,
    REF_MEDIAN,
    REF_LAPLACE,
    REF_GRADIENT,
    REF_CORRELATE,
    REF_CONVOLVE,
    REF_CONVERT,
    REF_THRESHOLD,
    REF_CHANNEL,
    REF_ZOOM,
    REF_AFFINE,
    REF_SUMMARY,
    REF_HISTOGRAM,
} ref_op_kind;

enum { REF_MOST_MEDIAN_TAPS = 2048 };

// An operation with the arguments that it takes in ops.h.
typedef struct ref_op {
    ref_op_kind kind;
    double sigma[3], matrix[12];
    uint32_t size[3], interpolation, channel, bins;
    const float *weights;
    float levels[4], low, high;
} ref_op;

// One value of a result of `out_size`, before it is rounded. Not for reductions.
double ref_op_value(const ref_op *op, const ref_volume *in, const uint32_t out_size[3],
                    const int64_t at[3], int channel);

vxs_summary ref_summarise(const ref_volume *vol, uint32_t channel);
double ref_deviation(const ref_volume *vol, uint32_t channel);
void ref_histogram(const ref_volume *vol, uint32_t channel, double low, double high, uint32_t bins,
                   uint64_t *counts);
