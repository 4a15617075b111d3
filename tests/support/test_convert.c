// The host's conversion between every pair of types, against a model in long double.
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "../common/common.h"
#include "support/convert.h"
#include "support/types.h"

enum { MOST_EDGES = 4096 };

typedef union value {
    uint8_t u8;
    int8_t i8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
} value;

static long double half_number(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const long double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                             : exponent == 0 ? ldexpl(fraction, -24)
                                             : ldexpl(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

static long double number(const vxs_type_info *type, const void *bytes)
{
    value v = {0};
    memcpy(&v, bytes, type->bytes);
    const uint32_t n = type->bytes;
    if (type->kind == 'f')
        return n == 2 ? half_number(v.u16) : n == 4 ? v.f32 : v.f64;
    if (type->kind == 'i')
        return n == 1 ? v.i8 : n == 2 ? v.i16 : n == 4 ? v.i32 : v.i64;
    if (type->kind == 'u')
        return n == 1 ? v.u8 : n == 2 ? v.u16 : n == 4 ? v.u32 : v.u64;
    return v.u8 != 0;
}

static long double nearest_even(long double x)
{
    const long double low = floorl(x), rest = x - low;
    return copysignl(low + (rest > 0.5L || (rest == 0.5L && fmodl(low, 2) != 0)), x);
}

// The value of the type that stands for `x`.
static long double model(const vxs_type_info *type, long double x)
{
    const int bits = 8 * (int)type->bytes;
    if (type->kind == 'b')
        return x > 0.5L;
    if (type->kind != 'f') {
        const long double end = ldexpl(1, bits - (type->kind == 'i'));
        const long double whole =
            fminl(fmaxl(nearest_even(x), type->kind == 'i' ? -end : 0), end - 1);
        return isnan(x) || whole == 0 ? 0 : whole;
    }
    if (!isfinite(x) || x == 0)
        return x;
    const int digits = bits == 16 ? 11 : bits == 32 ? 24 : 53;
    const int top = bits == 16 ? 15 : bits == 32 ? 127 : 1023;
    const int last_place = (ilogbl(x) > 1 - top ? ilogbl(x) : 1 - top) - digits + 1;
    const long double rounded = ldexpl(nearest_even(ldexpl(x, -last_place)), last_place);
    return fabsl(rounded) < ldexpl(1, top + 1) ? rounded : copysignl(INFINITY, x);
}

// `x` is a value of the type, which is not float16.
static value encode(const vxs_type_info *type, long double x)
{
    if (type->kind == 'f')
        return type->bytes == 4 ? (value){.f32 = (float)x} : (value){.f64 = (double)x};
    const uint64_t bits = x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
    return type->bytes == 4 ? (value){.u32 = (uint32_t)bits} : (value){.u64 = bits};
}

// Powers of two, the ties beside them in each precision, and what is just off those ties.
static size_t list_edges(long double *edges)
{
    static const int powers[] = {-1074, -150, -149, -126, -25, -24, -14, -1, 0,  1,  7,   8,
                                 11,    15,   16,   24,   31,  32,  53,  62, 63, 64, 127, 128};
    size_t count = 0;
    for (size_t p = 0; p < VXS_LENGTH(powers); p++) {
        const long double power = ldexpl(1, powers[p]);
        const long double steps[] = {0.5L, 1, power * 0x1p-11L, power * 0x1p-24L, power * 0x1p-53L};
        for (size_t s = 0; s < VXS_LENGTH(steps); s++) {
            const long double ties[] = {0, steps[s], 3 * steps[s], -steps[s] / 2, -steps[s]};
            const long double nudges[] = {0, power * 0x1p-40L, -power * 0x1p-40L, power * 0x1p-62L};
            for (size_t i = 0; i < VXS_LENGTH(ties) * VXS_LENGTH(nudges); i++)
                edges[count++] = power + ties[i % VXS_LENGTH(ties)] + nudges[i / VXS_LENGTH(ties)];
        }
    }
    edges[count++] = 0;
    edges[count++] = INFINITY;
    edges[count++] = NAN;
    return count;
}

// Every value of a type of one or two bytes, and the edges of the others with either sign.
static size_t list_values(const vxs_type_info *type, char *bytes)
{
    static long double edges[MOST_EDGES];
    const size_t count = type->bytes <= 2 ? (size_t)1 << 8 * type->bytes : 2 * list_edges(edges);
    for (size_t i = 0; i < count; i++) {
        const value v = type->bytes == 1 ? (value){.u8 = (uint8_t)i}
                        : type->bytes == 2
                            ? (value){.u16 = (uint16_t)i}
                            : encode(type, model(type, i % 2 ? -edges[i / 2] : edges[i / 2]));
        memcpy(bytes + i * type->bytes, &v, type->bytes);
    }
    return count;
}

static void check_pair(const vxs_type_info *to, const vxs_type_info *from, const char *given,
                       size_t count)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    static char results[VXS_LENGTH(modes)][1 + 8 * 65536];
    for (size_t m = 0; m < VXS_LENGTH(modes); m++) {
        fesetround(modes[m]);
        vxs_convert_values(results[m] + 1, to->number, given, from->number, count);
        const int mode_after = fegetround();
        fesetround(FE_TONEAREST);
        assert_int_equal(mode_after, modes[m]);
        assert_int_equal(memcmp(results[m] + 1, results[0] + 1, count * to->bytes), 0);
    }
    for (size_t i = 0; i < count; i++) {
        const long double x = number(from, given + i * from->bytes), want = model(to, x);
        const long double got = number(to, results[0] + 1 + i * to->bytes);
        if (isnan(want) ? !isnan(got) : got != want || !signbit(got) != !signbit(want))
            fail_msg("%s %La became %s %La, not %La", from->name, x, to->name, got, want);
    }
}

static void every_pair_rounds_once_in_every_mode_at_odd_addresses(void **state)
{
    (void)state;
    if (LDBL_MANT_DIG < 64)
        skip_because("long double cannot hold every 64-bit integer");
    static char given[1 + 2 * 65536];
    for (size_t f = 0; vxs_type_at(f); f++) {
        const size_t count = list_values(vxs_type_at(f), given + 1);
        for (size_t t = 0; vxs_type_at(t); t++)
            check_pair(vxs_type_at(t), vxs_type_at(f), given + 1, count);
    }
}

static void expect_losses(uint32_t to, uint32_t from, const void *values, size_t count,
                          uint64_t rounded, uint64_t out_of_range)
{
    uint64_t counted[8] = {0}, uncounted[8] = {0};
    vxs_losses lost = {0};
    vxs_convert_counting(counted, to, values, from, count, &lost);
    vxs_convert_values(uncounted, to, values, from, count);
    assert_memory_equal(counted, uncounted, sizeof counted);
    assert_int_equal(lost.rounded, rounded);
    assert_int_equal(lost.out_of_range, out_of_range);
}

static void losses_are_counted_exactly(void **state)
{
    (void)state;
    const double reals[] = {-0.5, 1, 1.5, 255.5, 0x1p63, -0x1p63, 1e300, NAN};
    expect_losses(VXS_BOOL, VXS_FLOAT64, reals, 8, 1, 6);
    expect_losses(VXS_UINT8, VXS_FLOAT64, reals, 8, 2, 5);
    expect_losses(VXS_INT64, VXS_FLOAT64, reals, 8, 3, 3);
    expect_losses(VXS_UINT64, VXS_FLOAT64, reals, 8, 3, 3);
    expect_losses(VXS_FLOAT16, VXS_FLOAT64, reals, 8, 0, 3);
    expect_losses(VXS_FLOAT32, VXS_FLOAT64, reals, 8, 0, 1);
    const float floats[] = {-0.5f, 1, 1.5f, 255.5f, -32768.5f, -0x1.8p23f, INFINITY, NAN};
    expect_losses(VXS_BOOL, VXS_FLOAT32, floats, 8, 1, 6);
    expect_losses(VXS_UINT8, VXS_FLOAT32, floats, 8, 2, 5);
    expect_losses(VXS_INT16, VXS_FLOAT32, floats, 8, 4, 3);
    const int64_t wholes[] = {INT64_MIN, -1, 16777217, (INT64_C(1) << 53) + 1, INT64_MAX};
    expect_losses(VXS_FLOAT32, VXS_INT64, wholes, 5, 3, 0);
    expect_losses(VXS_FLOAT64, VXS_INT64, wholes, 5, 2, 0);
    expect_losses(VXS_UINT64, VXS_INT64, wholes, 5, 0, 2);
    expect_losses(VXS_INT32, VXS_INT64, wholes, 5, 0, 3);
    expect_losses(VXS_FLOAT32, VXS_INT32, (const int32_t[]){INT32_MIN, INT32_MAX}, 2, 1, 0);
}

static void a_signalling_half_becomes_a_quiet_float(void **state)
{
    (void)state;
    uint32_t bits[2];
    vxs_convert_values(bits, VXS_FLOAT32, (const uint16_t[]){0xfc01, 0x7c00}, VXS_FLOAT16, 2);
    assert_int_equal(bits[0], 0xffc02000);
    assert_int_equal(bits[1], 0x7f800000);
}

static void strides_skip_reverse_and_repeat(void **state)
{
    (void)state;
    enum { COUNT = 2500 }; // More than is converted at once.
    static int16_t from[COUNT][3];
    static double to[COUNT][2];
    for (int i = 0; i < COUNT; i++)
        from[i][1] = (int16_t)(i - 100);
    const vxs_strided forward = {(char *)&from[0][1], VXS_INT16, sizeof from[0]};
    const vxs_strided backward = {(char *)to[COUNT - 1], VXS_FLOAT64, -(ptrdiff_t)sizeof to[0]};
    vxs_convert_via(backward, forward, COUNT, VXS_FLOAT64);
    for (int i = 0; i < COUNT; i++)
        assert_true(to[COUNT - 1 - i][0] == i - 100 && to[i][1] == 0);

    vxs_convert_via(backward, backward, COUNT, VXS_UINT8);
    for (int i = 0; i < COUNT; i++)
        assert_true(to[COUNT - 1 - i][0] == fmin(fmax(i - 100, 0), 255));

    vxs_convert_via(backward, (vxs_strided){forward.first, VXS_INT16, 0}, COUNT, VXS_FLOAT64);
    for (int i = 0; i < COUNT; i++)
        assert_true(to[i][0] == -100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_rounds_once_in_every_mode_at_odd_addresses),
        cmocka_unit_test(losses_are_counted_exactly),
        cmocka_unit_test(a_signalling_half_becomes_a_quiet_float),
        cmocka_unit_test(strides_skip_reverse_and_repeat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
