// Histograms, and the threshold that comes from one.
#include "ops/reductions/histogram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/reductions/scan.h"

extern const vxs_operation vxs_summarise_operation;

enum { MOST_BINS = 65536 };

// Stores the least value of type `real` that is not below `edge`.
static void store_edge(double edge, uint32_t real, void *out)
{
    const float nearest = (float)edge,
                above = nearest < edge ? nextafterf(nearest, INFINITY) : nearest;
    if (real == VXS_FLOAT64)
        memcpy(out, &edge, sizeof edge);
    else
        memcpy(out, &above, sizeof above);
}

static void merge(const void *user, const void *words)
{
    const vxs_scan *scan = user;
    for (size_t bin = 0; bin < scan->count; bin++)
        vxs_add_words((uint32_t *)scan->words + 2 * bin, (const uint32_t *)words + 2 * bin, 2);
}

static vxs_status count_bins(vxs_volume *vol, uint32_t channel, double low, double high,
                             uint32_t bins, uint64_t *counts)
{
    VXS_NEED(counts, "counts");
    if (bins < 1 || bins > MOST_BINS)
        return vxs_fail(VXS_ERR_INVALID, "bins is %u, and must be 1 to %d", bins, MOST_BINS);
    const uint32_t real = vxs_scan_real(vol, NULL);
    if (real == VXS_FLOAT32) {
        low = (float)low;
        high = (float)high;
    }
    if (!isfinite(low) || !isfinite(high) || low >= high)
        return vxs_fail(VXS_ERR_INVALID, "low and high must be finite, and low the less");
    const size_t edge_words = vxs_type_bytes(real) / sizeof(uint32_t);
    uint32_t *words = calloc(bins, (2 + edge_words) * sizeof *words);
    if (!words)
        return vxs_fail_memory();
    const double scale = vxs_unit_scale(real, low, high), width = high * scale - low * scale;
    for (size_t bin = 0; bin < bins; bin++)
        store_edge((low * scale + width * (double)bin / bins) / scale, real,
                   words + 2 * (size_t)bins + edge_words * bin);
    const vxs_status status = vxs_scan_run(&(vxs_scan){
        .file = vxs_cl_histogram,
        .preamble = bins <= 4096 ? "#define VXS_LOCAL_BINS 4096\n" : "#define VXS_LOCAL_BINS 0\n",
        .volumes = {vol},
        .channel = channel,
        .weight = 2,
        .count = bins,
        .real = real,
        .numbers = {low, high, scale, bins / width},
        .words = words,
        .merge = merge,
        .bytes = (2 + edge_words) * sizeof *words * bins,
        .result_bytes = 2 * sizeof *words * bins});
    for (size_t bin = 0; bin < bins && status == VXS_OK; bin++)
        counts[bin] = words[2 * bin] | (uint64_t)words[2 * bin + 1] << 32;
    free(words);
    return status;
}

static vxs_status run_histogram(vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    return count_bins(op->source, o->channel, o->low, o->high, o->bins, o->result);
}

VXS_OPERATION(histogram, NULL, "counts in equal bins", .traits = VXS_OP_REDUCES,
              .run = run_histogram);

// The centre of the last bin of the lower class, where the variance between the two is greatest.
static double best_split(double low, double high, const uint64_t *counts, uint32_t bins)
{
    double total = 0, total_moment = 0, below = 0, moment = 0, most = -1;
    for (uint32_t bin = 0; bin < bins; bin++) {
        total += (double)counts[bin];
        total_moment += (double)counts[bin] * bin;
    }
    uint32_t best = 0;
    for (uint32_t bin = 0; bin < bins - 1; bin++) {
        below += (double)counts[bin];
        moment += (double)counts[bin] * bin;
        if (below == 0 || below == total)
            continue;
        const double gap = moment / below - (total_moment - moment) / (total - below);
        const double variance = below * (total - below) * gap * gap;
        best = variance > most ? bin : best;
        most = fmax(most, variance);
    }
    return low + (high - low) * (best + 0.5) / bins;
}

vxs_status vxs_op_otsu_of_histogram(float low, float high, uint32_t bins, const uint64_t *counts,
                                    float *level)
{
    if (!counts || !level || bins < 1)
        return vxs_fail(VXS_ERR_INVALID, "otsu: it needs counts, level and at least one bin");
    if (!isfinite(low) || !isfinite(high) || low > high)
        return vxs_fail(VXS_ERR_INVALID, "otsu: low and high must be finite, and in order");
    *level = (float)best_split(low, high, counts, bins);
    return VXS_OK;
}

vxs_status vxs_otsu_add(vxs_otsu *otsu, uint32_t round, vxs_volume *piece, uint32_t channel,
                        bool is_first)
{
    if (round == 0) {
        vxs_summary summary;
        VXS_TRY(vxs_op_call(&vxs_summarise_operation, piece, NULL,
                            VXS_OP_DESC(.channel = channel, .result = &summary)));
        if (is_first)
            *otsu = (vxs_otsu){.low = NAN, .high = NAN};
        otsu->low = fmin(otsu->low, summary.minimum);
        otsu->high = fmax(otsu->high, summary.maximum);
        return VXS_OK;
    }
    if (!isfinite(otsu->low) || !isfinite(otsu->high))
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' holds %s", piece->label,
                        isnan(otsu->low) ? "only NaNs" : "an infinity");
    uint64_t counts[VXS_OTSU_BINS] = {0};
    if (otsu->low < otsu->high)
        VXS_TRY(count_bins(piece, channel, otsu->low, otsu->high, VXS_OTSU_BINS, counts));
    for (size_t bin = 0; bin < VXS_OTSU_BINS; bin++)
        otsu->counts[bin] += counts[bin];
    return VXS_OK;
}

double vxs_otsu_level(const vxs_otsu *otsu)
{
    return best_split(otsu->low, otsu->high, otsu->counts, VXS_OTSU_BINS);
}

static vxs_status run_otsu(vxs_op *op)
{
    vxs_otsu otsu = {0};
    VXS_NEED(op->options.result, "level");
    for (uint32_t round = 0; round < VXS_OTSU_ROUNDS; round++)
        VXS_TRY(vxs_otsu_add(&otsu, round, op->source, op->options.channel, true));
    *(float *)op->options.result = (float)vxs_otsu_level(&otsu);
    return VXS_OK;
}

VXS_OPERATION(otsu, NULL, "Otsu's level", .traits = VXS_OP_REDUCES, .run = run_otsu);
