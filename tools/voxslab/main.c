#include "cli/options.h"
#include "cli/phrase.h"
#include "cli/ranks.h"
#include "cli/report.h"
#include "commands/commands.h"
#include "support/process.h"

#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} commands[] = {
    {"info", info_command, "list the devices, check them, or see whether a volume fits"},
    {"run", run_command, "run the stencils of a .cl file over volumes"},
    {"filter", filter_command, "apply built-in operations, such as gaussian:2, to a file"},
    {"measure", measure_command, "measure each labelled region in a file"},
    {"stat", stat_command, "describe a volume file and its values"},
    {"convert", convert_command, "copy a volume file into another format"},
    {"view", view_command, "draw slices, a projection or a ray-cast of a file"},
    {"bench", bench_command, "time voxslab against hand-written OpenCL"},
    {0},
};

static void print_help(FILE *stream)
{
    if (ranks.is_mpi) {
        fputs("Usage: mpirun -n RANKS voxslab-mpi run FILE.cl [OPTION...]\n\n"
              "Shares 'voxslab run' among MPI ranks. 'voxslab-mpi run --help' lists the options.\n",
              stream);
        return;
    }
    fputs("Usage: voxslab COMMAND [OPTION...]\n\n"
          "Runs OpenCL kernels over 3D volumes.\n\nCommands:\n",
          stream);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "  %-7s %s\n", command->name, command->help);
    fputs("\n'voxslab COMMAND --help' lists a command's options; 'voxslab --version' prints the "
          "version.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        if (ranks.own == 0)
            print_help(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    report_as_json = options_have_flag(argc, argv, "--json");
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (strcmp(word, "--version") == 0) {
        options_print_version(report_as_json);
        return EXIT_DONE;
    }
    if (ranks.is_mpi && strcmp(word, "run") != 0)
        return fail_usage("voxslab-mpi has only the command run, not '%s'; voxslab has the others",
                          word);
    phrase choices = {""};
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(word, command->name) == 0)
            return command->run(argc - 1, argv + 1);
        phrase_add(&choices, command->name);
    }
    return fail_usage("'%s' is not a command; start with one of: %s", word, choices.text);
}

int main(int argc, char **argv)
{
    vxs_process_start();
    if (!vxs_process_arguments(&argc, &argv))
        return fail_memory();
    const int status = ranks_run(dispatch, argc, argv);
    if ((fflush(stdout) == 0 && !ferror(stdout)) || status > EXIT_BY_SIGNAL)
        return status;
    report_as_json = false;
    return fail("the results could not be written to standard output");
}
