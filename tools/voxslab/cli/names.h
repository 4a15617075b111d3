/** The words for the library's constants, and text for sizes. */
#pragma once

#include "support/types.h"

/** Each is indexed by the constant and ends with NULL. */
extern const char *const storage_names[], *const placement_names[];
extern const char *const page_names[], *const endian_names[], *const encoding_names[];
extern const char *const schedule_choices[]; /**< Those that can be asked for. */

const char *const *type_choices(void); /**< In the order of vxs_type_at(). */
const char *schedule_name(uint32_t schedule);
const char *layout_name(uint32_t layout);
const char *device_type_name(uint32_t type);

/** Returned by value, for use within one expression: printf("%s", bytes_text(n).text). */
typedef struct phrase {
    char text[512];
} phrase;

phrase phrase_of(const char *format, ...) VXS_PRINTF(1, 2);
phrase count_text(uint64_t count, const char *noun); /**< "1 slab", "2 slabs" */
phrase names_text(const char *const *names);         /**< "a, b or c" */
phrase size_text(const uint32_t size[3]);            /**< "64x64x40" */
phrase bytes_text(uint64_t bytes);                   /**< "1.5 GiB" */

/** Adds `word` after a comma. A list that gets too long ends with "...". */
void phrase_add(phrase *list, const char *word);
