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

// Appends a message about a file: "PATH: " unless `path` is NULL, then the rest. Control characters
// become '?', since names and headers may hold line breaks and terminal escapes.
void vxs_text_message(vxs_text *text, const char *path, const char *format, va_list args)
    VXS_PRINTF(3, 0);

// Appends `item`, after ", " unless it is the first.
void vxs_text_list(vxs_text *text, const char *item);

// Never NULL.
const char *vxs_text_string(const vxs_text *text);
vxs_status vxs_text_status(const vxs_text *text);
void vxs_text_free(vxs_text *text);

// A copy to free(), or NULL when memory runs out.
char *vxs_string_copy(const char *string);

bool vxs_starts_with(const char *text, const char *start);

// These ignore the case of ASCII letters, whatever the locale.
bool vxs_starts_ignoring_case(const char *text, const char *start);
bool vxs_equals_ignoring_case(const char *a, const char *b);
bool vxs_contains_ignoring_case(const char *text, const char *part);

// How many ASCII letters, digits and underscores `text` starts with.
size_t vxs_word_length(const char *text);

// The bytes of the character that starts `text`, or 0 if it is not valid UTF-8.
size_t vxs_utf8_length(const char *text, size_t available);

// "512 bytes" or "1.5 GiB", returned by value for use in a message.
typedef struct vxs_size_text {
    char text[32];
} vxs_size_text;
vxs_size_text vxs_bytes_text(uint64_t bytes);
