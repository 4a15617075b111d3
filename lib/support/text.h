// A growing string. Start from {0}, append freely, and check once at the end.
#pragma once

#include <stdarg.h>
#include <stdbool.h>

#include "support/error.h"

typedef struct vxs_text {
    char *data; // Ends in NUL; NULL until something is appended.
    size_t length, capacity;
    bool failed; // Memory ran out; later appends do nothing.
} vxs_text;

void vxs_text_append(vxs_text *text, const char *bytes, size_t length);
void vxs_text_add(vxs_text *text, const char *string);
void vxs_text_format(vxs_text *text, const char *format, ...) VXS_PRINTF(2, 3);
void vxs_text_vformat(vxs_text *text, const char *format, va_list args) VXS_PRINTF(2, 0);

// Appends `item`, after ", " unless it is the first.
void vxs_text_list(vxs_text *text, const char *item);

// Never NULL.
const char *vxs_text_string(const vxs_text *text);
vxs_status vxs_text_status(const vxs_text *text);
void vxs_text_free(vxs_text *text);

// A copy to free(), or NULL when memory runs out.
char *vxs_string_copy(const char *string);

// Whether `text` contains `part`, ignoring the case of ASCII letters in every locale.
bool vxs_contains_ignoring_case(const char *text, const char *part);

// "512 bytes" or "1.5 GiB", returned by value for use in a message.
typedef struct vxs_size_text {
    char text[32];
} vxs_size_text;
vxs_size_text vxs_bytes_text(uint64_t bytes);
