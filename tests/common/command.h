// Runs the voxslab program as a user would, in the test's folder.
#ifndef VOXSLAB_TESTS_COMMAND_H
#define VOXSLAB_TESTS_COMMAND_H

#include "common.h"

// Valid until the next command.
typedef struct outcome {
    int status;
    const char *out, *err;
} outcome;

// `arguments` are separated by spaces.
outcome voxslab(const char *arguments);
outcome voxslab_on_terminal(const char *arguments);                // As stderr, 60 columns wide.
outcome voxslab_into(const char *arguments, const char *out_path); // `out` is empty.

// One command may run beside the others. The teardown kills it if the test has not waited for it.
pid_t voxslab_begin(const char *arguments);
const char *voxslab_output_so_far(void);
outcome voxslab_end(void);

// Fail the test unless the status is 0, or unless it is `status`, with `message` on stderr and
// nothing on stdout.
outcome succeeds(const char *arguments);
void is_refused(const char *arguments, int status, const char *message);

#endif
