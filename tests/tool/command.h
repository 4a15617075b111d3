// Runs the voxslab program as a user would, in a scratch folder.
#ifndef VOXSLAB_TESTS_COMMAND_H
#define VOXSLAB_TESTS_COMMAND_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

// Valid until the next command.
typedef struct outcome {
    int status;
    const char *out, *err;
} outcome;

// Per-test setup and teardown: the test runs in an empty folder, which is removed afterwards.
int enter_scratch(void **state);
int leave_scratch(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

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

void assert_contains(const char *text, const char *part);
void assert_same_file(const char *path, const char *model);

void write_text(const char *path, const char *text);
char *read_file(const char *path, size_t *size); // The caller frees it. `size` may be NULL.
size_t count_files(void);                        // In the scratch folder.

#endif
