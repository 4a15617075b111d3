/** Table-driven command lines. One row gives a flag's parsing, its errors and its help.
 *
 *      common_options common = {0};
 *      uint32_t size[3] = {512, 512, 512};
 *      const option options[] = {
 *          {.name = "size", .value = "SIZE", .read = read_size, .target = size, .help = "..."},
 *          {0},
 *      };
 *      command_line line = {.usage = "bench [OPTION...]", .summary = "...", .options = options};
 *      int status;
 *      if (!options_parse(&line, &common, argc, argv, &status))
 *          return status; */
#pragma once

#include <voxslab/voxslab.h>

#include <stdbool.h>

typedef struct option option;
struct option {
    const char *name;  /**< Without the dashes. NULL ends a table. */
    const char *value; /**< What help calls the value. NULL: a switch, which sets a bool. */
    /** Stores `text` in `target`, or reports the failure. Returns an exit status. */
    int (*read)(const option *opt, const char *text);
    void *target;
    const char *help;           /**< May have several lines. */
    uint64_t min, max;          /**< For numbers. A `max` of 0 is the target type's. */
    const char *const *choices; /**< For read_choice. */
};

int read_text(const option *opt, const char *text);   /**< Into a const char *. */
int read_uint32(const option *opt, const char *text); /**< Into a uint32_t. */
int read_uint64(const option *opt, const char *text); /**< Into a uint64_t. */
int read_bytes(const option *opt, const char *text);  /**< Into a uint64_t; takes K, M, G, T. */
int read_size(const option *opt, const char *text);   /**< Into a uint32_t[3]. */
int read_choice(const option *opt, const char *text); /**< Its index, into a uint32_t. */
int read_type(const option *opt, const char *text);   /**< One of type_choices(), as its number. */
int read_window(const option *opt, const char *text); /**< LOW,HIGH, into a float[2]. */

/** Reads two finite numbers with a comma between them. */
bool scan_pair(const char *text, float pair[2]);

/** As scan_pair(), but more text may follow. Returns that text, or NULL on failure. */
const char *scan_next_pair(const char *text, float pair[2]);

/** The flags of every command that uses a device. Zero is the default. */
typedef struct common_options {
    const char *device;
    uint32_t storage; /**< A VXS_STORAGE_*. */
    uint64_t max_image, max_alloc, max_memory;
    bool keep_whole, json, verbose;
} common_options;

enum { MAX_OPERANDS = 256 };

typedef struct command_line {
    const char *usage;   /**< What follows "voxslab " in the help. */
    const char *summary; /**< A paragraph of help. */
    const option *options;
    const char *group_title; /**< With `group`: a second table, which commands may share. */
    const option *group;
    bool without_device; /**< It lacks the flags that choose and limit a device. */
    size_t max_operands; /**< Words that are not options; more are refused. */
    const char *needs;   /**< If all operands are required: their description, for the error. */
    const char *operands[MAX_OPERANDS];
    size_t operand_count;
    const char *group_option; /**< The name of one option of `group` that was given, or NULL. */
} command_line;

/** Reads `--flag value` and `--flag=value`; argv[0] is the command's name. Returns false if the
 *  command is to end with `*status`, after --help, --version or a reported mistake. */
bool options_parse(command_line *line, common_options *common, int argc, char **argv, int *status);

/** The device, the limits and a log to stderr. Callers may set further fields. */
vxs_context_desc options_context_desc(const common_options *common);

/** For the flags that count before the command line is parsed, such as --json. */
bool options_have_flag(int argc, char **argv, const char *flag);

void options_print_version(bool json);
