#include "command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENTS = 64, PATH_SIZE = 4096 };

// Output is captured outside the program's working folder, so that count_files() does not see it.
static const char out_file[] = "../out", err_file[] = "../err";
static const char background_out[] = "../background-out", background_err[] = "../background-err";
static pid_t background;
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

static void end_commands(void *unused)
{
    (void)unused;
    if (background)
        kill_program(background);
    wait_for(background);
    background = 0;
    keep_output(NULL, NULL);
}

static pid_t start(const char *arguments, const char *out_path, const char *err_path)
{
    char words[PATH_SIZE];
    const char *argv[MAX_ARGUMENTS + 1] = {VOXSLAB_PROGRAM};
    assert_true((size_t)snprintf(words, sizeof words, "%s", arguments) < sizeof words);
    size_t count = 1;
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
        assert_true(count < MAX_ARGUMENTS);
        argv[count++] = word;
    }
    at_test_end(end_commands, NULL);
    const pid_t child = start_program(argv, out_path, err_path);
    assert_true(child > 0);
    return child;
}

outcome voxslab_into(const char *arguments, const char *out_path)
{
    write_file(out_file, "");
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
    write_file(background_out, "");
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
    const char *path;
    FILE *terminal = open_terminal(60, &path);
    const pid_t child = start(arguments, out_file, path);
    char *err = read_stream(terminal, NULL);
    const int status = wait_for(child);
    keep_output(read_file(out_file, NULL), without_mesa_warning(err));
    return (outcome){status, last_out, last_err};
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
