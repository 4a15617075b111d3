#include "io/formats/tiff/stack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/tiff/tiff.h"

enum { KIND_TEXT_SIZE = 96 };

static const char role_letters[] = "YCZT";
static const char *const role_names[] = {"rows", "channels", "slices", "frames"};

vxs_status vxs_tiff_stack_create(vxs_reader *reader, vxs_tiff_stack **out)
{
    reader->state = *out = calloc(1, sizeof **out);
    return *out ? VXS_OK : vxs_io_no_memory(reader->path);
}

void vxs_tiff_close_reader(vxs_reader *reader)
{
    vxs_tiff_stack *stack = reader->state;
    vxs_tiff_file_close(&stack->own);
    vxs_tiff_file_close(&stack->other);
    for (size_t i = 0; i < stack->name_count; i++)
        free(stack->names[i]);
    free((void *)stack->names);
    free(stack->places);
    free(stack);
}

vxs_status vxs_tiff_stack_reserve(vxs_reader *reader, uint64_t places)
{
    vxs_tiff_stack *stack = reader->state;
    if (places > VXS_TIFF_MAX_PAGES)
        return vxs_fail_in(VXS_ERR_TOO_LARGE, reader->path,
                           "has %" PRIu64 " pages, and the limit is %d", places,
                           VXS_TIFF_MAX_PAGES);
    stack->places = vxs_allocate(places, sizeof *stack->places);
    return stack->places ? VXS_OK : vxs_io_no_memory(reader->path);
}

// Another file's message starts with its own name, and the reader's has to come first.
static vxs_status prefix_error(const vxs_reader *reader, vxs_status status)
{
    const char *message = vxs_last_error();
    if (status != VXS_OK && !(strncmp(message, reader->path, strlen(reader->path)) == 0 &&
                              message[strlen(reader->path)] == ':'))
        vxs_error_format_in(reader->path, "%s", message);
    return status;
}

static vxs_status open_file(vxs_reader *reader, size_t number, vxs_tiff_file **file)
{
    vxs_tiff_stack *stack = reader->state;
    *file = number ? &stack->other : &stack->own;
    if (number == 0 || number == stack->other_number)
        return VXS_OK;
    vxs_tiff_file_close(*file);
    const vxs_status status = vxs_tiff_file_open(*file, reader, stack->names[number - 1]);
    stack->other_number = status == VXS_OK ? number : 0;
    return status;
}

vxs_status vxs_tiff_stack_add_file(vxs_reader *reader, const char *name, vxs_tiff_file **file)
{
    vxs_tiff_stack *stack = reader->state;
    const size_t count = stack->name_count;
    if ((count & (count - 1)) == 0) { // Full at each power of two.
        char **grown = (char **)realloc((void *)stack->names, (2 * count + 1) * sizeof *grown);
        if (!grown)
            return vxs_io_no_memory(reader->path);
        stack->names = grown;
    }
    if (!(stack->names[count] = vxs_string_copy(name)))
        return vxs_io_no_memory(reader->path);
    const vxs_status status = open_file(reader, ++stack->name_count, file);
    return prefix_error(reader, status == VXS_OK ? vxs_tiff_file_scan(*file) : status);
}

bool vxs_tiff_kinds_match(const vxs_tiff_kind *a, const vxs_tiff_kind *b)
{
    return a->width == b->width && a->height == b->height && a->samples == b->samples &&
           a->bits == b->bits && a->format == b->format;
}

static const char *print_kind(const vxs_tiff_kind *kind, char text[KIND_TEXT_SIZE])
{
    static const char *const formats[] = {"", "uint", "int", "float"};
    (void)snprintf(text, KIND_TEXT_SIZE, "%" PRIu32 "x%" PRIu32 " pixels of %d %s%d", kind->width,
                   kind->height, kind->samples,
                   kind->format < VXS_LENGTH(formats) ? formats[kind->format] : "complex",
                   kind->bits);
    return text;
}

vxs_status vxs_tiff_stack_admit(vxs_reader *reader, const vxs_tiff_file *file, size_t directory)
{
    vxs_tiff_stack *stack = reader->state;
    const vxs_tiff_kind *kind = &file->directories[directory].kind;
    if (stack->kind.width == 0)
        stack->kind = *kind;
    if (vxs_tiff_kinds_match(kind, &stack->kind))
        return VXS_OK;
    char found[KIND_TEXT_SIZE], expected[KIND_TEXT_SIZE];
    vxs_error_format_in(file->label, "page %zu has %s, and the stack's first has %s", directory,
                        print_kind(kind, found), print_kind(&stack->kind, expected));
    return prefix_error(reader, VXS_ERR_IO);
}

vxs_status vxs_tiff_check_series(vxs_reader *reader, uint64_t count)
{
    if (reader->desc.series >= count)
        return vxs_fail_in(VXS_ERR_INVALID, reader->path,
                           "has no series %" PRIu32 "; its series are 0 to %" PRIu64,
                           reader->desc.series, count - 1);
    if (count > 1 && reader->desc.series == 0) {
        vxs_reader_assume(reader, VXS_REMEDY_SERIES, "the first of its %" PRIu64 " images is meant",
                          count);
        vxs_log(&reader->log, VXS_LOG_WARNING, "only the first of its %" PRIu64 " images is read",
                count);
    }
    return VXS_OK;
}

// The index of the axis that has this name; `rank` if there is none.
static size_t find_axis(const vxs_tiff_description *description, char name)
{
    size_t i = 0;
    while (i < description->rank && description->axes[i].name != name)
        i++;
    return i;
}

static bool is_taken(const vxs_tiff_description *description, char name)
{
    return find_axis(description, name) < description->rank ||
           (name == 'C' && find_axis(description, 'Y') < description->rank);
}

// Nameless axes get the first free ones of z, time and channel, in ImageJ's order: T, Z, C.
static vxs_status guess_names(vxs_reader *reader, vxs_tiff_description *d, bool *has_guessed)
{
    const vxs_tiff_stack *stack = reader->state;
    size_t nameless = 0;
    for (size_t i = d->rank; i-- > 0;) {
        vxs_tiff_axis *axis = &d->axes[i];
        if (find_axis(d, axis->name) != i || (axis->name == 'C' && is_taken(d, 'Y')))
            axis->name = '?';
        if (axis->name == '?' && !is_taken(d, 'C') && stack->kind.samples == 1 &&
            axis->length == reader->desc.channels)
            axis->name = 'C';
        nameless += axis->name == '?';
    }
    *has_guessed = nameless > 0;
    char chosen[4] = "";
    for (const char *name = "ZTC"; *name && strlen(chosen) < nameless; name++) {
        if (!is_taken(d, *name))
            chosen[strlen(chosen)] = *name;
    }
    if (strlen(chosen) < nameless)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           "its pages run along %zu axes, which are more than slices, frames and "
                           "channels; `pages` makes them one",
                           d->rank);
    for (const char *name = "TZC"; *name; name++) {
        if (strchr(chosen, *name))
            d->axes[find_axis(d, '?')].name = *name;
    }
    return VXS_OK;
}

static vxs_status lay_out(vxs_reader *reader, vxs_tiff_description d)
{
    vxs_tiff_stack *stack = reader->state;
    if (reader->desc.pages != VXS_PAGES_AUTO) {
        static const char names[] = {
            [VXS_PAGES_SLICES] = 'Z', [VXS_PAGES_FRAMES] = 'T', [VXS_PAGES_CHANNELS] = 'C'};
        d.rank = 0;
        vxs_tiff_description_add(&d, names[reader->desc.pages], stack->pages);
    }
    bool has_guessed;
    const vxs_status status = guess_names(reader, &d, &has_guessed);
    if (status != VXS_OK)
        return status;

    char list[VXS_ASSUMPTION_SIZE] = "";
    uint64_t stride = stack->pages;
    for (size_t role = 0; role < VXS_TIFF_ROLES; role++)
        stack->lengths[role] = 1;
    for (size_t i = 0; i < d.rank; i++) {
        const size_t role = (size_t)(strchr(role_letters, d.axes[i].name) - role_letters);
        stack->lengths[role] = d.axes[i].length;
        stack->strides[role] = stride /= d.axes[i].length;
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%" PRIu64 " %s", i ? " of " : "",
                       d.axes[i].length, role_names[role]);
    }
    if (has_guessed)
        vxs_reader_assume(reader, d.rank > 1 ? VXS_REMEDY_CHANNELS_OR_PAGES : VXS_REMEDY_PAGES,
                          "its %s are taken as %s", reader->source ? "pages" : "files", list);
    return VXS_OK;
}

static vxs_shape shape_of(const vxs_tiff_stack *stack)
{
    const vxs_tiff_kind *kind = &stack->kind;
    const uint64_t *lengths = stack->lengths;
    const uint64_t samples = stack->has_planes_as_pages ? 1 : kind->samples;
    if (lengths[VXS_TIFF_ROW] > 1)
        return (vxs_shape){kind->height, lengths[VXS_TIFF_ROW], lengths[VXS_TIFF_SLICE],
                           kind->width, lengths[VXS_TIFF_FRAME]};
    return (vxs_shape){kind->width, kind->height, lengths[VXS_TIFF_SLICE],
                       vxs_mul(lengths[VXS_TIFF_CHANNEL], samples), lengths[VXS_TIFF_FRAME]};
}

static vxs_status select_page(vxs_reader *reader, uint64_t page, vxs_tiff_file **file)
{
    const vxs_tiff_stack *stack = reader->state;
    const bool is_shared = stack->has_one_directory || stack->has_planes_as_pages;
    const vxs_tiff_place *place = &stack->places[is_shared ? 0 : page];
    vxs_status status = open_file(reader, place->file, file);
    if (status == VXS_OK)
        status = vxs_tiff_file_select(*file, place->offset);
    if (status != VXS_OK)
        return status;
    const vxs_tiff_page *found = &(*file)->page;
    if (!vxs_tiff_kinds_match(&found->kind, &stack->kind) ||
        (stack->has_planes_as_pages && found->planes != stack->pages))
        return vxs_fail_in(VXS_ERR_IO, (*file)->label, "has changed since it was opened");
    if (!TIFFIsCODECConfigured(found->compression))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, (*file)->label,
                           "its compression, number %d, is not one that libtiff has here",
                           found->compression);
    return VXS_OK;
}

static void note_what_is_not_applied(vxs_reader *reader, const vxs_tiff_page *page)
{
    if (page->photometric == PHOTOMETRIC_PALETTE)
        vxs_reader_assume(reader, VXS_REMEDY_NONE,
                          "the values are the palette's indices, not its colours");
    if (page->photometric == PHOTOMETRIC_MINISWHITE)
        vxs_reader_assume(reader, VXS_REMEDY_NONE,
                          "it shows 0 as white, and the values are read as stored");
    if (page->orientation != ORIENTATION_TOPLEFT)
        vxs_reader_assume(reader, VXS_REMEDY_NONE, "its orientation tag, %d, is not applied",
                          page->orientation);
}

vxs_status vxs_tiff_stack_complete(vxs_reader *reader, const vxs_tiff_description *description)
{
    vxs_tiff_stack *stack = reader->state;
    char text[KIND_TEXT_SIZE];
    reader->type = vxs_tiff_sample_type(&stack->kind);
    if (!reader->type)
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, reader->path,
                           "has %s, which is no sample type of ours",
                           print_kind(&stack->kind, text));
    vxs_tiff_file *file;
    vxs_tiff_extras extras;
    vxs_status status = select_page(reader, 0, &file);
    if (status == VXS_OK)
        status = vxs_tiff_file_extras(file, &extras);
    if (status != VXS_OK)
        return prefix_error(reader, status);

    // tifffile stores an array of three or four slices as one planar colour picture.
    if (stack->pages == 1 && file->page.planes > 1 && reader->desc.pages != VXS_PAGES_AUTO) {
        stack->has_planes_as_pages = true;
        stack->pages = file->page.planes;
    } else if (stack->pages == 1 && file->page.planes > 1) {
        vxs_reader_assume(reader, VXS_REMEDY_PAGES, "its %" PRIu32 " planes are taken as channels",
                          file->page.planes);
    }
    status = lay_out(reader, *description);
    if (status == VXS_OK)
        status = vxs_reader_set_shape(reader, shape_of(stack));
    if (status != VXS_OK)
        return status;
    reader->dimensions = reader->shape.nz > 1 ? 3 : 2;
    reader->is_wide = TIFFIsBigTIFF(file->tiff);
    note_what_is_not_applied(reader, &file->page);
    vxs_tiff_description_apply(description, &extras, reader);
    return VXS_OK;
}

vxs_status vxs_tiff_read_slice(vxs_reader *reader, uint64_t index, void *samples)
{
    const vxs_tiff_stack *stack = reader->state;
    const vxs_shape *shape = &reader->shape;
    const uint64_t first = index % shape->nz * stack->strides[VXS_TIFF_SLICE] +
                           index / shape->nz * stack->strides[VXS_TIFF_FRAME];
    // A slice is made of one page for each row, or else of one for each channel or colour.
    const bool has_rows = stack->lengths[VXS_TIFF_ROW] > 1;
    const size_t role = has_rows ? VXS_TIFF_ROW : VXS_TIFF_CHANNEL;
    const uint64_t step =
        has_rows ? shape->nx * shape->channels : shape->channels / stack->lengths[role];

    vxs_status status = VXS_OK;
    for (uint64_t i = 0; status == VXS_OK && i < stack->lengths[role]; i++) {
        const uint64_t page = first + i * stack->strides[role];
        vxs_tiff_file *file;
        status = select_page(reader, page, &file);
        if (status != VXS_OK)
            break;
        const vxs_tiff_target target = {
            .samples = (unsigned char *)samples + i * step * reader->type->bytes,
            .stride = has_rows ? 1 : shape->channels,
            .first_plane = stack->has_planes_as_pages ? (uint32_t)page : 0,
            .planes = stack->has_planes_as_pages ? 1 : file->page.planes,
            .pages_on = stack->has_one_directory ? page : 0,
        };
        status = vxs_tiff_decode(file, target);
    }
    return prefix_error(reader, status);
}
