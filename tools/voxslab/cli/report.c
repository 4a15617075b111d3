#include "cli/report.h"

#include "cli/json.h"
#include "cli/progress.h"
#include "cli/ranks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char no_memory[] = "out of host memory";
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

// The thread that writes a series warns too, so the line is printed in one piece.
static void print_line(const char *kind, const char *message)
{
    flockfile(stderr);
    progress_clear();
    fprintf(stderr, "voxslab: %s%s\n", kind, message ? message : no_memory);
    funlockfile(stderr);
}

static void print_failure(const char *message)
{
    fflush(stdout);
    print_line("", message);
    if (failures_as_json) {
        json_writer json = json_begin(stdout);
        json_string(&json, "error", message);
        json_end(&json);
    }
}

void report_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *formatted = format_whole(format, arguments);
    va_end(arguments);

    const char *message = formatted ? formatted : no_memory;
    if (!ranks_hold_failure(message))
        print_failure(message);
    free(formatted);
}

void report_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = format_whole(format, arguments);
    va_end(arguments);
    if (!ranks_hold_warning(message ? message : no_memory))
        print_line("warning: ", message);
    free(message);
}

void report_note(const char *message)
{
    if (ranks_is_first())
        print_line("", message);
}
