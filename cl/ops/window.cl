// Weighted sums and extremes over a box of neighbours, from `first` to `last`. A line is a box too.
//
// One program serves every box, in the staged schedule: see cl/schedules/staged.cl. Small boxes on
// large volumes have unrolled programs too, which take the same steps and so give the same bits.
// With HAS_RUNS, the staged program takes extremes over a footprint instead.

#ifndef HAS_RUNS
#define HAS_RUNS 0
#endif
#if IS_REAL
#define WEIGHT ELEMENT
#elif ELEMENT_BYTES == 8
#define WEIGHT long
#else
#define WEIGHT int
#endif

#if !defined(REACH_X) && !defined(ROWS)
stencil window(in VOXEL source, out VOXEL result, int3 first, int3 last, int2 how, constant WEIGHT *weights,
               RANGE range, constant int *runs)
{
    result = source(first.x, first.y, first.z); // Never run. It marks `source` as read at computed places.
}
#undef VECTOR
#define VECTOR(type) LANES(type)
#endif

// The driver expands LANES(). In a return type, our parser would take it for the function's name.
typedef VOXEL values;
typedef MASK keys;

#define AS_VOXEL VECTOR(PASTE(as_, ELEMENT))
#if ELEMENT_BYTES == 8
#define AS_MASK VECTOR(as_long)
#define AS_UNSIGNED VECTOR(as_ulong)
#else
#define AS_MASK VECTOR(as_int)
#define AS_UNSIGNED VECTOR(as_uint)
#endif

// The values of how.x, as in lib/ops/filters/window.c. For an extreme, how.y is 0 for the least and
// -1 for the greatest. FOLD_RAISED adds each tap's weight before taking the extreme.
enum { FOLD_KEYED, FOLD_SUM, FOLD_LONG_SUM, FOLD_RAISED = FOLD_SUM };
enum { FOLD_WAYS = IS_REAL ? 3 : 1, FOLD_PASSES = 1, FOLD_HAS_RUNS = HAS_RUNS, FOLD_IS_LINE = 0 };

// Holds bits and not reals, since some drivers change a NaN that they only move.
typedef struct fold {
    MASK value;
    MASK rest; // The rounding error of a long sum.
} fold;

INLINE int fold_way(int2 how, int pass)
{
    return how.x;
}

INLINE bool fold_is_keyed(int2 how)
{
    return how.x == FOLD_KEYED;
}

INLINE bool fold_is_least(int2 how)
{
    return how.x == FOLD_KEYED;
}

INLINE bool is_extreme(int2 how)
{
    return HAS_RUNS || how.x == FOLD_KEYED;
}

// Turns a value's bits into an integer that sorts like the value, and back. -0 is below 0.
INLINE keys in_order(MASK bits)
{
#if IS_REAL
    return bits ^ (bits >> (8 * ELEMENT_BYTES - 1) & MASK_MAX);
#else
    return IS_SIGNED ? bits : bits ^ MASK_MIN;
#endif
}

// The extreme has the least key, and a NaN the greatest. fmin() would leave the sign of 0 to the compiler.
INLINE keys key_of(VOXEL value, int2 how)
{
    return value == value ? in_order(AS_MASK(value)) ^ (MASK)how.y : (MASK)MASK_MAX;
}

INLINE keys fold_key(VOXEL value, int2 how)
{
    if (!fold_is_keyed(how))
        return AS_MASK(value);
    return key_of(value, how);
}

INLINE fold fold_begin(int2 how, int taps)
{
    const fold state = {(MASK)(is_extreme(how) ? MASK_MAX : 0), (MASK)0};
    return state;
}

INLINE void fold_take(private fold *state, int2 how, MASK key, constant ELEMENT *weight)
{
    if (HAS_RUNS && how.x == FOLD_RAISED) {
#if IS_REAL
        key = key_of(AS_VOXEL(key) + *weight, how);
#elif defined(SPARE_BITS) // The bits of ELEMENT that the stored type lacks. The sum wraps round.
        const MASK height = (MASK)*(constant WEIGHT *)weight;
        key = key_of(AS_VOXEL((AS_UNSIGNED(key) + AS_UNSIGNED(height)) << SPARE_BITS) >> SPARE_BITS, how);
#else // An unsigned value's key is signed too, so a weight may be negative.
        key = add_sat(in_order(key), (MASK)*(constant WEIGHT *)weight) ^ (MASK)how.y;
#endif
    }
    if (is_extreme(how)) {
        state->value = key < state->value ? key : state->value;
        return;
    }
#if IS_REAL
    const VOXEL before = AS_VOXEL(state->value), sum = fma((VOXEL)*weight, AS_VOXEL(key), before);
    if (how.x == FOLD_LONG_SUM)
        state->rest = AS_MASK(AS_VOXEL(state->rest) + fma((VOXEL)*weight, AS_VOXEL(key), before - sum));
    state->value = AS_MASK(sum);
#endif
}

INLINE bool fold_end_pass(private fold *state, int2 how, int pass, int taps)
{
    return false;
}

INLINE values fold_result(fold state, int2 how, RANGE range)
{
    if (is_extreme(how)) {
        const MASK bits = in_order(state.value ^ (MASK)how.y);
#if IS_REAL
        return AS_VOXEL(state.value == MASK_MAX ? AS_MASK((VOXEL)NAN) : bits);
#else
        return AS_VOXEL(bits);
#endif
    }
    VOXEL result = AS_VOXEL(state.value);
#if IS_REAL
    const VOXEL rest = AS_VOXEL(state.rest);
    if (how.x == FOLD_LONG_SUM)
        result = rest - rest == (VOXEL)0 ? result + rest : result;
    PROBE(result);
#endif
    return result;
}

#ifdef REACH_X

// Similar boxes share a program: REACH_ may be larger than the box, and the taps outside FIRST_ to
// LAST_ are tested at run time.
#define PROMISE reach(REACH_X, REACH_Y, REACH_Z)
#define ALONG(i, AXIS) for (int i = -REACH_##AXIS; i <= REACH_##AXIS; i++)
#define HOLDS(i, AXIS, axis)                                                                       \
    ((i >= FIRST_##AXIS && i <= LAST_##AXIS) ||                                                    \
     (IS_LOOSE_##AXIS && i >= first.axis && i <= last.axis))
#define IS_IN_BOX(i, j, k) (HOLDS(i, X, x) && HOLDS(j, Y, y) && HOLDS(k, Z, z))

// `weights` covers the whole reach. x is fastest.
PROMISE stencil weigh(in VOXEL source, out VOXEL result, int3 first, int3 last,
                      constant ELEMENT *weights, RANGE range)
{
    ALONG(k, Z) ALONG(j, Y) ALONG(i, X) {
        const int n = ((k + REACH_Z) * (2 * REACH_Y + 1) + j + REACH_Y) * (2 * REACH_X + 1) + i + REACH_X;
        const VOXEL sum = fma((VOXEL)weights[n], source(i, j, k), result);
        result = IS_IN_BOX(i, j, k) ? sum : result;
    }
    PROBE(result);
}

// Row by row, so that voxels which share a row can share its result.
#define EXTREME(name, flip)                                                                        \
    PROMISE stencil name(in VOXEL source, out VOXEL result, int3 first, int3 last)                 \
    {                                                                                              \
        const int2 how = (int2)(FOLD_KEYED, flip);                                                 \
        fold box = fold_begin(how, 0);                                                             \
        ALONG(k, Z) ALONG(j, Y) {                                                                  \
            MASK row = MASK_MAX;                                                                   \
            ALONG(i, X) {                                                                          \
                const MASK key = fold_key(source(i, j, k), how), least = key < row ? key : row;    \
                row = IS_IN_BOX(i, j, k) ? least : row;                                            \
            }                                                                                      \
            box.value = row < box.value ? row : box.value;                                         \
        }                                                                                          \
        result = fold_result(box, how, (RANGE)0);                                                  \
    }

EXTREME(minimum, 0)
EXTREME(maximum, -1)

#elif defined(ROWS)

// The preamble lists the taps of a small footprint, row by row.
#define TAP(i, j, k) key = key_of(source(i, j, k), how), row = key < row ? key : row;
#define END_ROW box.value = row < box.value ? row : box.value, row = MASK_MAX;
#define EXTREME(name, flip)                                                                        \
    stencil name(in VOXEL source, out VOXEL result)                                                \
    {                                                                                              \
        const int2 how = (int2)(FOLD_KEYED, flip);                                                 \
        fold box = fold_begin(how, 0);                                                             \
        MASK key, row = MASK_MAX;                                                                  \
        ROWS                                                                                       \
        result = fold_result(box, how, (RANGE)0);                                                  \
    }

EXTREME(minimum, 0)
EXTREME(maximum, -1)

#endif
