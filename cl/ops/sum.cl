// Sums terms, and finds the least and greatest. A term is the value of volume 0 times numbers.x,
// less numbers.y, and with VXS_SQUARES its square. With two volumes it is their product.
//
// A group sums in pairs of floats, which is about as good as double. `words` is lib/ops/sum.c's
// struct totals.

#define VXS_SUM_WORDS 12
#define VXS_COUNT_WORD (2 * VXS_SUM_WORDS)
#define VXS_HIGHEST_WORD (VXS_COUNT_WORD + 2)
#define VXS_LOWEST_WORD (VXS_COUNT_WORD + 3)
#define VXS_OVERFLOW_WORD (VXS_COUNT_WORD + 4)

// Knuth's two-sum: `rest` gains exactly what rounding takes from `sum`.
#define VXS_ADD(type, sum, rest, term)                                                             \
    do {                                                                                           \
        const type whole = sum + term, part = whole - sum;                                         \
        rest += (sum - (whole - part)) + (term - part);                                            \
        sum = whole;                                                                               \
    } while (0)

typedef struct vxs_tally {
    float sum, rest, lowest, highest;
    uint count;
} vxs_tally;

VXS_INLINE vxs_tally vxs_merge(vxs_tally a, vxs_tally b)
{
    VXS_ADD(float, a.sum, a.rest, b.sum);
    return (vxs_tally){a.sum, a.rest + b.rest, VXS_MIN(a.lowest, b.lowest),
                       VXS_MAX(a.highest, b.highest), a.count + b.count};
}

// Exactly, to a number in units of 2^-149. There is one for each sign.
VXS_INLINE void vxs_deposit(global uint *words, float value)
{
    const uint bits = as_uint(value), exponent = bits >> 23 & 255;
    const uint digits = (bits & 0x7fffff) | (exponent ? 0x800000 : 0);
    const uint shift = exponent ? exponent - 1 : 0;
    global uint *word = words + (bits >> 31) * VXS_SUM_WORDS + shift / 32;
    if (exponent == 255) {
        atomic_or(words + VXS_OVERFLOW_WORD, 1);
    } else {
        vxs_add_with_carry(word, digits << shift % 32);
        vxs_add_with_carry(word + 1, digits >> 1 >> (31 - shift % 32));
    }
}

// Orders like the floats.
VXS_INLINE uint vxs_key(float value)
{
    return as_int(value) < 0 ? ~as_uint(value) : as_uint(value) | 1u << 31;
}

kernel void vxs_main(
#pragma vxs each source
    VXS_SOURCE_$ source_$, int4 layout_$,
#pragma vxs end
    VXS_SCAN_PARAMS)
{
    local vxs_tally tallies[VXS_MOST_ITEMS];
    vxs_walk walk = vxs_walk_begin(extent, share);
    float4 sum = 0.0f, rest = 0.0f, lowest = INFINITY, highest = -INFINITY;
    int4 count = 0;
    for (int done = 0; done < share.z && walk.y < extent.y; done += VXS_AT_ONCE) {
        float4 values[2][VXS_AT_ONCE];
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
#pragma unroll
        for (int n = 0; n < VXS_AT_ONCE; n++) {
#ifdef VXS_SOURCE_1
            const float4 a = values[0][n] * numbers.x, b = values[1][n] * numbers.x;
            float4 term = a * b;
            rest += term == term ? fma(a, b, -term) : 0.0f;
#else
            float4 term = fma(values[0][n], numbers.x, -numbers.y);
            term = VXS_SQUARES ? term * term : term;
#endif
            lowest = fmin(lowest, term);
            highest = fmax(highest, term);
            count -= isequal(term, term); // With ==, Oclgrind would count 255.
            term = term == term ? term : 0.0f;
            VXS_ADD(float4, sum, rest, term);
        }
    }

#define VXS_LANE(i) ((vxs_tally){sum.i, rest.i, lowest.i, highest.i, count.i})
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
        atomic_max(words + VXS_HIGHEST_WORD, vxs_key(all.highest));
        atomic_max(words + VXS_LOWEST_WORD, ~vxs_key(all.lowest));
    }
}
