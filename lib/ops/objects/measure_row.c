// Computes a label's row of measures from its tallies. Differences that may cancel are taken in
// exact integers, before any rounding.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ops/objects/measure_table.h"
#include "support/checked.h"
#include "support/types.h"

// Long numbers ------------------------------------------------------------------------------------

// A 256-bit integer in two's complement, with the least significant part first.
typedef struct wide {
    uint64_t parts[4];
} wide;

static inline wide wide_of(const uint32_t *words, size_t count)
{
    wide number = {{0}};
    for (size_t i = 0; i < count / 2; i++)
        number.parts[i] = vxs_join_words(words + 2 * i);
    return number;
}
#define WIDE(array) wide_of(array, VXS_LENGTH(array))

static inline wide times(wide a, uint64_t b)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < VXS_LENGTH(a.parts); i++) {
        const uint64_t low = (uint32_t)a.parts[i], high = a.parts[i] >> 32;
        const uint64_t one = high * (uint32_t)b + (low * (uint32_t)b >> 32);
        const uint64_t other = low * (b >> 32) + (uint32_t)one;
        a.parts[i] = a.parts[i] * b + carry;
        carry = high * (b >> 32) + (one >> 32) + (other >> 32) + (a.parts[i] < carry);
    }
    return a;
}

static inline wide minus(wide a, wide b)
{
    uint64_t borrow = 0;
    for (size_t i = 0; i < VXS_LENGTH(a.parts); i++) {
        const uint64_t difference = a.parts[i] - b.parts[i];
        const uint64_t next = (a.parts[i] < b.parts[i]) | (difference < borrow);
        a.parts[i] = difference - borrow;
        borrow = next;
    }
    return a;
}

static inline double rounded(wide number)
{
    const bool is_negative = number.parts[3] >> 63;
    const wide size = is_negative ? minus((wide){{0}}, number) : number;
    double value = 0;
    for (size_t i = VXS_LENGTH(size.parts); i-- > 0;)
        value = value * 0x1p64 + (double)size.parts[i];
    return is_negative ? -value : value;
}

// A faster ldexp(). Calls to the real one would take most of the time for a row.
static inline double shifted(double value, int power)
{
    const uint64_t bits = (uint64_t)(power + 1023) << 52;
    double factor;
    memcpy(&factor, &bits, sizeof factor);
    return abs(power) < 1023 ? value * factor : ldexp(value, power);
}

// Values ------------------------------------------------------------------------------------------

// The tallies of one label.
typedef struct bands {
    const vxs_label_table *table;
    const vxs_tally *first;
    bool is_real;
    uint64_t zero; // The level of the value 0.
} bands;

// A band's unit is 2 to this power. See load_value() in cl/ops/measure.cl.
static int unit_power(const bands *b, const vxs_tally *tally)
{
    const int band = (int)tally->band - 1;
    if (!b->is_real)
        return 0;
    return b->table->image_type == VXS_FLOAT64 ? 11 * band - 4 - 1075 : 40 * band - 13 - 150;
}

static double value_of(const bands *b, const vxs_tally *tally, uint64_t level)
{
    if (tally->band == VXS_BAND_NAN)
        return NAN;
    if (tally->band == VXS_BAND_BELOW || tally->band == VXS_BAND_ABOVE)
        return tally->band == VXS_BAND_BELOW ? -INFINITY : INFINITY;
    return shifted(level < b->zero ? -(double)(b->zero - level) : (double)(level - b->zero),
                   unit_power(b, tally));
}

// The sum of the tally's levels, after subtracting `level` from each.
static inline wide sum_from(const vxs_tally *tally, uint64_t level)
{
    return minus(WIDE(tally->sum), times(WIDE(tally->count), level));
}

// The count times the sum of the squares, minus the square of the sum.
static inline wide spread_of(const vxs_tally *tally)
{
    const wide sum = WIDE(tally->sum), upper = times(sum, sum.parts[1]);
    const wide all = times(WIDE(tally->squares), vxs_join_words(tally->count));
    return minus(minus(all, times(sum, sum.parts[0])),
                 (wide){{0, upper.parts[0], upper.parts[1], upper.parts[2]}});
}

static void locate(const uint32_t size[3], uint64_t voxel, uint32_t place[3])
{
    for (int axis = 0; axis < 3; voxel /= size[axis++])
        place[axis] = (uint32_t)(voxel % size[axis]);
}

// NaN counts as the greatest value, and its band comes last.
static void find_extremes(const bands *b, vxs_label_row *row)
{
    for (const vxs_tally *tally = b->first; tally; tally = vxs_tally_next(b->table, tally)) {
        const double least = value_of(b, tally, tally->least.level);
        const double greatest = value_of(b, tally, tally->greatest.level);
        if (tally == b->first || least < row->minimum) {
            row->minimum = least;
            locate(b->table->size, tally->least.voxel, row->minimum_at);
        }
        if (tally == b->first || !(greatest <= row->maximum)) {
            row->maximum = greatest;
            locate(b->table->size, tally->greatest.voxel, row->maximum_at);
        }
    }
}

// Combines the bands' variances pairwise, by the formula of Chan, Golub and LeVeque. Means are
// relative to the minimum, so that a large offset costs no precision.
static double scaled_variance(const bands *b, double minimum, int scale)
{
    double count = 0, mean = 0, squares = 0;
    for (const vxs_tally *tally = b->first; tally; tally = vxs_tally_next(b->table, tally)) {
        const int power = unit_power(b, tally) + scale;
        const double own = (double)vxs_join_words(tally->count);
        const double least = shifted(value_of(b, tally, tally->least.level), scale);
        const double step = least - shifted(minimum, scale) +
                            shifted(rounded(sum_from(tally, tally->least.level)) / own, power) -
                            mean;
        squares += shifted(rounded(spread_of(tally)) / own, 2 * power);
        squares += step * step * (count * own / (count + own));
        count += own;
        mean += step * (own / count);
    }
    return squares / count;
}

static void add_up(const bands *b, vxs_label_row *row)
{
    if (!isfinite(row->minimum) || !isfinite(row->maximum)) {
        row->sum = row->mean = row->minimum + row->maximum;
        return;
    }
    int power; // Scale everything to about 1, so that nothing overflows or underflows.
    (void)frexp(fmax(-row->minimum, row->maximum), &power);
    const bool weighs = b->table->tally_bytes == sizeof(vxs_tally);
    double sum = 0, scaled_sum = 0, moments[3] = {0};
    for (const vxs_tally *tally = b->first; tally; tally = vxs_tally_next(b->table, tally)) {
        const int unit = unit_power(b, tally);
        const double units = rounded(sum_from(tally, b->zero));
        sum += shifted(units, unit);
        scaled_sum += shifted(units, unit - power);
        for (int axis = 0; weighs && axis < 3; axis++) {
            const wide of_zeros = times(WIDE(tally->places[axis]), b->zero);
            moments[axis] +=
                shifted(rounded(minus(WIDE(tally->moments[axis]), of_zeros)), unit - power);
        }
    }
    const double count = (double)row->count;
    row->sum = isfinite(sum) ? sum : shifted(scaled_sum, power);
    row->mean = isfinite(sum) ? sum / count : shifted(scaled_sum / count, power);
    const double variance = scaled_variance(b, row->minimum, -power);
    row->variance = shifted(variance, 2 * power);
    row->deviation = shifted(sqrt(variance), power);
    for (int axis = 0; weighs && axis < 3; axis++)
        row->centre_of_mass[axis] = moments[axis] / scaled_sum;
}

static void measure_values(const vxs_label_table *table, size_t index, vxs_label_row *row)
{
    const char kind = vxs_type_find(table->image_type)->kind;
    const bands b = {table, vxs_label_table_row(table, index), kind == 'f',
                     (uint64_t)(kind == 'f' || kind == 'i') << 63};
    find_extremes(&b, row);
    add_up(&b, row);
    if (b.is_real)
        return;
    const vxs_tally *tally = b.first; // Integers have one band.
    const wide sum = sum_from(tally, b.zero);
    row->is_exact = 1;
    row->exact_minimum = tally->least.level - b.zero;
    row->exact_maximum = tally->greatest.level - b.zero;
    row->exact_sum_low = sum.parts[0];
    row->exact_sum_high = (int64_t)sum.parts[1];
}

// Rows --------------------------------------------------------------------------------------------

static vxs_label_row row_at(const vxs_label_table *table, size_t index)
{
    vxs_label_row row = {.first = {UINT32_MAX, UINT32_MAX, UINT32_MAX},
                         .centre_of_mass = {NAN, NAN, NAN}};
    row.sum = row.mean = row.variance = row.deviation = row.minimum = row.maximum = NAN;
    uint64_t places[3] = {0};
    for (const vxs_tally *tally = vxs_label_table_row(table, index); tally;
         tally = vxs_tally_next(table, tally)) {
        row.label = tally->label;
        row.count += vxs_join_words(tally->count);
        for (int axis = 0; axis < 3; axis++) {
            places[axis] += vxs_join_words(tally->places[axis]);
            row.first[axis] = (uint32_t)vxs_min(row.first[axis], tally->first[axis]);
            row.last[axis] = (uint32_t)vxs_max(row.last[axis], tally->last[axis]);
        }
    }
    row.volume = (double)row.count * table->voxel_volume;
    for (int axis = 0; axis < 3; axis++)
        row.centroid[axis] = (double)places[axis] / (double)row.count;
    if (vxs_label_table_has_image(table))
        measure_values(table, index, &row);
    return row;
}

vxs_status vxs_label_table_read(const vxs_label_table *table, uint64_t first, size_t count,
                                vxs_label_row *rows, size_t row_size)
{
    if (!table || (count && !rows))
        return vxs_fail(VXS_ERR_INVALID, "reading a table needs table and rows");
    if (row_size < sizeof *rows)
        return vxs_fail(VXS_ERR_INVALID, "row_size is %zu, and must be sizeof(vxs_label_row)",
                        row_size);
    if (vxs_add(first, count) > table->length)
        return vxs_fail(VXS_ERR_INVALID,
                        "cannot read %zu rows from row %" PRIu64 ": the table has %zu", count,
                        first, table->length);
    for (size_t i = 0; i < count; i++) {
        const vxs_label_row row = row_at(table, (size_t)first + i);
        memcpy(memset((char *)rows + i * row_size, 0, row_size), &row, sizeof row);
    }
    return VXS_OK;
}
