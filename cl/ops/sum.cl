// Sums terms, and finds the least and greatest. A term is value * numbers.x - numbers.y, or with
// VXS_SQUARES the square of that. With two volumes, it is the product of their scaled values.
//
// A group keeps each sum as two reals, which gives about twice the digits. `words` is struct totals
// of lib/ops/reductions/sum.c.

#if VXS_IN_DOUBLE
typedef ulong vxs_bits;
#define VXS_REAL double
#define VXS_BITS_OF as_ulong
#define VXS_FRACTION_BITS 52
#define VXS_SUM_WORDS 68
#else
typedef uint vxs_bits;
#define VXS_REAL float
#define VXS_BITS_OF as_uint
#define VXS_FRACTION_BITS 23
#define VXS_SUM_WORDS 12
#endif
#define VXS_SIGN (~(~(vxs_bits)0 >> 1))
#define VXS_HIDDEN_BIT ((vxs_bits)1 << VXS_FRACTION_BITS)

enum { VXS_COUNT_WORD = 0, VXS_KEY_WORD = 2, VXS_LOW_KEY_WORD = 4, VXS_OVERFLOW_WORD = 6, VXS_SUM_WORD };

// Knuth's two-sum: exactly what rounding took from `whole`, which is a + b.
#define VXS_SUM_ERROR(a, b, whole) (((a) - ((whole) - ((whole) - (a)))) + ((b) - ((whole) - (a))))

// How many runs form one vector, since a CPU's register holds several.
#if VXS_WALKS_ALONE
#define VXS_ABREAST 4
typedef VXS_PASTE(VXS_REAL, 16) vxs_reals;
#else
#define VXS_ABREAST 1
typedef vxs_real4 vxs_reals;
#endif

typedef union vxs_runs {
    vxs_reals all;
    vxs_real4 run[VXS_ABREAST];
} vxs_runs;

// A work-item's tallies, one for each place in a run.
typedef struct vxs_lanes {
    vxs_real4 sum, rest, lowest, highest;
    vxs_mask4 count;
} vxs_lanes;

VXS_INLINE vxs_reals vxs_abreast(private const vxs_real4 *values)
{
    vxs_runs runs;
#pragma unroll
    for (int n = 0; n < VXS_ABREAST; n++)
        runs.run[n] = values[n];
    return runs.all;
}

// Adds runs to the tallies. They are summed one after another, so that VXS_ABREAST changes no bit.
VXS_INLINE void vxs_take(private vxs_lanes *lanes, private const vxs_real4 *first,
                         private const vxs_real4 *second, vxs_real4 numbers)
{
#ifdef VXS_SOURCE_1
    const vxs_reals a = vxs_abreast(first) * numbers.x, b = vxs_abreast(second) * numbers.x;
    const vxs_runs terms = {a * b};
    const vxs_runs lost = {terms.all == terms.all ? fma(a, b, -terms.all) : 0.0f};
#else
    const vxs_reals shifted = fma(vxs_abreast(first), numbers.x, -numbers.y);
    const vxs_runs terms = {VXS_SQUARES ? shifted * shifted : shifted};
#endif
    const vxs_runs added = {terms.all == terms.all ? terms.all : 0.0f};
    vxs_runs before, after;
#pragma unroll
    for (int n = 0; n < VXS_ABREAST; n++) {
        const vxs_real4 term = terms.run[n];
        lanes->lowest = fmin(lanes->lowest, term);
        lanes->highest = fmax(lanes->highest, term);
        lanes->count -= isequal(term, term); // With ==, Oclgrind would count 255.
        before.run[n] = lanes->sum;
        after.run[n] = lanes->sum += added.run[n];
    }
    const vxs_runs errors = {VXS_SUM_ERROR(before.all, added.all, after.all)};
#pragma unroll
    for (int n = 0; n < VXS_ABREAST; n++) {
#ifdef VXS_SOURCE_1
        lanes->rest += lost.run[n];
#endif
        lanes->rest += errors.run[n];
    }
}

typedef struct vxs_tally {
    vxs_real sum, rest, lowest, highest;
    uint count;
} vxs_tally;

VXS_INLINE vxs_tally vxs_merge(vxs_tally a, vxs_tally b)
{
    const vxs_real sum = a.sum + b.sum, rest = a.rest + VXS_SUM_ERROR(a.sum, b.sum, sum);
    return (vxs_tally){sum, rest + b.rest, VXS_MIN(a.lowest, b.lowest),
                       VXS_MAX(a.highest, b.highest), a.count + b.count};
}

// Adds a value exactly to a long integer, whose unit is the least positive real. There is one such
// integer for each sign.
VXS_INLINE void vxs_deposit(global uint *words, vxs_real value)
{
    const vxs_bits bits = VXS_BITS_OF(value);
    const uint exponent = (bits & ~VXS_SIGN) >> VXS_FRACTION_BITS;
    vxs_bits digits = (bits & (VXS_HIDDEN_BIT - 1)) | (exponent ? VXS_HIDDEN_BIT : 0);
    const uint shift = exponent ? exponent - 1 : 0;
    global uint *word = words + VXS_SUM_WORD + (bits & VXS_SIGN ? VXS_SUM_WORDS : 0) + shift / 32;
    if (exponent == ~VXS_SIGN >> VXS_FRACTION_BITS) {
        atomic_or(words + VXS_OVERFLOW_WORD, 1);
    } else {
        vxs_add_with_carry(word, digits << shift % 32);
        digits = digits >> 1 >> (31 - shift % 32);
        vxs_add_with_carry(word + 1, digits);
        vxs_add_with_carry(word + 2, digits >> 16 >> 16);
    }
}

// An unsigned integer that sorts like the real.
VXS_INLINE vxs_bits vxs_key(vxs_real value)
{
    const vxs_bits bits = VXS_BITS_OF(value);
    return bits & VXS_SIGN ? ~bits : bits | VXS_SIGN;
}

// An atomic maximum. Atomics have 32 bits, so a double's low word is right only after a second
// scan, which starts with the high word that the first has found.
VXS_INLINE void vxs_raise_key(global uint *words, int which, vxs_bits key)
{
    const uint high = key >> (8 * sizeof key - 32);
    if (atomic_max(words + VXS_KEY_WORD + which, high) == high && VXS_IN_DOUBLE)
        atomic_max(words + VXS_LOW_KEY_WORD + which, (uint)key);
}

kernel void vxs_main(
#pragma vxs each source
    VXS_SOURCE_$ source_$, int4 layout_$,
#pragma vxs end
    VXS_SCAN_PARAMS)
{
    local vxs_tally tallies[VXS_MOST_ITEMS];
    vxs_walk walk = vxs_walk_begin(extent, share);
    vxs_lanes lanes = {.lowest = (vxs_real4)INFINITY, .highest = (vxs_real4)-INFINITY};
    for (int done = 0; done < share.z && walk.y < extent.y; done += VXS_AT_ONCE) {
        vxs_real4 values[2][VXS_AT_ONCE];
        if (VXS_WALKS_ALONE && vxs_walk_left(extent, walk) >= 4 * VXS_AT_ONCE) {
            // The runs are whole and in one row, which saves most of the addressing.
#pragma unroll
            for (int n = 0; n < VXS_AT_ONCE; n++) {
                walk.run += n > 0;
#pragma vxs each source
                values[$][n] = vxs_walk_load_$(source_$, extent, layout_$, walk, share.w);
#pragma vxs end
            }
            vxs_walk_on(&walk);
        } else {
            int left[VXS_AT_ONCE];
#pragma unroll
            for (int n = 0; n < VXS_AT_ONCE; n++) {
#pragma vxs each source
                values[$][n] = vxs_walk_load_$(source_$, extent, layout_$, walk, share.w);
#pragma vxs end
                left[n] = vxs_walk_left(extent, walk);
                vxs_walk_on(&walk);
            }
            vxs_blank_spare(left, values[0]);
        }
#pragma unroll
        for (int n = 0; n < VXS_AT_ONCE; n += VXS_ABREAST)
            vxs_take(&lanes, values[0] + n, values[1] + n, numbers);
    }

#define VXS_LANE(i) ((vxs_tally){lanes.sum.i, lanes.rest.i, lanes.lowest.i, lanes.highest.i, lanes.count.i})
    const uint id = get_local_id(0);
    tallies[id] = vxs_merge(vxs_merge(VXS_LANE(x), VXS_LANE(y)), vxs_merge(VXS_LANE(z), VXS_LANE(w)));
    for (uint apart = get_local_size(0) / 2; apart > 0; apart /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < apart)
            tallies[id] = vxs_merge(tallies[id], tallies[id + apart]);
    }
    if (id == 0) {
        const vxs_tally all = tallies[0];
        vxs_deposit(words, all.sum);
        vxs_deposit(words, all.rest);
        vxs_add_with_carry(words + VXS_COUNT_WORD, all.count);
        vxs_raise_key(words, 0, vxs_key(all.highest));
        vxs_raise_key(words, 1, ~vxs_key(all.lowest));
    }
}
