#include "cli/report.h"

#include "cli/json.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "support/process.h"

#include <string.h>

bool report_as_json;
const char *report_size_flag = "--size";

static void print_message(report_kind kind, const char *message)
{
    if (kind == REPORT_FAILURE)
        fflush(stdout);
    vxs_terminal_lock(); // A chain's threads warn too, so the line is printed in one piece.
    progress_clear();
    fprintf(stderr, "voxslab: %s%s\n", kind == REPORT_WARNING ? "warning: " : "", message);
    vxs_terminal_unlock();
    if (kind == REPORT_FAILURE && report_as_json) {
        json_writer json = json_begin(stdout);
        json_string(&json, "error", message);
        json_end(&json);
    }
}

vxs_text report_with_flags(const char *message)
{
    // clang-format off
    const char *const flags[][2] = {
        {"`allow_changes`", "--allow-changes"}, {"`boundary`", "--boundary"},
        {"`channels`", "--channels"}, {"`checkpoint`", "--checkpoint"}, {"`colours`", "--colours"},
        {"`fast_math`", "--fast-math"}, {"`every`", "--every"}, {"`frame`", "--frame"},
        {"`pages`", "--pages"}, {"give one with `set_scalar`", "use --set NAME=VALUE"},
        {"`pick_channel`", "--channel"}, {"`resume`", "--resume"},
        {"`sequence`", "--kernel"}, {"`series`", "--series"},
        {"`set_scalar`", "--set"}, {"`size`", report_size_flag},
        {"`steps`", "--steps"}, {"`store`", "--store"}, {"`watch`", "--watch"}, {"`input`", "--in"},
        {"`own_size`", "--size"}, {"`seed`", "--seed"}, {"`until`", "--until"}};
    // clang-format on
    vxs_text text = {0};
    while (*message) {
        size_t i = 0;
        while (i < VXS_LENGTH(flags) && strncmp(message, flags[i][0], strlen(flags[i][0])) != 0)
            i++;
        const bool is_flag = i < VXS_LENGTH(flags);
        vxs_text_append(&text, is_flag ? flags[i][1] : message, is_flag ? strlen(flags[i][1]) : 1);
        message += is_flag ? strlen(flags[i][0]) : 1;
    }
    return text;
}

void report_message(report_kind kind, const char *format, ...)
{
    vxs_text raw = {0}; // A compiler's log may be of any length, and arrives whole.
    va_list arguments;
    va_start(arguments, format);
    vxs_text_vformat(&raw, format, arguments);
    va_end(arguments);
    vxs_text text = report_with_flags(raw.failed ? "out of host memory" : raw.data);
    vxs_text_free(&raw);
    while (text.length > 0 && text.data[text.length - 1] == '\n')
        text.data[--text.length] = '\0';

    const char *message = text.failed ? "out of host memory" : vxs_text_string(&text);
    if (kind == REPORT_NOTE ? ranks.own == 0 : !ranks_hold_message(kind == REPORT_FAILURE, message))
        print_message(kind, message);
    vxs_text_free(&text);
}
