// What tests need of the operating system, from system_posix.c or system_windows.c. Paths are
// UTF-8. A call that returns nothing fails the test if it cannot do its work.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#ifdef _WIN32
enum { IS_WINDOWS = true };
#else
enum { IS_WINDOWS = false };
#endif

// Files ------------------------------------------------------------------------------------------

typedef struct path_facts {
    bool exists, is_folder;
    unsigned permissions; // POSIX's nine bits.
    uint64_t bytes;
} path_facts;
path_facts facts_of(const char *path); // Does not follow a link.

FILE *open_file(const char *path, const char *mode);
char *full_path(const char *path);  // NULL if it is missing. The caller frees it.
void remove_path(const char *path); // A file, or an empty folder.
void resize_file(const char *path, uint64_t bytes);
void set_age(const char *path, long seconds);

void make_folder(const char *path);
const char *make_temporary_folder(void);
void change_folder(const char *path);

// Calls `visit` with each name in a folder, including "." and "..". A missing folder has no names.
void visit_folder(const char *path, void (*visit)(void *user, const char *name), void *user);

// These return false on Windows, where a link needs a privilege and a folder cannot hold a pipe.
bool make_link(const char *target, const char *path);
bool make_pipe(const char *path);

// A path from which `text` can be read once, as a shell's <(...) gives it.
const char *pipe_with(const char *text);

// Makes writes past `bytes` fail, in child processes too. 0 lifts the limit.
void limit_file_size(uint64_t bytes);

// Processes --------------------------------------------------------------------------------------

// For this process and its children. NULL removes the variable.
void put_variable(const char *name, const char *value);

// Until the test ends, child processes see only these OpenCL drivers of /etc/OpenCL/vendors, such
// as "pocl", and have no default device. The list ends with NULL.
void choose_drivers(const char *const names[]);

// Until the test ends, this process may map only so many more bytes.
void limit_address_space(uint64_t bytes);

// Starts a program, which is searched for in $PATH. Its output goes to the two files, or to our own
// stream where one is NULL. Returns 0 if there is no such program.
pid_t start_program(const char *const argv[], const char *out_path, const char *err_path);

// The exit status as a shell gives it: 128 plus a signal's number, or 127 for a `child` of 0.
int wait_for(pid_t child);

// Ends a process at once. wait_for() then gives KILLED.
enum { KILLED = 128 + 9 };
void kill_program(pid_t child);
void kill_self(void);

void pause_program(pid_t child);
void resume_program(pid_t child);

// Returns the number of a signal such as "SIGHUP", and makes sure that child processes do not
// ignore it. Skips the test on Windows.
int usable_signal(const char *name);
void send_signal(pid_t child, int number);
bool has_died_of_a_signal(pid_t child); // Does not wait.

// Opens a pseudo-terminal, and returns a stream of what programs write to `*path`. The stream ends
// when they have all closed it.
FILE *open_terminal(unsigned short columns, const char **path);
