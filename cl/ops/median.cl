// The median of a box, or another rank. Values are compared as integer keys, which every device orders
// alike and in one instruction, and which put NaNs last.
//
// One program searches any box, in the staged schedule: see cl/schedules/staged.cl. Small boxes on
// large volumes have sorting networks. The search takes the rank as how.y, and with HAS_RUNS a footprint.

#ifndef HAS_RUNS
#define HAS_RUNS 0
#endif

#ifndef NETWORK
stencil median(in VOXEL source, out VOXEL result, int3 first, int3 last, int2 how, constant ELEMENT *weights,
               RANGE range, constant int *runs)
{
    result = source(first.x, first.y, first.z); // Never run. It marks `source` as read at computed places.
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
// The driver expands LANES(). In a return type, our parser would take it for the function's name.
typedef VOXEL values;
typedef MASK keys;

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

// The preamble defines a sorting network. The compiler drops the steps that the median does not
// need.
#define LOAD(n, i, j, k) taps[n] = key_of(source(i, j, k));
#define ORDER(a, b) low = LOWER(taps[a], taps[b]), taps[b] = HIGHER(taps[a], taps[b]), taps[a] = low;

// A separate function, because the planner estimates a body's cost from the arithmetic in helpers.
INLINE keys middle_of(private KEY *taps)
{
    KEY low;
    NETWORK
    return taps[MIDDLE];
}

stencil median(in VOXEL source, out VOXEL result)
{
    KEY taps[TAPS];
    LOADS
    result = value_of(middle_of(taps));
}

#else

// Each pass counts the keys above a pivot, and so narrows the range that holds the median. At first
// the pivot is interpolated from the counts, which takes few passes for most data. After GUESSES
// passes it halves the range, which is sure to end.
//
// A full pass also finds the nearest key on either side of the pivot. One of those is the median
// once the count is right, and they shrink the range to keys that occur. While the pivot is still
// far off, the cheaper count alone will do.
enum { FULL_PASS, COUNTING_PASS, FOLD_WAYS, FOLD_HAS_RUNS = HAS_RUNS, FOLD_IS_LINE = 0 };
enum { COUNTING_PASSES = 4, GUESSES = 14, FOLD_PASSES = GUESSES + 8 * ELEMENT_BYTES + 1 };

#define GAP VECTOR(UNSIGNED)

typedef struct fold {
    KEY low, high;   // The range that holds the median.
    KEY under, upto; // The number of keys below `low`, and up to `high`.
    KEY pivot, count;
    GAP least, most; // Extremes of key - pivot - 1, which wraps. They give the nearest keys on each side.
} fold;

INLINE int fold_way(int2 how, int pass)
{
    return pass > 0 && pass <= COUNTING_PASSES ? COUNTING_PASS : FULL_PASS;
}

INLINE bool fold_is_keyed(int2 how)
{
    return true;
}

INLINE bool fold_is_least(int2 how)
{
    return false;
}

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
    state->count += select((KEY)0, (KEY)1, (KEY)(key > state->pivot)); // Oclgrind gets ?: wrong here.
    if (how.x == COUNTING_PASS)
        return;
    const GAP gap = AS(UNSIGNED)(key) + ~AS(UNSIGNED)(state->pivot);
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

INLINE bool fold_end_pass(private fold *state, int2 how, int pass, int taps)
{
    const int rank = how.y;
    fold s = *state;
    const bool is_full = fold_way((int2)0, pass) == FULL_PASS;
    const GAP bias = ~AS(UNSIGNED)(s.pivot);
    const KEY above = AS(SIGNED)((is_full ? s.least : (GAP)0) - bias);
    const KEY below = is_full ? AS(SIGNED)(s.most - bias) : s.pivot, count = (KEY)taps - s.count;
    s.low = pass == 0 ? above : count > rank ? s.low : above;
    s.under = count > rank ? s.under : count;
    s.high = count > rank ? below : s.high;
    s.upto = count > rank ? count : s.upto;
    if (is_full) {
        s.high = rank == 0 ? s.low : count == rank ? s.low : s.high;
        s.low = count == rank + 1 ? s.high : s.low;
    }

    // If the count is right at one end of the range, the median is the nearest key to that end.
    const KEY middle = (s.low & s.high) + ((s.low ^ s.high) >> 1);
    const KEY guess = interpolate(s, rank, middle), inside = guess < s.low ? s.low : guess < s.high ? guess : middle;
    const KEY before = AS(SIGNED)(AS(UNSIGNED)(s.low) - 1);
    s.pivot = pass >= GUESSES ? middle : s.under == rank ? before : s.upto == rank + 1 ? s.high : inside;
    s.count = 0, s.least = ~(GAP)0, s.most = 0;
    *state = s;
    return any(select((KEY)0, (KEY)-1, (KEY)(s.low < s.high)));
}

INLINE values fold_result(fold state, int2 how, RANGE range)
{
    return value_of(state.low);
}

#endif
