// NumPy's functions of one to three values. The preamble numbers them, and defines
//
//     VOLUMES            the stencil's first parameters
//     OPERAND_0(c)...    channel c of each operand's volume
//     HOW                the parameter `how`, or its value in a program for one function
//     TARGET             the element of the result; and TARGET_BYTES, if that is an integer

#if ELEMENT_BYTES == 8
#define UNSIGNED ulong
#define GIVEN_AT(i) PASTE(as_, ELEMENT)(scalars.i)
#else
#define UNSIGNED uint
#define GIVEN_AT(i) PASTE(as_, ELEMENT)(scalars.i.x)
#endif
#if TARGET_BYTES == 8
#define TARGET_UNSIGNED ulong
#define TARGET_SIGNED long
#define MODULUS 0x1p64f
#else
#define TARGET_UNSIGNED uint
#define TARGET_SIGNED int
#define MODULUS 0x1p32f
#endif

// Wraps a value into a narrower integer type. `narrow` is that type's mask and sign bit, or -1 and
// 0 for no change.
#define WRAP(bits, value, narrow) ((((bits)(value) + (bits)narrow.y) & (bits)narrow.x) - (bits)narrow.y)

#if IS_REAL

// The remainder has the sign of the divisor.
__attribute__((always_inline)) ELEMENT divide_down(ELEMENT a, ELEMENT b, bool gives_rest)
{
    const ELEMENT rest = fmod(a, b);
    const bool is_over = rest != 0 && (rest < 0) != (b < 0);
    if (gives_rest)
        return is_over ? rest + b : rest == 0 ? copysign(rest, b) : rest;
    const ELEMENT near = (a - rest) / b - is_over, below = floor(near);
    return b == 0 ? a / b : near == 0 ? copysign(near, a / b) : below + (near - below > 0.5f);
}

#else

__attribute__((always_inline)) ELEMENT divide_down(ELEMENT a, ELEMENT b, bool gives_rest)
{
    if (b == 0 || (IS_SIGNED && b == (ELEMENT)-1)) // The division might trap.
        return gives_rest ? 0 : (UNSIGNED)a * b;
    const ELEMENT whole = a / b, rest = a - whole * b;
    const bool is_over = rest != 0 && (rest < 0) != (b < 0);
    return gives_rest ? rest + (is_over ? b : 0) : whole - is_over;
}

__attribute__((always_inline)) UNSIGNED whole_power(UNSIGNED base, UNSIGNED exponent)
{
    UNSIGNED product = 1;
    for (; exponent; exponent >>= 1, base *= base)
        product *= exponent & 1 ? base : 1;
    return product;
}

#endif

__attribute__((always_inline)) ELEMENT evaluate(int function, ELEMENT a, ELEMENT b, ELEMENT c)
{
    switch (function) {
    case DO_equal: return a == b;
    case DO_not_equal: return a != b;
    case DO_less: return a < b;
    case DO_less_equal: return a <= b;
    case DO_greater: return a > b;
    case DO_greater_equal: return a >= b;
    case DO_logical_and: return (a != 0) & (b != 0);
    case DO_logical_or: return (a != 0) | (b != 0);
    case DO_logical_xor: return (a != 0) ^ (b != 0);
    case DO_logical_not: return a == 0;
    case DO_where: return a != 0 ? b : c;
    case DO_minimum: return a < b || a != a ? a : b;
    case DO_maximum: return a > b || a != a ? a : b;
    case DO_fmin: return a < b || b != b ? a : b;
    case DO_fmax: return a > b || b != b ? a : b;
    case DO_sign: return a != a ? a : (ELEMENT)((a > 0) - (a < 0));
    case DO_floor_divide:
    case DO_remainder: return divide_down(a, b, function == DO_remainder);
    case DO_isnan: return a != a;
#if IS_REAL
    case DO_isinf: return fabs(a) == INFINITY;
    case DO_isfinite: return fabs(a) < INFINITY;
    case DO_add: return a + b;
    case DO_subtract: return a - b;
    case DO_multiply: return a * b;
    case DO_square: return a * a;
    case DO_negative: return -a;
    case DO_absolute: return fabs(a);
    case DO_power: return pow(a, b);
    case DO_divide: return a / b;
    case DO_floor: return floor(a);
    case DO_ceil: return ceil(a);
    case DO_trunc: return trunc(a);
    case DO_rint: return rint(a);
    case DO_sqrt: return sqrt(a);
    case DO_exp: return exp(a);
    case DO_log: return log(a);
    case DO_log2: return log2(a);
    case DO_log10: return log10(a);
    case DO_sin: return sin(a);
    case DO_cos: return cos(a);
    case DO_hypot: return hypot(a, b);
#else // Signed integers must not overflow.
    case DO_isinf: return 0;
    case DO_isfinite: return 1;
    case DO_add: return (UNSIGNED)a + b;
    case DO_subtract: return (UNSIGNED)a - b;
    case DO_multiply: return (UNSIGNED)a * b;
    case DO_square: return (UNSIGNED)a * a;
    case DO_negative: return -(UNSIGNED)a;
    case DO_absolute: return abs(a);
    case DO_power: return whole_power(a, b);
    case DO_bitwise_and: return a & b;
    case DO_bitwise_or: return a | b;
    case DO_bitwise_xor: return a ^ b;
    case DO_invert: return ~a;
    case DO_left_shift: return (UNSIGNED)b < 8 * ELEMENT_BYTES ? (UNSIGNED)a << b : 0;
    case DO_right_shift: return (UNSIGNED)b < 8 * ELEMENT_BYTES ? a >> b : (ELEMENT)-(a < 0);
#endif
    }
    return a;
}

// `how` has the function, a bit for each operand that is a scalar, whether the value is rounded to
// float16, and whether the result is bool. `narrow` is for the value's type, and then the result's.
__attribute__((always_inline))
TARGET compute_one(ELEMENT a, ELEMENT b, ELEMENT c, int4 how, int8 scalars, int4 narrow)
{
    ELEMENT value = evaluate(how.x, how.y & 1 ? GIVEN_AT(s01) : a, how.y & 2 ? GIVEN_AT(s23) : b,
                             how.y & 4 ? GIVEN_AT(s45) : c);
#if !IS_REAL
    value = WRAP(UNSIGNED, value, narrow.lo);
#elif ELEMENT_BYTES == 4
    if (how.z) {
        ushort bits;
        vstore_half_rte(value, 0, (private half *)&bits);
        value = vload_half(0, (private const half *)&bits);
    }
#endif
    value = how.w ? (ELEMENT)(value != 0) : value;
#if TARGET_BYTES && IS_REAL // Wraps exactly into the signed range. NaN gives 0.
    value = trunc(value);
    value -= MODULUS * trunc(value * (1 / MODULUS));
    value -= value >= MODULUS / 2 ? MODULUS : value < -MODULUS / 2 ? -MODULUS : 0;
    return WRAP(TARGET_UNSIGNED, (TARGET_SIGNED)(value == value ? value : 0), narrow.hi);
#elif TARGET_BYTES
    return WRAP(TARGET_UNSIGNED, value, narrow.hi);
#else
    return value;
#endif
}

#define CHANNEL(c) compute_one(OPERAND_0(c), OPERAND_1(c), OPERAND_2(c), HOW, scalars, narrow)

stencil compute(VOLUMES VECTOR(TARGET) result, int4 how, int8 scalars, int4 narrow)
{
#if CHANNELS == 1
    result = CHANNEL(x);
#elif CHANNELS == 2
    result = (VECTOR(TARGET))(CHANNEL(x), CHANNEL(y));
#elif CHANNELS == 3
    result = (VECTOR(TARGET))(CHANNEL(x), CHANNEL(y), CHANNEL(z));
#else
    result = (VECTOR(TARGET))(CHANNEL(x), CHANNEL(y), CHANNEL(z), CHANNEL(w));
#endif
}
