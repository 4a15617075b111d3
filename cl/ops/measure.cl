// Gathers a tally for each label and band of values. It follows labels.cl.
// lib/ops/objects/measure_table.h explains tallies, bands and levels.
//
// A work-item follows a line of voxels, and sums in registers until the label or the band changes.
// It then adds that run to its group's small hash table, and the group adds its table to the global
// one. So a large object costs a few global atomics for each group. No step rounds, and so the
// order of the additions does not matter.

// The 32-bit words of a vxs_tally. From COUNT on they are added as one long number, since no field
// overflows into the next. Until collect_tallies(), the first two are the hash key, and the two at
// EXTREMES are voxel indices plus 1.
enum {
    FIRST = 2,
    LAST = 5,
    COUNT = 8,
    PLACES = 10,
    EXTREMES = 16,
    SUM = 24,
    SQUARES = 28,
    MOMENTS = 34,
    MOST_WORDS = 46
};
enum { BAND_BELOW = 0, BAND_ABOVE = 254, BAND_NAN = 255 };
enum { IS_FULL, INVERTED_FAULT, COLLECTED }; // The words of `state`.
enum { INCLUDES_ZERO = 1, WANTS_LAST_MAXIMA = 2 };
enum { GROUP_SLOTS = 64, GROUP_PROBES = 4, PROBES = 32 };

#define SIGN 0x8000000000000000ul
#define GOLDEN 0x9e3779b1u

// Values ------------------------------------------------------------------------------------------

typedef struct {
    ulong level;
    uint band;
} value;

VXS_INLINE value value_of_real(real_parts parts, uint width, uint offset, uint band_of_one)
{
    const uint place = parts.exponent + offset;
    const ulong size = parts.digits << (place % width);
    value v = {SIGN + (parts.is_negative ? -size : size), size ? place / width + 1 : band_of_one};
    if (!parts.is_finite) {
        v.level = SIGN;
        v.band = parts.has_fraction ? BAND_NAN : parts.is_negative ? BAND_BELOW : BAND_ABOVE;
    }
    return v;
}

typedef struct {
    global const uchar *block; // Points at the channel's first value.
    uint4 format;
    uint wants_last_maxima;
} image;

VXS_INLINE value load_value(image from, uint index)
{
    const uint4 format = from.format;
    const ulong bits = load_bits(from.block, format, (size_t)index * format.w);
    if (format.y == 'f')
        return format.x == 8 ? value_of_real(split_bits(bits, 52, 11), 11, 4, 94)
                             : value_of_real(split_float(bits, format), 40, 13, 4);
    const value v = {format.y == 'i' ? extend_sign(bits, format) + SIGN : bits, 1};
    return v;
}

// Hash tables -------------------------------------------------------------------------------------

// Whether voxel `one` beats `other` as the minimum or maximum. Both are indices plus 1.
VXS_INLINE bool is_beyond(image from, uint one, uint other, bool is_maximum)
{
    const ulong a = load_value(from, one - 1).level, b = load_value(from, other - 1).level;
    if (a == b)
        return is_maximum && from.wants_last_maxima ? one > other : one < other;
    return (a > b) == is_maximum;
}

#define exchange_global atomic_cmpxchg
#define add_global atomic_add
#define raise_global atomic_max

// Adds a tally to a hash table, or returns false if it finds no slot. The two words of a key are
// claimed in turn, and a work-item that loses either tries the next slot. Consecutive labels get
// consecutive slots, so they never collide, and reach the host nearly in order.
#define DEFINE_MERGE(space, probes)                                                                \
    static bool merge_##space(space uint *table, uint slots, uint words, const uint *tally,        \
                              image from)                                                          \
    {                                                                                              \
        const uint label = (tally[0] & 0xffff) | tally[1] << 16, band = tally[0] >> 16;            \
        uint slot = label + band * GOLDEN;                                                         \
        space uint *to;                                                                            \
        for (uint probe = 1;; probe++, slot += mul_hi((label + band) * GOLDEN, slots) | 1) {       \
            if (probe > probes)                                                                    \
                return false;                                                                      \
            to = table + (slot & (slots - 1)) * words;                                             \
            uint old = exchange_##space(to, 0, tally[0]);                                          \
            if (old && old != tally[0])                                                            \
                continue;                                                                          \
            old = exchange_##space(to + 1, 0, tally[1]);                                           \
            if (!old || old == tally[1])                                                           \
                break;                                                                             \
        }                                                                                          \
        for (uint i = FIRST; i < COUNT; i++)                                                       \
            raise_##space(to + i, tally[i]);                                                       \
        uint carry = 0;                                                                            \
        for (uint i = COUNT; i < words; i = i + 1 == EXTREMES ? SUM : i + 1) {                     \
            const uint term = tally[i] + carry;                                                    \
            carry = term ? add_##space(to + i, term) + term < term : carry;                        \
        }                                                                                          \
        for (uint i = EXTREMES; i < min(words, EXTREMES + 2u); i++)                                \
            for (uint seen = 0, old; (old = exchange_##space(to + i, seen, tally[i])) != seen &&   \
                                     is_beyond(from, tally[i], old, i > EXTREMES);)                \
                seen = old;                                                                        \
        return true;                                                                               \
    }
DEFINE_MERGE(local, GROUP_PROBES)
DEFINE_MERGE(global, PROBES)

// Runs --------------------------------------------------------------------------------------------

typedef struct {
    ulong low, high;
} wide;

// The voxels of a line that have one label and band, with only background between them. Places
// count from the line's start.
typedef struct {
    uint label, band, count, first, last, places;
    uint least_at, greatest_at;
    ulong least, greatest;
    wide sum, moment, squares;
    uint squares_carry;
} run;

VXS_INLINE wide plus(wide a, wide b)
{
    const wide sum = {a.low + b.low, a.high + b.high + (a.low + b.low < b.low)};
    return sum;
}

VXS_INLINE wide times(ulong a, ulong b)
{
#if IS_ALONE && defined(__x86_64__) && defined(__SIZEOF_INT128__)
    // PoCL's mul_hi() takes four products.
    const wide product = {a * b, (__uint128_t)a * b >> 64};
#else
    const wide product = {a * b, mul_hi(a, b)};
#endif
    return product;
}

VXS_INLINE void add_value(run *r, ulong level, uint place, bool weighs, bool takes_last)
{
    r->least_at = level < r->least ? place : r->least_at;
    r->least = min(level, r->least);
    r->greatest_at = (takes_last ? level >= r->greatest : level > r->greatest) ? place : r->greatest_at;
    r->greatest = max(level, r->greatest);
    r->sum = plus(r->sum, (wide){level, 0});
    const ulong before = r->squares.high;
    r->squares = plus(r->squares, times(level, level));
    r->squares_carry += r->squares.high < before;
    if (weighs)
        r->moment = plus(r->moment, times(level, place));
}

// Adds the values from `i`, whose value is `v`, up to `stop` or a value of another band. Returns
// the index at which it stopped.
VXS_INLINE uint add_span(run *r, value v, image from, uint start, uint i, uint stop, bool weighs)
{
    do
        add_value(r, v.level, i++, weighs, from.wants_last_maxima);
    while (IS_ALONE && i < stop && (v = load_value(from, start + i)).band == r->band);
    return i;
}

// The usual case gets a loop of its own, without the tests of the format.
VXS_INLINE uint add_values(run *r, value v, image from, uint start, uint i, uint stop, bool weighs)
{
    const image floats = {from.block, (uint4)(4, 'f', from.format.zw), false};
    if (IS_ALONE && from.format.x == 4 && from.format.y == 'f' && !weighs && !from.wants_last_maxima)
        return add_span(r, v, floats, start, i, stop, false);
    return add_span(r, v, from, start, i, stop, weighs);
}

VXS_INLINE void put(uint *words, ulong number)
{
    words[0] = number;
    words[1] = number >> 32;
}

// `start` is the line's first voxel in the whole volume, and `index` the same in the image's block.
VXS_INLINE void tally_run(run r, uint4 start, uint index, uint step, uint *tally)
{
    tally[0] = 1u << 31 | r.band << 16 | (r.label & 0xffff);
    tally[1] = 1u << 31 | r.label >> 16;
    put(tally + COUNT, r.count);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const bool is_along = axis == (IS_ALONE ? 0 : 1);
        const uint at = axis == 0 ? start.x : axis == 1 ? start.y : start.z;
        tally[FIRST + axis] = ~(at + (is_along ? r.first : 0));
        tally[LAST + axis] = at + (is_along ? r.last : 0);
        put(tally + PLACES + 2 * axis, (ulong)at * r.count + (is_along ? r.places : 0));
        wide moment = plus(times(r.sum.low, at), (wide){0, r.sum.high * at});
        if (is_along)
            moment = plus(moment, r.moment);
        put(tally + MOMENTS + 4 * axis, moment.low);
        put(tally + MOMENTS + 4 * axis + 2, moment.high);
    }
    tally[EXTREMES] = index + r.least_at * step + 1;
    tally[EXTREMES + 1] = index + r.greatest_at * step + 1;
    put(tally + SUM, r.sum.low);
    put(tally + SUM + 2, r.sum.high);
    put(tally + SQUARES, r.squares.low);
    put(tally + SQUARES + 2, r.squares.high);
    put(tally + SQUARES + 4, r.squares_carry);
}

// Kernels -----------------------------------------------------------------------------------------

// `layout` is the table's slots, which are a power of two, the words of a tally, the image's
// channel, and the flags. `origin` is the block's place in the whole volume.

kernel void gather_tallies(global uint *table, global uint *state, uint4 layout,
                           global const uchar *labels, uint4 format, global const uchar *values,
                           uint4 value_format, uint4 origin, uint4 from, uint4 size, uint4 walk)
{
    local uint held[GROUP_SLOTS * MOST_WORDS], is_full;
    const uint id = get_local_id(0), items = get_local_size(0), words = layout.y;
    const image source = {values + layout.z * value_format.x, value_format, layout.w & WANTS_LAST_MAXIMA};
    for (uint i = id; i < GROUP_SLOTS * words; i += items)
        held[i] = 0;
    if (id == 0)
        is_full = atomic_or(state + IS_FULL, 0);
    barrier(CLK_LOCAL_MEM_FENCE);

    uint tally[MOST_WORDS] = {0};
    bool fits = !is_full;
    const uint first_line = get_global_id(0) * walk.z, end = min(first_line + walk.z, walk.w);
    for (uint number = first_line; fits && number < end; number++) {
        const line l = line_at(number, from, size, walk);
        const uint start = index_of(l, from, format), step = step_of(format);
        const uint value_start = index_of(l, from, value_format);
        const uint value_step = step_of(value_format);
        const uint4 place = origin + (uint4)(l.x, l.y, l.z, 0);
        run r = {0};
        ulong seen = 0, label = 0;
        for (uint i = 0, stop = 0;;) {
            const bool is_over = i == l.length;
            if (i == stop && !is_over) {
                const ulong bits = load_bits(labels, format, start + i * step);
                stop = end_of_span(labels, format, start, l, i, bits);
                if (bits != seen)
                    label = label_of(seen = bits, format);
                if (label > UINT_MAX) {
                    atomic_max(state + INVERTED_FAULT, ~(start + i * step));
                    break;
                }
                if (!label && !(layout.w & INCLUDES_ZERO)) {
                    i = stop;
                    continue;
                }
            }
            value v = {0, 0};
            if (words > EXTREMES && !is_over)
                v = load_value(source, value_start + i * value_step);
            if (is_over || !r.count || label != r.label || v.band != r.band) {
                if (r.count) {
                    tally_run(r, place, value_start, value_step, tally);
                    fits = merge_local(held, GROUP_SLOTS, words, tally, source) ||
                           merge_global(table, layout.x, words, tally, source);
                }
                if (is_over || !fits)
                    break;
                const run next = {label, v.band, 0, i, i, 0, i, i, v.level, v.level};
                r = next;
            }
            const uint past = words > EXTREMES
                                  ? add_values(&r, v, source, value_start, i, stop, words > MOMENTS)
                                  : stop;
            r.count += past - i;
            r.places += (past - i) * (i + past - 1) / 2;
            r.last = past - 1;
            i = past;
        }
    }

    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint slot = id; fits && slot < GROUP_SLOTS; slot += items) {
        if (!held[slot * words])
            continue;
        for (uint i = 0; i < words; i++)
            tally[i] = held[slot * words + i];
        fits = merge_global(table, layout.x, words, tally, source);
    }
    if (!fits && !is_full)
        atomic_or(state + IS_FULL, 1);
}

// Copies the tallies that are in use to `list`, in the host's layout. `whole` is the whole volume's
// size, and then the rows in a slice of the block.
kernel void collect_tallies(global const uint *table, global uint *state, uint4 layout,
                            global const uchar *values, uint4 value_format, uint4 origin,
                            uint4 whole, global uint *list)
{
    const uint slot = get_global_id(0), words = layout.y;
    global const uint *tally = table + slot * words;
    if (slot >= layout.x || state[IS_FULL] || !tally[0])
        return;
    global uint *to = list + atomic_inc(state + COLLECTED) * words;
    to[0] = (tally[0] & 0xffff) | tally[1] << 16;
    to[1] = (tally[0] >> 16) & 0xff;
    for (uint i = FIRST; i < words; i++)
        to[i] = i < LAST ? ~tally[i] : tally[i];
    const image source = {values + layout.z * value_format.x, value_format};
    for (uint i = 0; i < 2 && words > EXTREMES; i++) {
        const uint index = tally[EXTREMES + i] - 1, row = index / value_format.z;
        const ulong y = origin.y + row % whole.w, z = origin.z + row / whole.w;
        global ulong *extreme = (global ulong *)(to + EXTREMES) + 2 * i;
        extreme[0] = load_value(source, index).level;
        extreme[1] = index % value_format.z + whole.x * (y + whole.y * z);
    }
}
