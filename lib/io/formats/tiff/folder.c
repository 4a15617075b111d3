// A folder of numbered TIFF files, one slice in each.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/tiff/ome_xml.h"
#include "io/formats/tiff/stack.h"
#include "io/formats/tiff/tiff.h"

#define DIGITS "0123456789"

typedef struct member {
    const char *path;
    const char *name, *end; // Without the folder and the extension.
    size_t place;           // In numeric order.
} member;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

// Numbers in names sort by value: "z9" before "z10".
static int in_numeric_order(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    while (*a && *b) {
        if (!strchr(DIGITS, *a) || !strchr(DIGITS, *b)) {
            if (*a != *b)
                break;
            a++, b++;
            continue;
        }
        a += strspn(a, "0");
        b += strspn(b, "0");
        const size_t length = strspn(a, DIGITS), other = strspn(b, DIGITS);
        const int order = length == other ? memcmp(a, b, length) : length < other ? -1 : 1;
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    if (*a != *b)
        return (unsigned char)*a - (unsigned char)*b;
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool is_tiff_name(const char *name)
{
    const char *const *extension = vxs_format_tiff.extensions;
    while (*extension && !vxs_path_has_extension(name, *extension))
        extension++;
    return *extension && name[0] != '.';
}

// The next character of a name's pattern, in which each number is one '0'.
static int next_in_pattern(const char **at, const char *end)
{
    if (*at == end)
        return -1;
    if (!is_digit(**at))
        return (unsigned char)*(*at)++;
    *at += strspn(*at, DIGITS);
    return '0';
}

static int compare_patterns(const member *left, const member *right)
{
    for (const char *a = left->name, *b = right->name;;) {
        const int x = next_in_pattern(&a, left->end), y = next_in_pattern(&b, right->end);
        if (x != y || x < 0)
            return x - y;
    }
}

static int by_pattern(const void *left, const void *right)
{
    const member *a = left, *b = right;
    const int order = compare_patterns(a, b);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

// The value of the name's number at this position among its numbers; false if it has fewer.
static bool number_at(const member *m, size_t position, uint64_t *value)
{
    for (const char *at = m->name; (at += strcspn(at, DIGITS)) < m->end; position--) {
        *value = vxs_tiff_parse_count(at, &at);
        if (position == 0)
            return true;
    }
    return false;
}

// The slices are the largest group of numbered names that differ only in their numbers.
static vxs_status find_slices(vxs_reader *reader, member *all, size_t count, member **slices,
                              size_t *slice_count)
{
    qsort(all, count, sizeof *all, by_pattern);
    const member *rival = NULL;
    size_t numbered = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_patterns(&all[first], &all[end]) == 0)
            end++;
        uint64_t number;
        if (!number_at(&all[first], 0, &number))
            continue;
        numbered += end - first;
        if (end - first == *slice_count)
            rival = &all[first];
        if (end - first > *slice_count)
            *slices = &all[first], *slice_count = end - first, rival = NULL;
    }
    if (*slice_count == 0)
        return vxs_fail_in(VXS_ERR_IO, reader->path, "is a folder without numbered TIFF files");
    if (rival)
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "holds as many files named like %.200s as like %.200s; give each series "
                           "a folder",
                           (*slices)->name, rival->name);
    if (numbered > *slice_count)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "%zu numbered files are not named like %.200s, and are left out",
                numbered - *slice_count, (*slices)->name);
    else if (count > numbered)
        vxs_reader_assume(reader, VXS_REMEDY_NONE, "%zu TIFF files without a number are left out",
                          count - numbered);
    return VXS_OK;
}

// The first number that varies counts the slices. Later ones may vary with it, as a position does.
static vxs_status check_numbers(vxs_reader *reader, const member *slices, size_t count)
{
    size_t position = 0;
    uint64_t a = 0, b = 0;
    while (number_at(&slices[0], position + 1, &a) && number_at(&slices[0], position, &a) &&
           number_at(&slices[count - 1], position, &b) && a == b)
        position++;

    const member *gap = NULL;
    uint64_t missing = 0;
    for (size_t i = 1; i < count; i++) {
        number_at(&slices[i - 1], position, &a);
        number_at(&slices[i], position, &b);
        if (a == b)
            return vxs_fail_in(VXS_ERR_IO, reader->path,
                               "%.200s and %.200s have the same slice number; give each series a "
                               "folder",
                               slices[i - 1].name, slices[i].name);
        missing += b - a - 1;
        if (!gap && missing)
            gap = &slices[i];
    }
    if (gap)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "the numbering skips %" PRIu64 " slices, first between %.200s and %.200s", missing,
                gap[-1].name, gap->name);
    return VXS_OK;
}

// A slice that was split from a stack may still have that stack's description.
static vxs_status find_page(vxs_reader *reader, vxs_tiff_file *file, size_t *directory,
                            vxs_tiff_description *description)
{
    size_t pages = 0;
    *directory = 0;
    for (size_t i = 0; i < file->count; i++) {
        if (!file->directories[i].is_preview && pages++ == 0)
            *directory = i;
    }
    vxs_status status = vxs_tiff_file_select(file, file->directories[*directory].offset);
    if (status == VXS_OK)
        status = vxs_tiff_describe(reader, file, *directory, description);
    const uint64_t claimed = status == VXS_OK ? vxs_tiff_description_pages(description) : 0;
    if (pages > 1 || (claimed > 1 && vxs_tiff_holds_run(file, claimed)))
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "%s is a stack, and a folder's files must be single slices",
                           file->label);
    return status == VXS_OK ? vxs_tiff_stack_admit(reader, file, *directory) : status;
}

static vxs_status take_ome_geometry(const vxs_reader *reader, const vxs_tiff_file *file,
                                    vxs_tiff_description *description)
{
    vxs_ome ome;
    const vxs_status status = vxs_ome_parse(reader->path, vxs_tiff_file_description(file), 0, &ome);
    if (ome.is_ome)
        *description = ome.description;
    vxs_ome_free(&ome);
    return status;
}

static vxs_status open_slices(vxs_reader *reader, const member *slices, size_t count)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_description first = {0}, own;
    vxs_status status = vxs_tiff_stack_reserve(reader, count);
    for (size_t i = 0; status == VXS_OK && i < count; i++) {
        vxs_tiff_file *file;
        size_t directory;
        status = vxs_tiff_stack_add_file(reader, slices[i].path, &file);
        if (status == VXS_OK)
            status = find_page(reader, file, &directory, &own);
        if (status != VXS_OK)
            return status;
        stack->places[i] = (vxs_tiff_place){file->directories[directory].offset, i + 1};
        if (i == 0) {
            first = own;
            status = take_ome_geometry(reader, file, &first);
        } else if (own.author && (own.slope != first.slope || own.intercept != first.intercept)) {
            status = vxs_fail_in(VXS_ERR_IO, reader->path,
                                 "%.200s and %.200s calibrate their values differently",
                                 slices[0].name, slices[i].name);
        }
    }
    stack->pages = count;
    first.rank = 0;
    first.implies_spacing = false;
    vxs_tiff_description_add(&first, '?', count);
    return status == VXS_OK ? vxs_tiff_stack_complete(reader, &first) : status;
}

vxs_status vxs_tiff_open_folder(vxs_reader *reader)
{
    vxs_tiff_stack *stack;
    vxs_path_list folder = {0};
    member *all = NULL, *slices = NULL;
    size_t count = 0;
    vxs_status status = vxs_tiff_stack_create(reader, &stack);
    if (status == VXS_OK)
        status = vxs_tiff_check_series(reader, 1);
    if (status == VXS_OK)
        status = vxs_os_check(vxs_folder_list(reader->path, is_tiff_name, &folder), reader->path,
                              "list");
    if (status == VXS_OK)
        qsort((void *)folder.paths, folder.count, sizeof(char *), in_numeric_order);
    if (status == VXS_OK && !(all = vxs_allocate(folder.count + 1, sizeof *all)))
        status = vxs_io_no_memory(reader->path);
    for (size_t i = 0; status == VXS_OK && i < folder.count; i++) {
        const char *path = folder.paths[i];
        all[i] = (member){path, vxs_path_name(path), strrchr(path, '.'), i};
    }
    if (status == VXS_OK)
        status = find_slices(reader, all, folder.count, &slices, &count);
    if (status == VXS_OK)
        status = check_numbers(reader, slices, count);
    if (status == VXS_OK)
        status = open_slices(reader, slices, count);
    free(all);
    vxs_path_list_free(&folder);
    return status;
}
