#include "common.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

path_facts facts_of(const char *path)
{
    struct stat facts;
    if (lstat(path, &facts) != 0)
        return (path_facts){0};
    return (path_facts){true, S_ISDIR(facts.st_mode), facts.st_mode & 0777,
                        (uint64_t)facts.st_size};
}

FILE *open_file(const char *path, const char *mode)
{
    return fopen(path, mode);
}

char *full_path(const char *path)
{
    return realpath(path, NULL);
}

void remove_path(const char *path)
{
    assert_int_equal(remove(path), 0);
}

void resize_file(const char *path, uint64_t bytes)
{
    assert_int_equal(truncate(path, (off_t)bytes), 0);
}

void set_age(const char *path, long seconds)
{
    const struct timespec then = {.tv_sec = time(NULL) - seconds};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

void make_folder(const char *path)
{
    assert_int_equal(mkdir(path, 0700), 0);
}

const char *make_temporary_folder(void)
{
    const char *temporary = getenv("TMPDIR");
    char *path = test_text("%s/voxslab-test-XXXXXX", temporary ? temporary : "/tmp");
    assert_non_null(mkdtemp(path));
    return path;
}

void change_folder(const char *path)
{
    assert_int_equal(chdir(path), 0);
}

void visit_folder(const char *path, void (*visit)(void *user, const char *name), void *user)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        visit(user, entry->d_name);
    closedir(folder);
}

bool make_link(const char *target, const char *path)
{
    assert_int_equal(symlink(target, path), 0);
    return true;
}

bool make_pipe(const char *path)
{
    assert_int_equal(mkfifo(path, 0600), 0);
    return true;
}

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

const char *pipe_with(const char *text)
{
    int *ends = test_memory(2 * sizeof *ends);
    assert_int_equal(pipe(ends), 0);
    at_test_end(close_descriptor, ends);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    return test_text("/dev/fd/%d", ends[0]);
}

// Unlike SIG_IGN, a handler is not passed on to child processes.
static void carry_on(int number)
{
    (void)number;
}

void limit_file_size(uint64_t bytes)
{
    static struct rlimit usual;
    assert_int_equal(sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = carry_on}, NULL), 0);
    if (bytes)
        assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    const struct rlimit limit = {bytes ? bytes : usual.rlim_cur, usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

void put_variable(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

void choose_drivers(const char *const names[])
{
    const char *folder = temp_path("../drivers/"); // CUDA's loader needs the last slash.
    make_folder(folder);
    for (; *names; names++)
        make_link(test_text("/etc/OpenCL/vendors/%s.icd", *names),
                  test_text("%s%s.icd", folder, *names));
    set_variable("OCL_ICD_VENDORS", folder);
    set_variable("OCL_ICD_FILENAMES", NULL);
    set_variable("VOXSLAB_DEVICE", NULL);
}

static void restore_address_space(void *limit)
{
    setrlimit(RLIMIT_AS, limit);
}

void limit_address_space(uint64_t bytes)
{
    if (access("/proc/self/statm", R_OK) != 0)
        skip_because("it needs Linux");
    char *statm = read_file("/proc/self/statm", NULL);
    const uint64_t mapped = strtoull(statm, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
    free(statm);
    struct rlimit *usual = test_memory(sizeof *usual);
    assert_int_equal(getrlimit(RLIMIT_AS, usual), 0);
    at_test_end(restore_address_space, usual);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){mapped + bytes, usual->rlim_max}), 0);
}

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

void kill_program(pid_t child)
{
    send_signal(child, SIGKILL);
}

void kill_self(void)
{
    kill_program(getpid());
}

void pause_program(pid_t child)
{
    int status;
    send_signal(child, SIGSTOP);
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_true(WIFSTOPPED(status));
}

void resume_program(pid_t child)
{
    send_signal(child, SIGCONT);
}

int usable_signal(const char *name)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"SIGTERM", SIGTERM}, {"SIGINT", SIGINT},   {"SIGHUP", SIGHUP},
                   {"SIGXCPU", SIGXCPU}, {"SIGUSR1", SIGUSR1}, {"SIGUSR2", SIGUSR2}};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        if (strcmp(name, signals[i].name) == 0) {
            assert_true(signal(signals[i].number, SIG_DFL) != SIG_ERR); // nohup ignores one.
            return signals[i].number;
        }
    }
    fail_msg("%s is not in the table", name);
    return 0;
}

void send_signal(pid_t child, int number)
{
    kill(child, number);
}

bool has_died_of_a_signal(pid_t child)
{
    siginfo_t ended = {0};
    assert_int_equal(waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT), 0);
    return ended.si_pid && ended.si_code == CLD_KILLED;
}

FILE *open_terminal(unsigned short columns, const char **path)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    const struct winsize size = {.ws_row = 24, .ws_col = columns};
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &size), 0);
    set_variable("TERM", "xterm");
    *path = ptsname(terminal);
    return fdopen(terminal, "rb");
}
