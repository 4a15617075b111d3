#include "ops_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_with_nan_last(const void *first, const void *second)
{
    const double a = *(const double *)first, b = *(const double *)second;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static double bell(const double sigma[3], const int64_t offset[3])
{
    double exponent = 0;
    for (int axis = 0; axis < 3; axis++)
        if (offset[axis])
            exponent += pow((double)offset[axis] / sigma[axis], 2);
    return exp(-exponent / 2);
}

static double filter_box(const ref_op *op, const ref_volume *in, const int64_t at[3], int channel)
{
    int64_t side[3];
    for (int axis = 0; axis < 3; axis++)
        side[axis] =
            op->kind == REF_GAUSSIAN ? 2 * llround(4 * op->sigma[axis]) + 1 : op->size[axis];
    const int64_t taps = side[0] * side[1] * side[2], sign = op->kind == REF_CONVOLVE ? -1 : 1;
    double sorted[REF_MOST_MEDIAN_TAPS], sum = 0, total_weight = 0, least = NAN, greatest = NAN;
    for (int64_t n = 0; n < taps; n++) {
        const int64_t offset[3] = {n % side[0] - side[0] / 2, n / side[0] % side[1] - side[1] / 2,
                                   n / side[0] / side[1] - side[2] / 2};
        const double value = ref_at(in, at[0] + sign * offset[0], at[1] + sign * offset[1],
                                    at[2] + sign * offset[2], channel);
        const double weight = op->weights                ? op->weights[n]
                              : op->kind == REF_GAUSSIAN ? bell(op->sigma, offset)
                                                         : 1;
        sum += weight * value;
        total_weight += weight;
        least = fmin(least, value);
        greatest = fmax(greatest, value);
        sorted[n % REF_MOST_MEDIAN_TAPS] = value;
    }
    if (op->kind == REF_MEDIAN && taps > 0 && taps <= REF_MOST_MEDIAN_TAPS) {
        qsort(sorted, (size_t)taps, sizeof *sorted, compare_with_nan_last);
        return sorted[taps / 2];
    }
    if (op->kind == REF_MINIMUM || op->kind == REF_MAXIMUM)
        return op->kind == REF_MINIMUM ? least : greatest;
    return op->weights ? sum : sum / total_weight;
}

static double differentiate(const ref_op *op, const ref_volume *in, const int64_t at[3],
                            int channel)
{
    double sum = 0, squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int x = axis == 0, y = axis == 1, z = axis == 2;
        const double before = ref_at(in, at[0] - x, at[1] - y, at[2] - z, channel);
        const double after = ref_at(in, at[0] + x, at[1] + y, at[2] + z, channel);
        sum += before + after;
        squares += pow((after - before) / 2, 2);
    }
    return op->kind == REF_GRADIENT ? sqrt(squares)
                                    : sum - 6.0 * ref_at(in, at[0], at[1], at[2], channel);
}

static double resample(const ref_op *op, const ref_volume *in, const uint32_t out_size[3],
                       const int64_t at[3], int channel)
{
    double place[3], sum = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double *row = op->matrix + 4 * axis;
        place[axis] =
            op->kind == REF_ZOOM
                ? (double)at[axis] * (in->size[axis] - 1) / fmax(out_size[axis] - 1, 1)
                : row[0] * (double)at[0] + row[1] * (double)at[1] + row[2] * (double)at[2] + row[3];
        if (op->interpolation == VXS_INTERPOLATE_NEAREST)
            place[axis] = floor(place[axis] + 0.5);
    }
    for (int corner = 0; corner < 8; corner++) {
        int64_t tap[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            tap[axis] = (int64_t)floor(place[axis]) + (corner >> axis & 1);
            weight *= 1 - fabs(place[axis] - (double)tap[axis]);
        }
        if (weight > 0)
            sum += weight * ref_at(in, tap[0], tap[1], tap[2], channel);
    }
    return sum;
}

double ref_op_value(const ref_op *op, const ref_volume *in, const uint32_t out_size[3],
                    const int64_t at[3], int channel)
{
    switch (op->kind) {
    case REF_CONVERT:
        return ref_at(in, at[0], at[1], at[2], channel);
    case REF_THRESHOLD:
        return ref_at(in, at[0], at[1], at[2], channel) > op->levels[channel];
    case REF_CHANNEL:
        return ref_at(in, at[0], at[1], at[2], (int)op->channel);
    case REF_LAPLACE:
    case REF_GRADIENT:
        return differentiate(op, in, at, channel);
    case REF_ZOOM:
    case REF_AFFINE:
        return resample(op, in, out_size, at, channel);
    default:
        return filter_box(op, in, at, channel);
    }
}

vxs_summary ref_summarise(const ref_volume *vol, uint32_t channel)
{
    vxs_summary summary = {.minimum = NAN, .maximum = NAN};
    for (size_t i = channel; i < ref_length(vol); i += vol->channels) {
        const double value = vol->values[i];
        if (isnan(value)) {
            summary.nan_count++;
            continue;
        }
        summary.number_count++;
        summary.sum += value;
        summary.minimum = fmin(summary.minimum, value);
        summary.maximum = fmax(summary.maximum, value);
    }
    summary.mean = summary.number_count ? summary.sum / (double)summary.number_count : NAN;
    return summary;
}

double ref_deviation(const ref_volume *vol, uint32_t channel)
{
    const vxs_summary summary = ref_summarise(vol, channel);
    double squares = 0;
    for (size_t i = channel; i < ref_length(vol); i += vol->channels)
        if (!isnan(vol->values[i]))
            squares += pow(vol->values[i] - summary.mean, 2);
    return summary.number_count ? sqrt(squares / (double)summary.number_count) : NAN;
}

void ref_histogram(const ref_volume *vol, uint32_t channel, double low, double high, uint32_t bins,
                   uint64_t *counts)
{
    memset(counts, 0, bins * sizeof *counts);
    for (size_t i = channel; i < ref_length(vol); i += vol->channels) {
        const double value = vol->values[i];
        if (!(value >= low && value <= high))
            continue;
        uint32_t bin = 0, end = bins;
        while (end - bin > 1) {
            const uint32_t middle = (bin + end) / 2;
            *(value >= low + (high - low) * middle / bins ? &bin : &end) = middle;
        }
        counts[bin]++;
    }
}
