#include "cli/report.h"

#include "cli/json.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "support/process.h"

#include <string.h>

static bool failures_as_json;

void report_as_json(bool json)
{
    failures_as_json = json;
}

// The thread that writes a series warns too, so the line is printed in one piece.
static void print_line(const char *kind, const char *message)
{
    vxs_terminal_lock();
    progress_clear();
    fprintf(stderr, "voxslab: %s%s\n", kind, message);
    vxs_terminal_unlock();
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

// The file library names a field of its descriptor where our user has a flag.
static void name_flag(vxs_text *text)
{
    static const char field[] = "; vxs_reader_desc.", flag[] = "; --";
    char *at = text->failed ? NULL : strstr(text->data, field);
    if (at) {
        memmove(at + strlen(flag), at + strlen(field), strlen(at + strlen(field)) + 1);
        memcpy(at, flag, sizeof flag - 1);
        text->length = strlen(text->data);
    }
}

void report_problem(bool is_failure, const char *format, ...)
{
    vxs_text text = {0}; // A compiler's log may be of any length, and arrives whole.
    va_list arguments;
    va_start(arguments, format);
    vxs_text_vformat(&text, format, arguments);
    va_end(arguments);
    name_flag(&text);
    while (text.length > 0 && text.data[text.length - 1] == '\n')
        text.data[--text.length] = '\0';

    const char *message = text.failed ? "out of host memory" : text.data;
    if (is_failure && !ranks_hold_failure(message))
        print_failure(message);
    else if (!is_failure && !ranks_hold_warning(message))
        print_line("warning: ", message);
    vxs_text_free(&text);
}

void report_note(const char *message)
{
    if (ranks_is_first())
        print_line("", message);
}
