// One sample of NRRD's ASCII encoding. Integers avoid double, which would round the largest.
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

// Where the low bytes of a uint64_t lie within it.
static size_t low_bytes(size_t size)
{
    return vxs_host_is_big_endian() ? sizeof(uint64_t) - size : 0;
}

static bool parse_float(const char *word, size_t size, void *sample)
{
    const char *end;
    const double value = vxs_nrrd_parse_double(word, &end);
    const float narrow = (float)value;
    memcpy(sample, size == sizeof narrow ? (const void *)&narrow : &value, size);
    return !*end && !(size == sizeof narrow && isinf(narrow) && !isinf(value));
}

// Parses an unsigned integer, which may also be written as "3.0" or "1e3".
static bool parse_magnitude(const char *digits, uint64_t *magnitude)
{
    if (*digits < '0' || *digits > '9')
        return false;
    if (!digits[strspn(digits, "0123456789")]) {
        errno = 0;
        *magnitude = strtoull(digits, NULL, 10);
        return errno == 0;
    }
    const char *end;
    const double value = vxs_parse_double(digits, &end);
    if (*end || value != floor(value) || value >= 0x1p64)
        return false;
    *magnitude = (uint64_t)value;
    return true;
}

bool vxs_nrrd_parse_sample(const char *word, const vxs_type_info *type, void *sample)
{
    if (type->kind == 'f')
        return parse_float(word, type->bytes, sample);
    const bool is_negative = *word == '-', is_signed = type->kind == 'i';
    const uint64_t highest = UINT64_MAX >> (64 - 8 * type->bytes + is_signed);
    const uint64_t most = !is_negative ? highest : is_signed ? highest + 1 : 0;
    uint64_t magnitude;
    if (!parse_magnitude(word + (is_negative || *word == '+'), &magnitude) || magnitude > most)
        return false;
    const uint64_t bits = is_negative ? 0 - magnitude : magnitude;
    memcpy(sample, (const char *)&bits + low_bytes(type->bytes), type->bytes);
    return true;
}

void vxs_nrrd_print_sample(const void *sample, const vxs_type_info *type, char *text)
{
    if (type->number == VXS_FLOAT32) {
        memcpy(text, vxs_float_text(*(const float *)sample).text, VXS_NUMBER_SIZE);
    } else if (type->number == VXS_FLOAT64) {
        memcpy(text, vxs_double_text(*(const double *)sample).text, VXS_NUMBER_SIZE);
    } else {
        const uint64_t mask = UINT64_MAX >> (64 - 8 * type->bytes);
        uint64_t bits = 0;
        memcpy((char *)&bits + low_bytes(type->bytes), sample, type->bytes);
        const bool is_negative = type->kind == 'i' && bits > mask / 2;
        (void)snprintf(text, VXS_NUMBER_SIZE, "%s%" PRIu64, is_negative ? "-" : "",
                       is_negative ? (0 - bits) & mask : bits);
    }
}
