#include "common.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

// Khronos's loader, which CUDA ships, cuts $OCL_ICD_FILENAMES at its first colon in place. A child
// would then see only the first driver, so it gets a copy from before the loader ran.
static const char drivers_prefix[] = "OCL_ICD_FILENAMES=";
static char drivers_at_start[4096];

__attribute__((constructor)) static void copy_drivers(void)
{
    const char *drivers = getenv("OCL_ICD_FILENAMES");
    if (drivers)
        snprintf(drivers_at_start, sizeof drivers_at_start, "%s%s", drivers_prefix, drivers);
}

static char **child_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **variables = test_memory((count + 1) * sizeof *variables);
    for (size_t i = 0; i < count; i++) {
        const bool is_drivers = strncmp(environ[i], drivers_prefix, strlen(drivers_prefix)) == 0;
        variables[i] = is_drivers ? drivers_at_start : environ[i];
    }
    return variables;
}

typedef struct variable {
    const char *name, *value;
} variable;

static void assign(void *what)
{
    const variable *v = what;
    assert_int_equal(v->value ? setenv(v->name, v->value, 1) : unsetenv(v->name), 0);
}

void set_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    variable *saved = test_memory(sizeof *saved);
    *saved = (variable){name, old ? memcpy(test_memory(strlen(old) + 1), old, strlen(old)) : NULL};
    at_test_end(assign, saved);
    assign(&(variable){name, value});
}

void choose_drivers(const char *const names[])
{
    const char *folder = temp_path("../drivers/"); // CUDA's loader needs the last slash.
    assert_int_equal(mkdir(folder, 0700), 0);
    for (; *names; names++) {
        char from[128], to[128];
        snprintf(from, sizeof from, "/etc/OpenCL/vendors/%s.icd", *names);
        snprintf(to, sizeof to, "../drivers/%s.icd", *names);
        assert_int_equal(symlink(from, temp_path(to)), 0);
    }
    set_variable("OCL_ICD_VENDORS", folder);
    set_variable("OCL_ICD_FILENAMES", NULL);
    set_variable("VOXSLAB_DEVICE", NULL);
}

pid_t start_program(const char *const argv[], const char *out_path, const char *err_path)
{
    char **variables = child_environment();
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (out_path)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_path, flags, 0600);
    if (err_path)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_path, flags, 0600);
    pid_t child;
    const int error = posix_spawnp(&child, argv[0], &actions, NULL, (char *const *)argv, variables);
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : child;
}

int wait_for(pid_t child)
{
    if (!child)
        return 127;
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool run_program(const char *const argv[])
{
    return wait_for(start_program(argv, NULL, NULL)) == 0;
}
