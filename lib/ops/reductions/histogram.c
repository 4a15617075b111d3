#include "ops/reductions/histogram.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/reductions/scan.h"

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

vxs_status vxs_count_bins(vxs_volume *vol, uint32_t channel, double low, double high, uint32_t bins,
                          bool adds, uint64_t *counts)
{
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
    const vxs_status status =
        vxs_scan_run(&(vxs_scan){.name = "histogram",
                                 .file = vxs_cl_histogram,
                                 .preamble = "",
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
        counts[bin] = (adds ? counts[bin] : 0) + vxs_join_words(words + 2 * bin);
    free(words);
    return status;
}

static vxs_status run_histogram(vxs_op *op)
{
    const vxs_op_desc *o = &op->options;
    VXS_NEED(o->result, "counts");
    if (o->bins < 1 || o->bins > MOST_BINS)
        return vxs_fail(VXS_ERR_INVALID, "bins is %u, and must be 1 to %d", o->bins, MOST_BINS);
    return vxs_count_bins(op->source, o->channel, o->low, o->high, o->bins, false, o->result);
}

VXS_OPERATION(histogram, NULL, "counts in equal bins", .traits = VXS_OP_REDUCES,
              .run = run_histogram);
