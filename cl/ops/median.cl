// The median of a box. Values are compared as integer keys, which every device orders alike and in
// one instruction, and which put NaNs last.
//
// One program searches any box, in the staged schedule: see cl/schedules/staged.cl. Small boxes on
// large volumes have sorting networks.

#ifndef NETWORK
stencil median(in VOXEL source, out VOXEL result, int3 first, int3 last, int2 how, constant ELEMENT *weights,
               RANGE range)
{
    result = source(first.x, first.y, first.z); // Declares reads at computed places.
}
#undef VECTOR
#define VECTOR(type) LANES(type)
#endif

#if ELEMENT_BYTES == 8
#define SIGNED long
#define UNSIGNED ulong
#else
#define SIGNED int
#define UNSIGNED uint
#endif
// LANES() is expanded by the driver, so in a return type it would pass for the function's name.
typedef VOXEL values;
typedef MASK keys;

#define INLINE static inline __attribute__((always_inline))
#define AS(type) VECTOR(PASTE(as_, type))
#define CONVERT(type) VECTOR(PASTE(convert_, type))
#define KEY MASK
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) < (b) ? (b) : (a))

INLINE keys key_of(VOXEL value)
{
#if IS_REAL
    const KEY magnitude = AS(SIGNED)(value) & MASK_MAX;
    return value < 0.0f ? ~magnitude : magnitude;
#else
    return AS(SIGNED)(value ^ NOT_GREATER) ^ MASK_MIN;
#endif
}

INLINE values value_of(KEY key)
{
#if IS_REAL
    return AS(ELEMENT)(key < 0 ? key ^ MASK_MAX : key);
#else
    return AS(ELEMENT)(key ^ MASK_MIN) ^ NOT_GREATER;
#endif
}

#ifdef NETWORK

// The preamble has a sorting network. The compiler drops all that the middle does not depend on.
#define LOAD(n, i, j, k) KEY key##n = key_of(source(i, j, k));
#define ORDER(a, b) low = LOWER(key##a, key##b), key##b = HIGHER(key##a, key##b), key##a = low;

stencil median(in VOXEL source, out VOXEL result)
{
    KEY low;
    NETWORK
    result = value_of(PASTE(key, MIDDLE));
}

#else

// Each pass counts the keys up to a pivot, and finds the nearest key on either side of it. That
// narrows the range which holds the median to keys that occur. At first the pivot is interpolated
// from the counts, which takes few passes for most data. Later it halves the range, which is sure to end.
enum { FOLD_KEYED, FOLD_WAYS = 1, GUESSES = 12, FOLD_PASSES = GUESSES + 8 * ELEMENT_BYTES + 1 };

#define GAP VECTOR(UNSIGNED)

typedef struct fold {
    KEY low, high;   // The range,
    KEY under, upto; // and the number of keys below `low`, and up to `high`.
    KEY pivot, count;
    GAP least, most; // Of key - pivot - 1, which wraps round: the nearest keys above and not above.
} fold;

INLINE keys fold_key(VOXEL value, int2 how)
{
    return key_of(value);
}

// No key is above the first pivot, so that pass finds the least and the greatest.
INLINE fold fold_begin(int2 how, int taps)
{
    const fold state = {(KEY)0, (KEY)0, (KEY)0, (KEY)taps, (KEY)MASK_MAX, (KEY)0, ~(GAP)0, (GAP)0};
    return state;
}

INLINE void fold_take(private fold *state, int2 how, KEY key, constant ELEMENT *weight)
{
    const GAP gap = AS(UNSIGNED)(key) + ~AS(UNSIGNED)(state->pivot);
    state->count += select((KEY)0, (KEY)1, (KEY)(key > state->pivot)); // Oclgrind gets ?: wrong here.
    state->least = LOWER(state->least, gap);
    state->most = HIGHER(state->most, gap);
}

// Where the median would be if the keys in the range were evenly spread.
INLINE keys interpolate(fold state, int rank, KEY middle)
{
    const VECTOR(float) share = (CONVERT(float)((KEY)rank - state.under) + 0.5f) / CONVERT(float)(state.upto - state.under);
#if IS_REAL
    const VOXEL low = value_of(state.low), guess = low + (value_of(state.high) - low) * CONVERT(ELEMENT)(share);
    return guess - guess == (VOXEL)0 ? key_of(guess) : middle;
#else
    const GAP low = AS(UNSIGNED)(state.low), range = AS(UNSIGNED)(state.high) - low;
    return AS(SIGNED)(low + CONVERT(UNSIGNED)(CONVERT(float)(range) * share));
#endif
}

INLINE bool fold_end_pass(private fold *state, int pass, int taps)
{
    const int rank = taps / 2;
    fold s = *state;
    const GAP bias = ~AS(UNSIGNED)(s.pivot);
    const KEY above = AS(SIGNED)(s.least - bias), below = AS(SIGNED)(s.most - bias), count = (KEY)taps - s.count;
    s.low = pass == 0 ? above : count > rank ? s.low : above;
    s.under = count > rank ? s.under : count;
    s.high = count > rank ? below : s.high;
    s.upto = count > rank ? count : s.upto;
    s.high = s.under == rank ? s.low : s.high;
    s.low = s.upto == rank + 1 ? s.high : s.low;

    const KEY middle = (s.low & s.high) + ((s.low ^ s.high) >> 1);
    const KEY guess = pass < GUESSES ? interpolate(s, rank, middle) : middle;
    s.pivot = guess < s.low ? s.low : guess < s.high ? guess : middle;
    s.count = 0, s.least = ~(GAP)0, s.most = 0;
    *state = s;
    return any(select((KEY)0, (KEY)-1, (KEY)(s.low < s.high)));
}

INLINE values fold_result(fold state, int2 how, RANGE range)
{
    return value_of(state.low);
}

#endif
