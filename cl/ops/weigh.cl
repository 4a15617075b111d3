// Weighted sums with SciPy's order of operations, and so its bits: no fma, and C's cast at the end.
// The preamble chooses a part of this file.

#define TO(type) VECTOR(PASTE(convert_, type))
#define CAST PASTE(ELEMENT, 4)

#if defined(IS_LINE) || defined(REACH)

#ifdef IS_LINE // The staged schedule, for any line or box: see cl/schedules/staged.cl.
stencil window(in VOXEL source, out VOXEL result, int3 first, int3 last, int2 how, constant ELEMENT *weights,
               CAST cast, constant int *runs)
{
    result = source(first.x, first.y, first.z); // Never run. It marks `source` as read at computed places.
}
#undef VECTOR
#define VECTOR(type) LANES(type)
#endif

typedef VOXEL values; // Our parser would take LANES() in a return type for the function's name.

// Divides and casts a sum. `cast` is the divisor, and for an integer result: the limit of the
// conversion, the type's least value, and the modulus if it wraps. C leaves the cast of a sum past
// the limit undefined; this gives what x86 does.
INLINE values finish(VOXEL sum, CAST cast)
{
    if (cast.x != 1)
        sum /= cast.x;
    if (cast.y == 0)
        return sum;
    sum = fabs(sum) < cast.y ? sum : -cast.y;
    if (cast.w > 0 && cast.w <= 0x1p16f) { // In int, since PoCL's trunc() and floor() are slow.
        const int least = (int)cast.z;
        return TO(ELEMENT)(((TO(int)(sum) ^ least) & ((int)cast.w - 1)) + least);
    }
    sum = trunc(sum);
    return cast.w == 0 ? sum : sum - cast.w * floor((sum - cast.z) * (1 / cast.w));
}

#endif
#ifdef IS_LINE

typedef MASK keys;
typedef VOXEL fold;
enum { FOLD_WAYS = 1, FOLD_PASSES = 1, FOLD_HAS_RUNS = 0, FOLD_IS_LINE = IS_LINE };

INLINE int fold_way(int2 how, int pass)
{
    return 0;
}

INLINE bool fold_is_keyed(int2 how)
{
    return false;
}

INLINE bool fold_is_least(int2 how)
{
    return false;
}

INLINE keys fold_key(VOXEL value, int2 how)
{
#if ELEMENT_BYTES == 8
    return VECTOR(as_long)(value);
#else
    return VECTOR(as_int)(value);
#endif
}

// A line starts from -0, since adding to that changes no product, not even a zero's sign.
INLINE fold fold_begin(int2 how, int taps)
{
    return (VOXEL)(IS_LINE ? -0.0f : 0.0f);
}

INLINE void fold_take(private fold *sum, int2 how, MASK key, constant ELEMENT *weight)
{
    if (IS_LINE || *weight != 0)
        *sum += *weight * VECTOR(PASTE(as_, ELEMENT))(key);
}

INLINE bool fold_end_pass(private fold *sum, int2 how, int pass, int taps)
{
    return false;
}

INLINE values fold_result(fold sum, int2 how, CAST cast)
{
    return finish(sum, cast);
}

#elif defined(REACH)

// A symmetric or antisymmetric line, unrolled. It has at least SURE pairs of taps. `weights` starts
// at the middle tap.
#define AT(i) source((i) * (AXIS == 0), (i) * (AXIS == 1), (i) * (AXIS == 2))
reach(REACH * (AXIS == 0), REACH * (AXIS == 1), REACH * (AXIS == 2))
stencil line(in VOXEL source, out VOXEL result, int pairs, ELEMENT sign, constant ELEMENT *weights, CAST cast)
{
    VOXEL sum = weights[0] * source;
    for (int i = REACH; i > 0; i--) {
        const VOXEL more = sum + weights[i] * fma((VOXEL)sign, AT(i), AT(-i)); // Rounds as + or - would.
        sum = i <= SURE || i <= pairs ? more : sum;
    }
    result = finish(sum, cast);
}

#elif defined(IS_WRAP)

// The cast to uint64 is a separate pass, since a double cannot hold what a negative sum wraps to.
// In SciPy, filters along a line saturate at -2^63, and filters of a box go on wrapping.
stencil wrap(in VOXEL source, out VECTOR(ulong) result, double least)
{
    VOXEL sum = source == source ? source : -0x1p63;
    sum = sum < least ? least : sum < 0x1p64 ? sum : 0.0;
    result = VECTOR(as_ulong)(VECTOR(convert_long)(sum < -0x1p63 ? sum + 0x1p64 : sum < 0x1p63 ? sum : sum - 0x1p64));
}

#else

// Adds two terms as NumPy does in the result's type, which is narrower than ELEMENT by `spare` bits.
#if ELEMENT_BYTES == 8
#define BITS ulong
#else
#define BITS uint
#endif
#define AS_BITS VECTOR(PASTE(as_, BITS))
#define WRAPPED(bits) (VECTOR(PASTE(as_, ELEMENT))((bits) << spare) >> spare)
// A root in float may be a little short of a whole number.
#if HAS_FP64
#define ROOT(value) TO(ELEMENT)(sqrt(TO(double)(value)))
#else
#define ROOT(value) TO(ELEMENT)(sqrt(TO(float)(value) + (IS_REAL ? 0.0f : 0.5f)))
#endif

// `powers` are 1 or 2, or 0 if there is no other term.
stencil join(in VOXEL source, in VOXEL other, out VOXEL result, int2 powers, int takes_root, int spare)
{
#if IS_REAL
    VOXEL a = source, b = other;
#else
    VECTOR(BITS) a = AS_BITS(source), b = AS_BITS(other);
#endif
    if (powers.x == 2)
        a *= a;
    if (powers.y == 2)
        b *= b;
    if (powers.y != 0)
        a += b;
#if IS_REAL
    result = takes_root ? ROOT(a) : a;
#else
    result = WRAPPED(a);
    if (takes_root) // The root of a negative total is NaN, which is cast as in finish().
        result = WRAPPED(AS_BITS(select(ROOT(max(result, (VOXEL)0)), (VOXEL)MASK_MIN, (MASK)(result < (VOXEL)0))));
#endif
}

#endif
