#include "command.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { MAX_ARGUMENTS = 64, PATH_SIZE = 4096 };

// Captured output lies beside the folder that the program works in, so it is not counted.
static const char out_file[] = "../out", err_file[] = "../err";
static const char background_out[] = "../background-out", background_err[] = "../background-err";
static pid_t background;
static char scratch[PATH_SIZE];
static char *last_out, *last_err;

// rusticl's compiler prints this line into the program's stderr.
static char *without_mesa_warning(char *err)
{
    static const char warning[] = "MESA: warning: Treating load_kernel_arg in control flow as "
                                  "uniform, results may be incorrect.\n";
    for (char *found; (found = strstr(err, warning));) {
        const char *rest = found + strlen(warning);
        memmove(found, rest, strlen(rest) + 1);
    }
    return err;
}

static void keep_output(char *out, char *err)
{
    free(last_out);
    free(last_err);
    last_out = out;
    last_err = err;
}

int enter_scratch(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/voxslab-test-XXXXXX", parent ? parent : "/tmp");
    const bool made = mkdtemp(scratch) && chdir(scratch) == 0 && mkdir("work", 0700) == 0;
    return made ? chdir("work") : -1;
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    (void)entry;
    (void)kind;
    (void)place;
    return remove(path);
}

int leave_scratch(void **state)
{
    (void)state;
    if (background && kill(background, SIGKILL) == 0)
        waitpid(background, NULL, 0);
    background = 0;
    keep_output(NULL, NULL);
    return chdir("/") == 0 ? nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
}

static char *read_stream(FILE *stream, size_t *size)
{
    assert_non_null(stream);
    char *text = NULL, block[4096];
    size_t length = 0;
    FILE *copy = open_memstream(&text, &length);
    assert_non_null(copy);
    while (!feof(stream) && !ferror(stream))
        fwrite(block, 1, fread(block, 1, sizeof block, stream), copy);
    fclose(copy);
    fclose(stream);
    if (size)
        *size = length;
    return text;
}

char *read_file(const char *path, size_t *size)
{
    if (access(path, R_OK) != 0)
        fail_msg("%s is missing", path);
    return read_stream(fopen(path, "rb"), size);
}

void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

size_t count_files(void)
{
    struct dirent **entries;
    const int count = scandir(".", &entries, NULL, NULL);
    assert_true(count >= 2);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return (size_t)count - 2;
}

static pid_t start(const char *arguments, const char *out_path, const char *err_path)
{
    char words[PATH_SIZE], program[] = VOXSLAB_PROGRAM, *argv[MAX_ARGUMENTS + 1] = {program};
    assert_true((size_t)snprintf(words, sizeof words, "%s", arguments) < sizeof words);
    size_t count = 1;
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
        assert_true(count < MAX_ARGUMENTS);
        argv[count++] = word;
    }
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out_path, flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err_path, flags, 0600);
    pid_t child = 0;
    assert_int_equal(posix_spawn(&child, program, &actions, NULL, argv, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static int wait_for(pid_t child)
{
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

outcome voxslab_into(const char *arguments, const char *out_path)
{
    write_text(out_file, "");
    const int status = wait_for(start(arguments, out_path, err_file));
    keep_output(read_file(out_file, NULL), without_mesa_warning(read_file(err_file, NULL)));
    return (outcome){status, last_out, last_err};
}

outcome voxslab(const char *arguments)
{
    return voxslab_into(arguments, out_file);
}

pid_t voxslab_begin(const char *arguments)
{
    assert_int_equal(background, 0);
    write_text(background_out, "");
    return background = start(arguments, background_out, background_err);
}

const char *voxslab_output_so_far(void)
{
    keep_output(read_file(background_out, NULL), NULL);
    return last_out;
}

outcome voxslab_end(void)
{
    const int status = wait_for(background);
    background = 0;
    keep_output(read_file(background_out, NULL),
                without_mesa_warning(read_file(background_err, NULL)));
    return (outcome){status, last_out, last_err};
}

outcome voxslab_on_terminal(const char *arguments)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 60}), 0);
    setenv("TERM", "xterm", 1);
    const pid_t child = start(arguments, out_file, ptsname(terminal));
    char *err = read_stream(fdopen(terminal, "rb"), NULL); // Ends when the program closes it.
    const int status = wait_for(child);
    keep_output(read_file(out_file, NULL), without_mesa_warning(err));
    return (outcome){status, last_out, last_err};
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

void assert_same_file(const char *path, const char *model)
{
    size_t size, model_size;
    char *bytes = read_file(path, &size), *model_bytes = read_file(model, &model_size);
    const bool is_same = size == model_size && memcmp(bytes, model_bytes, size) == 0;
    free(bytes);
    free(model_bytes);
    if (!is_same)
        fail_msg("%s differs from %s", path, model);
}

outcome succeeds(const char *arguments)
{
    const outcome result = voxslab(arguments);
    if (result.status != 0)
        fail_msg("voxslab %s: status %d\n%s", arguments, result.status, result.err);
    return result;
}

void is_refused(const char *arguments, int status, const char *message)
{
    const outcome result = voxslab(arguments);
    if (result.status != status || !strstr(result.err, message) || *result.out)
        fail_msg("voxslab %s: wanted status %d and \"%s\", got %d and:\n%s%s", arguments, status,
                 message, result.status, result.out, result.err);
}
