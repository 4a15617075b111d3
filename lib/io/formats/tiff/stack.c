#include "io/formats/tiff/stack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/formats/tiff/tiff.h"

enum { KIND_TEXT_SIZE = 96 };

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
    vxs_tiff_store_free(stack->store);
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

vxs_status vxs_tiff_prefix_error(const vxs_reader *reader, vxs_status status)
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
    if ((count & (count - 1)) == 0) { // The array is full whenever the count is a power of two.
        char **grown = (char **)realloc((void *)stack->names, (2 * count + 1) * sizeof *grown);
        if (!grown)
            return vxs_io_no_memory(reader->path);
        stack->names = grown;
    }
    if (!(stack->names[count] = vxs_string_copy(name)))
        return vxs_io_no_memory(reader->path);
    const vxs_status status = open_file(reader, ++stack->name_count, file);
    return vxs_tiff_prefix_error(reader, status == VXS_OK ? vxs_tiff_file_scan(*file) : status);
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
    return vxs_tiff_prefix_error(reader, VXS_ERR_IO);
}

bool vxs_tiff_has_series(const vxs_reader *reader)
{
    return reader->desc.series != 0 || reader->desc.has_series;
}

vxs_status vxs_tiff_check_series(const vxs_reader *reader, uint64_t count)
{
    if (reader->desc.series < count)
        return VXS_OK;
    return vxs_fail_in(VXS_ERR_INVALID, reader->path,
                       "has no series %" PRIu32 "; its series are 0 to %" PRIu64,
                       reader->desc.series, count - 1);
}

void vxs_tiff_tell_of_series(vxs_reader *reader, uint64_t count, bool can_join)
{
    if (count == 1 || vxs_tiff_has_series(reader))
        return;
    vxs_reader_assume(reader, VXS_REMEDY_SERIES, "it has %" PRIu64 " images, and the first is read",
                      count);
    vxs_log(&reader->log, VXS_LOG_WARNING,
            "only the first of its %" PRIu64 " images is read; `series` picks another%s", count,
            can_join ? ", and `pages` joins those of its size and type" : "");
}

vxs_status vxs_tiff_stack_select(vxs_reader *reader, uint64_t page, vxs_tiff_file **file)
{
    const vxs_tiff_stack *stack = reader->state;
    const vxs_tiff_place *place = &stack->places[page];
    vxs_status status = open_file(reader, place->file, file);
    if (status == VXS_OK)
        status = vxs_tiff_file_select(*file, place->offset);
    if (status != VXS_OK)
        return status;
    const vxs_tiff_page *found = &(*file)->page;
    if (!vxs_tiff_kinds_match(&found->kind, &stack->kind))
        return vxs_fail_in(VXS_ERR_IO, (*file)->label, "has changed since it was opened");
    if (!TIFFIsCODECConfigured(found->compression))
        return vxs_fail_in(VXS_ERR_UNSUPPORTED, (*file)->label,
                           "uses TIFF compression %d, which the installed libtiff cannot decode; "
                           "save it again without compression, or with LZW or deflate",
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
                           "has %s, a sample type that voxslab cannot read; save it again as "
                           "integers or real floats",
                           print_kind(&stack->kind, text));
    vxs_tiff_file *file;
    vxs_tiff_extras extras;
    vxs_status status = vxs_tiff_stack_select(reader, 0, &file);
    if (status == VXS_OK)
        status = vxs_tiff_file_extras(file, &extras);
    if (status != VXS_OK)
        return vxs_tiff_prefix_error(reader, status);

    VXS_TRY(vxs_tiff_lay_out(reader, description, &file->page.kind, stack->pages, &stack->layout));
    reader->dimensions = reader->shape.nz > 1 ? 3 : 2;
    reader->is_wide = TIFFIsBigTIFF(file->tiff);
    note_what_is_not_applied(reader, &file->page);
    vxs_tiff_description_apply(description, &extras, reader);
    return vxs_tiff_prefix_error(reader,
                                 vxs_tiff_read_metadata(reader, file, description, &extras));
}
