// Runs the voxslab program as a user would, in the test's folder.
#ifndef VOXSLAB_TESTS_COMMAND_H
#define VOXSLAB_TESTS_COMMAND_H

#include "common.h"

// What a command did. The strings are valid until the next command.
typedef struct outcome {
    int status;
    const char *out, *err;
} outcome;

// `arguments` are separated by spaces.
outcome voxslab(const char *arguments);
// With a terminal of 60 columns as stderr.
outcome voxslab_on_terminal(const char *arguments);
outcome voxslab_into(const char *arguments, const char *out_path); // Sends stdout to a file.

// Starts a command in the background; only one may run there at a time. The teardown kills it if
// the test has not called voxslab_end().
pid_t voxslab_begin(const char *arguments);
const char *voxslab_output_so_far(void);
outcome voxslab_end(void);

// succeeds() requires the exit status 0. is_refused() requires `status`, `message` on stderr, and
// nothing on stdout.
outcome succeeds(const char *arguments);
void is_refused(const char *arguments, int status, const char *message);

#endif
