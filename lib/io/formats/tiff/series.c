// Which pages of a file make a volume, where no OME-XML says it.
#include <inttypes.h>
#include <math.h>

#include "io/formats/tiff/stack.h"
#include "io/formats/tiff/tiff.h"

typedef struct series {
    vxs_tiff_description description;
    size_t first, end;      // Its directories lie in this range, among others.
    uint64_t pages, shrunk; // How many of them are its own, and how many unmarked thumbnails.
} series;

vxs_status vxs_tiff_describe(const vxs_reader *reader, vxs_tiff_file *file, size_t directory,
                             vxs_tiff_description *description)
{
    const vxs_tiff_directory *entry = &file->directories[directory];
    *description = (vxs_tiff_description){0};
    const vxs_status status =
        entry->has_description ? vxs_tiff_file_select(file, entry->offset) : VXS_OK;
    if (status != VXS_OK || !entry->has_description)
        return status;
    const char *text = vxs_tiff_file_description(file);
    vxs_tiff_parse_imagej(text, &entry->kind, description);
    if (!description->author)
        vxs_tiff_parse_shaped(text, &entry->kind, reader->desc.channels, description);
    return VXS_OK;
}

bool vxs_tiff_holds_run(const vxs_tiff_file *file, uint64_t pages)
{
    const vxs_tiff_page *page = &file->page;
    const uint64_t end = vxs_add(page->run_offset, vxs_mul(page->run_bytes, pages));
    for (size_t i = 0; i < file->count; i++) {
        if (file->directories[i].offset >= page->run_offset && file->directories[i].offset < end)
            return false;
    }
    return page->run_offset && end <= file->size;
}

static uint64_t pages_claimed(const vxs_tiff_description *description)
{
    return description->images ? description->images : vxs_tiff_description_pages(description);
}

// At most about half the size, in the same proportions.
static bool is_shrunk(const vxs_tiff_kind *small, const vxs_tiff_kind *full)
{
    const double x = (double)small->width / full->width, y = (double)small->height / full->height;
    return small->width < full->width && small->width <= full->width / 2 + 1 &&
           fabs(x - y) <= 1.0 / full->width + 1.0 / full->height;
}

static bool is_member(const vxs_tiff_file *file, size_t first, size_t directory)
{
    const vxs_tiff_directory *a = &file->directories[first], *b = &file->directories[directory];
    return a->is_preview == b->is_preview && vxs_tiff_kinds_match(&a->kind, &b->kind);
}

// A series ends where a description starts another. Pages that were saved one by one, each with
// a description of just itself, stay together.
static vxs_status find_series(vxs_reader *reader, size_t first, series *s)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_file *file = &stack->own;
    *s = (series){.first = first, .end = first + 1, .pages = 1};
    vxs_status status = vxs_tiff_describe(reader, file, first, &s->description);
    const uint64_t claimed = pages_claimed(&s->description);
    const uint64_t directories = s->description.has_one_directory ? 1 : claimed;

    for (; status == VXS_OK && s->end < file->count; s->end++) {
        const vxs_tiff_directory *entry = &file->directories[s->end];
        const bool matches = is_member(file, first, s->end);
        if (entry->is_preview && !matches)
            continue;
        vxs_tiff_description own = {0};
        if (!matches || s->pages >= directories)
            status = vxs_tiff_describe(reader, file, s->end, &own);
        if (own.author && (!matches || claimed > 1 || pages_claimed(&own) > 1))
            break;
        if (matches) {
            s->pages++;
        } else if (is_shrunk(&entry->kind, &file->directories[first].kind)) {
            s->shrunk++;
        } else if (status == VXS_OK && (claimed <= 1 || s->pages < directories)) {
            stack->kind = file->directories[first].kind;
            return vxs_tiff_stack_admit(reader, file, s->end);
        } else {
            break;
        }
    }
    return status;
}

static vxs_status choose_series(vxs_reader *reader, series *chosen)
{
    const vxs_tiff_file *file = &((vxs_tiff_stack *)reader->state)->own;
    size_t first = 0;
    while (first < file->count && file->directories[first].is_preview)
        first++;
    uint64_t count = 0;
    for (series s = {.end = first < file->count ? first : 0}; s.end < file->count; count++) {
        const vxs_status status = find_series(reader, s.end, &s);
        if (status != VXS_OK)
            return status;
        if (count == reader->desc.series)
            *chosen = s;
    }
    return vxs_tiff_check_series(reader, count);
}

// Past 4 GB, ImageJ writes only the first directory. MetaMorph always does.
static vxs_status count_run(vxs_reader *reader, series *s)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_file *file = &stack->own;
    vxs_tiff_extras extras;
    vxs_status status = vxs_tiff_file_select(file, file->directories[s->first].offset);
    if (status == VXS_OK)
        status = vxs_tiff_file_extras(file, &extras);
    if (status != VXS_OK)
        return status;
    if (!s->description.author && extras.metamorph_planes) {
        s->description.author = "MetaMorph";
        vxs_tiff_description_add(&s->description, '?', extras.metamorph_planes);
    }
    const uint64_t claimed = pages_claimed(&s->description);
    if (claimed <= 1)
        return VXS_OK;
    if (!vxs_tiff_holds_run(file, claimed))
        return vxs_fail_in(VXS_ERR_IO, reader->path,
                           "cut off: its %s description calls for %" PRIu64
                           " pages, and it has one directory without that much plain data",
                           s->description.author, claimed);
    stack->has_one_directory = true;
    s->pages = claimed;
    return VXS_OK;
}

static vxs_status check_count(vxs_reader *reader, series *s)
{
    vxs_tiff_description *description = &s->description;
    const uint64_t claimed = pages_claimed(description);
    if (description->is_stale)
        vxs_reader_assume(reader, VXS_REMEDY_NONE,
                          "the shape in its description fits no page, and is ignored");
    if (claimed == 1 && description->rank == 0)
        vxs_tiff_description_add(description, '?', s->pages);
    const uint64_t spanned = vxs_tiff_description_pages(description);
    const uint64_t wanted = claimed != 1 && claimed != s->pages ? claimed : spanned;
    if (wanted == s->pages || reader->desc.pages != VXS_PAGES_AUTO)
        return VXS_OK;
    return vxs_fail_in(VXS_ERR_IO, reader->path,
                       "its %s description calls for %" PRIu64 " pages, and it has %" PRIu64
                       "; `pages` reads those that there are",
                       description->author, wanted, s->pages);
}

static vxs_status open_series(vxs_reader *reader)
{
    vxs_tiff_stack *stack = reader->state;
    const vxs_tiff_file *file = &stack->own;
    series s = {0};
    vxs_status status = choose_series(reader, &s);
    const uint64_t directories = s.pages;
    if (status == VXS_OK && directories == 1)
        status = count_run(reader, &s);
    if (status == VXS_OK)
        status = check_count(reader, &s);
    if (status == VXS_OK)
        status = vxs_tiff_stack_reserve(reader, directories);
    if (status != VXS_OK)
        return status;

    for (size_t i = s.first, page = 0; i < s.end; i++) {
        if (is_member(file, s.first, i))
            stack->places[page++].offset = file->directories[i].offset;
    }
    stack->kind = file->directories[s.first].kind;
    stack->pages = s.pages;
    if (s.shrunk)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "%" PRIu64 " smaller pages are taken as thumbnails, and left out", s.shrunk);
    return vxs_tiff_stack_complete(reader, &s.description);
}

vxs_status vxs_tiff_open(vxs_reader *reader)
{
    vxs_tiff_stack *stack;
    bool is_ome = false;
    vxs_status status = vxs_tiff_stack_create(reader, &stack);
    if (status == VXS_OK)
        status = vxs_tiff_file_open(&stack->own, reader, NULL);
    if (status == VXS_OK)
        status = vxs_tiff_file_scan(&stack->own);
    if (status == VXS_OK)
        status = vxs_tiff_open_ome(reader, &is_ome);
    return status == VXS_OK && !is_ome ? open_series(reader) : status;
}
