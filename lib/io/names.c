// Reads a table of names for labels, as atlases ship it or as a spreadsheet saves it.
#include <voxslab/io.h>

#include <math.h>
#include <string.h>

#include "support/arena.h"
#include "support/checked.h"
#include "support/file.h"
#include "support/number.h"

enum { MOST_BYTES = 64 << 20, MOST_FIELDS = 64, NO_COLUMN = MOST_FIELDS };

typedef struct entry {
    uint32_t label, line;
    const char *name;
} entry;

struct vxs_label_names {
    vxs_arena strings;
    vxs_text entries; // An array, sorted by label.
};

// Rows --------------------------------------------------------------------------------------------

typedef struct field {
    const char *start, *end; // Without the quotes or the blanks around it.
    bool is_quoted;
} field;

typedef struct scanner {
    const char *path, *at;
    char separator; // A space stands for any run of blanks.
    uint32_t next_line, line;
    field fields[MOST_FIELDS + 1]; // Those past `count` are empty.
    size_t count;
} scanner;

static bool is_blank(const scanner *s, char c)
{
    return c == ' ' || (c == '\t' && s->separator != '\t');
}

static bool ends_field(const scanner *s, char c)
{
    return strchr("\r\n", c) || (s->separator == ' ' ? is_blank(s, c) : c == s->separator);
}

static void skip_blanks(scanner *s)
{
    while (is_blank(s, *s->at))
        s->at++;
}

static void advance(scanner *s)
{
    s->next_line += *s->at == '\n' || (*s->at == '\r' && s->at[1] != '\n');
    s->at++;
}

static vxs_status scan_field(scanner *s, field *f)
{
    *f = (field){s->at, s->at, *s->at == '"'};
    if (!f->is_quoted) {
        for (; !ends_field(s, *s->at); s->at++)
            f->end = is_blank(s, *s->at) ? f->end : s->at + 1;
        return VXS_OK;
    }
    for (f->start = ++s->at; *s->at && (*s->at != '"' || s->at[1] == '"'); advance(s))
        s->at += *s->at == '"';
    f->end = s->at;
    if (*s->at) {
        s->at++;
        skip_blanks(s);
        if (s->separator == ' ' || ends_field(s, *s->at))
            return VXS_OK;
    }
    return vxs_fail_in(VXS_ERR_INVALID, s->path, "line %u has a quote that does not end its field",
                       s->line);
}

// Empty fields at the end of a row do not count, and a comment has no fields.
static vxs_status scan_row(scanner *s)
{
    memset(s->fields, 0, s->count * sizeof *s->fields);
    s->count = 0;
    s->line = s->next_line;
    skip_blanks(s);
    if (*s->at == '#')
        s->at += strcspn(s->at, "\r\n");
    for (size_t i = 0; !strchr("\r\n", *s->at); i++) {
        field f;
        VXS_TRY(scan_field(s, &f));
        if (f.end > f.start && i < MOST_FIELDS) {
            s->fields[i] = f;
            s->count = i + 1;
        }
        s->at += *s->at == s->separator;
        skip_blanks(s);
    }
    if (*s->at)
        advance(s);
    return VXS_OK;
}

// NaN unless the field is a number.
static double number_in(field f)
{
    if (f.start == f.end || !strchr("+-.0123456789", *f.start))
        return NAN;
    const char *end;
    const double number = vxs_parse_double(f.start, &end);
    return end == f.end ? number : NAN;
}

// Columns -----------------------------------------------------------------------------------------

typedef struct columns {
    size_t label, name;
    size_t numbers_after; // In a blank-separated table: how many numbers end every row.
    bool has_titles, has_data;
} columns;

// Finds the column, other than `except`, whose title ends in one of `words`. Earlier words are
// preferred.
static size_t find_title(const scanner *s, const char *const *words, size_t except)
{
    for (; *words; words++)
        for (size_t i = 0; i < s->count; i++) {
            const field f = s->fields[i];
            const size_t length = strlen(*words);
            if (i != except && (size_t)(f.end - f.start) >= length &&
                vxs_starts_ignoring_case(f.end - length, *words))
                return i;
        }
    return NO_COLUMN;
}

// Takes the columns from a header row, and returns false for any other row. A blank-separated table
// is never taken to have a header, because titles of several words would be ambiguous.
static bool read_titles(const scanner *s, columns *c)
{
    static const char *const names[] = {"name", "region", "structure", NULL};
    static const char *const labels[] = {"index", "id", "label", "value", "number", NULL};
    const size_t name = find_title(s, names, NO_COLUMN), label = find_title(s, labels, name);
    if (s->separator == ' ' || s->count < 2 || (name == NO_COLUMN && label == NO_COLUMN))
        return false;
    c->name = name;
    c->label = label != NO_COLUMN ? label : name == 0;
    return c->has_titles = true;
}

static size_t first_text(const scanner *s, size_t label)
{
    for (size_t i = 0; i < s->count; i++)
        if (s->fields[i].start && isnan(number_in(s->fields[i])))
            return i;
    return label + 1;
}

// Returns whether the row holds data. The first data row decides the columns that no title named.
static bool settle(const scanner *s, columns *c)
{
    if (c->has_data)
        return true;
    if (isnan(number_in(s->fields[c->label])) && !isnan(number_in(s->fields[0])))
        c->label = 0; // The column with the title "label" holds the names.
    if (s->count < 2 ||
        (isnan(number_in(s->fields[c->label])) && (read_titles(s, c) || !c->has_titles)))
        return false;
    if (c->name == NO_COLUMN || c->name == c->label)
        c->name = first_text(s, c->label);
    return c->has_data = true;
}

// The row's name. In a blank-separated table a name may have several words, and runs up to the
// final columns of numbers, such as a colour.
static field name_in(const scanner *s, columns *c)
{
    if (s->separator != ' ')
        return s->fields[c->name];
    const size_t first = first_text(s, 0);
    size_t numbers = 0;
    while (first + numbers + 1 < s->count && !isnan(number_in(s->fields[s->count - numbers - 1])))
        numbers++;
    field name = s->fields[first];
    if (name.is_quoted || !name.start)
        return name;
    c->numbers_after = vxs_min(c->numbers_after, numbers);
    const field last = s->fields[s->count - c->numbers_after - 1];
    if (last.start)
        name.end = last.end + last.is_quoted;
    return name;
}

// The table ---------------------------------------------------------------------------------------

static vxs_status add_entry(vxs_label_names *names, entry e, field name)
{
    char *copy = vxs_arena_take(&names->strings, (size_t)(name.end - name.start) + 1, 1);
    if (!(e.name = copy))
        return vxs_fail_memory();
    for (const char *c = name.start; c < name.end; c += name.is_quoted && *c == '"' ? 2 : 1)
        *copy++ = *c;
    vxs_text_append(&names->entries, (const char *)&e, sizeof e);
    return vxs_text_status(&names->entries);
}

// Runs twice. With NULL for `names`, it only checks the rows and counts the numbers at their ends.
static vxs_status read_rows(scanner *s, columns *c, vxs_label_names *names)
{
    *c = (columns){.name = NO_COLUMN, .numbers_after = names ? c->numbers_after : MOST_FIELDS};
    while (*s->at) {
        VXS_TRY(scan_row(s));
        if (!s->count || !settle(s, c))
            continue;
        const field f = s->fields[c->label];
        const double label = number_in(f);
        if (!(label >= 0 && label <= UINT32_MAX && label == floor(label)))
            return vxs_fail_in(VXS_ERR_INVALID, s->path,
                               "line %u has '%.*s' where a label from 0 to 4294967295 belongs",
                               s->line, (int)vxs_min((size_t)(f.end - f.start), 60),
                               f.start ? f.start : "");
        const field name = name_in(s, c);
        if (names && name.start)
            VXS_TRY(add_entry(names, (entry){(uint32_t)label, .line = s->line}, name));
    }
    if (c->has_data)
        return VXS_OK;
    s->line = 0;
    return vxs_fail_in(VXS_ERR_INVALID, s->path, "no line has a label's number and a name");
}

// Tries each separator, and uses the first that gives a header or parses every row. If none does,
// the error comes from the separator that got furthest.
static vxs_status read_table(const char *path, const char *text, vxs_label_names *names)
{
    scanner best = {path, text, ' ', .next_line = 1};
    columns c;
    uint32_t furthest = 0;
    for (const char *separator = "\t;, "; *separator && furthest < UINT32_MAX; separator++) {
        scanner s = {path, text, *separator, .next_line = 1};
        const uint32_t line =
            read_rows(&s, &c, NULL) == VXS_OK || (c.has_titles && c.has_data) ? UINT32_MAX : s.line;
        if (line > furthest)
            best.separator = *separator;
        furthest = (uint32_t)vxs_max(furthest, line);
    }
    return read_rows(&best, &c, names);
}

static vxs_status check_text(const char *path, const char *text, size_t bytes)
{
    uint32_t line = 1;
    for (size_t at = 0, length; at < bytes; at += length) {
        length = vxs_utf8_length(text + at, bytes - at);
        if (!length || !text[at])
            return vxs_fail_in(VXS_ERR_INVALID, path,
                               "line %u is not UTF-8 text; save the table as CSV in UTF-8", line);
        line += text[at] == '\n';
    }
    return VXS_OK;
}

static int compare_labels(const void *a, const void *b)
{
    const entry *one = a, *other = b;
    return (one->label > other->label) - (one->label < other->label);
}

static vxs_status sort_entries(const char *path, vxs_label_names *names)
{
    entry *entries = (entry *)names->entries.data;
    const size_t count = names->entries.length / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, compare_labels);
    for (size_t i = 1; i < count; i++) {
        const entry *a = &entries[i - 1], *b = &entries[i];
        if (a->label == b->label && strcmp(a->name, b->name) != 0)
            return vxs_fail_in(VXS_ERR_INVALID, path, "lines %u and %u give label %u two names",
                               (uint32_t)vxs_min(a->line, b->line),
                               (uint32_t)vxs_max(a->line, b->line), a->label);
    }
    return VXS_OK;
}

static vxs_status load(const char *path, vxs_text *content, vxs_label_names *names)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    VXS_TRY(vxs_file_read(path, MOST_BYTES, content));
    const char *text = vxs_text_string(content);
    VXS_TRY(check_text(path, text, content->length));
    text += vxs_starts_ignoring_case(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    VXS_TRY(read_table(path, text, names));
    return sort_entries(path, names);
}

vxs_status vxs_label_names_load(const char *path, vxs_label_names **out)
{
    if (out)
        *out = NULL;
    if (!path || !out)
        return vxs_fail(VXS_ERR_INVALID, "loading names needs path and out");
    vxs_label_names *names = calloc(1, sizeof *names);
    vxs_text content = {0};
    const vxs_status status = names ? load(path, &content, names) : vxs_fail_memory();
    vxs_text_free(&content);
    if (status == VXS_OK)
        *out = names;
    else
        vxs_label_names_destroy(names);
    return status;
}

const char *vxs_label_names_find(const vxs_label_names *names, uint32_t label)
{
    if (!names || !names->entries.length)
        return NULL;
    const entry *found =
        bsearch(&(entry){.label = label}, names->entries.data,
                names->entries.length / sizeof *found, sizeof *found, compare_labels);
    return found ? found->name : NULL;
}

void vxs_label_names_destroy(vxs_label_names *names)
{
    if (!names)
        return;
    vxs_arena_free(&names->strings);
    vxs_text_free(&names->entries);
    free(names);
}
