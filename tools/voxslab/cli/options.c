#include "cli/options.h"

#include "cli/json.h"
#include "cli/names.h"
#include "cli/report.h"

#include <stdio.h>
#include <string.h>

typedef struct parser {
    command_line *line;
    const option *shared;
    int argc, next;
    char **argv;
} parser;

static const option *find_in(const option *table, const char *name, size_t length)
{
    for (; table && table->name; table++)
        if (strlen(table->name) == length && memcmp(table->name, name, length) == 0)
            return table;
    return NULL;
}

static int refuse_unknown(const parser *p, const char *word)
{
    return fail_usage("%s has no option '%.*s'; see 'voxslab %s --help'", p->argv[0],
                      (int)strcspn(word, "="), word, p->argv[0]);
}

static int take_option(parser *p, const char *word)
{
    if (strncmp(word, "--", 2) != 0)
        return refuse_unknown(p, word);
    const char *name = word + 2;
    const size_t length = strcspn(name, "=");
    const option *opt = find_in(p->line->options, name, length);
    if (!opt && (opt = find_in(p->line->group, name, length)))
        p->line->group_option = opt->name;
    if (!opt && !(opt = find_in(p->shared, name, length)))
        return refuse_unknown(p, word);

    const char *text = name[length] ? name + length + 1 : NULL;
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
    int status = EXIT_DONE;
    bool options_ended = false;
    while (status == EXIT_DONE && p->next < p->argc) {
        const char *word = p->argv[p->next++];
        if (options_ended || word[0] != '-' || word[1] == '\0')
            status = take_operand(p, word);
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else
            status = take_option(p, word);
    }
    return status;
}

static void print_options(const option *table, const option *end)
{
    enum { HELP_COLUMN = 27 };
    for (const option *opt = table; opt && opt != end && opt->name; opt++) {
        int column = printf("  --%s %s", opt->name, opt->value ? opt->value : "");
        if (column >= HELP_COLUMN) {
            putchar('\n');
            column = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - column, "", opt->help ? opt->help : "");
        if (opt->choices)
            printf("%*s(%s)\n", HELP_COLUMN, "", names_text(opt->choices).text);
    }
}

static void print_help(const parser *p)
{
    printf("Usage: voxslab %s\n\n%s\n\nOptions:\n", p->line->usage, p->line->summary);
    print_options(p->line->options, NULL);
    if (p->line->group)
        printf("\n%s:\n", p->line->group_title);
    print_options(p->line->group, NULL);
    const option *general = find_in(p->shared, "json", strlen("json"));
    if (general != p->shared)
        puts("\nThe device:");
    print_options(p->shared, general);
    puts("\nOptions of every command:");
    print_options(general, NULL);
    puts("\nSIZE is NXxNYxNZ, NXxNY, or N for a cube. BYTES takes K, M and G (powers of 1024).");
}

static bool has_flag(int argc, char **argv, const char *flag)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], flag) == 0)
            return true;
    return false;
}

bool options_ask_for_json(int argc, char **argv)
{
    return has_flag(argc, argv, "--json");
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
    bool help = has_flag(argc, argv, "--help") || has_flag(argc, argv, "-h");
    bool version = has_flag(argc, argv, "--version");
    const option shared[] = {
        {"device", "DEVICE", read_text, &common->device,
         .help = "an index, gpu, cpu, part of a name, or a list: 0,1"},
        {"storage", "STORAGE", read_choice, &common->storage,
         .help = "where voxels live; default: auto", .choices = storage_names},
        {"max-image", "TEXELS", read_bytes, &common->max_image,
         .help = "lower the limit on an image's side"},
        {"max-alloc", "BYTES", read_bytes, &common->max_alloc,
         .help = "lower the limit on one allocation"},
        {"max-memory", "BYTES", read_bytes, &common->max_memory,
         .help = "lower the limit on all allocations together"},
        {"keep-whole", .target = &common->keep_whole,
         .help = "refuse what would have to be split or streamed"},
        {"json", .target = &common->json, .help = "print one JSON object"},
        {"verbose", .target = &common->verbose, .help = "say more"},
        {"help", .target = &help, .help = "print this text"},
        {"version", .target = &version, .help = "print the version"},
        {0},
    };
    const option *first = line->without_device ? find_in(shared, "json", strlen("json")) : shared;
    parser p = {.line = line, .shared = first, .argc = argc, .argv = argv, .next = 1};
    common->json = options_ask_for_json(argc, argv);
    report_as_json(common->json);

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
        report_note(message);
}

vxs_context_desc options_context_desc(const common_options *common)
{
    return *VXS_CONTEXT_DESC(.device = common->device, .max_image = common->max_image,
                             .max_alloc = common->max_alloc, .max_memory = common->max_memory,
                             .keep_whole = common->keep_whole,
                             .log = common->verbose ? log_verbosely : log_warnings);
}
