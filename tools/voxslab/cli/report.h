/** Failures, warnings and exit statuses. Messages are lower case, with no full stop or newline. */
#pragma once

#include "support/text.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/** From now on, a failure also prints {"error": ...} to stdout. Option parsing calls this. */
void report_as_json(bool json);

/** The libraries name a choice as `steps`, in backquotes. Every message shows its flag instead. */
vxs_text report_with_flags(const char *message);
extern const char *report_size_flag;

void report_problem(bool is_failure, const char *format, ...) VXS_PRINTF(2, 3);

/** These print why the command stops. A command calls at most one of them, and only if it prints
 *  no JSON object of its own. */
#define report_failure(...) report_problem(true, __VA_ARGS__)
#define fail(...) (report_failure(__VA_ARGS__), EXIT_FAILED)
#define fail_usage(...) (report_failure(__VA_ARGS__), EXIT_USAGE)
#define fail_library() fail("%s", vxs_last_error())
#define fail_memory() fail("out of host memory")
#define fail_without_files(path)                                                                   \
    fail("%s: this voxslab was built without files; install the development packages of "          \
         "zlib and libpng, and build it with -Dio=enabled",                                        \
         path)

/** These print to stderr alone, from any thread. */
#define report_warning(...) report_problem(false, __VA_ARGS__)
void report_note(const char *message);
