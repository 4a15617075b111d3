#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(vxs_text *text, size_t extra)
{
    if (text->failed || extra > SIZE_MAX / 4 - text->length) {
        text->failed = true;
        return false;
    }
    if (text->data && text->length + extra < text->capacity)
        return true;
    const size_t capacity = 2 * (text->length + extra) + 32;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void vxs_text_append(vxs_text *text, const char *bytes, size_t length)
{
    if (!reserve(text, length))
        return;
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void vxs_text_add(vxs_text *text, const char *string)
{
    vxs_text_append(text, string, strlen(string));
}

void vxs_text_vformat(vxs_text *text, const char *format, va_list args)
{
    char brief[256]; // Most texts fit, and are then formatted only once.
    va_list measured;
    va_copy(measured, args);
    const int length = vsnprintf(brief, sizeof brief, format, measured);
    va_end(measured);
    if (length < 0)
        text->failed = true;
    else if ((size_t)length < sizeof brief)
        vxs_text_append(text, brief, (size_t)length);
    else if (reserve(text, (size_t)length))
        text->length += (size_t)vsnprintf(text->data + text->length, length + 1U, format, args);
}

void vxs_text_format(vxs_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vxs_text_vformat(text, format, args);
    va_end(args);
}

void vxs_text_message(vxs_text *text, const char *path, const char *format, va_list args)
{
    enum { PATH_SHOWN = 4096, MESSAGE_SHOWN = PATH_SHOWN + 512 };
    const size_t start = text->length;
    if (path)
        vxs_text_format(text, "%.*s: ", PATH_SHOWN, path);
    vxs_text_vformat(text, format, args);
    if (text->length > start + MESSAGE_SHOWN)
        text->data[text->length = start + MESSAGE_SHOWN] = '\0';
    for (size_t i = start; i < text->length; i++)
        if ((unsigned char)text->data[i] < ' ' || text->data[i] == 0x7f)
            text->data[i] = '?';
}

void vxs_text_list(vxs_text *text, const char *item)
{
    vxs_text_format(text, "%s%s", text->length ? ", " : "", item);
}

const char *vxs_text_string(const vxs_text *text)
{
    return text->data ? text->data : "";
}

vxs_status vxs_text_status(const vxs_text *text)
{
    return text->failed ? vxs_fail_memory() : VXS_OK;
}

void vxs_text_free(vxs_text *text)
{
    free(text->data);
    *text = (vxs_text){0};
}

char *vxs_string_copy(const char *string)
{
    const size_t size = strlen(string) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, string, size) : NULL;
}

bool vxs_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool vxs_starts_ignoring_case(const char *text, const char *start)
{
    while (*start && ascii_lower(*text) == ascii_lower(*start))
        text++, start++;
    return !*start;
}

bool vxs_equals_ignoring_case(const char *a, const char *b)
{
    return vxs_starts_ignoring_case(a, b) && !a[strlen(b)];
}

bool vxs_contains_ignoring_case(const char *text, const char *part)
{
    for (; !vxs_starts_ignoring_case(text, part); text++)
        if (!*text)
            return false;
    return true;
}

size_t vxs_word_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
}

// The narrower ranges of the second byte rule out overlong forms, surrogates and values past
// U+10FFFF (RFC 3629, section 4).
size_t vxs_utf8_length(const char *text, size_t available)
{
    const unsigned char *bytes = (const unsigned char *)text;
    const unsigned lead = bytes[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    const unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (length > available || bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
    return length;
}

vxs_size_text vxs_bytes_text(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    vxs_size_text result;
    if (bytes < 1024) {
        snprintf(result.text, sizeof result.text, "%" PRIu64 " bytes", bytes);
        return result;
    }
    size_t unit = 0;
    for (; bytes >= UINT64_C(1) << 20; bytes >>= 10)
        unit++;
    const unsigned tenths = (unsigned)(bytes * 10 + 512) / 1024;
    snprintf(result.text, sizeof result.text, "%u.%u %s", tenths / 10, tenths % 10, units[unit]);
    return result;
}
