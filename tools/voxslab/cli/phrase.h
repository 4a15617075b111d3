/** Short pieces of text for messages and reports: counts, sizes and lists. */
#pragma once

#include "support/error.h"

/** Returned by value, for use within one expression: printf("%s", bytes_text(n).text). */
typedef struct phrase {
    char text[512];
} phrase;

phrase phrase_of(const char *format, ...) VXS_PRINTF(1, 2);
phrase count_text(uint64_t count, const char *noun); /**< "1 slab", "2 slabs" */
phrase names_text(const char *const *names);         /**< "a, b or c" */
phrase size_text(const uint32_t size[3]);            /**< "64x64x40" */
phrase bytes_text(uint64_t bytes);                   /**< "1.5 GiB" */

/** Drops the sign of a NaN, which means nothing, and which printf() would show as "-nan". */
double without_nan_sign(double number);

/** Adds `word` after a comma. A list that gets too long ends with "...". */
void phrase_add(phrase *list, const char *word);
