/** Failures, warnings and exit statuses. Messages are lower case, with no full stop or newline. */
#pragma once

#include "support/text.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/** Whether a failure also prints {"error": ...} to stdout. */
extern bool report_as_json;

/** The libraries name an option in backquotes, as in `steps`. These two functions replace such
 *  names by the tool's flags. `report_size_flag` is the flag for `size`, which depends on the
 *  command. */
typedef enum report_kind { REPORT_FAILURE, REPORT_WARNING, REPORT_NOTE } report_kind;
void report_message(report_kind kind, const char *format, ...) VXS_PRINTF(2, 3);
vxs_text report_with_flags(const char *message);
extern const char *report_size_flag;

/** These print why the command stops. A command calls at most one of them, and only if it prints
 *  no JSON object of its own. */
#define report_failure(...) report_message(REPORT_FAILURE, __VA_ARGS__)
#define fail(...) (report_failure(__VA_ARGS__), EXIT_FAILED)
#define fail_usage(...) (report_failure(__VA_ARGS__), EXIT_USAGE)
#define fail_library() fail("%s", vxs_last_error())
#define fail_memory() fail("out of host memory")
#define fail_without_files(path)                                                                   \
    fail("%s: this voxslab was built without files; install the development packages of "          \
         "zlib and libpng, and build it with -Dio=enabled",                                        \
         path)

/** These print to stderr alone, from any thread. */
#define report_warning(...) report_message(REPORT_WARNING, __VA_ARGS__)
#define report_note(...) report_message(REPORT_NOTE, __VA_ARGS__)

/** VXS_TRY for an exit status, whose failure has been reported. */
#define EXIT_TRY(call)                                                                             \
    do {                                                                                           \
        const int tried_ = (call);                                                                 \
        if (tried_ != EXIT_DONE)                                                                   \
            return tried_;                                                                         \
    } while (0)
