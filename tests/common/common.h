// What all C tests share: cmocka, a folder for each test, files in it, and child processes.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>
#include <voxslab/voxslab.h>

#include "system.h"

// Lists a test that runs in an empty folder. Whatever these helpers make for it is removed when it
// ends, even if it fails. A custom teardown must call clean_up() last.
#define TEST(function) cmocka_unit_test_setup_teardown(function, enter_folder, clean_up)
int enter_folder(void **state);
int clean_up(void **state);

// Calls `undo` when the test ends, latest first.
void at_test_end(void (*undo)(void *what), void *what);

// Zeroed memory, which is freed when the test ends, after the calls of at_test_end().
void *test_memory(size_t bytes);
char *test_text(const char *format, ...) CMOCKA_PRINTF_ATTRIBUTE(1, 2); // Freed likewise.

// Skips the test. run_tap.py puts the reason in its TAP line.
void skip_because(const char *reason);
void skip_on_windows(const char *reason);

// A slow test compiles many programs, and calls this first. `tools/dev test --full` runs it.
void skip_unless_full(void);

// A random number below `count`. A seed gives the same series on every system.
uint32_t random_below(uint64_t *seed, uint32_t count);

void assert_contains(const char *text, const char *part);

// These check a call of the library and vxs_last_error(), and report the caller's line.
#define assert_ok(call) check_status(call, VXS_OK, __FILE__, __LINE__)
#define assert_message(part) check_message(part, __FILE__, __LINE__)
#define assert_refused(call, status, part)                                                         \
    (check_status(call, status, __FILE__, __LINE__), assert_message(part))
void check_status(vxs_status got, vxs_status want, const char *file, int line);
void check_message(const char *part, const char *file, int line);

// Files ------------------------------------------------------------------------------------------

// The absolute path of a name in the test's folder.
const char *temp_path(const char *name);

// Write a file, with the folders that lead to it, and return its absolute path.
const char *write_file(const char *name, const char *text);
const char *write_bytes(const char *name, const void *bytes, size_t size);

// The content, followed by a zero. The caller frees it. `size` may be NULL.
char *read_file(const char *path, size_t *size);
char *read_stream(FILE *stream, size_t *size); // Closes it.

// The first `capacity` bytes at most. Returns their number.
size_t read_bytes(const char *path, void *bytes, size_t capacity);

// Writes over a part of a file, or past its end.
void overwrite(const char *path, uint64_t at, const void *bytes, size_t size);

void assert_same_file(const char *path, const char *model);

// Folders ----------------------------------------------------------------------------------------

size_t count_files(void); // In the test's folder.

// What a shell would make of a pattern with `*` in the test's folder. The paths are absolute.
typedef struct path_list {
    size_t count;
    const char *paths[16];
} path_list;
const path_list *find_paths(const char *pattern);

// Each takes a file, or a folder with all that is in it. The copy is in the test's folder.
void copy_tree(const char *from, const char *name);
void remove_tree(const char *path);
void assert_same_tree(const char *path, const char *model);

// Processes --------------------------------------------------------------------------------------

// Sets an environment variable, or with NULL removes it, until the test ends.
void set_variable(const char *name, const char *value);

// Starts it and waits. True if it succeeded.
bool run_program(const char *const argv[]);
