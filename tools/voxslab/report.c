#include "report.h"

#include "json.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool failures_as_json;

void report_as_json(bool json)
{
    failures_as_json = json;
}

// A compiler's log may be of any length, and arrives whole.
static char *format_whole(const char *format, va_list arguments)
{
    char *message = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&message, &length);
    if (!stream)
        return NULL;
    vfprintf(stream, format, arguments);
    fclose(stream);
    while (message && length > 0 && message[length - 1] == '\n')
        message[--length] = '\0';
    return message;
}

void report_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *formatted = format_whole(format, arguments);
    va_end(arguments);

    const char *message = formatted ? formatted : "out of host memory";
    fflush(stdout);
    fprintf(stderr, "voxslab: %s\n", message);
    if (failures_as_json) {
        json_writer json = json_begin(stdout);
        json_string(&json, "error", message);
        json_end(&json);
    }
    free(formatted);
}

void report_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("voxslab: warning: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
