/** Writes one JSON object, a value at a time. `key` is NULL for the members of a list.
 *
 *      json_writer json = json_begin(stdout);
 *      json_open_list(&json, "sizes");
 *      json_uint(&json, NULL, 64);
 *      json_close(&json);
 *      json_end(&json); */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct json_writer {
    FILE *stream;
    unsigned depth; /**< At most 64. */
    uint64_t lists; /**< A bit for each open level, set for a list. Bit 0 is the innermost. */
    bool has_member;
} json_writer;

json_writer json_begin(FILE *stream);

/** Closes all that is still open. */
void json_end(json_writer *json);

void json_open_object(json_writer *json, const char *key);
void json_open_list(json_writer *json, const char *key);
void json_close(json_writer *json);

/** Bytes that are not UTF-8 become U+FFFD. A NULL `text` is null. */
void json_string(json_writer *json, const char *key, const char *text);

/** A list of the non-empty parts of `text` between `separator`s. */
void json_split(json_writer *json, const char *key, const char *text, char separator);

/** NaN and the infinities are null. */
void json_number(json_writer *json, const char *key, double value);
void json_digits(json_writer *json, const char *key, const char *digits);
void json_uint(json_writer *json, const char *key, uint64_t value);
void json_bool(json_writer *json, const char *key, bool value);
void json_null(json_writer *json, const char *key);

/** A list, or null if `values` is NULL. */
void json_numbers(json_writer *json, const char *key, const double *values, size_t count);

/** The list [nx, ny, nz]. */
void json_size(json_writer *json, const char *key, const uint32_t size[3]);
