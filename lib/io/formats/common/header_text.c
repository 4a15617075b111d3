#include "io/formats/common/header_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/bytes/numbers.h"

static bool reserve(vxs_header_text *text, size_t more)
{
    if (more <= text->capacity - text->size)
        return true;
    const size_t capacity = 2 * (text->size + more);
    char *bytes = realloc(text->bytes, capacity);
    if (bytes) {
        text->bytes = bytes;
        text->capacity = capacity;
    }
    return bytes != NULL;
}

void vxs_header_add(vxs_header_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    text->has_failed |= length < 0 || !reserve(text, (size_t)length + 1);
    if (text->has_failed)
        return;
    va_start(args, format);
    (void)vsnprintf(text->bytes + text->size, (size_t)length + 1, format, args);
    va_end(args);
    text->size += (size_t)length;
}

void vxs_header_add_number(vxs_header_text *text, const char *before, double value)
{
    char number[VXS_NUMBER_SIZE];
    vxs_header_add(text, "%s%s", before, value == 0 ? "0" : vxs_number_print(value, number));
}
