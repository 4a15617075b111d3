// The median of a box. Values are compared as integer keys, which every device orders alike and in
// one instruction, and which put NaNs last.

#define KEY MASK
#define LOWER(a, b) ((a) < (b) ? (a) : (b))
#define HIGHER(a, b) ((a) < (b) ? (b) : (a))

__attribute__((always_inline)) KEY key_of(VOXEL value)
{
#if IS_REAL
    const KEY magnitude = PASTE(as_, KEY)(value) & MASK_MAX;
    return value < 0.0f ? ~magnitude : magnitude;
#else
    return PASTE(as_, KEY)(value ^ NOT_GREATER) ^ MASK_MIN;
#endif
}

__attribute__((always_inline)) VOXEL value_of(KEY key)
{
#if IS_REAL
    return PASTE(as_, VOXEL)(key < 0 ? key ^ MASK_MAX : key);
#else
    return PASTE(as_, VOXEL)(key ^ MASK_MIN) ^ NOT_GREATER;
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

#define LOOP _Pragma("unroll 1") for
#define EACH_TAP                                                                                   \
    LOOP (int k = first.z; k <= last.z; k++)                                                       \
        LOOP (int j = first.y; j <= last.y; j++)                                                   \
            LOOP (int i = first.x; i <= last.x; i++)

// Halves the range of keys that holds the median, and shrinks it to keys that occur. The keys are
// read once if KEPT_TAPS is their number, and in every pass if it is 0.
reach(REACH_X, REACH_Y, REACH_Z)
stencil median(in VOXEL source, out VOXEL result, int3 first, int3 last)
{
    const int3 size = last - first + 1;
    const int rank = size.x * size.y * size.z / 2;
#if KEPT_TAPS
    KEY keys[KEPT_TAPS], *next = keys;
    EACH_TAP *next++ = key_of(source(i, j, k));
#endif
    KEY low = MASK_MIN, high = MASK_MAX;
    while (any(-(low < high) | (low < high))) { // True is 1 in a scalar and -1 in a vector.
        const KEY pivot = (low & high) + ((low ^ high) >> 1);
        KEY count = 0, below = low, above = high;
#if KEPT_TAPS
#pragma unroll 1
        for (int n = 0; n < KEPT_TAPS; n++) {
            const KEY key = keys[n];
#else
        EACH_TAP {
            const KEY key = key_of(source(i, j, k));
#endif
            const KEY lower = key <= pivot ? key : MASK_MIN, upper = key <= pivot ? MASK_MAX : key;
            count += select((KEY)0, (KEY)1, (KEY)(key <= pivot)); // Oclgrind gets ?: wrong here.
            below = HIGHER(below, lower);
            above = LOWER(above, upper);
        }
        high = count > rank ? below : high;
        low = count > rank ? low : above;
    }
    result = value_of(low);
}

#endif
