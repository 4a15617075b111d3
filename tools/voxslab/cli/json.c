#include "cli/json.h"
#include "support/number.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void write_quoted(FILE *stream, const char *text, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)text;
    fputc('"', stream);
    for (size_t at = 0; at < size;) {
        const size_t length = vxs_utf8_length(text + at, size - at);
        if (length == 0)
            fputs("\\ufffd", stream);
        else if (bytes[at] == '"' || bytes[at] == '\\')
            fprintf(stream, "\\%c", bytes[at]);
        else if (bytes[at] == '\n')
            fputs("\\n", stream);
        else if (bytes[at] < 0x20 || bytes[at] == 0x7F)
            fprintf(stream, "\\u%04x", bytes[at]);
        else
            fwrite(bytes + at, 1, length, stream);
        at += length ? length : 1;
    }
    fputc('"', stream);
}

static void start_member(json_writer *json, const char *key)
{
    if (json->has_member)
        fputs(", ", json->stream);
    json->has_member = true;
    if (key) {
        write_quoted(json->stream, key, strlen(key));
        fputs(": ", json->stream);
    }
}

static void open_level(json_writer *json, const char *key, bool is_list)
{
    start_member(json, key);
    fputc(is_list ? '[' : '{', json->stream);
    json->lists = json->lists << 1 | is_list;
    json->depth++;
    json->has_member = false;
}

json_writer json_begin(FILE *stream)
{
    json_writer json = {.stream = stream};
    open_level(&json, NULL, false);
    return json;
}

void json_end(json_writer *json)
{
    while (json->depth > 0)
        json_close(json);
    fputc('\n', json->stream);
}

void json_open_object(json_writer *json, const char *key)
{
    open_level(json, key, false);
}

void json_open_list(json_writer *json, const char *key)
{
    open_level(json, key, true);
}

void json_close(json_writer *json)
{
    fputc(json->lists & 1 ? ']' : '}', json->stream);
    json->lists >>= 1;
    json->depth--;
    json->has_member = true;
}

void json_string(json_writer *json, const char *key, const char *text)
{
    start_member(json, key);
    if (text)
        write_quoted(json->stream, text, strlen(text));
    else
        fputs("null", json->stream);
}

void json_split(json_writer *json, const char *key, const char *text, char separator)
{
    const char separators[] = {separator, '\0'};
    json_open_list(json, key);
    while (*(text += strspn(text, separators))) {
        const size_t length = strcspn(text, separators);
        start_member(json, NULL);
        write_quoted(json->stream, text, length);
        text += length;
    }
    json_close(json);
}

void json_number(json_writer *json, const char *key, double value)
{
    json_digits(json, key, isfinite(value) ? vxs_double_text(value).text : "null");
}

void json_numbers(json_writer *json, const char *key, const double *values, size_t count)
{
    if (!values) {
        json_null(json, key);
        return;
    }
    json_open_list(json, key);
    for (size_t i = 0; i < count; i++)
        json_number(json, NULL, values[i]);
    json_close(json);
}

void json_digits(json_writer *json, const char *key, const char *digits)
{
    start_member(json, key);
    fputs(digits, json->stream);
}

void json_uint(json_writer *json, const char *key, uint64_t value)
{
    start_member(json, key);
    fprintf(json->stream, "%" PRIu64, value);
}

void json_bool(json_writer *json, const char *key, bool value)
{
    json_digits(json, key, value ? "true" : "false");
}

void json_null(json_writer *json, const char *key)
{
    json_string(json, key, NULL);
}

void json_size(json_writer *json, const char *key, const uint32_t size[3])
{
    json_open_list(json, key);
    for (int axis = 0; axis < 3; axis++)
        json_uint(json, NULL, size[axis]);
    json_close(json);
}
