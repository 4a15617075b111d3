// Translates a compiler's log. Places look like "error: /tmp/x.cl:12:5: ...",
// "<kernel>:12:5: error: ..." or "f.cl:7:3 <Spelling=/tmp/x.cl:1:9>: ...".
#include <stdlib.h>

#include "lang/emit/emit.h"
#include "lang/preprocess/lexer.h"

static const char generated[] = "<voxslab>";

// The lines of the program that follow one #line.
typedef struct section {
    long first, count; // In the program.
    long line;         // The number that #line gives the first.
    const char *file;
} section;

typedef struct line_map {
    vxs_symbols files;
    section *sections;
    size_t count;
} line_map;

// "name:12", followed in the log by ":column".
typedef struct place {
    const char *start, *name_end, *end;
    long line;
} place;

static const char *line_end(const char *line)
{
    return line + strcspn(line, "\n");
}

static const char *next_line(const char *line)
{
    line = line_end(line);
    return line + (*line == '\n');
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

// Returns the end of the digits, or NULL if there are none.
static const char *read_number(const char *at, long *out)
{
    const char *start = at;
    int64_t number = 0;
    for (; vxs_digit_value(*at) < 10 && number < INT32_MAX / 2; at++)
        number = 10 * number + vxs_digit_value(*at);
    *out = (long)(number < INT32_MAX ? number : INT32_MAX);
    return at == start ? NULL : at;
}

static vxs_status add_section(line_map *map, const char *directive, long first)
{
    section added = {.first = first, .file = map->sections[map->count - 1].file};
    const char *rest = read_number(directive, &added.line), *end = line_end(directive);
    if (!rest)
        return VXS_OK;
    if (after_prefix(rest, " \"") && end - rest >= 3) {
        vxs_text name = {0};
        vxs_symbol *kept;
        vxs_unescape(rest + 2, (size_t)(end - rest) - 3, &name);
        VXS_TRY(vxs_intern_text(&map->files, &name, &kept));
        added.file = kept->text;
    }
    map->sections[map->count++] = added;
    return VXS_OK;
}

static vxs_status map_lines(const char *program, line_map *map)
{
    size_t capacity = 1;
    for (const char *line = program; *line; line = next_line(line))
        capacity += after_prefix(line, "#line ") != NULL;
    map->sections = calloc(capacity, sizeof *map->sections);
    if (!map->sections)
        return vxs_fail_memory();
    map->sections[map->count++] = (section){.first = 1, .line = 1, .file = generated};
    long number = 1;
    for (const char *line = program; *line; line = next_line(line), number++) {
        const char *directive = after_prefix(line, "#line ");
        if (directive)
            VXS_TRY(add_section(map, directive, number + 1));
        else
            map->sections[map->count - 1].count++;
    }
    return VXS_OK;
}

static bool read_place(const char *start, const char *colon, place *out)
{
    *out = (place){.start = start, .name_end = colon};
    out->end = *colon == ':' ? read_number(colon + 1, &out->line) : NULL;
    return out->end && *out->end == ':';
}

// Finds a place that the compiler took from a #line, and returns its file. The line must match too,
// since the author's file may have the very name that a compiler gives the program.
static const char *find_named_place(const line_map *map, const char *start, place *out)
{
    for (size_t i = 0; i < map->count; i++) {
        const section *s = &map->sections[i];
        const char *colon = after_prefix(start, s->file);
        if (colon && read_place(start, colon, out) &&
            (strcmp(s->file, generated) == 0 ||
             (out->line >= s->line && out->line - s->line <= s->count)))
            return s->file;
    }
    return NULL;
}

// Whether the place is in the program, and not in a driver's header or in a line of quoted source.
static bool names_program(const place *found)
{
    const char *name = found->start;
    const size_t length = (size_t)(found->name_end - name);
    if (length >= 3 && after_prefix(found->name_end - 3, ".cl"))
        return *name != ' ';
    return strspn(name, "0123456789") == length ||
           (*name == '<' && found->name_end[-1] == '>' && !after_prefix(name, "<built-in>") &&
            !after_prefix(name, "<command line>") && !after_prefix(name, "<scratch space>"));
}

// Returns the file that a line of the log is about, or NULL; `out->line` is a line of that file.
static const char *find_place(const line_map *map, const char *start, place *out)
{
    const char *file = find_named_place(map, start, out);
    if (file)
        return file;
    for (const char *colon = start; !read_place(start, colon, out); colon++) {
        if (*colon == '\n' || *colon == '\0')
            return NULL;
    }
    if (!names_program(out))
        return NULL;
    const section *s = &map->sections[map->count - 1];
    while (s > map->sections && s->first > out->line)
        s--;
    out->line = (long)((int64_t)out->line - s->first + s->line);
    return s->file;
}

static const char *after_severity(const char *line)
{
    static const char *const words[] = {
        "error: ", "warning: ", "note: ", "fatal error: ", "remark: "};
    for (size_t i = 0; i < VXS_LENGTH(words); i++) {
        if (after_prefix(line, words[i]))
            return after_prefix(line, words[i]);
    }
    return line;
}

// Skips a macro's " <Spelling=...>", which is a place in generated code or in a header.
static const char *after_spelling(const char *at)
{
    if (!after_prefix(at, " <Spelling="))
        return at;
    for (const char *close = at; *close && *close != '\n'; close++) {
        if (close[0] == '>' && close[1] == ':' && vxs_digit_value(close[-1]) < 10)
            return close + 1;
    }
    return at;
}

// Skips the quoted source and the caret below it, if they are what follows.
static const char *after_excerpt(const char *line)
{
    const char *carets = next_line(line), *end = line_end(carets);
    const bool is_excerpt =
        carets + strspn(carets, " \t\r|~^") == end && memchr(carets, '^', (size_t)(end - carets));
    return is_excerpt ? next_line(carets) : line;
}

// Returns the next line to translate.
static const char *translate_line(const line_map *map, const char *line, vxs_text *out)
{
    const char *next = next_line(line);
    place found = {0};
    const char *file = find_place(map, after_severity(line), &found);
    if (!file) {
        vxs_text_append(out, line, (size_t)(next - line));
        return next;
    }
    const char *column_end = found.end + 1 + strspn(found.end + 1, "0123456789");
    const char *message = after_spelling(column_end);
    next = next_line(message); // A file's name may hold a line break.
    if (strcmp(file, generated) == 0 &&
        (after_prefix(line, "note: ") || after_prefix(message, ": note: ")))
        return after_excerpt(next);
    vxs_text_append(out, line, (size_t)(found.start - line));
    vxs_text_format(out, "%s:%ld", file, found.line);
    vxs_text_append(out, found.end, (size_t)(column_end - found.end));
    vxs_text_append(out, message, (size_t)(next - message));
    return next;
}

void vxs_translate_log(const char *program, const char *log, vxs_text *out)
{
    line_map map = {0};
    if (map_lines(program, &map) != VXS_OK)
        out->failed = true;
    while (*log && !out->failed)
        log = translate_line(&map, log, out);
    free(map.sections);
    vxs_symbols_free(&map.files);
}
