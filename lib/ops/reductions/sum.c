// The reductions that are sums.
#include <math.h>
#include <string.h>

#include "ops/reductions/scan.h"
#include "support/checked.h"

enum { SUM_WORDS = 12, LOWEST_EXPONENT = -149 };

// What cl/ops/sum.cl leaves.
typedef struct totals {
    uint32_t positive[SUM_WORDS], negative[SUM_WORDS], count[2];
    uint32_t highest_key, lowest_key_inverted;
    uint32_t has_overflowed;
} totals;

typedef struct terms {
    double sum, lowest, highest;
    uint64_t count;
    bool has_overflowed;
} terms;

static float value_of(uint32_t key)
{
    const uint32_t bits = key >> 31 ? key & INT32_MAX : ~key;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void merge(const vxs_scan *scan, const void *words)
{
    totals *sum = scan->words;
    const totals *other = words;
    vxs_add_words(sum->positive, other->positive, SUM_WORDS);
    vxs_add_words(sum->negative, other->negative, SUM_WORDS);
    vxs_add_words(sum->count, other->count, VXS_LENGTH(sum->count));
    sum->highest_key = (uint32_t)vxs_max(sum->highest_key, other->highest_key);
    sum->lowest_key_inverted =
        (uint32_t)vxs_max(sum->lowest_key_inverted, other->lowest_key_inverted);
    sum->has_overflowed |= other->has_overflowed;
}

static vxs_status add_up(vxs_scan scan, bool squares, float scale, float offset, terms *out)
{
    totals t = {0};
    scan.file = vxs_cl_sum;
    scan.preamble = squares ? "#define VXS_SQUARES 1\n" : "#define VXS_SQUARES 0\n";
    scan.weight = 1;
    scan.numbers[0] = scale;
    scan.numbers[1] = offset;
    scan.words = &t;
    scan.merge = merge;
    scan.bytes = scan.result_bytes = sizeof t;
    VXS_TRY(vxs_scan_run(&scan));

    *out = (terms){.lowest = value_of(~t.lowest_key_inverted),
                   .highest = value_of(t.highest_key),
                   .count = t.count[0] | (uint64_t)t.count[1] << 32,
                   .has_overflowed = t.has_overflowed};
    for (int i = SUM_WORDS - 1; i >= 0; i--)
        out->sum += ldexp((double)t.positive[i] - t.negative[i], 32 * i + LOWEST_EXPONENT);
    return VXS_OK;
}

// Terms that are near either end of float's range are added again, scaled.
static vxs_status add_up_any(vxs_scan scan, terms *out)
{
    VXS_TRY(add_up(scan, false, 1, 0, out));
    const double largest = fmax(-out->lowest, out->highest);
    const bool is_tiny = out->count && largest < 0x1p-100 && (largest > 0 || scan.volumes[1]);
    if (!out->has_overflowed && !is_tiny)
        return VXS_OK;
    const float scale = is_tiny ? 0x1p78F : 0x1p-80F;
    terms scaled;
    VXS_TRY(add_up(scan, false, scale, 0, &scaled));
    if (!is_tiny && scaled.count < out->count) // An infinity's factor was scaled to zero.
        out->sum = out->lowest + out->highest;
    else
        out->sum = scaled.has_overflowed ? scaled.lowest + scaled.highest
                                         : scaled.sum / scale / (scan.volumes[1] ? scale : 1);
    return VXS_OK;
}

static vxs_status summarise(vxs_volume *vol, uint32_t channel, vxs_summary *summary)
{
    terms t;
    VXS_TRY(add_up_any((vxs_scan){.volumes = {vol}, .channel = channel}, &t));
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

// In a second pass, since a mean that is far from zero would cancel the digits of one.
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
    const float scale = vxs_unit_scale(summary.minimum, summary.maximum);
    const float offset = (float)(summary.mean * scale);
    terms t;
    VXS_TRY(add_up((vxs_scan){.volumes = {vol}, .channel = channel}, true, scale, offset, &t));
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
    VXS_TRY(vxs_op_check_pair(op->source, other, 0));
    terms t;
    VXS_TRY(add_up_any((vxs_scan){.volumes = {op->source, other}, .channel = o->channel}, &t));
    *(double *)o->result = t.sum;
    return VXS_OK;
}

VXS_OPERATION(dot, NULL, "the sum of two volumes' products", .traits = VXS_OP_REDUCES,
              .run = run_dot);
