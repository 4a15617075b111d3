// Groups the pages of a file without OME-XML into series, and opens one series as the volume.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/formats/tiff/stack.h"
#include "io/formats/tiff/tiff.h"

enum { MAX_KINDS = 1024 };

typedef struct series {
    size_t first, described; // Its first directory, and the one that has its description.
    uint64_t directories;
    // The pages that its description claims, and the directories that those should take.
    uint64_t claimed, expected;
    uint64_t repeats;  // The number of later series that share its description.
    bool is_thumbnail; // It looks like a thumbnail, although no tag says so.
    uint64_t pages;    // The number of pages to read.
} series;

// A file has at most as many series as directories, so each array has an element for each
// directory.
typedef struct catalogue {
    series *all;
    size_t count;
    series **owners; // The series of each directory; NULL for a preview.
    series **open;   // The series that may still get pages: one for each size and type of page.
    size_t open_count;
} catalogue;

vxs_status vxs_tiff_describe(const vxs_reader *reader, vxs_tiff_file *file, size_t directory,
                             vxs_tiff_description *description)
{
    const vxs_tiff_directory *entry = &file->directories[directory];
    *description = (vxs_tiff_description){0};
    if (!entry->has_description && directory > 0)
        return VXS_OK;
    VXS_TRY(vxs_tiff_file_select(file, entry->offset));
    const char *text = vxs_tiff_file_description(file);
    vxs_tiff_parse_imagej(text, &entry->kind, description);
    if (!description->author)
        vxs_tiff_parse_shaped(text, &entry->kind, reader->desc.channels, description);
    return description->author || directory > 0 ? VXS_OK : vxs_tiff_parse_vendor(file, description);
}

static const vxs_tiff_kind *kind_of(const vxs_tiff_file *file, const series *s)
{
    return &file->directories[s->first].kind;
}

// Whether `small` has the proportions of `full`, and at most about half its width.
static bool is_shrunk(const vxs_tiff_kind *small, const vxs_tiff_kind *full)
{
    const double x = (double)small->width / full->width, y = (double)small->height / full->height;
    return small->width < full->width && small->width <= full->width / 2 + 1 &&
           fabs(x - y) <= 1.0 / full->width + 1.0 / full->height;
}

static series *start_series(catalogue *c, series s)
{
    c->all[c->count] = s;
    return c->open[c->open_count++] = &c->all[c->count++];
}

// Assigns a directory to a series. A page with a description starts a new series and closes the
// earlier ones. The exception is pages that were saved one by one, each describing only itself:
// those stay together. A page without a description joins the open series of its size and type.
static vxs_status find_owner(vxs_reader *reader, vxs_tiff_file *file, catalogue *c,
                             size_t directory)
{
    const vxs_tiff_kind *kind = &file->directories[directory].kind;
    series **owner = &c->owners[directory];
    for (size_t i = 0; i < c->open_count && !*owner; i++)
        *owner = vxs_tiff_kinds_match(kind, kind_of(file, c->open[i])) ? c->open[i] : NULL;
    if (*owner && (*owner)->directories < (*owner)->expected)
        return VXS_OK;

    series next = {.first = directory, .described = directory};
    if (*owner && (*owner)->repeats) {
        next = **owner;
        next.first = directory, next.directories = 0, next.repeats--;
        c->open_count = 0;
        *owner = start_series(c, next);
        return VXS_OK;
    }
    vxs_tiff_description own;
    VXS_TRY(vxs_tiff_describe(reader, file, directory, &own));
    next.claimed = vxs_tiff_pages_claimed(&own);
    next.expected = own.has_one_directory ? 1 : next.claimed;
    next.repeats = own.repeats ? own.repeats - 1 : 0;
    if (*owner && !(own.author && ((*owner)->claimed > 1 || next.claimed > 1)))
        return VXS_OK;

    const series *lead = c->open_count ? c->open[0] : NULL;
    next.is_thumbnail = lead && !own.author && is_shrunk(kind, kind_of(file, lead));
    const bool is_lead_whole = lead && lead->claimed > 1 && lead->directories >= lead->expected;
    if (own.author || (is_lead_whole && !next.is_thumbnail))
        c->open_count = 0;
    if (c->open_count == MAX_KINDS)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path,
                           "its pages have more than %d sizes and types", MAX_KINDS);
    *owner = start_series(c, next);
    return VXS_OK;
}

static vxs_status list_series(vxs_reader *reader, vxs_tiff_file *file, catalogue *c)
{
    bool has_full_page = false;
    for (size_t i = 0; i < file->count; i++)
        has_full_page = has_full_page || !file->directories[i].is_preview;
    for (size_t i = 0; i < file->count; i++) {
        if (file->directories[i].is_preview && has_full_page)
            continue;
        VXS_TRY(find_owner(reader, file, c, i));
        c->owners[i]->directories++;
    }
    uint16_t count;
    uint64_t *offsets;
    if (!has_full_page && TIFFGetField(file->tiff, TIFFTAG_SUBIFD, &count, &offsets))
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "only its preview is read, and not the images in its SubIFDs");
    return VXS_OK;
}

// The series with that number, or NULL. Thumbnails are numbered after all other series.
static series *find_series(const catalogue *c, uint64_t number)
{
    for (int thumbnails = 0; thumbnails < 2; thumbnails++) {
        for (series *s = c->all; s < c->all + c->count; s++) {
            if (s->is_thumbnail == thumbnails && number-- == 0)
                return s;
        }
    }
    return NULL;
}

static vxs_status take_series(vxs_reader *reader, series *s, vxs_tiff_description *description)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_file *file = &stack->own;
    uint64_t pages = s->directories;
    VXS_TRY(vxs_tiff_describe(reader, file, s->described, description));
    VXS_TRY(vxs_tiff_file_select(file, file->directories[s->first].offset));
    VXS_TRY(vxs_tiff_count_pages(reader, file, description, &pages));
    s->pages = pages;
    stack->pages = vxs_add(stack->pages, pages);
    return VXS_OK;
}

// Handles the other series when the caller chose none. If the caller set `pages`, all series of the
// first one's size and type are joined, as suits stacks that were appended to one file. Warns of
// the series that are left out.
static vxs_status take_or_tell_others(vxs_reader *reader, const catalogue *c)
{
    vxs_tiff_stack *stack = reader->state;
    uint64_t alike = 0, unlike = 0, thumbnails = 0;
    for (series *s = c->all + 1; s < c->all + c->count; s++) {
        vxs_tiff_description unused;
        if (s->is_thumbnail)
            thumbnails += s->directories;
        else if (!vxs_tiff_kinds_match(kind_of(&stack->own, s), &stack->kind))
            unlike++;
        else if (reader->desc.pages == VXS_PAGES_AUTO)
            alike++;
        else
            VXS_TRY(take_series(reader, s, &unused));
    }
    if (reader->desc.pages == VXS_PAGES_AUTO)
        vxs_tiff_tell_of_series(reader, 1 + alike + unlike, alike > 0);
    else if (unlike)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "%" PRIu64 " images of another size or type are left out; `series` picks one",
                unlike);
    if (thumbnails)
        vxs_log(&reader->log, VXS_LOG_WARNING,
                "%" PRIu64 " smaller pages are taken as thumbnails, and left out", thumbnails);
    return VXS_OK;
}

static vxs_status open_series(vxs_reader *reader, catalogue *c)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_file *file = &stack->own;
    VXS_TRY(list_series(reader, file, c));
    series *chosen = find_series(c, reader->desc.series);
    if (!chosen)
        return vxs_tiff_check_series(reader, c->count);
    vxs_tiff_description description;
    stack->kind = *kind_of(file, chosen);
    VXS_TRY(take_series(reader, chosen, &description));
    if (!vxs_tiff_has_series(reader))
        VXS_TRY(take_or_tell_others(reader, c));

    VXS_TRY(vxs_tiff_stack_reserve(reader, stack->pages));
    vxs_tiff_place *place = stack->places;
    for (size_t i = 0; i < file->count; i++) {
        series *s = c->owners[i];
        const uint64_t pages = !s ? 0 : s->directories == 1 ? s->pages : s->pages > 0;
        for (uint32_t on = 0; on < pages; on++, s->pages--)
            *place++ = (vxs_tiff_place){.offset = file->directories[i].offset, .pages_on = on};
    }
    return vxs_tiff_stack_complete(reader, &description);
}

vxs_status vxs_tiff_open(vxs_reader *reader)
{
    vxs_tiff_stack *stack;
    bool is_ome = false;
    VXS_TRY(vxs_tiff_stack_create(reader, &stack));
    VXS_TRY(vxs_tiff_file_open(&stack->own, reader, NULL));
    VXS_TRY(vxs_tiff_file_scan(&stack->own));
    VXS_TRY(vxs_tiff_open_ome(reader, &is_ome));
    if (is_ome)
        return VXS_OK;

    const size_t count = stack->own.count;
    catalogue c = {.all = vxs_allocate(count, sizeof(series)),
                   .owners = (series **)vxs_allocate(count, sizeof(series *)),
                   .open = (series **)vxs_allocate(count, sizeof(series *))};
    const vxs_status status =
        c.all && c.owners && c.open ? open_series(reader, &c) : vxs_io_no_memory(reader->path);
    free(c.all);
    free((void *)c.owners);
    free((void *)c.open);
    return status;
}
