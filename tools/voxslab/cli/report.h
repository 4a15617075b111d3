/** Failures, warnings and exit statuses. Messages are lower case, with no full stop or newline. */
#ifndef VOXSLAB_TOOL_REPORT_H
#define VOXSLAB_TOOL_REPORT_H

#include <stdbool.h>

#if defined(__GNUC__)
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first)
#endif

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/** From now on, a failure also prints {"error": ...} to stdout. Option parsing calls this. */
void report_as_json(bool json);

/** These print why the command stops. A command calls at most one of them, and only if it prints
 *  no JSON object of its own. */
void report_failure(const char *format, ...) PRINTF_LIKE(1, 2);
#define fail(...) (report_failure(__VA_ARGS__), EXIT_FAILED)
#define fail_usage(...) (report_failure(__VA_ARGS__), EXIT_USAGE)
#define fail_library() fail("%s", vxs_last_error())
#define fail_memory() fail("out of host memory")

/** These print to stderr alone, from any thread. */
void report_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void report_note(const char *message);

#endif
