// Parses the numbers, strings and units in the text of a description.
#include "io/formats/tiff/description.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t vxs_tiff_parse_count(const char *text, const char **end)
{
    uint64_t count = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        count = vxs_add(vxs_mul(count, 10), (uint64_t)(*text - '0'));
    *end = text;
    return count;
}

double vxs_tiff_parse_real(const char *text)
{
    const char *end;
    const double value = vxs_parse_double(text, &end);
    return isfinite(value) ? value : 0;
}

// The value of the \uXXXX at `text`, or -1.
static long utf16_escape(const char *text)
{
    char digits[5] = "";
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    memcpy(digits, text + 2, strnlen(text + 2, 4));
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static size_t encode_utf8(long code, char bytes[4])
{
    const size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(size == 1 ? code : (0xf00 >> size & 0xff) | code);
    return size;
}

static size_t decode_character(const char **text, char bytes[4])
{
    long code = utf16_escape(*text);
    if (code < 0) {
        *text += (*text)[0] == '\\' && (*text)[1];
        bytes[0] = *(*text)++;
        return 1;
    }
    *text += 6;
    const long low = utf16_escape(*text);
    if (code >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37) {
        code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
        *text += 6;
    }
    return encode_utf8(code >> 11 == 0x1b ? 0xfffd : code, bytes);
}

const char *vxs_tiff_parse_text(const char *text, const char *stops, char out[VXS_UNIT_SIZE])
{
    size_t used = 0;
    for (bool has_room = true; !strchr(stops, *text);) {
        char bytes[4];
        const size_t size = decode_character(&text, bytes);
        has_room = has_room && used + size < VXS_UNIT_SIZE;
        for (size_t i = 0; has_room && i < size; i++)
            out[used++] = bytes[i];
    }
    while (used > 0 && (out[used - 1] == ' ' || out[used - 1] == '\t'))
        used--;
    out[used] = '\0';
    return text;
}

void vxs_tiff_parse_unit(const char *value, const char *stops, char unit[VXS_UNIT_SIZE])
{
    vxs_tiff_parse_text(value, stops, unit);
    if (vxs_equals_ignoring_case(unit, "pixel") || vxs_equals_ignoring_case(unit, "pixels") ||
        vxs_equals_ignoring_case(unit, "null"))
        *unit = '\0';
}
