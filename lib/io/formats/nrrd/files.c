// The field "data file" of a NRRD header: one name, a list, or a pattern.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/nrrd/nrrd.h"

enum { MAX_NUMBER_WIDTH = 64 };

typedef struct parser {
    const char *path;
    nrrd_header *header;
    char *value, *rest;
} parser;

bool vxs_nrrd_starts_list(const char *value)
{
    return vxs_starts_ignoring_case(value, "LIST") &&
           !value[4 + strspn(value + 4, " \t0123456789")] &&
           (!value[4] || value[4] == ' ' || value[4] == '\t');
}

// Checks the number of data files against the sizes. `text` may give the number of axes in each
// file; the default is all but the last. If a file has all axes, the files divide the last axis
// among them.
static vxs_status check_file_count(const parser *p, char *text)
{
    const nrrd_header *h = p->header;
    int64_t held = h->dimension - 1;
    if (*text &&
        !(vxs_nrrd_take_integer(&text, &held) && !*text && held >= 1 && held <= h->dimension))
        return vxs_fail_in(
            VXS_ERR_IO, p->path,
            "the number of axes in each file, at the end of 'data file', must be from 1 to %u",
            h->dimension);
    const uint64_t count = h->files.count, last = h->axes[h->dimension - 1].size;
    if (held == h->dimension && (count == 0 || last % count != 0))
        return vxs_fail_in(VXS_ERR_IO, p->path,
                           "%" PRIu64
                           " data files cannot hold equal parts of a last axis of length %" PRIu64,
                           count, last);
    uint64_t needed = 1;
    for (int64_t i = held; i < h->dimension; i++)
        needed = vxs_mul(needed, h->axes[i].size);
    if (held < h->dimension && count != needed)
        return vxs_fail_in(VXS_ERR_IO, p->path,
                           "names %" PRIu64 " data files, and its sizes call for %" PRIu64, count,
                           needed);
    return VXS_OK;
}

static vxs_status parse_list(parser *p)
{
    nrrd_files *files = &p->header->files;
    size_t lines = 1;
    for (const char *c = p->rest; *c; c++)
        lines += *c == '\n';
    if (!(files->names = (const char **)calloc(lines, sizeof *files->names)))
        return vxs_io_no_memory(p->path);
    for (const char *name; *(name = vxs_nrrd_take_line(&p->rest));)
        files->names[files->count++] = name;
    return check_file_count(p, p->value + strlen("LIST"));
}

// Finds the "%d" or "%03d" of a pattern: it must be in the first word, and more words must follow.
// Returns NULL if there is none. "%%" is a percent sign.
static char *find_conversion(char *value)
{
    const char *end = value + strcspn(value, " \t");
    for (char *c = value; *end && c < end; c++) {
        if (c[0] == '%' && c[1] == '%')
            c++;
        else if (c[0] == '%' && c[1 + strspn(c + 1, "0123456789")] == 'd')
            return c;
    }
    return NULL;
}

static const char *undouble_percent_signs(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from += from[0] == '%' && from[1] == '%' ? 2 : 1)
        *to++ = *from;
    *to = '\0';
    return text;
}

static bool take_int32(char **text, int64_t *value)
{
    return vxs_nrrd_take_integer(text, value) && *value >= INT32_MIN && *value <= INT32_MAX;
}

// Splits the pattern into prefix, width and suffix, because text from a file must never be used as
// a printf() format.
static vxs_status parse_pattern(parser *p, char *conversion)
{
    nrrd_files *files = &p->header->files;
    char *suffix, *end = conversion + strcspn(conversion, " \t"), *text = end;
    const long width = strtol(conversion + 1, &suffix, 10);
    int64_t last;
    if (width > MAX_NUMBER_WIDTH || !take_int32(&text, &files->first) ||
        !take_int32(&text, &last) || !take_int32(&text, &files->step) || files->step == 0 ||
        (last != files->first && (last < files->first) != (files->step < 0)))
        return vxs_fail_in(VXS_ERR_IO, p->path,
                           "the pattern in 'data file: %.60s' needs a first and a last number, and "
                           "a step from one to the other",
                           p->value);
    files->count = (uint64_t)((last - files->first) / files->step) + 1;
    files->width = (int)width;
    files->pads_with_zeros = conversion[1] == '0';
    *conversion = *end = '\0';
    files->prefix = undouble_percent_signs(p->value);
    files->suffix = undouble_percent_signs(suffix + 1);
    return check_file_count(p, text);
}

vxs_status vxs_nrrd_parse_files(const char *path, char *value, char *rest, nrrd_header *header)
{
    parser p = {path, header, value, rest};
    char *conversion = find_conversion(value);
    if (vxs_nrrd_starts_list(value))
        return parse_list(&p);
    if (conversion)
        return parse_pattern(&p, conversion);
    if (!*value)
        return vxs_fail_in(VXS_ERR_IO, path, "'data file' names no file");
    nrrd_files *files = &header->files;
    if (!(files->names = (const char **)malloc(sizeof *files->names)))
        return vxs_io_no_memory(path);
    files->names[files->count++] = value;
    return VXS_OK;
}
