// The reductions that are sums.
#include <math.h>

#include "ops/reductions/scan.h"
#include "support/checked.h"
#include "support/convert.h"

enum { FLOAT_SUM_WORDS = 12, DOUBLE_SUM_WORDS = 68 };

// The result of cl/ops/sum.cl. The sums are exact fixed-point numbers, and the extremes are keys
// that order like the values.
typedef struct totals {
    uint32_t count[2];
    // The upper and lower words of the maximum and the inverted minimum.
    uint32_t keys[2], low_keys[2];
    uint32_t has_overflowed;
    uint32_t sums[2 * DOUBLE_SUM_WORDS]; // Of the positive terms, and then of the negative ones.
} totals;

typedef struct terms {
    double sum, lowest, highest;
    uint64_t count;
    bool has_overflowed;
} terms;

static size_t sum_words(const vxs_scan *scan)
{
    return scan->real == VXS_FLOAT64 ? DOUBLE_SUM_WORDS : FLOAT_SUM_WORDS;
}

static double value_of(uint32_t real, uint32_t high, uint32_t low)
{
    const uint64_t key = (uint64_t)high << 32 | low, bits = key >> 63 ? key & INT64_MAX : ~key;
    const uint32_t float_bits = (uint32_t)(bits >> 32);
    double value;
    vxs_convert_values(&value, VXS_FLOAT64, real == VXS_FLOAT64 ? (const void *)&bits : &float_bits,
                       real, 1);
    return value;
}

static void merge(const void *user, const void *words)
{
    const vxs_scan *scan = user;
    totals *sum = scan->words;
    const totals *other = words;
    const size_t length = sum_words(scan);
    for (size_t i = 0; i < 2; i++) {
        vxs_add_words(sum->sums + i * length, other->sums + i * length, length);
        sum->keys[i] = (uint32_t)vxs_max(sum->keys[i], other->keys[i]);
        sum->low_keys[i] = (uint32_t)vxs_max(sum->low_keys[i], other->low_keys[i]);
    }
    vxs_add_words(sum->count, other->count, VXS_LENGTH(sum->count));
    sum->has_overflowed |= other->has_overflowed;
}

static vxs_scan scan_of(vxs_volume *a, vxs_volume *b, uint32_t channel)
{
    return (vxs_scan){.name = "sum",
                      .file = vxs_cl_sum,
                      .volumes = {a, b},
                      .channel = channel,
                      .weight = 1,
                      .real = vxs_scan_real(a, b),
                      .merge = merge};
}

static vxs_status add_up(vxs_scan scan, bool squares, double scale, double offset, terms *out)
{
    totals t = {0};
    const size_t length = sum_words(&scan);
    scan.preamble = squares ? "#define VXS_SQUARES 1\n" : "#define VXS_SQUARES 0\n";
    scan.numbers[0] = scale;
    scan.numbers[1] = offset;
    scan.words = &t;
    scan.bytes = scan.result_bytes = offsetof(totals, sums) + 2 * length * sizeof *t.sums;
    VXS_TRY(vxs_scan_run(&scan));
    // The low words of a double's extremes take a second scan, which only a summary needs; see
    // vxs_raise_key().
    if (scan.real == VXS_FLOAT64 && !squares && !scan.volumes[1]) {
        t = (totals){.keys = {t.keys[0], t.keys[1]}};
        VXS_TRY(vxs_scan_run(&scan));
    } else { // Choose low words with which an infinity stays an infinity.
        for (int i = 0; i < 2; i++)
            t.low_keys[i] = t.keys[i] >> 31 ? 0 : UINT32_MAX;
    }

    *out = (terms){.lowest = value_of(scan.real, ~t.keys[1], ~t.low_keys[1]),
                   .highest = value_of(scan.real, t.keys[0], t.low_keys[0]),
                   .count = vxs_join_words(t.count)};
    const int unit = scan.real == VXS_FLOAT64 ? -1074 : -149;
    for (size_t i = length; i-- > 0;)
        out->sum += ldexp((double)t.sums[i] - t.sums[length + i], 32 * (int)i + unit);
    out->has_overflowed = t.has_overflowed || !isfinite(out->sum);
    return VXS_OK;
}

// If the terms overflow, they are summed again scaled down. Tiny floats, which a device may flush
// to zero, are summed again scaled up.
static vxs_status add_up_any(vxs_scan scan, terms *out)
{
    VXS_TRY(add_up(scan, false, 1, 0, out));
    const bool is_float = scan.real == VXS_FLOAT32;
    const double largest = fmax(-out->lowest, out->highest);
    const bool is_tiny =
        is_float && out->count && largest < 0x1p-100 && (largest > 0 || scan.volumes[1]);
    if (!out->has_overflowed && !is_tiny)
        return VXS_OK;
    const double scale = is_tiny ? 0x1p78 : is_float ? 0x1p-80 : 0x1p-560;
    terms scaled;
    VXS_TRY(add_up(scan, false, scale, 0, &scaled));
    if (!is_tiny && scaled.count < out->count) // Scaling turned infinity times x into NaN.
        out->sum = out->lowest + out->highest;
    else
        out->sum = scaled.has_overflowed ? scaled.lowest + scaled.highest
                                         : scaled.sum / scale / (scan.volumes[1] ? scale : 1);
    return VXS_OK;
}

static vxs_status summarise(vxs_volume *vol, uint32_t channel, vxs_summary *summary)
{
    terms t;
    VXS_TRY(add_up_any(scan_of(vol, NULL, channel), &t));
    *summary = (vxs_summary){.sum = t.sum,
                             .minimum = t.count ? t.lowest : NAN,
                             .maximum = t.count ? t.highest : NAN,
                             .mean = t.count ? t.sum / (double)t.count : NAN,
                             .number_count = t.count,
                             .nan_count = vxs_product(vxs_volume_size(vol)) - t.count};
    return VXS_OK;
}

static vxs_status run_summarise(vxs_op *op)
{
    VXS_NEED(op->options.result, "summary");
    return summarise(op->source, op->options.channel, op->options.result);
}

VXS_OPERATION(summarise, NULL, "the sum, the extremes and the mean", .traits = VXS_OP_REDUCES,
              .run = run_summarise);

// Takes two passes. With one, a mean that is far from zero would cancel most of the digits.
static vxs_status run_deviation(vxs_op *op)
{
    vxs_volume *vol = op->source;
    const uint32_t channel = op->options.channel;
    double *deviation = op->options.result;
    VXS_NEED(deviation, "deviation");
    vxs_summary summary;
    VXS_TRY(summarise(vol, channel, &summary));
    if (!isfinite(summary.mean) || summary.minimum == summary.maximum) {
        *deviation = isfinite(summary.mean) ? 0 : NAN;
        return VXS_OK;
    }
    const vxs_scan scan = scan_of(vol, NULL, channel);
    const double scale = vxs_unit_scale(scan.real, summary.minimum, summary.maximum);
    const double offset =
        scan.real == VXS_FLOAT32 ? (float)(summary.mean * scale) : summary.mean * scale;
    terms t;
    VXS_TRY(add_up(scan, true, scale, offset, &t));
    const double miss = summary.mean * scale - offset;
    *deviation = sqrt(fmax(t.sum / (double)t.count - miss * miss, 0)) / scale;
    return VXS_OK;
}

VXS_OPERATION(deviation, NULL, "the standard deviation", .traits = VXS_OP_REDUCES,
              .run = run_deviation);

static vxs_status run_dot(vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    vxs_volume *other = o->inputs && o->input_count ? o->inputs[0] : NULL;
    VXS_NEED(o->result, "dot");
    VXS_TRY(vxs_op_check_pair(op->source, other, VXS_OP_REDUCES));
    terms t;
    VXS_TRY(add_up_any(scan_of(op->source, other, o->channel), &t));
    *(double *)o->result = t.sum;
    return VXS_OK;
}

VXS_OPERATION(dot, NULL, "the sum of two volumes' products", .traits = VXS_OP_REDUCES,
              .run = run_dot);
