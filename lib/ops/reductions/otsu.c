// The bins are those of scikit-image: one for each integer, or 256 over the range of reals.
#include "ops/reductions/otsu.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ops/reductions/histogram.h"

extern const vxs_operation vxs_summarise_operation;

enum { REAL_BINS = 256, FINE_BINS = 65536, MOST_INTEGER_BINS = 1 << 20 };

// The least variance between the classes, in bins squared, for which 256 bins are enough. Below it
// the classes are only a few bins apart, as when an outlier stretches the range, and the bins'
// edges would decide the threshold.
static const double least_variance = 4;

typedef struct split {
    uint32_t bin;    // The last of the lower class.
    double variance; // Between the classes.
} split;

static split best_split(const uint64_t *counts, uint32_t bins)
{
    double total = 0, total_moment = 0, below = 0, moment = 0, most = 0;
    for (uint32_t bin = 0; bin < bins; bin++) {
        total += (double)counts[bin];
        total_moment += (double)counts[bin] * bin;
    }
    uint32_t best = 0;
    for (uint32_t bin = 0; bin + 1 < bins; bin++) {
        below += (double)counts[bin];
        moment += (double)counts[bin] * bin;
        if (below == 0 || below == total)
            continue;
        const double gap = moment / below - (total_moment - moment) / (total - below);
        const double variance = below * (total - below) * gap * gap;
        best = variance > most ? bin : best;
        most = fmax(most, variance);
    }
    return (split){best, most > 0 ? most / (total * total) : 0};
}

static double centre_of(uint32_t bin, double low, double high, uint32_t bins)
{
    return low + (high - low) * (bin + 0.5) / bins;
}

vxs_status vxs_op_otsu_of_histogram(float low, float high, uint32_t bins, const uint64_t *counts,
                                    float *level)
{
    if (!counts || !level || bins < 1)
        return vxs_fail(VXS_ERR_INVALID, "otsu: it needs counts, level and at least one bin");
    if (!isfinite(low) || !isfinite(high) || low > high)
        return vxs_fail(VXS_ERR_INVALID, "otsu: low and high must be finite, and in order");
    *level = (float)centre_of(best_split(counts, bins).bin, low, high, bins);
    return VXS_OK;
}

static bool is_real(const vxs_otsu *otsu)
{
    return vxs_type_find(otsu->type)->kind == 'f';
}

static vxs_status add_range(vxs_otsu *otsu, vxs_volume *piece, uint32_t channel, bool is_first)
{
    vxs_summary summary;
    VXS_TRY(vxs_op_call(&vxs_summarise_operation, piece, NULL,
                        VXS_OP_DESC(.channel = channel, .result = &summary)));
    otsu->type = piece->info.type;
    otsu->low = fmin(is_first ? NAN : otsu->low, summary.minimum);
    otsu->high = fmax(is_first ? NAN : otsu->high, summary.maximum);
    return VXS_OK;
}

static vxs_status begin_counts(vxs_otsu *otsu, vxs_arena *memory, const char *label)
{
    if (!isfinite(otsu->low) || !isfinite(otsu->high))
        return vxs_fail(VXS_ERR_INVALID, "volume '%s' holds %s", label,
                        isnan(otsu->low) ? "only NaNs" : "an infinity");
    if (otsu->low == otsu->high) {
        otsu->bins = 1;
    } else if (is_real(otsu)) {
        otsu->bins = otsu->round == VXS_OTSU_COUNTS ? REAL_BINS : FINE_BINS;
    } else { // Each bin holds as many integers as any other.
        const double values = otsu->high - otsu->low + 1, width = ceil(values / MOST_INTEGER_BINS);
        otsu->bins = (uint32_t)ceil(values / width);
        otsu->high = otsu->low + width * otsu->bins;
    }
    if (!otsu->counts || otsu->bins > otsu->capacity) {
        otsu->capacity = 2 * otsu->bins; // Leave room to grow, because an arena never frees.
        if (!(otsu->counts = vxs_arena_take(memory, otsu->capacity, sizeof *otsu->counts)))
            return vxs_fail_memory();
    }
    otsu->is_checked = false;
    memset(otsu->counts, 0, otsu->bins * sizeof *otsu->counts);
    return VXS_OK;
}

vxs_status vxs_otsu_add(vxs_otsu *otsu, vxs_arena *memory, uint32_t round, vxs_volume *piece,
                        uint32_t channel, bool is_first)
{
    if (round == VXS_OTSU_FINE_COUNTS && round >= vxs_otsu_rounds(otsu))
        return VXS_OK; // Only another channel needs this round.
    otsu->round = round;
    if (round == VXS_OTSU_RANGE)
        return add_range(otsu, piece, channel, is_first);
    if (is_first)
        VXS_TRY(begin_counts(otsu, memory, piece->label));
    if (otsu->bins == 1)
        return VXS_OK;
    return vxs_count_bins(piece, channel, otsu->low, otsu->high, otsu->bins, true, otsu->counts);
}

uint32_t vxs_otsu_rounds(const vxs_otsu *otsu)
{
    const bool is_coarse = otsu->round == VXS_OTSU_COUNTS && is_real(otsu) && otsu->bins > 1 &&
                           best_split(otsu->counts, otsu->bins).variance < least_variance;
    return 1 + (is_coarse || otsu->round == VXS_OTSU_FINE_COUNTS ? VXS_OTSU_FINE_COUNTS
                                                                 : VXS_OTSU_COUNTS);
}

double vxs_otsu_level(const vxs_otsu *otsu)
{
    const uint32_t bin = best_split(otsu->counts, otsu->bins).bin;
    if (otsu->bins == 1 || (is_real(otsu) && otsu->round == VXS_OTSU_COUNTS))
        return centre_of(bin, otsu->low, otsu->high, otsu->bins);
    // Use the greatest value in the bin, so that the threshold divides the values exactly as the
    // bins did.
    const double edge = otsu->low + (otsu->high - otsu->low) / otsu->bins * (bin + 1);
    if (!is_real(otsu))
        return edge - 1;
    const float nearest = (float)edge;
    return otsu->type == VXS_FLOAT64 ? nextafter(edge, -INFINITY)
           : nearest < edge          ? nearest
                                     : nextafterf(nearest, -INFINITY);
}

void vxs_otsu_check(vxs_otsu *otsu, const vxs_logger *log)
{
    enum { MOST_OUTLIERS = 16, OUTLIER_SHARE = 1000 };
    if (otsu->is_checked)
        return;
    otsu->is_checked = true;
    const uint32_t last_below = best_split(otsu->counts, otsu->bins).bin;
    uint64_t classes[2] = {0};
    for (uint32_t bin = 0; bin < otsu->bins; bin++)
        classes[bin > last_below] += otsu->counts[bin];
    const bool is_above = classes[1] < classes[0];
    const uint64_t few = classes[is_above];
    if (few > 0 && few <= MOST_OUTLIERS && few * OUTLIER_SHARE <= classes[!is_above])
        vxs_log(log, VXS_LOG_WARNING,
                "Otsu's level has only %" PRIu64
                " of the values %s it; if those are outliers, remove "
                "them first, as with median:3",
                few, is_above ? "above" : "below");
}

static vxs_status run(vxs_op *op)
{
    vxs_otsu otsu = {0};
    VXS_NEED(op->options.result, "level");
    for (uint32_t round = 0; round < vxs_otsu_rounds(&otsu); round++)
        VXS_TRY(vxs_otsu_add(&otsu, &op->memory, round, op->source, op->options.channel, true));
    *(float *)op->options.result = (float)vxs_otsu_level(&otsu);
    return VXS_OK;
}

VXS_OPERATION(otsu, NULL, "Otsu's level", .traits = VXS_OP_REDUCES, .run = run);
