// The text of a header that is being written. It starts as zeros, and `bytes` is to be freed.
#pragma once

#include "io/bytes/messages.h"

typedef struct vxs_header_text {
    char *bytes;
    size_t size, capacity;
    bool has_failed; // Memory ran out, which needs checking only at the end.
} vxs_header_text;

// Takes no floating-point argument, since the locale would change it.
void vxs_header_add(vxs_header_text *text, const char *format, ...) VXS_IO_PRINTF(2, 3);

// Adds `before` and the shortest exact form of `value`.
void vxs_header_add_number(vxs_header_text *text, const char *before, double value);
