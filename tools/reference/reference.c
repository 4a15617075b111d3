#include "reference.h"

#include <math.h>
#include <string.h>

size_t ref_length(const ref_volume *vol)
{
    return ref_index(vol, 0, 0, vol->size[2]);
}

size_t ref_index(const ref_volume *vol, size_t x, size_t y, size_t z)
{
    return ((z * vol->size[1] + y) * vol->size[0] + x) * vol->channels;
}

// A half has 11 significant bits, and none below 2^-24.
static float round_to_half(float value)
{
    if (!isfinite(value))
        return value;
    int exponent;
    frexpf(value, &exponent);
    const double spacing = ldexp(1, exponent - 11 < -24 ? -24 : exponent - 11);
    const double rounded = rint(value / spacing) * spacing;
    return fabs(rounded) > 65504 ? copysignf(INFINITY, value) : (float)rounded;
}

static float round_to_integer(float value, float low, float high)
{
    if (isnan(value))
        return 0;
    return (float)lrintf(fminf(fmaxf(value, low), high)); // An integer has no negative zero.
}

float ref_round(uint32_t type, float value)
{
    switch (type) {
    case VXS_FLOAT16:
        return round_to_half(value);
    case VXS_UINT8:
        return round_to_integer(value, 0, UINT8_MAX);
    case VXS_UINT16:
        return round_to_integer(value, 0, UINT16_MAX);
    case VXS_INT16:
        return round_to_integer(value, INT16_MIN, INT16_MAX);
    default:
        return value;
    }
}

static int64_t modulo(int64_t i, int64_t period)
{
    return (i % period + period) % period;
}

int64_t ref_resolve(uint32_t rule, int64_t i, int64_t n)
{
    if (i >= 0 && i < n)
        return i;
    switch (rule) {
    case VXS_BOUNDARY_REFLECT:
        i = modulo(i, 2 * n);
        return i < n ? i : 2 * n - 1 - i;
    case VXS_BOUNDARY_MIRROR:
        i = n == 1 ? 0 : modulo(i, 2 * n - 2);
        return i < n ? i : 2 * n - 2 - i;
    case VXS_BOUNDARY_NEAREST:
        return i < 0 ? 0 : n - 1;
    case VXS_BOUNDARY_WRAP:
        return modulo(i, n);
    default:
        return REF_OUTSIDE;
    }
}

float ref_at(const ref_volume *vol, int64_t x, int64_t y, int64_t z, int channel)
{
    x = ref_resolve(vol->boundary[0], x, vol->size[0]);
    y = ref_resolve(vol->boundary[1], y, vol->size[1]);
    z = ref_resolve(vol->boundary[2], z, vol->size[2]);
    if (x == REF_OUTSIDE || y == REF_OUTSIDE || z == REF_OUTSIDE)
        return vol->boundary_value;
    if (!vol->values)
        return vol->formula(vol->seed, (const uint32_t[]){(uint32_t)x, (uint32_t)y, (uint32_t)z},
                            (uint32_t)channel);
    return vol->values[ref_index(vol, x, y, z) + channel];
}

float ref_sample(const ref_volume *vol, const float position[3], int channel)
{
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        int64_t tap[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            tap[axis] = (int64_t)floorf(position[axis]) + (corner >> axis & 1);
            weight *= 1 - fabs(position[axis] - (double)tap[axis]);
        }
        sum += weight * ref_at(vol, tap[0], tap[1], tap[2], channel);
    }
    return (float)sum;
}

bool ref_same(float a, float b)
{
    uint32_t a_bits, b_bits;
    memcpy(&a_bits, &a, sizeof a);
    memcpy(&b_bits, &b, sizeof b);
    return a_bits == b_bits || (isnan(a) && isnan(b));
}

uint64_t ref_mix(uint64_t digest, uint64_t value)
{
    // Each step can be undone, so one changed value always changes the digest.
    const uint64_t product = (digest ^ value) * 0x9e3779b97f4a7c15u + 1;
    return product ^ product >> 32;
}

// Knuth's 64-bit linear congruential generator. Only its high bits are random enough.
uint32_t ref_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

float ref_uniform(uint64_t *state, float low, float high)
{
    return (float)(low + (double)(high - low) * ref_random(state) / 4294967296.0);
}
