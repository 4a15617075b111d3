#include "cli/options.h"

#include "cli/json.h"
#include "cli/names.h"
#include "cli/phrase.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <stdio.h>
#include <string.h>

// In the order of the help.
enum { OWN, GROUP, DEVICE, GENERAL, TABLES };

typedef struct parser {
    command_line *line;
    const option *tables[TABLES]; // NULL for one that the command lacks.
    int argc, next;
    char **argv;
} parser;

static const option *find_option(const parser *p, const char *name, size_t length)
{
    if (length == strlen("colors") && memcmp(name, "colors", length) == 0)
        return find_option(p, "colours", strlen("colours"));
    for (int i = 0; i < TABLES; i++)
        for (const option *opt = p->tables[i]; opt && opt->name; opt++)
            if (strlen(opt->name) == length && memcmp(opt->name, name, length) == 0) {
                p->line->group_option = i == GROUP ? opt->name : p->line->group_option;
                return opt;
            }
    return NULL;
}

static int take_option(parser *p, const char *word)
{
    const size_t length = strcspn(word, "=");
    const option *opt = word[1] == '-' ? find_option(p, word + 2, length - 2) : NULL;
    if (!opt)
        return fail_usage("%s has no option '%.*s'; see 'voxslab %s --help'", p->argv[0],
                          (int)length, word, p->argv[0]);
    const char *text = word[length] ? word + length + 1 : NULL;
    if (!opt->value) {
        *(bool *)opt->target = true;
        return text ? fail_usage("--%s takes no value", opt->name) : EXIT_DONE;
    }
    if (!text && p->next < p->argc && strncmp(p->argv[p->next], "--", 2) != 0)
        text = p->argv[p->next++];
    if (!text || !*text)
        return fail_usage("--%s needs a value: %s", opt->name, opt->value);
    return opt->read(opt, text);
}

static int take_operand(parser *p, const char *word)
{
    command_line *line = p->line;
    if (line->operand_count == line->max_operands || line->operand_count == MAX_OPERANDS)
        return fail_usage("unexpected argument '%s'; see 'voxslab %s --help'", word, p->argv[0]);
    line->operands[line->operand_count++] = word;
    return EXIT_DONE;
}

static int take_words(parser *p)
{
    for (bool options_ended = false; p->next < p->argc;) {
        const char *word = p->argv[p->next++];
        if (options_ended || word[0] != '-' || word[1] == '\0')
            EXIT_TRY(take_operand(p, word));
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            EXIT_TRY(take_option(p, word));
    }
    if (p->line->needs && p->line->operand_count < p->line->max_operands)
        return fail_usage("%s needs %s; see 'voxslab %s --help'", p->argv[0], p->line->needs,
                          p->argv[0]);
    return EXIT_DONE;
}

static void print_options(const char *title, const option *table)
{
    enum { HELP_COLUMN = 27 };
    printf("\n%s:\n", title);
    for (const option *opt = table; opt->name; opt++) {
        int column = printf("  --%s %s", opt->name, opt->value ? opt->value : "");
        if (column >= HELP_COLUMN) {
            putchar('\n');
            column = 0;
        }
        const char *line = opt->help ? opt->help : "";
        do {
            const int length = (int)strcspn(line, "\n");
            printf("%*s%.*s\n", HELP_COLUMN - column, "", length, line);
            column = 0;
            line += length;
        } while (*line++);
        if (opt->choices)
            printf("%*s(%s)\n", HELP_COLUMN, "", names_text(opt->choices).text);
    }
}

static bool has_value(const parser *p, const char *word)
{
    for (int i = 0; i < TABLES; i++)
        for (const option *opt = p->tables[i]; opt && opt->name; opt++)
            if (opt->value && strstr(opt->value, word))
                return true;
    return false;
}

static void print_help(const parser *p)
{
    const char *titles[TABLES] = {"Options", p->line->group_title, "The device",
                                  "Options of every command"};
    printf("Usage: voxslab %s\n\n%s\n", p->line->usage, p->line->summary);
    for (int i = 0; i < TABLES; i++)
        if (p->tables[i])
            print_options(titles[i], p->tables[i]);
    const bool has_size = has_value(p, "SIZE"), has_bytes = has_value(p, "BYTES");
    if (has_size || has_bytes)
        putchar('\n');
    if (has_size)
        puts("SIZE is NXxNYxNZ, NXxNY, or N for a cube.");
    if (has_bytes)
        puts("BYTES takes K, M and G (powers of 1024).");
}

bool options_have_flag(int argc, char **argv, const char *flag)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], flag) == 0)
            return true;
    return false;
}

void options_print_version(bool json)
{
    if (!json) {
        printf("voxslab %s\n", vxs_version());
        return;
    }
    json_writer writer = json_begin(stdout);
    json_string(&writer, "version", vxs_version());
    json_end(&writer);
}

bool options_parse(command_line *line, common_options *common, int argc, char **argv, int *status)
{
    bool help = options_have_flag(argc, argv, "--help") || options_have_flag(argc, argv, "-h");
    bool version = options_have_flag(argc, argv, "--version");
    const option device[] = {
        {"device", "DEVICE", read_text, &common->device,
         .help = "an index, gpu, cpu, part of a name, or a list such as 0,1"},
        {"storage", "STORAGE", read_choice, &common->storage,
         .help = "the kind of device memory for volumes; default: auto", .choices = storage_names},
        {"max-image", "TEXELS", read_bytes, &common->max_image,
         .help = "limit the width and height of OpenCL images"},
        {"max-alloc", "BYTES", read_bytes, &common->max_alloc,
         .help = "limit the size of one allocation on the device"},
        {"max-memory", "BYTES", read_bytes, &common->max_memory,
         .help = "limit the total device memory that is used"},
        {"keep-whole", .target = &common->keep_whole,
         .help = "fail instead of splitting or streaming a large volume"},
        {0},
    };
    const option general[] = {
        {"json", .target = &common->json, .help = "print one JSON object"},
        {"verbose", .target = &common->verbose, .help = "print more detail"},
        {"help", .target = &help, .help = "print this text"},
        {"version", .target = &version, .help = "print the version"},
        {0},
    };
    parser p = {line,
                {line->options, line->group, line->without_device ? NULL : device, general},
                .argc = argc,
                .argv = argv,
                .next = 1};
    common->json = report_as_json;
    *status = EXIT_DONE;
    if (help)
        print_help(&p);
    else if (version)
        options_print_version(common->json);
    else
        *status = take_words(&p);
    return *status == EXIT_DONE && !help && !version;
}

static void log_warnings(void *user, uint32_t level, const char *message)
{
    (void)user;
    if (level == VXS_LOG_WARNING)
        report_warning("%s", message);
}

static void log_verbosely(void *user, uint32_t level, const char *message)
{
    log_warnings(user, level, message);
    if (level == VXS_LOG_INFO)
        report_note("%s", message);
}

vxs_context_desc options_context_desc(const common_options *common)
{
    return *VXS_CONTEXT_DESC(.device = common->device, .max_image = common->max_image,
                             .max_alloc = common->max_alloc, .max_memory = common->max_memory,
                             .keep_whole = common->keep_whole, .compiling = progress_compiling,
                             .log = common->verbose ? log_verbosely : log_warnings);
}
